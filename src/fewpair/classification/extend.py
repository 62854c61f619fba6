"""Adds classes to a finished model of any method, without its data.

A new model learns the new examples against made-up texts of the old classes. It only decides how much
probability the old classes keep between them: the old model, untouched, still divides that share.
"""

import numpy as np

from fewpair.classification.methods.counts import auto
from fewpair.classification.methods.zero_shot import name_hints
from fewpair.classification.model import ClassifierModel
from fewpair.classification.options import ClassifierOptions
from fewpair.classification.stacking import weigh
from fewpair.classification.task import Task
from fewpair.classification.train import finish
from fewpair.common.compute import Ints
from fewpair.common.errors import InputError
from fewpair.common.progress import log
from fewpair.corpus import Labelled
from fewpair.corpus.labels import spelled_as

# Tuned constants, measured by `benchmarks.classify new_classes`.
REHEARSED_TEXTS = 3000
MIN_A_CLASS = 20
MAX_BLUR, HALF_BLUR_AT = 0.15, 30


def add_classes(model: ClassifierModel, examples: list[Labelled]) -> ClassifierModel:
    examples = spelled_as(model.labels, examples)
    new = sorted({row.label for row in examples} - set(model.labels))
    if not new:
        raise InputError(
            "The model knows all of these labels, and an update adds classes. "
            "To improve the old ones, train again on all the labels."
        )
    if known := sum(row.label not in new for row in examples):
        log.warning("%d examples are of old classes, and serve only to tell those from the new.", known)
    options, labels, old = ClassifierOptions(seed=model.record["seed"]), model.labels + new, len(model.labels)
    classes = np.repeat(np.arange(old), max(REHEARSED_TEXTS // old, MIN_A_CLASS))
    random = np.random.default_rng(options.seed)
    texts = _blurred(_rehearse(model, classes, random), [row for row in examples if row.label in new], random)
    rehearsed = [Labelled(text, labels[index]) for text, index in zip(texts, classes, strict=True)]
    task = Task.prepare(options, labels, examples + rehearsed, name_hints(labels, ()), (), (), all_folds=True)
    task.prior[:old] = np.array([model.record["prior"][label] for label in model.labels]) + 1e-6
    task.prior[:old] *= old / len(labels) / task.prior[:old].sum()
    validated = auto(task)
    added = finish(task, validated, weigh(task, validated), judged=np.arange(old, len(labels)))
    added.earlier = model
    update = {"added": new, "labelled": len(examples)}
    added.record = model.record | {
        "prior": added.record["prior"],
        "updates": [*model.record.get("updates", ()), update],
    }
    return added


def _blurred(texts: list[str], new: list[Labelled], random: np.random.Generator) -> list[str]:
    """Swap in some words of the new examples, and more of them as the examples grow.

    Made-up texts hold only words that their class has used. Real ones stray, and should not seem new for it.
    """
    words = [word for row in new for word in row.text.split()]
    count = len(new) / len({row.label for row in new})
    rate = MAX_BLUR * count / (count + HALF_BLUR_AT)
    return [
        " ".join(
            words[random.integers(len(words))] if random.random() < rate else word for word in text.split()
        )
        for text in texts
    ]


def _rehearse(model: ClassifierModel, classes: Ints, random: np.random.Generator) -> list[str]:
    """For sorted `classes`, each from the model that saw its real texts."""
    if model.earlier is None:
        return model.rehearsal.sample(classes, random)
    old, own = np.split(classes, [np.searchsorted(classes, len(model.earlier.labels))])
    return _rehearse(model.earlier, old, random) + model.rehearsal.sample(own, random)
