"""`fewpair review`: how soon a long file shows its first drafts, and whether kills lose confirmed work."""

import argparse
import json
import random
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from http.client import HTTPException
from itertools import cycle, islice
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from threading import Timer
from typing import Any
from urllib.request import Request, urlopen

import fewpair
from benchmarks.common import FEWPAIR, cpu_seconds, print_table
from fewpair.corpus import read_pairs

FIRST_PAGE = {"start": 0, "count": 40}


@contextmanager
def reviewing(model: Path, file: Path) -> Iterator[tuple[subprocess.Popen, str]]:
    command = [*FEWPAIR, "review", model, file]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as server:
        try:
            yield server, server.stdout.readline().strip()
        finally:
            server.kill()


def ask(address: str, route: str, body: dict[str, Any]) -> Any:
    url = address.replace("/?", f"/api/{route}?")
    with urlopen(Request(url, json.dumps(body).encode(), {"Content-Type": "application/json"})) as reply:
        return json.load(reply)


def first_drafts(model: Path, file: Path) -> tuple[float, float]:
    """Wall and CPU seconds from the start of the command to the answer with the first page of drafts."""
    started = time.monotonic()
    with reviewing(model, file) as (server, address):
        assert len(ask(address, "segments", FIRST_PAGE)["segments"]) == FIRST_PAGE["count"]
        return time.monotonic() - started, cpu_seconds(server.pid)


def survive_kills(model: Path, file: Path, targets: list[str], kills: int) -> tuple[int, int]:
    """A client confirms one segment after another. Returns how many were acknowledged, and how many lost."""
    sources, generator, acknowledged = file.read_text("utf-8").splitlines(), random.Random(0), 0
    for _ in range(kills):
        with reviewing(model, file) as (server, address), suppress(OSError, HTTPException):
            killer = Timer(generator.uniform(0, 1), server.kill)
            while True:
                change = {"id": [sources[acknowledged], 0, ""], "version": 0, "typed": True}
                ask(address, "change", change | {"action": "confirm", "text": targets[acknowledged]})
                acknowledged += 1
                if killer.ident is None:  # The first answer may be slow, and kills should fall among writes.
                    killer.start()
        if killer.ident is None:
            raise RuntimeError("The review did not resume.")
    with fewpair.review(model, file) as review:
        kept = review.segments_at(range(acknowledged))
    return acknowledged, sum(
        (each.status, each.text) != ("confirmed", targets[each.position]) for each in kept
    )


def main(model: Path, test: Path, segments: int, kills: int) -> None:
    # Numbers keep the segments distinct.
    pairs = list(enumerate(islice(cycle(read_pairs(test).items), segments), 1))
    with TemporaryDirectory() as folder:
        file = Path(folder, "long.txt")
        file.write_text("".join(f"{number}. {source}\n" for number, (source, _) in pairs), "utf-8")
        first_drafts(model, file)  # Compiled code is cached, as after any earlier command.
        wall, cpu = map(median, zip(*(first_drafts(model, file) for _ in range(3)), strict=True))
        targets = [f"{number}. {target}" for number, (_, target) in pairs]
        acknowledged, lost = survive_kills(model, file, targets, kills)
    print_table(
        ["Measure", "Result"],
        [
            (f"First drafts of {segments:,} segments", f"{wall:.1f} s, {cpu:.1f} CPU s"),
            (f"Confirmed segments lost in {kills} kills", f"{lost} of {acknowledged:,}"),
        ],
    )


if __name__ == "__main__":
    arguments = argparse.ArgumentParser(description=__doc__)
    arguments.add_argument("model", type=Path, help="a translator")
    arguments.add_argument("test", type=Path, help="pairs, which are repeated to make the long file")
    arguments.add_argument("--segments", type=int, default=30_000)
    arguments.add_argument("--kills", type=int, default=20)
    main(**vars(arguments.parse_args()))
