"""What a step of training costs on a GPU: its time, and how often the program waits for the device."""

import statistics
import time
import warnings
from pathlib import Path
from unittest.mock import patch

import torch

import fewpair
from benchmarks.common import parser, print_table, training_files
from fewpair.neural.training.loop import Trainer

BASE = {"width": 512, "layers": 6, "heads": 8, "check_every": 1000, "beam": 1}
ROWS = {
    "transformer": {"method": "transformer", "steps": 60},
    "fmae": {"method": "fmae", "steps": 12, "matching": {"additions": [], "critic_layers": 6}},
}


def row(data: Path, name: str) -> list[object]:
    files, take_step = training_files(data, "multi30k-de-en", 1000), Trainer._take_step
    seconds, waits = [], []

    def timed(trainer, batches):
        started = time.perf_counter()
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            torch.cuda.set_sync_debug_mode("warn")
            is_finite = take_step(trainer, batches)
            torch.cuda.set_sync_debug_mode("default")
        torch.cuda.synchronize()
        seconds.append(time.perf_counter() - started)
        waits.append(sum("called a synchronizing" in str(each.message) for each in caught))
        return is_finite

    with patch.object(Trainer, "_take_step", timed):
        fewpair.train(**files | {"dev": [("Ein Hund.", "A dog.")]}, **ROWS[name], network=BASE, device="cuda")
    times = (1000 * average(seconds[1:]) for average in (statistics.mean, statistics.median))
    return [name, len(seconds), *(f"{each:.0f}" for each in times), statistics.median(waits)]


if __name__ == "__main__":
    folder = parser(__doc__).parse_args().data
    print(torch.cuda.get_device_name())
    print_table(
        ["Method", "Steps", "Mean ms", "Median ms", "Waits a step"], (row(folder, name) for name in ROWS)
    )
