"""The quality of `--method counts` with default settings, with and without the unpaired text."""

from collections.abc import Iterator
from pathlib import Path

import fewpair
from benchmarks.common import parser, print_table, training_files
from fewpair.corpus import read_references
from fewpair.evaluation.translation import evaluate

RUNS = [
    ("multi30k-de-en", 200, "bleu"),
    ("multi30k-de-en", 1000, "bleu"),
    ("multi30k-de-en", 5000, "bleu"),
    ("multi30k-fr-en", 1000, "bleu"),
    ("tatoeba-zh-en", 1000, "bleu"),
    ("histnorm-de", 1000, "accuracy"),
    ("histnorm-sl", 1000, "accuracy"),
    ("americasnlp-es-hch", "all", "chrf"),
    ("sentence-compression", 1000, "rouge2"),
    ("agnews-headlines", 5000, "rougeL"),
]


def rows(data: Path, only: list[str]) -> Iterator[list[object]]:
    for name, size, metric in RUNS:
        if only and name not in only:
            continue
        files = training_files(data, name, size)
        test = read_references(data / name / "test.tsv").items
        model = fewpair.train(method="counts", **files)
        score = evaluate(model, test)[metric]
        alone = ""
        if "target_text" in files:
            from_pairs = fewpair.train(files["pairs"], dev=files["dev"], method="counts")
            alone = f"{evaluate(from_pairs, test)[metric].value:.1f}"
        interval = f"**{score.value:.1f}** ({score.low:.1f} to {score.high:.1f})"
        yield [name, f"{len(model.pairs):,}", " to ".join(model.describe()["units"]), metric, alone, interval]


if __name__ == "__main__":
    arguments = parser(__doc__)
    arguments.add_argument("sets", nargs="*", help="only these data sets")
    given = arguments.parse_args()
    print_table(["Data", "Pairs", "Units", "Metric", "Pairs alone", "All data"], rows(given.data, given.sets))
