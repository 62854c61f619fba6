"""The classifier on random samples of real sets: one table for each name after the data folder.

Draw D is the D-th run of 100 rows of labelled-all.tsv, and the other rows are its unlabelled text. For
clinc-codebook it is a run of march.csv, and the other rows are also its test.
"""

import csv
import json
import logging
import random
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from itertools import product
from pathlib import Path
from statistics import mean

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline, make_union

import fewpair
from benchmarks.classify import Table, labelled
from benchmarks.common import parser, print_table
from fewpair.classification.tools.doubts import doubt_labels
from fewpair.common.compute import using_threads
from fewpair.corpus import Labelled
from fewpair.corpus.answers.labelled import read_examples
from fewpair.evaluation.classification import Report, evaluate

SETS = ("trec", "csabstruct", "afrisenti-sw", "goemotions-gratitude")
CODEBOOK = "clinc-codebook"
DRAWS, SIZE = 5, 100


def texts_of(rows: Sequence) -> list[str]:
    return [row.text for row in rows]


def scored(examples: Sequence, pool: Sequence[str], test: Sequence, **options: object) -> Report:
    return evaluate(fewpair.train_classifier(examples, unlabelled=pool or None, **options).model_, test)


def month(data: Path, name: str) -> list[Labelled]:
    with (data / CODEBOOK / f"{name}.csv").open(encoding="utf-8", newline="") as file:
        return [Labelled(row["message"], row["code"]) for row in csv.DictReader(file)]


def splits(data: Path, name: str, size: int = SIZE, count: int = DRAWS) -> list[tuple[list, list, list]]:
    """For each draw: its rows, the other rows, and the test."""
    if name == CODEBOOK:
        return [(examples, rest, rest) for examples, rest in draws(month(data, "march"), size, count)]
    test = labelled(data / name, "test")
    return [(*draw, test) for draw in draws(labelled(data / name, "labelled-all"), size, count)]


def draws(rows: list, size: int = SIZE, count: int = DRAWS) -> list[tuple[list, list]]:
    """Each draw, and the other rows."""
    starts = range(0, count * max(size, SIZE), max(size, SIZE))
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


def logistic(examples: list, test: list) -> float:
    """The accuracy of balanced logistic regression on TF-IDF weights of words, pairs of words and letters."""
    features = make_union(
        TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True),
        TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 5), sublinear_tf=True),
    )
    model = make_pipeline(features, LogisticRegression(C=10, class_weight="balanced", max_iter=300))
    return 100 * model.fit(*zip(*examples, strict=True)).score(*zip(*test, strict=True))


def codebook(data: Path, count: int | None, rival: Callable = logistic, **options: object) -> Table:
    """Uneven classes, of which most samples have some with a single label."""
    yield ["Draw", "Classes with one label", "Logistic regression", "Accuracy", "Macro F1", "Lead"]
    found = []
    for examples, rest, test in splits(data, CODEBOOK, count=count or 10):
        report, other = scored(examples, texts_of(rest), test, **options), rival(examples, test)
        singles = list(Counter(row.label for row in examples).values()).count(1)
        found.append([other, report.accuracy, report.macro_f1, report.accuracy - other])
        yield [len(found), singles, *(f"{each:.1f}" for each in found[-1])]
    yield ["mean", "", *(f"{each:.1f}" for each in np.mean(found, axis=0))]


def precision(data: Path, count: int | None) -> Table:
    """Runs of 200 labels of March. The updated model has also learned the first 60 rows of April."""
    april, may = month(data, "april"), month(data, "may")
    found = defaultdict(list)
    for examples, rest, _ in splits(data, CODEBOOK, 2 * SIZE, count or 10):
        model = fewpair.train_classifier(examples, unlabelled=texts_of(rest))
        updated = fewpair.update(model, labelled=april[:60])
        tests = {"March": rest, "April": april, "May": may, "April, updated": april[60:]}
        for promise, (name, test) in product((0.9, 0.95), tests.items()):
            coder = updated if "updated" in name else model
            lines = fewpair.classify_file(coder, texts_of(test), precision=promise, as_json=True).content
            given = (json.loads(line)["label"] for line in lines.splitlines())
            right = [label == row.label for label, row in zip(given, test, strict=True) if label]
            found[promise, name].append(
                [100 * mean(right) if right else np.nan, 100 * len(right) / len(test)]
            )
    yield ["Promise", "Texts", "Right: mean", "worst draw", "Answered: mean", "worst draw", "Draws refused"]
    for key, each in found.items():
        right, answered = np.transpose(each)
        figures = np.nanmean(right), np.nanmin(right), answered.mean(), answered.min()
        yield [*key, *(f"{figure:.1f}" for figure in figures), np.sum(answered == 0)]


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
    for name in (CODEBOOK, *SETS):
        scores = []
        for draw, (examples, rest, test) in enumerate(splits(data, name, 50)):
            labels = dict(rest[:size])
            pool = list(labels)
            model = fewpair.train_classifier(examples, unlabelled=pool)
            additions = random.Random(draw).sample(pool, SIZE), fewpair.suggest(model, pool, SIZE)
            test = month(data, "april") if name == CODEBOOK else test  # Its other rows are the pool.
            reports = [
                scored(examples + [(text, labels[text]) for text in added], pool, test) for added in additions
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
    each.__name__: each
    for each in (samples, codebook, precision, multi_label, doubts, suggestions, updates, lengths)
}

if __name__ == "__main__":
    options = parser(__doc__)
    options.add_argument("tables", nargs="+", choices=TABLES)
    options.add_argument("--count", type=int, help="of draws, or of rows for suggestions")
    arguments = options.parse_args()
    logging.getLogger("fewpair").setLevel(logging.ERROR)
    with using_threads(1):
        for table in arguments.tables:
            rows = TABLES[table](arguments.data, arguments.count)
            print_table(next(rows), rows)
