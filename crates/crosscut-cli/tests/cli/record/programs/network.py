from collections.abc import Callable

import nvtx
from tinygrad import GlobalCounters, Tensor, nn

dense = nn.Linear(16 * 12 * 12, 10)
layers: dict[str, Callable] = {
    "conv1": nn.Conv2d(1, 8, 3),
    "conv2": nn.Conv2d(8, 16, 3),
    "pool": lambda x: x.max_pool2d().flatten(1),
    "classify": lambda x: dense(x).softmax(),
}
kernels = dict.fromkeys(layers, 0)
for _ in range(3):
    x = Tensor.ones(4, 1, 28, 28).contiguous().realize()
    for name, layer in layers.items():
        before = GlobalCounters.kernel_count
        with nvtx.annotate(name, domain="network"):
            x = layer(x).relu().contiguous().realize()
        kernels[name] += GlobalCounters.kernel_count - before
    x.numpy()
for name, count in kernels.items():
    print(name, count)
