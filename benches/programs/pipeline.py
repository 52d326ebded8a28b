"""Filters frames with pyopencl, and decodes the next frame while the kernel runs.

The arguments are the number of frames, and how much work the kernel and the decoder do on each.
"""

import sys

import numpy as np
import pyopencl as cl

SOURCE = """
kernel void smooth(global float *pixels, int rounds) {
    float value = pixels[get_global_id(0)];
    for (int round = 0; round < rounds; round++) value = value * 0.999f + sqrt(value + round);
    pixels[get_global_id(0)] = value;
}
"""
PIXELS = 4096


def decode(rounds: int) -> int:
    """Stands for the host's share of a frame."""
    return sum(number * number % 7 for number in range(rounds * 1000))


def main(frames: int, kernel_rounds: int, decoder_rounds: int) -> None:
    """Waits for the device once a frame."""
    context = cl.create_some_context(interactive=False)
    queue = cl.CommandQueue(context)
    smooth = cl.Program(context, SOURCE).build().smooth
    pixels = cl.Buffer(context, cl.mem_flags.READ_WRITE, PIXELS * 4)
    cl.enqueue_copy(queue, pixels, np.ones(PIXELS, np.float32))
    for _ in range(frames):
        smooth(queue, (PIXELS,), (64,), pixels, np.int32(kernel_rounds))
        queue.flush()
        decode(decoder_rounds)
        queue.finish()


main(*map(int, sys.argv[1:]))
