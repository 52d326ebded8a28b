"""Runs a small convolutional network in tinygrad, as many times as its argument says."""

import sys

from tinygrad import nn
from tinygrad.helpers import GlobalCounters
from tinygrad.tensor import Tensor


def main(steps: int) -> None:
    """Prints how many kernels that took."""
    first, second = nn.Conv2d(1, 16, 3), nn.Conv2d(16, 32, 3)
    for _ in range(steps):
        images = Tensor.ones(16, 1, 28, 28).contiguous()
        pooled = second(first(images).relu()).relu().max_pool2d()
        assert isinstance(pooled, Tensor)
        pooled.sum().item()
    print("kernels", GlobalCounters.kernel_count)


main(int(sys.argv[1]))
