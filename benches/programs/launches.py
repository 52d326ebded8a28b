"""launches.py COUNT [unlocked] [on-thread]: launches empty kernels from ten frames deep.

With `unlocked`, each call lets go of the interpreter's lock, as PyTorch's operators do.
"""

import ctypes
import sys
import threading
import time
from ctypes import byref, c_char_p, c_size_t, c_uint64, c_void_p

ALL_DEVICES = c_uint64(0xFFFFFFFF)
BATCH = 100
DEPTH = 10

opencl = (ctypes.CDLL if "unlocked" in sys.argv else ctypes.PyDLL)("libOpenCL.so.1")


def create(function: str, *arguments: object) -> c_void_p:
    """Calls a function that returns a handle, and whose last argument is its status."""
    call = getattr(opencl, function)
    call.restype = c_void_p
    return c_void_p(call(*arguments, None))


def launch(queue: c_void_p, kernel: c_void_p, batches: int, depth: int) -> None:
    """Prints the time of a launch."""
    if depth > 0:
        launch(queue, kernel, batches, depth - 1)
        return
    items = byref(c_size_t(1))
    start_ns = time.monotonic_ns()
    for _ in range(batches):
        for _ in range(BATCH):
            opencl.clEnqueueNDRangeKernel(queue, kernel, 1, None, items, None, 0, None, None)
        opencl.clFinish(queue)
    print("ns", (time.monotonic_ns() - start_ns) / (batches * BATCH))


def main(count: int) -> None:
    """Uses the first device."""
    platform, device = c_void_p(), c_void_p()
    opencl.clGetPlatformIDs(1, byref(platform), None)
    opencl.clGetDeviceIDs(platform, ALL_DEVICES, 1, byref(device), None)
    context = create("clCreateContext", None, 1, byref(device), None, None)
    source = c_char_p(b"kernel void idle() {}")
    program = create("clCreateProgramWithSource", context, 1, byref(source), None)
    opencl.clBuildProgram(program, 1, byref(device), None, None, None)
    kernel = create("clCreateKernel", program, b"idle")
    queue = create("clCreateCommandQueue", context, device, c_uint64(0))
    if "on-thread" in sys.argv:
        threading.Thread(target=launch, args=(queue, kernel, count // BATCH, DEPTH)).start()
    else:
        launch(queue, kernel, count // BATCH, DEPTH)


main(int(sys.argv[1]))
