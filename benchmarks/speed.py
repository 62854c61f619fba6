"""Time and memory of `--method counts` beside SIL Machine's phrase-based engine, on multi30k-de-en."""

import json
import sys
import tempfile
from pathlib import Path
from statistics import median

from benchmarks.common import (
    FEWPAIR,
    as_flags,
    compile_bytecode,
    measure,
    parser,
    peer_python,
    print_table,
    training_files,
)
from fewpair.corpus import read_references
from fewpair.scoring.metrics import bleu

LINES = 20_000  # Enough that starting up does not count for much.


def main(data: Path, peer: Path | None, work: Path) -> None:
    compile_bytecode()
    files, test = training_files(data, "multi30k-de-en", 1000), data / "multi30k-de-en" / "test.tsv"
    sources, references = zip(*read_references(test).items, strict=True)
    # Distinct captions like the test set's, none of them among the pairs.
    others = [row.source for row in read_references(test.with_name("pairs-29000.tsv")).items]
    known = {row.source for row in read_references(files["pairs"]).items}
    lines = list(dict.fromkeys([*sources, *(line for line in others if line not in known)]))[:LINES]
    (work / "many.txt").write_text("\n".join(lines), encoding="utf-8")
    (work / "one.txt").write_text(sources[0], encoding="utf-8")

    sil = measure(
        [
            peer or peer_python(work / "peer", ["sil-machine[thot]"]),
            Path(__file__).with_name("sil_peer.py"),
            files["pairs"],
            test,
        ]
    )
    theirs = json.loads(sil.output.splitlines()[-1])
    train = [*FEWPAIR, "train", "--method", "counts", "--threads", "1", "-o", work / "model"]
    (work / "few.txt").write_text("\n".join(lines[:2000]), encoding="utf-8")
    few = {"source_text": work / "few.txt", "target_text": work / "few.txt"}
    measure([*train, *as_flags(files | few)])  # Compiles.
    training = measure([*train, *as_flags(files)])
    translate = [*FEWPAIR, "translate", work / "model", "--threads", "1"]
    many = measure([*translate, work / "many.txt"])
    commands = [*translate, work / "one.txt"], [sys.executable, "-c", "import numpy, numba"]
    starts = [[measure(command).cpu_seconds for command in commands] for _ in range(7)]
    one, bare = map(median, zip(*starts, strict=True))
    usage = median(measure([*FEWPAIR, "--help"]).cpu_seconds for _ in range(5))

    rates = len(lines) / many.cpu_seconds, len(sources) / theirs["translating"]
    times = training.cpu_seconds, theirs["training"]
    outputs = many.output.splitlines()[: len(sources)], theirs["outputs"]
    print_table(
        ["", "fewpair", "The other", "Ratio"],
        [
            ["BLEU", *(f"{bleu(each, references).value:.1f}" for each in outputs), ""],
            ["Sentences a CPU second", *(f"{rate:,.0f}" for rate in rates), f"{rates[0] / rates[1]:.1f}"],
            ["Training, CPU seconds", *(f"{time:.0f}" for time in times), f"{times[0] / times[1]:.2f}"],
            ["Training, peak MB", f"{training.megabytes:,.0f}", f"{sil.megabytes:,.0f}", ""],
            [
                "Cold start, beside importing Numba, CPU seconds",
                f"{one:.2f}",
                f"{bare:.2f}",
                f"{one / bare:.1f}",
            ],
            ["`--help`, CPU seconds", f"{usage:.2f}", "", ""],
        ],
    )


if __name__ == "__main__":
    arguments = parser(__doc__)
    arguments.add_argument("--peer", type=Path, help="a Python that has sil-machine[thot]; else one is made")
    arguments.add_argument("--keep", type=Path, help="a folder that keeps the model")
    given = arguments.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        main(given.data, given.peer, given.keep or Path(folder))
