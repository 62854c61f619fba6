"""Answers a large file on several cores. Threads would wait for each other between the compiled loops."""

import gc
import multiprocessing
import os
import signal
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from itertools import islice
from typing import Any, TypeVar

from fewpair.common.compute import thread_count, using_threads
from fewpair.common.errors import FewpairError

Result = TypeVar("Result")
Work = Callable[[Any], Result]

_inherited: list[Work[Any]] = []


def in_processes(work: Work[Result], batches: Iterator[object]) -> Iterator[Result]:
    """`map(work, batches)`. Forked workers share the model with this process, and read a little ahead."""
    count = thread_count()
    # Forking is safe only on Linux, and not once the threads of PyTorch or CTranslate2 have run.
    if count == 1 or sys.platform != "linux" or "torch" in sys.modules:
        yield from map(work, batches)
        return
    yield from map(work, islice(batches, 1))  # Whatever is built on first use is then built once.
    gc.freeze()  # Or each worker's collector would touch, and so copy, every page.
    pool = ProcessPoolExecutor(count, multiprocessing.get_context("fork"), _inherit, (work,))
    waiting: deque[Future[Result]] = deque()
    try:
        for batch in batches:
            waiting.append(pool.submit(_answer, batch))
            if len(waiting) > 2 * count:
                yield waiting.popleft().result()
        yield from (each.result() for each in waiting)
    except BrokenProcessPool:
        raise FewpairError("A worker was killed, perhaps for lack of memory. Try --threads 1.") from None
    finally:
        pool.shutdown(cancel_futures=True)
        gc.unfreeze()


def _inherit(work: Work[Any]) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle.
    _inherited.append(work)
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _answer(batch: object) -> Any:
    with using_threads(1):
        return _inherited[0](batch)
