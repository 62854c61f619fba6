"""Compiled loops, and the threads that run them."""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

Ints = NDArray[np.integer[Any]]
Floats = NDArray[np.floating[Any]]

GOLDEN = -7046029254386353131
"""2^64 over the golden ratio, as a signed integer. Multiplying by it mixes the bits of a hash."""

Function = TypeVar("Function", bound=Callable[..., Any])
Result = TypeVar("Result")

_threads: ContextVar[int | None] = ContextVar("threads", default=None)


def compiled(function: Function) -> Function:
    """Compile with Numba. The code is cached on disk and releases the GIL, so threads run it in parallel."""
    return cast(Function, numba.njit(cache=True, nogil=True, error_model="numpy")(function))


def compiled_step(function: Function) -> Function:
    """For a function of an inner loop that makes no array. Counting references to its arguments would
    cost more than its work."""
    step = numba.njit(cache=True, nogil=True, error_model="numpy", forceinline=True, _nrt=False)
    return cast(Function, step(function))


def thread_count() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return _threads.get() or cores or 1


@contextmanager
def using_threads(count: int | None) -> Iterator[None]:
    """Limit our threads, and those of BLAS and OpenMP. None leaves things as they are."""
    token = _threads.set(count or _threads.get())
    try:
        with threadpool_limits(count):
            yield
    finally:
        _threads.reset(token)


def serial_blas() -> AbstractContextManager[object]:
    """For many small matrix products, where BLAS threads would spend their time waiting for each other."""
    return threadpool_limits(1, "blas")  # type: ignore[no-any-return]


def map_blocks(work: Callable[[int, int], Result], total: int, block: int) -> list[Result]:
    """Run `work(start, end)` over blocks of `range(total)` on all threads. Results keep their order."""
    starts: Sequence[int] = range(0, total, block)
    ends = [min(start + block, total) for start in starts]
    if len(starts) < 2 or thread_count() == 1:
        return list(map(work, starts, ends))
    with ThreadPoolExecutor(thread_count()) as pool:
        return list(pool.map(work, starts, ends))


def ranges(starts: Ints, lengths: Ints) -> Ints:
    """The concatenation of `range(start, start + length)` for each start and length."""
    firsts = np.cumsum(lengths) - lengths
    return np.repeat(starts - firsts, lengths) + np.arange(lengths.sum())  # type: ignore[no-any-return]
