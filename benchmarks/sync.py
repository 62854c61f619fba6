"""How long `fewpair sync` takes from week to week, whether a killed run loses anything, and what the
project's other languages add."""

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
from fewpair.scoring.metrics import chrf

SETTINGS = 'source = "en.json"\nsource_lang = "en"\n\n[targets]\nde = "de.json"\n'
NEW, TEST = 20, 300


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


def language_rows(data: Path, folder: Path, size: int) -> Iterator[list[object]]:
    """The test's strings are new to Galician. Then some more are new to every language."""
    lines = {
        code: [(data / part / f"{code}.txt").read_text("utf-8").splitlines() for part in ("train", "test")]
        for code in ("en", "gl", "es", "pt", "it")
    }
    size = min(size, len(lines["en"][0]))
    for others in [], ["es", "pt", "it"]:
        (project := folder / str(len(others))).mkdir()
        for code in "en", "gl", *others:
            old, new = lines[code][0][:size], lines[code][1][: 0 if code == "gl" else TEST]
            change(project / f"{code}.json", {f"key{n}": text for n, text in enumerate(old + new)})
        targets = "".join(f'{code} = "{code}.json"\n' for code in ("gl", *others))
        (project / "fewpair.toml").write_text(SETTINGS.replace('de = "de.json"\n', targets))
        command = [*FEWPAIR, "sync", str(project), "--threads", "1"]
        measure(command)
        written = json.loads((project / "gl.json").read_bytes())
        drafts = [written.get(f"key{size + n}", "") for n in range(TEST)]
        score = chrf(drafts, [[each] for each in lines["gl"][1][:TEST]])
        change(project / "en.json", {f"new{n}": lines["en"][1][TEST + n] for n in range(NEW)})
        times = (f"{measure(command).cpu_seconds:.1f}" for _ in range(2))
        yield [", ".join(["gl", *others]), f"{score.value:.1f} ({score.low:.1f} to {score.high:.1f})", *times]


if __name__ == "__main__":
    arguments = parser(__doc__)
    arguments.add_argument("--strings", type=int, default=2000)
    arguments.add_argument("--kills", type=int, default=0)
    arguments.add_argument("--languages", action="store_true", help="measure what other languages add")
    given = arguments.parse_args()
    with TemporaryDirectory() as scratch:
        if given.languages:
            names = ["Targets", "chrF of the Galician drafts", f"{NEW} new strings", "Nothing to do"]
            print_table(names, language_rows(given.data / "apps-gl", Path(scratch), given.strings))
        else:
            captions = read_pairs(given.data / "multi30k-de-en" / "pairs-5000.tsv").items
            strings = {english: german for german, english in captions}.items()
            print_table(
                ["Run", "CPU seconds", "MB", "Done / drafted / stale / left"],
                rows(list(map(Pair._make, strings)), Path(scratch), given.strings, given.kills),
            )
