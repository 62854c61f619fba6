"""Joins the texts of many requests into one call of a model."""

import asyncio
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from contextvars import copy_context
from typing import Any, NamedTuple, TypeVar

from fastapi import HTTPException

Result = TypeVar("Result")
Item = TypeVar("Item")

# Set with benchmarks/serve.py.
SHORT_REQUEST_CHARACTERS = 2000
BATCH_CHARACTERS = 10_000  # Longer requests take turns, a batch at a time.
GATHERING_SECONDS = 0.01
MAX_WAITING_REQUESTS = 1000
MAX_WAITING_CHARACTERS = 2_000_000


class _Job(NamedTuple):
    work: tuple[Any, ...]
    """A function and its further arguments. Jobs with equal work can share a call."""
    texts: list[str]
    answer: "asyncio.Future[list[Any]]"

    @property
    def size(self) -> int:
        return sum(map(len, self.texts))


class Batcher:
    """Long requests have a queue and a thread of their own, so that short ones never wait behind them."""

    def __init__(self) -> None:
        self._short, self._long = _Queue(), _Queue()

    async def run(
        self, work: Callable[..., list[Result]], texts: Sequence[str], *arguments: Any
    ) -> list[Result]:
        """The results of `work(texts, *arguments)`, which gives one for each text."""
        size = sum(map(len, texts))
        queue = self._short if size <= SHORT_REQUEST_CHARACTERS else self._long
        if queue.requests >= MAX_WAITING_REQUESTS or queue.characters >= MAX_WAITING_CHARACTERS:
            raise HTTPException(503, "The server is busy. Try again shortly.", {"Retry-After": "1"})
        queue.requests += 1
        queue.characters += size
        try:
            return await queue.run((work, *arguments), texts)
        finally:
            queue.requests -= 1
            queue.characters -= size


class _Queue:
    """A batch holds what arrived while the one before it ran. A lone request never waits for others."""

    def __init__(self) -> None:
        self.requests = self.characters = 0
        self._waiting: list[_Job] = []
        self._expected, self._gathered = 0, asyncio.Event()
        self._worker: asyncio.Task[None] | None = None
        self._thread = ThreadPoolExecutor(1)  # Models use all cores by themselves.

    async def run(self, work: tuple[Any, ...], texts: Sequence[str]) -> list[Any]:
        results: list[Any] = []
        while len(results) < len(texts):
            job = _Job(work, _head(texts[len(results) :], len), asyncio.get_running_loop().create_future())
            self._waiting.append(job)
            if len(self._waiting) >= self._expected:
                self._gathered.set()
            if self._worker is None or self._worker.done():
                self._worker = asyncio.create_task(self._drain())
            results += await job.answer
        return results

    async def _drain(self) -> None:
        while waiting := [job for job in self._waiting if not job.answer.cancelled()]:
            batch = _head([job for job in waiting if job.work == waiting[0].work], lambda job: job.size)
            taken = {job.answer for job in batch}
            self._waiting = [job for job in waiting if job.answer not in taken]
            await self._answer(batch)
            await self._gather(len(batch) + len(self._waiting))

    async def _gather(self, expected: int) -> None:
        """Under load, clients that were just answered soon ask again, and large batches are cheaper."""
        if expected > 1 and sum(job.size for job in self._waiting) < BATCH_CHARACTERS:
            self._expected, self._gathered = expected, asyncio.Event()
            with suppress(TimeoutError):
                async with asyncio.timeout(GATHERING_SECONDS):
                    await self._gathered.wait()

    async def _answer(self, batch: list[_Job]) -> None:
        texts, (work, *arguments) = [text for job in batch for text in job.texts], batch[0].work
        try:
            call = self._thread.submit(copy_context().run, work, texts, *arguments)
            results = iter(await asyncio.wrap_future(call))
        except Exception as error:
            if len(batch) > 1:  # One request must not fail its neighbours.
                for job in batch:
                    await self._answer([job])
            elif not batch[0].answer.cancelled():
                batch[0].answer.set_exception(error)
            return
        for job in batch:
            own = [next(results) for _ in job.texts]
            if not job.answer.cancelled():
                job.answer.set_result(own)


def _head(items: Sequence[Item], size: Callable[[Item], int]) -> list[Item]:
    """The first item, and as many more as fit in a batch."""
    total = 0
    for count, item in enumerate(items):
        total += size(item)
        if count and total > BATCH_CHARACTERS:
            return list(items[:count])
    return list(items)
