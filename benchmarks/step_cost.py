"""What a step of feature matching costs beside a supervised step, with the same network and batch size."""

import argparse
import statistics
import time
import tomllib
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple
from unittest.mock import patch

import torch

import fewpair
from benchmarks.common import parser, print_table, training_files
from benchmarks.fmae import FOR_CIPHERS, OF_WORDS, Options
from benchmarks.unpaired import Cipher
from fewpair.neural.training.loop import Trainer
from fewpair.translation.methods.neural.fmae import BACK_TRANSLATING_SHAPE, COPYING_SHAPE

WMT = Path(__file__).parents[1] / "configs" / "fmae-wmt14-en-de.toml"


class Case(NamedTuple):
    """Keywords for `fewpair.train`: of feature matching, and of each row's supervised network."""

    matching: Options
    timed_steps: tuple[int, int]
    supervised: dict[str, Options]


class _TimedError(Exception):
    """Ends a training run once its steps have been timed."""


@contextmanager
def counting_waits(waits: list[int], device: str) -> Iterator[None]:
    if device != "cuda":
        yield
        return
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        torch.cuda.set_sync_debug_mode("warn")
        yield
        torch.cuda.set_sync_debug_mode("default")
    torch.cuda.synchronize()
    waits.append(sum("called a synchronizing" in str(each.message) for each in caught))


def cost(device: str, first: int, last: int, **options: Any) -> tuple[float, float]:
    """The mean milliseconds of the steps from `first` to `last`, and how often each waits for a GPU."""
    take_step, seconds, waits = Trainer._take_step, [], [0]
    clock = time.perf_counter if device == "cuda" else time.process_time

    def timed(trainer, batches):
        if trainer.step == last:
            raise _TimedError
        started = clock()
        with counting_waits(waits, device):
            is_finite = take_step(trainer, batches)
        seconds.append(clock() - started)
        return is_finite

    try:
        with patch.object(Trainer, "_take_step", timed):
            fewpair.train(**options, steps=last + 1, device=device, threads=1)
    except _TimedError:
        return 1000 * statistics.mean(seconds[first:]), statistics.median(waits)
    raise RuntimeError("Training ended before its steps were timed.")


def small_cases(data: Path) -> Iterator[Case]:
    """Feature matching is timed after its vocabulary has grown, or its denoising has faded."""
    cipher, files = Cipher.read(data / "yelp-cipher", 100), training_files(data, "multi30k-de-en", 1000)
    shape = OF_WORDS | {"network": FOR_CIPHERS | COPYING_SHAPE}
    ciphered = {"pairs": list(zip(cipher.applied(cipher.plain), cipher.plain, strict=True))}
    texts = {"source_text": cipher.text, "target_text": cipher.plain, "matching": {"doubling": 20}}
    yield Case(texts | shape, (90, 150), {"No pairs, at 1,200 words": ciphered | shape})

    pairs = {role: files[role] for role in ("pairs", "dev")}
    network = BACK_TRANSLATING_SHAPE | {"optimiser": "muon"}
    large = {"network": network | {"vocabulary": 6000}}  # About what these texts get by default.
    supervised = {
        "1,000 pairs": pairs | {"network": network},
        "The same, with one vocabulary size": pairs | large,
    }
    yield Case(files | large, (600, 700), supervised)


def wmt_cases(data: Path) -> Iterator[Case]:
    """The paper's set-up for WMT, on captions."""
    config, files = tomllib.loads(WMT.read_text("utf-8")), training_files(data, "multi30k-de-en", 29000)
    pairs = {role: files[role] for role in ("pairs", "dev")}
    for size in 1500, 25_000:
        shape = {"network": config["network"] | {"batch_tokens": size}}
        matching = files | shape | {"matching": config["matching"]}
        yield Case(matching, (2, 12), {f"{size:,} tokens a batch": pairs | shape})


def rows(given: argparse.Namespace) -> Iterator[list[object]]:
    for case in (wmt_cases if given.wmt else small_cases)(given.data):
        ours, waits = cost(given.device, *case.timed_steps, **case.matching, method="fmae")
        memory = torch.cuda.max_memory_allocated() / 1e9 if given.device == "cuda" else 0
        for name, supervised in case.supervised.items():
            plain, _ = cost(given.device, 10, 40, **supervised, method="transformer")
            yield [name, f"{plain:.0f}", f"{ours:.0f}", f"{ours / plain:.1f}", waits, f"{memory:.1f}"]


if __name__ == "__main__":
    arguments = parser(__doc__)
    arguments.add_argument("--device", default="cpu")
    arguments.add_argument("--wmt", action="store_true", help="Time the paper's set-up, which needs a GPU.")
    header = ["Set-up", "Supervised ms", "Feature matching ms", "Ratio", "Waits for a GPU", "Its peak GB"]
    print_table(header, rows(arguments.parse_args()))
