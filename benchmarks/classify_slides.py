"""The experiments of Yogatama et al. 2017, at a small size: `models` (with its plot) and `zero_shot`."""

from dataclasses import replace
from pathlib import Path

from benchmarks.classify import Table, labelled
from benchmarks.common import parser, print_table
from fewpair.classification.methods import is_neural, recipe_for
from fewpair.classification.options import ClassifierOptions
from fewpair.classification.stacking import weigh
from fewpair.classification.train import finish, prepare, train_classifier
from fewpair.common.compute import using_threads
from fewpair.corpus import Labelled, read_text
from fewpair.evaluation.classification import evaluate
from fewpair.evaluation.curve import stratified

METHODS = ("naive-bayes", "kneser-ney", "discriminative-lstm", "independent-lstm", "generative-lstm")
SIZES = {"5": "5-draw1", "20": "20-draw1", "100": "100-draw1", "all": "all"}
STEPS = 150
# The generative model starts from word frequencies and vectors. The discriminative one starts from nothing.
ZERO_SHOT_STEPS = {"generative-lstm": 20, "discriminative-lstm": 100}
DEV_TEXTS, TEST_TEXTS, ZERO_SHOT_POOL = 100, 500, 400
HIDDEN = ("company", "educational institution", "artist")


def sample(folder: Path, name: str, size: int) -> list[Labelled]:
    return stratified(labelled(folder, name), seed=0)[:size]


def models(folder: Path, picture: Path) -> Table:
    """Labels alone, with the dev file for stopping and calibration."""
    from matplotlib.figure import Figure

    figure = Figure(figsize=(6, 4), layout="constrained")
    axes = figure.subplots()
    dev, test = sample(folder, "dev", DEV_TEXTS), sample(folder, "test", TEST_TEXTS)
    samples = [labelled(folder, f"labelled-{file}") for file in SIZES.values()]
    yield ["Method", *(f"{size} a class" for size in SIZES if size != "all"), "All"]
    for method in METHODS:
        # Independent LSTMs divide the steps among them, so that all networks read as many words.
        networks = len({row.label for row in test}) if method == "independent-lstm" else 1
        options = ClassifierOptions(method, steps=STEPS // networks if is_neural(method) else None)
        scores = [evaluate(train_classifier(each, options, dev=dev), test).accuracy for each in samples]
        axes.plot(list(map(len, samples)), scores, marker="o", label=method)
        yield [method, *(f"{score:.1f}" for score in scores)]
    axes.set(title=folder.name, xscale="log", xlabel="labels", ylabel="accuracy")
    axes.grid(alpha=0.3)
    axes.legend()
    figure.savefig(picture, dpi=110)


def zero_shot(data: Path) -> Table:
    """Classes of dbpedia are hidden in turn from 100 labels a class. Class vectors are fixed at GloVe's."""
    folder, vectors = data / "dbpedia", data / "glove" / "glove.6B.50d.10k.txt"
    examples, test = labelled(folder, "labelled-100-draw1"), sample(folder, "test", TEST_TEXTS)
    taken = {row.text for row in examples}
    pool = [text for text in read_text(folder / "unlabelled.txt").items if text not in taken][:ZERO_SHOT_POOL]
    stages = [
        f"{kind}{stage}" for kind in ("Generative", "Discriminative") for stage in ("", ", self-trained")
    ]
    yield ["Hidden class: precision / recall / accuracy", *stages]
    for hidden in HIDDEN:
        reports = []
        for method, steps in ZERO_SHOT_STEPS.items():
            options = ClassifierOptions(method, "balanced", [hidden], vectors, steps=steps)
            task = prepare([row for row in examples if row.label != hidden], options, pool, ())
            after = recipe_for(method)(task)
            before = after._replace(members={k: v for k, v in after.members.items() if not v.is_self_trained})
            for each, stage in ((replace(task, unlabelled=task.unlabelled[:0]), before), (task, after)):
                reports.append(evaluate(finish(each, stage, weigh(each, stage)), test))
        cells = [
            (each.classes[hidden].precision, each.classes[hidden].recall, each.accuracy) for each in reports
        ]
        yield [hidden, *(" / ".join(f"{figure:.0f}" for figure in cell) for cell in cells)]


if __name__ == "__main__":
    options = parser(__doc__)
    options.add_argument("table", choices=["models", "zero_shot"])
    options.add_argument("--set", default="agnews", help="the data set for `models`")
    options.add_argument("--plot", type=Path, default=Path("docs/sample-complexity.png"))
    arguments = options.parse_args()
    with using_threads(1):
        rows = (
            models(arguments.data / arguments.set, arguments.plot)
            if arguments.table == "models"
            else zero_shot(arguments.data)
        )
        print_table(next(rows), rows)
