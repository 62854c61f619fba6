"""How long `fewpair sync` takes from week to week, and whether a killed run loses anything."""

import json
import random
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.common import FEWPAIR, measure, parser, print_table
from fewpair.common.types import Pair
from fewpair.corpus import read_pairs

SETTINGS = 'source = "en.json"\nsource_lang = "en"\n\n[targets]\nde = "de.json"\n'
NEW = 20


def change(path: Path, entries: dict[str, str]) -> None:
    old = json.loads(path.read_bytes()) if path.exists() else {}
    path.write_text(json.dumps(old | entries, indent=1, ensure_ascii=False), "utf-8")


def rows(pairs: list[Pair], folder: Path, size: int, kills: int) -> Iterator[list[object]]:
    source, target, project = folder / "en.json", folder / "de.json", folder / "fewpair.toml"
    command = [*FEWPAIR, "sync", str(project), "--threads", "1"]

    def side(start: int, count: int, index: int) -> dict[str, str]:
        return {f"key{n}": pairs[n][index] for n in range(start, start + count)}

    def row(title: str, *flags: str) -> list[object]:
        run = measure([*command, *flags])
        return [title, f"{run.cpu_seconds:.1f}", f"{run.megabytes:.0f}", " / ".join(run.output.split()[-4:])]

    project.write_text(SETTINGS)
    change(source, side(0, size, 0))
    change(target, side(0, size, 1))
    yield row("The first run, which trains")
    yield row("Nothing to do")
    yield row("Nothing to do, `--check`", "--check")
    change(source, side(size, NEW, 0))
    yield row(f"{NEW} new strings")
    change(source, side(size + NEW, NEW, 0))
    change(target, side(size, NEW, 1))
    yield row(f"{NEW} new strings, and {NEW} revised drafts")
    change(source, side(size + 2 * NEW, 4 * NEW, 0))
    change(target, side(size + NEW, 4 * NEW, 1))
    started = time.monotonic()
    yield (last := row(f"{NEW} new strings, and {4 * NEW} new translations"))
    seconds, whole, people = time.monotonic() - started, 0, side(0, size + 5 * NEW, 1)
    for kill in range(kills):
        change(source, {key: f"{text} {kill}" for key, text in side(size + 5 * NEW, NEW, 0).items()})
        with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
            time.sleep(random.Random(kill).uniform(0, seconds / 2))
            process.kill()
        is_whole = people.items() <= json.loads(target.read_bytes()).items()
        whole += is_whole and row("")[-1] == last[-1]
    if kills:
        yield [f"Killed at a random moment, then run again: right in {whole} of {kills}", "", "", ""]


if __name__ == "__main__":
    arguments = parser(__doc__)
    arguments.add_argument("--strings", type=int, default=2000)
    arguments.add_argument("--kills", type=int, default=0)
    given = arguments.parse_args()
    captions = read_pairs(given.data / "multi30k-de-en" / "pairs-5000.tsv").items
    strings = {english: german for german, english in captions}.items()
    with TemporaryDirectory() as scratch:
        print_table(
            ["Run", "CPU seconds", "MB", "Done / drafted / stale / left"],
            rows(list(map(Pair._make, strings)), Path(scratch), given.strings, given.kills),
        )
