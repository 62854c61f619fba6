"""Compiled loops, and the threads that run them."""

import gc
import hashlib
import math
import os
import sys
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from contextvars import ContextVar
from functools import cache
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core.caching import FunctionCache, IndexDataCacheFile
from numba.core.runtime import rtsys
from numba.extending import is_jitted
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from fewpair.common.progress import log

Ints = NDArray[np.integer[Any]]
Floats = NDArray[np.floating[Any]]

GOLDEN = -7046029254386353131
"""2^64 over the golden ratio, as a signed integer. Multiplying by it mixes the bits of a hash."""
CACHED_WORDS = 1 << 17

Function = TypeVar("Function", bound=Callable[..., Any])
Result = TypeVar("Result")

PACKAGE = Path(__file__).parents[1]
CGROUP = Path("/sys/fs/cgroup")
_threads: ContextVar[int | None] = ContextVar("threads", default=None)


def compiled(function: Function) -> Function:
    """Compile with Numba. The code is cached on disk and releases the GIL, so threads run it in parallel."""
    return _jit(function)


def compiled_sums(function: Function) -> Function:
    """For arithmetic whose sums may be taken in any order, which lets it compile to vector code."""
    return _jit(function, fastmath={"reassoc", "contract", "arcp", "nsz"})


def compiled_step(function: Function) -> Function:
    """For a function of an inner loop that makes no array. Counting references to its arguments would
    cost more than its work."""
    return _jit(function, forceinline=True, _nrt=False)


def _jit(function: Function, **options: object) -> Function:
    jitted = numba.njit(nogil=True, error_model="numpy", **options)(function)
    if (root := _cache_root()) is not None:
        jitted._cache = _Cache(function, root, _digest(function, options))
    return cast(Function, jitted)


class _Cache(FunctionCache):  # type: ignore[misc]
    """Numba notices an edit only in a function's own file, and this one in what that imports too."""

    def __init__(self, function: Callable[..., Any], root: Path, digest: str) -> None:
        usual, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(root)
        try:
            super().__init__(function)
        finally:
            numba.config.CACHE_DIR = usual
        self.digest = digest
        self._cache_file = IndexDataCacheFile(str(root), f"{self._impl.filename_base}.{digest}", digest)

    def load_overload(self, signature: object, context: object) -> object:
        """Numba imports its whole compiler, and SciPy, before it looks in its cache. That takes a third of a
        cold start, and code that is already compiled needs only the runtime."""
        with suppress(AttributeError, TypeError, OSError):  # Another version of Numba may go the long way.
            rtsys.initialize(context)
            return self._load_overload(signature, context)
        return super().load_overload(signature, context)


@cache
def _cache_root() -> Path | None:
    users = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")  # noqa: PTH111 (never raises)
    for folder in filter(None, [numba.config.CACHE_DIR, PACKAGE / "__pycache__", Path(users, "fewpair")]):
        with suppress(OSError):
            Path(folder).mkdir(parents=True, exist_ok=True)
            with TemporaryFile(dir=folder):
                return Path(folder)
    log.warning(
        "No folder is writable, so loops are compiled at each start. Set NUMBA_CACHE_DIR to keep them."
    )
    return None


def _digest(function: Callable[..., Any], options: dict[str, Any]) -> str:
    """Of its file, and of the constants, named tuples and compiled functions that it can see."""
    seen: list[object] = [Path(function.__code__.co_filename).read_bytes()]
    seen += [sorted(each) if isinstance(each, set) else each for each in options.values()]
    for name, value in function.__globals__.items():
        if isinstance(value, int | float | str | np.dtype | np.ndarray) and not name.startswith("__"):
            seen.append(value.tolist() if isinstance(value, np.ndarray) else value)
        elif isinstance(value, type):
            seen.append((value.__module__, getattr(value, "_fields", ())))
        elif is_jitted(value):
            seen.append(getattr(value._cache, "digest", ""))
    return hashlib.sha256(repr(seen).encode()).hexdigest()[:16]


def thread_count() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return _threads.get() or min(cores or 1, _cpu_quota(CGROUP) or sys.maxsize)


@cache
def _cpu_quota(cgroup: Path) -> int | None:
    """A container sees all of its host's cores, but may use only so many. The files are cgroup 2's or 1's."""
    for names in ["cpu.max"], ["cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us"]:
        with suppress(OSError, ValueError):
            quota, period = map(int, " ".join((cgroup / name).read_text() for name in names).split())
            return math.ceil(quota / period) if quota > 0 else None
    return None


@contextmanager
def using_threads(count: int | None) -> Iterator[None]:
    """Limit our threads, and those of BLAS and OpenMP. None leaves things as they are."""
    token = _threads.set(count or _threads.get())
    try:
        with threadpool_limits(count) if count else nullcontext():
            yield
    finally:
        _threads.reset(token)


@contextmanager
def rarely_collecting() -> Iterator[None]:
    """For work that makes millions of small objects and few cycles, which Python would go over and over."""
    usual, rare = gc.get_threshold()[0], 100_000
    if not 0 < usual < rare:  # Then another call, perhaps on another thread, is the one to put it back.
        yield
        return
    gc.set_threshold(rare)
    try:
        yield
    finally:
        gc.set_threshold(usual)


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


def pair_numbers(first: Ints, second: Ints) -> Ints:
    """Numbers the distinct pairs of two columns from 0, in sorted order."""
    return np.unique((first.astype(np.int64) << 32) + second, return_inverse=True)[1]


def code_points(text: str) -> Ints:
    return np.frombuffer(text.encode("utf-32-le", "surrogatepass"), np.int32)


def ranges(starts: Ints, lengths: Ints) -> Ints:
    """The concatenation of `range(start, start + length)` for each start and length."""
    firsts = np.cumsum(lengths) - lengths
    return np.repeat(starts - firsts, lengths) + np.arange(lengths.sum())  # type: ignore[no-any-return]
