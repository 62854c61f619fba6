"""The count-based classifier: one table for each name after the data folder."""

import random
import re
import string
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from statistics import mean, median

from sklearn.metrics import roc_auc_score

from benchmarks.common import parser, print_table
from fewpair.classification.model import ClassifierModel
from fewpair.classification.options import ClassifierOptions
from fewpair.classification.training.train import train_classifier
from fewpair.classification.training.update import update
from fewpair.common.compute import using_threads
from fewpair.corpus import Labelled, read_labelled, read_text
from fewpair.evaluation.classification import Report, evaluate

FEW = {"agnews": 5, "dbpedia": 5, "clinc150": 5, "yelp-polarity": 20}
DRAWS = (1, 2, 3)
THINNED = (0.70, 0.20, 0.07, 0.03)
SPEED_TURNS = 15
FASTTEXT = {"defaults": {}, "25 epochs, bigrams": {"epoch": 25, "lr": 0.5, "wordNgrams": 2}}

Table = Iterator[Sequence[object]]
"""A header, and then rows."""


def labelled(folder: Path, name: str) -> list[Labelled]:
    return read_labelled(folder / f"{name}.tsv").items


def draws(folder: Path, size: int) -> list[list[Labelled]]:
    return [labelled(folder, f"labelled-{size}-draw{draw}") for draw in DRAWS]


def train(examples: list[Labelled], pool: Sequence[str] = (), **options: object) -> ClassifierModel:
    return train_classifier(examples, ClassifierOptions(**options), pool)


def average(reports: Sequence[Report], field: str = "accuracy") -> str:
    return f"{mean(getattr(report, field) for report in reports):.1f}"


def accuracy(data: Path) -> Table:
    few = ["Labels alone", "`--prior balanced` (each draw)", "Default", "Its calibration error"]
    yield ["Data, labels a class", *few, "All labels", "Their calibration error"]
    for name, size in FEW.items():
        folder = data / name
        test, pool, samples = (
            labelled(folder, "test"),
            read_text(folder / "unlabelled.txt").items,
            draws(folder, size),
        )
        alone, balanced, default = (
            [evaluate(train(examples, texts, prior=prior), test) for examples in samples]
            for texts, prior in (((), "learn"), (pool, "balanced"), (pool, "learn"))
        )
        full = [evaluate(train(labelled(folder, "labelled-all"), pool), test)]
        each = ", ".join(f"{report.accuracy:.1f}" for report in balanced)
        cells = [
            average(reports, field)
            for reports in (default, full)
            for field in ("accuracy", "calibration_error")
        ]
        yield [f"{name}, {size}", average(alone), f"{average(balanced)} ({each})", *cells]


def names(data: Path) -> Table:
    """What the classes' names are worth, which the baselines do not use."""
    yield ["Data, labels a class", "`--prior balanced`, with numbers for names"]
    for name, size in FEW.items():
        test, pool = labelled(data / name, "test"), read_text(data / name / "unlabelled.txt").items
        number = {label: str(index) for index, label in enumerate(sorted({row.label for row in test}))}
        test, *samples = (
            [Labelled(text, number[label]) for text, label in rows]
            for rows in (test, *draws(data / name, size))
        )
        yield [
            f"{name}, {size}",
            average([evaluate(train(each, pool, prior="balanced"), test) for each in samples]),
        ]


def uneven(data: Path) -> Table:
    """The unlabelled text and the test are thinned, not the labels. Each draw has another largest class."""

    def thin(rows: list[Labelled], turn: int) -> list[Labelled]:
        classes = [
            [row for row in rows if row.label == label] for label in sorted({row.label for row in rows})
        ]
        total = min(map(len, classes)) / THINNED[0]
        return [
            row for index, each in enumerate(classes) for row in each[: round(total * THINNED[index - turn])]
        ]

    everything, test = labelled(data / "agnews", "labelled-all"), labelled(data / "agnews", "test")
    yield [
        "Labels a class",
        "Alone: accuracy",
        "macro F1",
        "With unlabelled text: accuracy",
        "macro F1",
        "Least gain",
    ]
    for size in (5, 20, 100):
        alone, with_text = [], []
        for turn, examples in enumerate(draws(data / "agnews", size)):
            alone.append(evaluate(train(examples), thin(test, turn)))
            with_text.append(
                evaluate(train(examples, [row.text for row in thin(everything, turn)]), thin(test, turn))
            )
        least = min(after.accuracy - before.accuracy for before, after in zip(alone, with_text, strict=True))
        yield [
            size,
            *(average(each, f) for each in (alone, with_text) for f in ("accuracy", "macro_f1")),
            f"{least:+.1f}",
        ]


def familiarity(data: Path) -> Table:
    folder, generator = data / "clinc150", random.Random(0)
    model, texts = train(labelled(folder, "labelled-all")), [row.text for row in labelled(folder, "test")]

    def corrupted(letter: str) -> str:
        return (
            generator.choice(string.ascii_lowercase)
            if letter != " " and generator.random() < 0.15
            else letter
        )

    strangers = {
        "out of scope": read_text(folder / "out-of-scope.txt").items,
        "words shuffled": [" ".join(generator.sample(text.split(), len(text.split()))) for text in texts],
        "15% of letters replaced": ["".join(map(corrupted, text)) for text in texts],
    }
    usual = model.classify(texts)
    yield ["Input", "AUROC", "Called unfamiliar at 5% false alarms"]
    yield ["in scope", "", f"{mean(each.unfamiliar for each in usual):.1%}"]
    for name, results in zip(strangers, map(model.classify, strangers.values()), strict=True):
        area = roc_auc_score(
            [1] * len(usual) + [0] * len(results), [each.familiarity for each in usual + results]
        )
        yield [name, f"{area:.3f}", f"{mean(each.unfamiliar for each in results):.1%}"]


def new_classes(data: Path) -> Table:
    """Each class of dbpedia is hidden in turn from 100 labels a class, then named, or added by example."""
    folder = data / "dbpedia"
    examples, test = labelled(folder, "labelled-100-draw1"), labelled(folder, "test")
    taken = {row.text for row in examples}
    pool = [text for text in read_text(folder / "unlabelled.txt").items if text not in taken]
    yield ["Hidden class", "By name: F1", "accuracy", "By `update` with 20 examples: F1", "accuracy"]
    for hidden in sorted({row.label for row in examples}):
        known = [row for row in examples if row.label != hidden]
        added = update(train(known), [row for row in examples if row.label == hidden][:20])
        reports = evaluate(train(known, pool, new_classes=[hidden]), test), evaluate(added, test)
        yield [
            hidden,
            *(f"{x:.1f}" for report in reports for x in (report.classes[hidden].f1, report.accuracy)),
        ]


def speed(data: Path) -> Table:
    """On agnews, from raw text, on one thread. Needs: pip install fasttext-wheel"""
    import fasttext

    def timed(work: Callable[..., object], *arguments: object, **options: object) -> tuple[float, object]:
        started = time.process_time()
        result = work(*arguments, **options)
        return time.process_time() - started, result

    def tokenised(text: str) -> str:
        return " ".join(re.findall(r"\w+|[^\w\s]", text.lower()))

    def train_peer(path: Path, **options: object) -> Callable[[list[str]], list[str]]:
        lines = (f"__label__{label.replace(' ', '_')} {tokenised(text)}\n" for text, label in everything)
        path.write_text("".join(lines), encoding="utf-8")
        model = fasttext.train_supervised(str(path), thread=1, verbose=0, **options)
        return lambda texts: [
            each[0][9:].replace("_", " ") for each in model.predict(list(map(tokenised, texts)))[0]
        ]

    def train_ours(*arguments: object, **options: object) -> Callable[[list[str]], list[str]]:
        model = train(*arguments, **options)
        return lambda texts: [each.label for each in model.classify(texts)]

    folder = data / "agnews"
    everything, test, few = (labelled(folder, name) for name in ("labelled-all", "test", "labelled-5-draw1"))
    pool = read_text(folder / "unlabelled.txt").items
    train(few, pool[:100]).classify(pool[:1])  # Loads the compiled code.
    with tempfile.TemporaryDirectory() as work:
        models = {
            f"fastText, all labels, {name}": timed(train_peer, Path(work, "train.txt"), **options)
            for name, options in FASTTEXT.items()
        }
    models["auto, 5 labels a class and the unlabelled text"] = timed(train_ours, few, pool)
    for method in ("auto", "naive-bayes", "kneser-ney"):
        models[f"{method}, all labels"] = timed(train_ours, everything, method=method)
    texts, runs = [text for text, _ in test], {name: [] for name in models}
    for _ in range(SPEED_TURNS):  # The models take turns, as a machine's speed drifts.
        for name, (_, classify) in models.items():
            runs[name].append(timed(classify, texts))
    rates = {name: len(test) / median(seconds for seconds, _ in each) for name, each in runs.items()}
    yield ["Model", "Accuracy", "Training, CPU seconds", "Texts a CPU second", "Ratio"]
    for name, (seconds, _) in models.items():
        right = mean(guess == label for guess, (_, label) in zip(runs[name][0][1], test, strict=True))
        ratio = rates[name] / next(iter(rates.values()))
        yield [name, f"{100 * right:.1f}", f"{seconds:.1f}", f"{rates[name]:,.0f}", f"{ratio:.2f}"]


TABLES = {each.__name__: each for each in (accuracy, names, uneven, familiarity, new_classes, speed)}

if __name__ == "__main__":
    options = parser(__doc__)
    options.add_argument("table", choices=TABLES)
    arguments = options.parse_args()
    with using_threads(1):
        rows = TABLES[arguments.table](arguments.data)
        print_table(next(rows), rows)
