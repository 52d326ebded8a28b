"""round_trips.py COUNT: launches a small kernel with pyopencl, and waits after each launch."""

import sys

import pyopencl as cl

SOURCE = "kernel void increment(global int *counts) { counts[get_global_id(0)]++; }"
ITEMS = 256


def main(count: int) -> None:
    """Prints how many kernels it launched."""
    context = cl.create_some_context(interactive=False)
    queue = cl.CommandQueue(context)
    increment = cl.Program(context, SOURCE).build().increment
    counts = cl.Buffer(context, cl.mem_flags.READ_WRITE, ITEMS * 4)
    for _ in range(count):
        increment(queue, (ITEMS,), None, counts).wait()
    print("kernels", count)


main(int(sys.argv[1]))
