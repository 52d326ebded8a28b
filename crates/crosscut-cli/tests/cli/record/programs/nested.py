"""Works three functions deep: on a device, in a forked child, or for each line of its input."""

import os
import sys
import time


def inner(work):
    work()


def middle(work):
    inner(work)


def outer(work):
    middle(work)


def burn():
    end = time.thread_time() + 0.2
    while time.thread_time() < end:
        sum(range(10_000))


def burn_in_child():
    if os.fork() == 0:
        print("child", os.getpid(), flush=True)
        burn()
        os._exit(0)
    os.wait()


print("pid", os.getpid(), flush=True)
if sys.argv[1] == "device":
    import pyopencl as cl

    context = cl.Context(cl.get_platforms()[0].get_devices()[:1])
    queue = cl.CommandQueue(context)
    source = "kernel void fill(global int *x) { x[get_global_id(0)] = 1; }"
    fill = cl.Program(context, source).build().fill
    buffer = cl.Buffer(context, cl.mem_flags.READ_WRITE, 4096)
    for _ in range(10):
        outer(lambda: fill(queue, (1024,), None, buffer).wait())
    outer(burn)
elif sys.argv[1] == "fork":
    outer(burn_in_child)
else:
    for _line in sys.stdin:
        outer(burn)
        print(0, flush=True)
