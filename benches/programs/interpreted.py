"""Works in pure Python for as many rounds as its argument says, and times each function."""

import json
import sys
import time
from collections.abc import Callable


def fibonacci(number: int) -> int:
    """Recurses, so that the stack changes all the time."""
    return number if number < 2 else fibonacci(number - 1) + fibonacci(number - 2)


def calling() -> int:
    """Spends its time in calls of Python's."""
    return fibonacci(22)


def iterating() -> int:
    """Spends its time in a generator that native code resumes."""
    return sum(number * number for number in range(20_000))


def encoding() -> int:
    """Spends its time in native code."""
    return len(json.dumps(list(range(5_000))))


def main(rounds: int) -> None:
    """Prints each function's CPU time, and the wall time of them all."""
    functions: list[Callable[[], int]] = [calling, iterating, encoding]
    cpu_ns = dict.fromkeys(functions, 0)
    start_ns = time.monotonic_ns()
    for _ in range(rounds):
        for function in functions:
            before_ns = time.thread_time_ns()
            function()
            cpu_ns[function] += time.thread_time_ns() - before_ns
    print("ns", time.monotonic_ns() - start_ns)
    for function in functions:
        print(function.__name__, cpu_ns[function])


main(int(sys.argv[1]))
