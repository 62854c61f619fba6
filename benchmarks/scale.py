"""Time and memory with ten times the text, and on two cores, by counts on multi30k-de-en."""

import random
import tempfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from benchmarks.common import FEWPAIR, Run, as_flags, measure, parser, print_table, training_files

TIMES = 10
LINES = 20_000
RARE, SHARE_RENAMED = 50, 0.25


def grown(lines: list[str], count: int) -> Iterator[str]:
    """The lines, and then made-up ones: halves of two lines, with new endings on some rare words."""
    generator = random.Random(0)
    rows = [line.split() for line in lines]
    uses = Counter(word for row in rows for word in row)

    def renamed(word: str) -> str:
        if uses[word] >= RARE or not word.isalpha() or generator.random() > SHARE_RENAMED:
            return word
        return word + "".join(generator.choices("aeiklmnost", k=generator.choice([1, 1, 1, 2])))

    yield from lines[:count]
    for _ in range(count - len(lines)):
        first, second = generator.choices(rows, k=2)
        yield " ".join(map(renamed, first[: len(first) // 2] + second[len(second) // 2 :]))


def write_grown(source: Path, target: Path, count: int | None = None) -> Path:
    lines = source.read_text(encoding="utf-8").splitlines()
    with target.open("w", encoding="utf-8") as file:
        file.writelines(f"{line}\n" for line in grown(lines, count or TIMES * len(lines)))
    return target


def compared(title: str, usual: Run, other: Run) -> list[str]:
    return [
        title,
        *(f"{run.seconds:,.1f}" for run in (usual, other)),
        f"{other.seconds / usual.seconds:.2f}",
        *(f"{run.megabytes:,.0f}" for run in (usual, other)),
    ]


def rows(data: Path, work: Path, tables: list[str]) -> Iterator[list[str]]:
    files = training_files(data, "multi30k-de-en", 1000)
    train = [*FEWPAIR, "train", "--method", "counts", "--threads", "1"]
    usual = measure([*train, *as_flags(files), "-o", work / "model"])
    if "text" in tables:
        larger = {role: write_grown(files[role], work / role) for role in ("source_text", "target_text")}
        yield compared(
            "`train`, ten times the text",
            usual,
            measure([*train, *as_flags(files | larger), "-o", work / "larger"]),
        )

    def translated(lines: int, threads: int) -> Run:
        # Made-up lines are slower than real ones, so both inputs have the same share of each.
        few = write_grown(files["source_text"], work / "few.txt", LINES).read_text(encoding="utf-8")
        (work / "input.txt").write_text(few * (lines // LINES), encoding="utf-8")
        command = [*FEWPAIR, "translate", work / "model", work / "input.txt", "-o", work / "output.txt"]
        return measure([*command, "--overwrite", "--threads", str(threads)])

    if "cores" in tables:
        yield compared("`translate`, two cores", translated(3 * LINES, 1), translated(3 * LINES, 2))


if __name__ == "__main__":
    arguments = parser(__doc__)
    arguments.add_argument("--rows", nargs="+", choices=["text", "cores"])
    given = arguments.parse_args()
    header = ["", "Usual, seconds", "Changed, seconds", "Ratio", "Usual, peak MB", "Changed, peak MB"]
    with tempfile.TemporaryDirectory() as folder:
        print_table(header, rows(given.data, Path(folder), given.rows or ["text", "cores"]))
