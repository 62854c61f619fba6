"""The processes of one run under `torchrun`. A process that runs alone needs no PyTorch.

All run the same recipe, and only the leader writes. They must take the same turns, so whatever may differ
between them, such as the time or a score, is taken from the leader. All must call these functions together.
"""

import logging
import os
import time
import uuid
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from datetime import timedelta
from itertools import chain
from typing import Any, TypeVar

from fewpair.common.errors import FewpairError, InputError, require_extra
from fewpair.common.progress import log, shown_on

LONGEST_WAIT = timedelta(hours=6)  # For the leader's checks and saving. A dead process is noticed at once.

Value = TypeVar("Value")

_place: ContextVar[tuple[int, int]] = ContextVar("place", default=(0, 1))


def rank() -> int:
    return _place.get()[0]


def size() -> int:
    return _place.get()[1]


def is_launched() -> bool:
    return int(os.environ.get("WORLD_SIZE", 1)) > 1 and {"RANK", "MASTER_ADDR"} <= os.environ.keys()


def is_follower() -> bool:
    return is_launched() and os.environ["RANK"] != "0"


def on_this_machine() -> int:
    return int(os.environ.get("LOCAL_WORLD_SIZE", 1)) if is_launched() else 1


@contextmanager
def joined(device: str) -> Iterator[bool]:
    """Yields whether `torchrun` has started the processes again, after one of them died."""
    if not is_launched():
        yield False
        return
    require_extra("neural", "torch", "Training in several processes")
    import torch
    import torch.distributed as dist

    has_gpu = device != "cpu" and torch.cuda.is_available()
    if has_gpu:
        _check_gpus(device, torch.cuda.device_count())
        torch.cuda.set_device(int(os.environ.get("LOCAL_RANK", 0)))
    store, own_rank, world = next(dist.rendezvous("env://", timeout=LONGEST_WAIT))  # type: ignore[attr-defined]
    attempt = _ask_for_attempt(store, own_rank) if own_rank else _announce_attempt(store, world)
    dist.init_process_group(
        "cpu:gloo,cuda:nccl" if has_gpu else "gloo",
        # The store outlives a restart, with the addresses of the dead.
        store=dist.PrefixStore(f"attempt {attempt}", store),  # type: ignore[attr-defined]
        rank=own_rank,
        world_size=world,
        timeout=LONGEST_WAIT,
    )
    token, level = _place.set((own_rank, world)), log.level
    try:
        # The count tells of a restart even if the store was lost with the machine that held it.
        is_restart = attempt > 1 or any(from_each(int(os.environ.get("TORCHELASTIC_RESTART_COUNT", 0))))
        if own_rank:
            log.setLevel(logging.ERROR)
            with shown_on(None):
                yield is_restart
        else:
            yield is_restart
        dist.barrier()
    finally:
        log.setLevel(level)
        _place.reset(token)
        dist.destroy_process_group()


def _check_gpus(device: str, count: int) -> None:
    if ":" in device:
        raise InputError(
            f"--device {device} would put all processes on one GPU. "
            "Give --device cuda, and choose the GPUs by CUDA_VISIBLE_DEVICES."
        )
    if on_this_machine() > count:
        raise InputError(f"Each process needs its own GPU, and there are {count}. Lower --nproc-per-node.")


def _announce_attempt(store: Any, world: int) -> int:
    """The leader numbers the attempts. Each machine's own count misses the deaths on other machines."""
    attempt: int = store.add("attempts", 1)
    deadline = time.monotonic() + LONGEST_WAIT.total_seconds()
    for follower in range(1, world):
        while not store.check([f"told {attempt} {follower}"]):
            if time.monotonic() > deadline:
                raise FewpairError(f"Process {follower} of {world} never joined the run.")
            # The question may still be that of a dead process, so it is answered until a live one replies.
            question = store.get(f"question {follower}").decode()
            store.set(f"answer {question}", str(attempt))
            time.sleep(0.05)
    return attempt


def _ask_for_attempt(store: Any, own_rank: int) -> int:
    question = uuid.uuid4().hex
    store.set(f"question {own_rank}", question)
    attempt = int(store.get(f"answer {question}"))
    store.set(f"told {attempt} {own_rank}", "")
    return attempt


def from_each(value: Value) -> list[Value]:
    """Every process's value, by rank."""
    if size() == 1:
        return [value]
    import torch.distributed as dist

    values: list[Any] = [None] * size()
    dist.all_gather_object(values, value)
    return values


def from_leader(make: Callable[[], Value]) -> Value:
    """Only the leader calls `make`. Its result, or its error, reaches all."""
    if size() == 1:
        return make()
    import torch.distributed as dist

    box: list[Any] = [None]
    if rank() == 0:
        try:
            box[0] = make()
        except FewpairError as error:
            box[0] = error
    dist.broadcast_object_list(box)
    if isinstance(box[0], FewpairError):
        raise box[0]
    return box[0]  # type: ignore[no-any-return]


def mean(values: Sequence[float]) -> list[float]:
    """Of each value, over the processes."""
    if size() == 1:
        return list(values)
    import torch
    import torch.distributed as dist

    total = torch.tensor(values, dtype=torch.float64)
    dist.all_reduce(total)
    return (total / size()).tolist()


def now() -> float:
    """The leader's clock."""
    return from_leader(time.monotonic)


def shared_out(work: Callable[[Sequence[str]], list[str]], texts: Sequence[str]) -> list[str]:
    """`work(texts)`, with each process doing its share."""
    start, end = (len(texts) * each // size() for each in (rank(), rank() + 1))
    return list(chain.from_iterable(from_each(work(texts[start:end]) if end > start else [])))
