"""What lines that `suggest` picks are worth, against lines picked at random."""

import random
from collections.abc import Iterator
from itertools import accumulate
from pathlib import Path
from statistics import mean

import fewpair
from benchmarks.common import parser, print_table, training_files
from fewpair.classification.tools.suggest import to_label
from fewpair.common.types import Pair
from fewpair.corpus import read_labelled, read_pairs, read_references
from fewpair.evaluation.translation import evaluate
from fewpair.translation.suggest import to_translate

NAME, START, PICKED = "multi30k-de-en", 200, 300
CLASSIFIED = {"clinc150": 300, "agnews": 80, "dbpedia": 70}
POOL = 5000


def words(pairs: list[Pair]) -> int:
    return sum(len(source.split()) for source, _ in pairs)


def translation_rows(data: Path, draws: int) -> Iterator[list[object]]:
    files = training_files(data, NAME, START)
    # No side of these pairs is in the unpaired text.
    pairs = read_pairs(data / NAME / "pairs-5000.tsv").items
    start, pool, test = pairs[:START], pairs[START:], read_references(data / NAME / "test.tsv").items

    def row(title: str, added: list[Pair]) -> tuple[fewpair.Translator, list[object]]:
        model = fewpair.train(method="counts", **files | {"pairs": start + added})
        score = evaluate(model, test)["bleu"]
        return model, [
            title,
            len(added),
            words(added),
            f"{score.value:.1f} ({score.low:.1f} to {score.high:.1f})",
        ]

    model, first = row("none", [])
    yield first
    targets = dict(pool)
    suggested = [
        Pair(text, targets[text]) for text in to_translate(model, [text for text, _ in pool], PICKED)
    ]
    yield row("by `suggest`", suggested)[1]
    for draw in range(draws):
        shuffled = random.Random(draw).sample(pool, len(pool))
        totals = accumulate(words([pair]) for pair in shuffled)
        size = next(size for size, total in enumerate(totals, 1) if total >= words(suggested))
        yield row(f"at random, draw {draw + 1}", shuffled[:size])[1]


def classification_row(folder: Path, count: int, draws: int) -> list[object]:
    start, test = (read_labelled(folder / name).items for name in ("labelled-5-draw2.tsv", "test.tsv"))
    others = sorted(set(read_labelled(folder / "labelled-all.tsv").items) - set(start))
    labels = dict(random.Random(0).sample(others, POOL))

    def fitted(texts: list[str]) -> fewpair.Classifier:
        return fewpair.Classifier().fit(*zip(*start, *((text, labels[text]) for text in texts), strict=True))

    def accuracy(model: fewpair.Classifier) -> float:
        return 100 * model.score(*zip(*test, strict=True))

    first, pool = fitted([]), list(labels)
    at_random = mean(accuracy(fitted(random.Random(draw).sample(pool, count))) for draw in range(draws))
    scores = accuracy(first), at_random, accuracy(fitted(to_label(first.model_, pool, count)))
    return [folder.name, count, *(f"{each:.1f}" for each in scores)]


if __name__ == "__main__":
    arguments = parser(__doc__)
    arguments.add_argument("--draws", type=int, default=3, help="of random lines")
    given = arguments.parse_args()
    print_table(["Added", "Pairs", "Source words", "BLEU"], translation_rows(given.data, given.draws))
    print_table(
        ["Data", "Labels added", "Before", "At random", "By `suggest`"],
        (classification_row(given.data / name, count, given.draws) for name, count in CLASSIFIED.items()),
    )
