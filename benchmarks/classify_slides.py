"""The experiments of Yogatama et al. 2017: `models` (with its plot) and `zero_shot`, on whole test sets."""

import argparse
from dataclasses import replace
from functools import partial
from pathlib import Path

from benchmarks.classify import Table, labelled
from benchmarks.common import parser, print_table
from benchmarks.kept import Row, add_flags, kept
from fewpair.classification.methods import is_neural, recipe_for
from fewpair.classification.options import ClassifierOptions
from fewpair.classification.training.finish import finish
from fewpair.classification.training.stacking import weigh
from fewpair.classification.training.train import prepare, train_classifier
from fewpair.common.compute import using_threads
from fewpair.corpus import read_text
from fewpair.evaluation.classification import evaluate

METHODS = ("naive-bayes", "kneser-ney", "discriminative-lstm", "independent-lstm", "generative-lstm")
SIZES = {"5": "5-draw1", "20": "20-draw1", "100": "100-draw1", "all": "all"}
ZERO_SHOT_METHODS = ("generative-lstm", "discriminative-lstm")
HIDDEN_OF_DBPEDIA = ("company", "educational institution", "artist", "athlete", "building")


def accuracy(given: argparse.Namespace, folder: Path, method: str, size: str) -> float:
    """Labels alone, with the dev file for early stopping and calibration."""

    def run() -> Row:
        options = ClassifierOptions(
            method, steps=given.steps if is_neural(method) else None, device=given.device
        )
        model = train_classifier(
            labelled(folder, f"labelled-{SIZES[size]}"), options, dev=labelled(folder, "dev")
        )
        return {"accuracy": evaluate(model, labelled(folder, "test")).accuracy}

    return kept(given, ["models", folder.name, method, size, given.steps], run)["accuracy"]


def models(given: argparse.Namespace, folder: Path) -> Table:
    yield ["Method", *(f"{size} a class" for size in SIZES if size != "all"), "All"]
    scores = {}
    for method in given.only or METHODS:
        scores[method] = [accuracy(given, folder, method, size) for size in SIZES]
        yield [method, *(f"{score:.1f}" for score in scores[method])]
    if given.plot:
        from matplotlib.figure import Figure

        figure = Figure(figsize=(6, 4), layout="constrained")
        axes, labels = (
            figure.subplots(),
            [len(labelled(folder, f"labelled-{each}")) for each in SIZES.values()],
        )
        for method, row in scores.items():
            axes.plot(labels, row, marker="o", label=method)
        axes.set(title=folder.name, xscale="log", xlabel="labels", ylabel="accuracy")
        axes.grid(alpha=0.3)
        axes.legend()
        figure.savefig(given.plot, dpi=110)


def without_class(given: argparse.Namespace, folder: Path, method: str, hidden: str) -> Row:
    """Precision and recall of the hidden class, and accuracy, before self-training and after."""
    examples, test = labelled(folder, "labelled-100-draw1"), labelled(folder, "test")
    taken = {row.text for row in examples}
    pool = [text for text in read_text(folder / "unlabelled.txt").items if text not in taken][: given.pool]
    vectors = given.data / "glove" / "glove.6B.50d.10k.txt"
    options = ClassifierOptions(
        method,
        prior="balanced",
        new_classes=[hidden],
        vectors=vectors,
        steps=given.steps,
        device=given.device,
    )
    task = prepare([row for row in examples if row.label != hidden], options, pool, ())
    after = recipe_for(method)(task)
    before = after._replace(
        members={name: each for name, each in after.members.items() if not each.is_self_trained},
        pool_scores={name: each[:0] for name, each in after.pool_scores.items()},
    )
    stages = (replace(task, unlabelled=task.unlabelled[:0]), before), (task, after)
    reports = [evaluate(finish(each, stage, weigh(each, stage)), test) for each, stage in stages]
    return {"cells": [(x.classes[hidden].precision, x.classes[hidden].recall, x.accuracy) for x in reports]}


def zero_shot(given: argparse.Namespace, folder: Path) -> Table:
    """Classes are hidden in turn from 100 labels a class. Class vectors are fixed at GloVe's."""
    stages = [
        f"{kind}{stage}" for kind in ("Generative", "Discriminative") for stage in ("", ", self-trained")
    ]
    yield ["Hidden class: precision / recall / accuracy", *stages]
    classes = (
        HIDDEN_OF_DBPEDIA
        if folder.name == "dbpedia"
        else sorted({row.label for row in labelled(folder, "dev")})
    )
    for hidden in given.only or classes:
        cells = []
        for method in ZERO_SHOT_METHODS:
            key = ["zero_shot", folder.name, method, hidden, given.steps, given.pool]
            cells += kept(given, key, partial(without_class, given, folder, method, hidden))["cells"]
        yield [hidden, *(" / ".join(f"{figure:.0f}" for figure in cell) for cell in cells)]


if __name__ == "__main__":
    arguments = parser(__doc__)
    add_flags(arguments)
    arguments.add_argument("table", choices=["models", "zero_shot"])
    arguments.add_argument("--set", default="agnews", help="the data set")
    arguments.add_argument("--only", nargs="+", help="only these methods, or these hidden classes")
    arguments.add_argument("--steps", type=int, help="the most for each stage of an LSTM")
    arguments.add_argument("--pool", type=int, default=2000, help="the unlabelled texts of `zero_shot`")
    arguments.add_argument("--plot", type=Path, help="a picture of `models`")
    given = arguments.parse_args()
    with using_threads(1):
        rows = {"models": models, "zero_shot": zero_shot}[given.table](given, given.data / given.set)
        print_table(next(rows), rows)
