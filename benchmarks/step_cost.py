"""What a step of feature matching costs beside a supervised step, with the same network and batch size."""

import argparse
import statistics
import time
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from unittest.mock import patch

import torch

import fewpair
from benchmarks.common import parser, print_table, training_files
from benchmarks.fmae import FOR_CIPHERS, OF_WORDS
from benchmarks.unpaired import Cipher
from fewpair.neural.training.loop import Trainer
from fewpair.translation.methods.neural.fmae import BACK_TRANSLATING_SHAPE, COPYING_SHAPE

BASE = {"width": 512, "layers": 6, "heads": 8, "beam": 1}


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


def rows(given: argparse.Namespace) -> Iterator[list[object]]:
    """Feature matching is timed after its vocabulary has grown, or its denoising has faded."""
    cipher, files = (
        Cipher.read(given.data / "yelp-cipher", 100),
        training_files(given.data, "multi30k-de-en", 1000),
    )
    ciphered = {"pairs": list(zip(cipher.applied(cipher.plain), cipher.plain, strict=True))} | OF_WORDS
    texts = {"source_text": cipher.text, "target_text": cipher.plain, "matching": {"doubling": 20}} | OF_WORDS
    pairs = {role: files[role] for role in ("pairs", "dev")}
    published = {"matching": {"additions": [], "critic_layers": 6}}
    back_translating = BACK_TRANSLATING_SHAPE | {"optimiser": "muon"}
    cases = {
        "No pairs, at 1,200 words": (ciphered, texts, FOR_CIPHERS | COPYING_SHAPE, 90, 150),
        "1,000 pairs": (pairs, files, back_translating, 600, 700),
        "1,000 pairs, with one size of vocabulary": (
            pairs,
            files,
            back_translating | {"vocabulary": 4000},
            600,
            700,
        ),
        "As published, at the size of WMT": (pairs, files | published, BASE, 1, 12),
    }
    for name, (supervised, matching, network, first, last) in list(cases.items())[
        : None if given.device == "cuda" else -1
    ]:
        plain, _ = cost(given.device, 10, 40, **supervised, method="transformer", network=network)
        ours, waits = cost(given.device, first, last, **matching, method="fmae", network=network)
        yield [name, f"{plain:.0f}", f"{ours:.0f}", f"{ours / plain:.1f}", waits]


if __name__ == "__main__":
    arguments = parser(__doc__)
    arguments.add_argument("--device", default="cpu")
    header = ["Set-up", "Supervised ms", "Feature matching ms", "Ratio", "Waits for a GPU"]
    print_table(header, rows(arguments.parse_args()))
