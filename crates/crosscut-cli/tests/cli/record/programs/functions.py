"""Spends known times in known functions. Its first argument names the scene to play."""

import ctypes
import hashlib
import multiprocessing
import sys
import threading
import time


def note_line(name):
    """Prints the number of the line after the caller's."""
    print(name, sys._getframe(1).f_lineno + 1, flush=True)


def rounds(seconds):
    end = time.thread_time() + seconds
    while time.thread_time() < end:
        yield


def warm_up():
    for _ in rounds(0.3):
        sum(range(10_000))


def arithmetic():
    note_line("arithmetic_line")
    [sum(range(10_000)) for _ in rounds(0.6)]


def générateur():
    yield from (number * number for number in range(1000))


def iterating():
    for _ in rounds(0.5):
        sum(générateur())


def hashing():
    data = bytes(4_000_000)
    for _ in rounds(0.4):
        hashlib.sha256(data).digest()


def nap():
    note_line("nap_line")
    time.sleep(0.2)


def timed(function):
    start = time.thread_time_ns()
    function()
    print(function.__name__, time.thread_time_ns() - start, flush=True)


def shares():
    warm_up()
    timed(arithmetic)
    timed(iterating)
    thread = threading.Thread(target=lambda: (timed(hashing), time.sleep(0.1)))
    thread.start()
    thread.join()
    nap()


def compare(_left, _right):
    arithmetic()
    return 0


def callback():
    warm_up()
    comparison = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_void_p, ctypes.c_void_p)(compare)
    ctypes.CDLL(None).qsort((ctypes.c_int * 2)(), 2, 4, comparison)
    nap()


def in_fork():
    arithmetic()
    nap()


def in_spawn():
    arithmetic()
    nap()


def workers():
    for method, work in [("fork", in_fork), ("spawn", in_spawn)]:
        worker = multiprocessing.get_context(method).Process(target=work)
        worker.start()
        worker.join()


def launches():
    import pyopencl as cl

    context = cl.Context(cl.get_platforms()[0].get_devices()[:1])
    queue = cl.CommandQueue(context)
    source = "kernel void fill(global int *x) { x[get_global_id(0)] = 1; }"
    fill = cl.Program(context, source).build().fill
    buffer = cl.Buffer(context, cl.mem_flags.READ_WRITE, 4096)

    def from_two_lines():
        for _ in range(3):
            note_line("first_line")
            fill(queue, (1024,), None, buffer)
            note_line("second_line")
            fill(queue, (1024,), None, buffer).wait()

    from_two_lines()


def launch_with_and_without_the_lock():
    for library in [ctypes.CDLL(sys.argv[2]), ctypes.PyDLL(sys.argv[2])]:
        note_line("launch_line")
        library.launch_one()


def launch_on_two_threads():
    launch_with_and_without_the_lock()
    thread = threading.Thread(target=launch_with_and_without_the_lock)
    thread.start()
    thread.join()


if __name__ == "__main__":
    globals()[sys.argv[1]]()
