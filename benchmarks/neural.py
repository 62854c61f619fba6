"""The neural methods on their test sets: `python -m benchmarks.neural DATA_FOLDER [ROW]...`."""

import argparse
import time
from pathlib import Path
from typing import NamedTuple

import fewpair
from benchmarks import common
from fewpair.corpus import read_pairs
from fewpair.scoring import metrics


class Row(NamedTuple):
    data: str
    pairs: int
    method: str
    metric: str
    minutes: float = 30
    threads: int = 2


ROWS = {
    "auto-1000": Row("multi30k-de-en", 1000, "auto", "bleu"),
    "auto-5000": Row("multi30k-de-en", 5000, "auto", "bleu"),
    "transformer": Row("multi30k-de-en", 5000, "transformer", "bleu", minutes=24, threads=1),
    "compression": Row("sentence-compression", 1000, "auto", "rouge2"),
    "headlines": Row("agnews-headlines", 5000, "auto", "rougeL"),
}


def measure(name: str, arguments: argparse.Namespace) -> list[object]:
    row = ROWS[name]
    folder, threads = arguments.data / row.data, arguments.threads or row.threads
    text = {f"{side}_text": folder / f"{side}.txt" for side in ("source", "target") if row.method == "auto"}
    budget = {"steps": arguments.steps} if arguments.steps else {"minutes": row.minutes}
    started = time.process_time()
    model = fewpair.train(
        folder / f"pairs-{row.pairs}.tsv",
        dev=folder / "dev.tsv",
        output=arguments.keep and arguments.keep / name,
        method=row.method,
        threads=threads,
        **text,
        **budget,
    )
    trained = time.process_time()
    sources, references = zip(*read_pairs(folder / "test.tsv").items, strict=True)
    outputs, wanted = [each.text for each in model.translate(sources)], [[each] for each in references]
    speed = len(sources) / (time.process_time() - trained)
    score = (
        metrics.bleu(outputs, wanted) if row.metric == "bleu" else metrics.rouge(outputs, wanted)[row.metric]
    )
    record = model.describe()
    return [
        name,
        f"{row.metric} {score.value:.1f} ({score.low:.1f} to {score.high:.1f})",
        record.get("chosen", row.method),
        record.get("tried", ""),
        record["training"]["steps"],
        threads,
        f"{(trained - started) / 60:.1f}",
        f"{record['seconds'] / 60:.1f}",
        f"{speed:.0f}",
    ]


def main() -> None:
    parser = common.parser(__doc__)
    parser.add_argument("rows", nargs="*", metavar="ROW", help=f"Of {', '.join(ROWS)}. All by default.")
    parser.add_argument("--steps", type=int, help="In place of each row's minutes, as on a busy machine.")
    parser.add_argument("--threads", type=int)
    parser.add_argument("--keep", type=Path, help="A folder for the models.")
    arguments = parser.parse_args()
    if unknown := set(arguments.rows) - set(ROWS):
        parser.error(f"there is no row {', '.join(unknown)}")
    header = [
        "Row",
        "Test (95%)",
        "Kept",
        "Dev",
        "Steps",
        "Threads",
        "CPU minutes",
        "Minutes",
        "Lines a CPU second",
    ]
    common.print_table(header, (measure(name, arguments) for name in arguments.rows or ROWS))


if __name__ == "__main__":
    main()
