"""Running batches side by side."""

import os
import sys
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import cache
from typing import TypeVar

from threadpoolctl import ThreadpoolController

__all__ = ["BATCH", "batches", "single_threaded_libraries", "thread_count", "threaded"]

T = TypeVar("T")
R = TypeVar("R")

BATCH = 4096
"""EOSs handled at once: enough to hide Python's overhead, and few enough to stay in the cache."""


def thread_count() -> int:
    """Return the CPUs that this process may use, at most `OMP_NUM_THREADS`."""
    cpus = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    asked = os.environ.get("OMP_NUM_THREADS", "").split(",")[0]
    return max(1, min(cpus, int(asked) if asked.isdecimal() else cpus))


_controller = cache(ThreadpoolController)


@contextmanager
def single_threaded_libraries() -> Iterator[None]:
    """Keep BLAS and PyTorch to the calling thread: our matrices are small, and our batches many.

    After one product, BLAS's idle threads would spin on our cores for a tenth of a second.
    """
    with ExitStack() as stack:
        stack.enter_context(_controller().limit(limits=1, user_api="blas"))
        if torch := sys.modules.get("torch"):
            stack.callback(torch.set_num_threads, torch.get_num_threads())
            torch.set_num_threads(1)
        yield


def batches(n: int) -> list[slice]:
    """Split `n` rows into an even number of like batches, the same way on every machine."""
    count = 1 if n < 512 else 2 * -(-n // (2 * BATCH))
    return [slice(n * i // count, n * (i + 1) // count) for i in range(count)]


def threaded(function: Callable[[T], R], items: Iterable[T]) -> list[R]:
    """Return `function` of each item, in order."""
    items = list(items)
    threads = min(thread_count(), len(items))
    with single_threaded_libraries():
        if threads <= 1:
            return [function(item) for item in items]
        with ThreadPoolExecutor(threads) as pool:
            return list(pool.map(function, items))
