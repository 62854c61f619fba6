"""The classifier on random samples of real sets: one table for each name after the data folder.

Draw D is the D-th run of 100 rows of labelled-all.tsv, and the other rows are its unlabelled text.
"""

import logging
import random
import time
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from statistics import mean

import numpy as np

import fewpair
from benchmarks.classify import Table, labelled
from benchmarks.common import parser, print_table
from fewpair.classification.scores import wilson
from fewpair.classification.tools.doubts import doubt_labels
from fewpair.common.compute import using_threads
from fewpair.corpus import Labelled
from fewpair.corpus.labelled import read_examples
from fewpair.evaluation.classification import Report, evaluate

SETS = ("trec", "csabstruct", "afrisenti-sw", "goemotions-gratitude")
DRAWS, SIZE = 5, 100


def texts_of(rows: Sequence) -> list[str]:
    return [row.text for row in rows]


def scored(examples: Sequence, pool: Sequence[str], test: Sequence, **options: object) -> Report:
    return evaluate(fewpair.train_classifier(examples, unlabelled=pool or None, **options).model_, test)


def draws(rows: list, size: int = SIZE) -> list[tuple[list, list]]:
    """Each draw, and the other rows."""
    starts = range(0, DRAWS * SIZE, SIZE)
    return [(rows[start : start + size], rows[:start] + rows[start + size :]) for start in starts]


def samples(data: Path, _: int | None) -> Table:
    alone = ["Labels alone: accuracy", "macro F1", "Least gain in accuracy"]
    yield ["Data", "Accuracy", "Macro F1 (each draw)", "Calibration error", *alone]
    for name in SETS:
        test, parts = labelled(data / name, "test"), draws(labelled(data / name, "labelled-all"))
        full = [scored(examples, texts_of(rest), test) for examples, rest in parts]
        bare = [scored(examples, (), test) for examples, _ in parts]
        each = ", ".join(f"{report.macro_f1:.0f}" for report in full)
        yield [
            name,
            f"{mean(report.accuracy for report in full):.1f}",
            f"{mean(report.macro_f1 for report in full):.1f} ({each})",
            f"{mean(report.calibration_error for report in full):.1f}",
            f"{mean(report.accuracy for report in bare):.1f}",
            f"{mean(report.macro_f1 for report in bare):.1f}",
            f"{min(ours.accuracy - other.accuracy for ours, other in zip(full, bare, strict=True)):+.1f}",
        ]


def multi_label(data: Path, _: int | None) -> Table:
    """The first 300 rows of goemotions-multi."""
    rows, test = (
        read_examples(data / "goemotions-multi" / name, multi_label=True).items
        for name in ("labelled-all.tsv", "test.tsv")
    )
    yield ["Unlabelled text", "Micro F1", "Macro F1"]
    for title, pool in (("with", texts_of(rows[300:])), ("without", ())):
        report = scored(rows[:300], pool, test, multi_label=True)
        yield [title, f"{report.micro_f1:.1f}", f"{report.macro_f1:.1f}"]


def shares(data: Path, count: int | None, pool: int = 1000) -> Table:
    """Each draw is 100 labels and 1,000 unlabelled texts. The truth is the share in the whole set."""
    yield ["Data", "Draws", "Coverage", "Mean width", "Labels alone: coverage", "mean width", "Warned"]
    for name in (*SETS, "agnews"):
        rows, found, warned = labelled(data / name, "labelled-all"), [], []
        totals = Counter(row.label for row in rows)
        for draw in range(count or 200):
            chosen = random.Random(draw).sample(rows, SIZE + pool)
            model = fewpair.train_classifier(chosen[:SIZE], unlabelled=texts_of(chosen[SIZE:]))
            result = fewpair.shares(model, texts_of(chosen[SIZE:]))
            warned.append(bool(result.warnings))
            for label, share in result.shares.items():
                truth = totals[label] / len(rows)
                low, high = wilson(mean(row.label == label for row in chosen[:SIZE]), SIZE)
                found.append(
                    [
                        share.low <= truth <= share.high,
                        share.high - share.low,
                        low <= truth <= high,
                        high - low,
                    ]
                )
        yield [name, len(warned), *(f"{each:.1%}" for each in (*np.mean(found, axis=0), mean(warned)))]


def doubts(data: Path, count: int | None) -> Table:
    """A tenth of 300 labels of agnews is flipped. The unlabelled text is 8,000 other rows."""
    rows = labelled(data / "agnews", "labelled-all")
    classes, found = sorted({row.label for row in rows}), {"with": [], "without": []}
    for draw in range(count or DRAWS):
        generator = random.Random(draw)
        chosen = generator.sample(rows, 8300)
        flipped = [
            Labelled(text, generator.choice([each for each in classes if each != label]))
            for text, label in chosen[:30]
        ]
        examples = flipped + chosen[30:300]
        for title, pool in (("with", texts_of(chosen[300:])), ("without", None)):
            results = doubt_labels(fewpair.train_classifier(examples, unlabelled=pool).model_, examples)
            found[title].append(np.mean(np.argsort([-each.doubt for each in results])[:30] < 30))
    yield ["Unlabelled text", "Flipped among the 30 most doubted (each draw)"]
    for title, each in found.items():
        yield [title, f"{mean(each):.0%} ({', '.join(f'{share:.0%}' for share in each)})"]


def suggestions(data: Path, size: int | None) -> Table:
    """From the first 50 rows of each draw, 100 more are labelled. `size` limits the unlabelled rows."""
    yield ["Data", "Macro F1 with 50 labels", "With 100 random ones more", "With 100 suggested ones more"]
    for name in SETS:
        test, scores = labelled(data / name, "test"), []
        for draw, (examples, rest) in enumerate(draws(labelled(data / name, "labelled-all"), 50)):
            labels = dict(rest[:size])
            pool = list(labels)
            model = fewpair.train_classifier(examples, unlabelled=pool)
            reports = [
                scored(examples + [(text, labels[text]) for text in added], pool, test)
                for added in (random.Random(draw).sample(pool, SIZE), fewpair.suggest(model, pool, SIZE))
            ]
            scores.append([report.macro_f1 for report in (evaluate(model.model_, test), *reports)])
        yield [name, *(f"{each:.1f}" for each in np.mean(scores, axis=0))]


def updates(data: Path, _: int | None) -> Table:
    """Draw 1 with 2,000 unlabelled rows, and then draw 2 one label at a time."""
    yield ["Data", "Macro F1 before", "After 100 updates", "Trained on all 200", "CPU milliseconds an update"]
    for name in SETS:
        rows, test = labelled(data / name, "labelled-all"), labelled(data / name, "test")
        pool = texts_of(rows[2 * SIZE : 2200])
        first = model = fewpair.train_classifier(rows[:SIZE], unlabelled=pool)
        started = time.process_time()
        for text, label in rows[SIZE : 2 * SIZE]:
            model = model.update([text], [label])
        milliseconds = 1000 * (time.process_time() - started) / SIZE
        reports = (
            evaluate(first.model_, test),
            evaluate(model.model_, test),
            scored(rows[: 2 * SIZE], pool, test),
        )
        yield [name, *(f"{report.macro_f1:.1f}" for report in reports), f"{milliseconds:.0f}"]


def lengths(data: Path, _: int | None) -> Table:
    """Test texts of agnews, cut short, under a model of 100 labels a class and 4,000 unlabelled rows."""
    folder = data / "agnews"
    pool = texts_of(labelled(folder, "labelled-all")[:4000])
    model = fewpair.train_classifier(labelled(folder, "labelled-100-draw1"), unlabelled=pool)
    yield ["Words", "Called unfamiliar at 5% false alarms"]
    for length in (3, 7, 15, None):
        results = model.classify(
            [" ".join(text.split()[:length]) for text, _ in labelled(folder, "test")[::4]]
        )
        yield [length or "all", f"{mean(each.unfamiliar for each in results):.1%}"]


TABLES = {
    each.__name__: each for each in (samples, multi_label, shares, doubts, suggestions, updates, lengths)
}

if __name__ == "__main__":
    options = parser(__doc__)
    options.add_argument("tables", nargs="+", choices=TABLES)
    options.add_argument(
        "--count", type=int, help="of draws for shares and doubts, or of rows for suggestions"
    )
    arguments = options.parse_args()
    logging.getLogger("fewpair").setLevel(logging.ERROR)
    with using_threads(1):
        for table in arguments.tables:
            rows = TABLES[table](arguments.data, arguments.count)
            print_table(next(rows), rows)
