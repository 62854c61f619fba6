"""Teaches a finished model of any method new labels, without its data. Made-up texts stand in for that.

A few labels, of old or new classes, are learned at once: a linear model corrects the old logits.
For many examples of new classes, a second model learns them against the made-up texts. It only decides how
much probability the old classes keep between them: the old model, untouched, still divides that share.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.optimize import minimize

from fewpair.classification.corrections import Corrections, starting_logits
from fewpair.classification.decision import DecisionRule, cross_entropy
from fewpair.classification.features.columns import Features
from fewpair.classification.features.documents import Documents
from fewpair.classification.methods.counts import auto
from fewpair.classification.methods.zero_shot import name_hints
from fewpair.classification.model import ClassifierModel
from fewpair.classification.options import ClassifierOptions
from fewpair.classification.scorers.linear import LinearScorer
from fewpair.classification.training.finish import finish
from fewpair.classification.training.stacking import weigh
from fewpair.classification.training.task import Task
from fewpair.common.compute import Floats, Ints
from fewpair.common.errors import InputError
from fewpair.corpus import Labelled
from fewpair.corpus.labels import Example, labels_of, spelled_as, warn_of_blanks
from fewpair.corpus.rows import clean

# Tuned constants, measured by `benchmarks.classify new_classes`.
REHEARSED_TEXTS = 3000
MIN_A_CLASS = 20
MAX_BLUR, HALF_BLUR_AT = 0.15, 30
MANY_A_NEW_CLASS = 10
# Tuned constants, measured by `benchmarks.survey updates`.
ANCHORS, ANCHORS_WEIGHT = 200, 10.0
"""So many made-up texts, which together weigh as much as so many labels, hold the old answers in place."""
PENALTY = 0.02
RECENCY_BONUS, RECENCY_DECAY = 3.0, 0.8
"""The latest label weighs this much more than 1, and the bonus decays with each later one."""
PAIR_WEIGHT = 0.3  # Pairs of words would learn a text by heart, and teach little about others.
NEW_CLASS_LOGIT = -3.0
STEPS = 30


def update(model: ClassifierModel, examples: Sequence[Example]) -> ClassifierModel:
    """A new model. While all the later labels are of new classes, the odds between old classes stay."""
    if not examples:
        raise InputError("There are no labelled texts to learn from.")
    examples = [row._replace(text=model.as_read(row.text)) for row in spelled_as(model.labels, examples)]
    given = [label for row in examples for label in labels_of(row)]
    warn_of_blanks(given)
    new = sorted(set(given) - set(model.labels))
    are_many = len(new) == len(set(given)) and len(given) >= MANY_A_NEW_CLASS * len(new)
    if are_many and not (model.multi_label or model.corrections):
        updated = _add_classes(model, [Labelled(row.text, labels_of(row)[0]) for row in examples], new)
    else:
        updated = _correct(model, examples, model.labels + new)
    updated.record = model.record.copy()
    if new:
        share = 1 / len(updated.labels)
        old = {label: each * share * len(model.labels) for label, each in model.record["prior"].items()}
        updated.record["prior"] = {label: round(old.get(label, share), 4) for label in updated.labels}
    updated.record["updates"] = [*model.record.get("updates", ()), {"added": new, "labelled": len(examples)}]
    return updated


def _correct(model: ClassifierModel, examples: Sequence[Example], labels: list[str]) -> ClassifierModel:
    """Logistic regression on all the corrections so far, which starts from the trained model's logits."""
    classes = dict(model.corrections.classes) if model.corrections else {}
    for row in examples:
        classes.pop(clean(row.text), None)  # A text that is labelled again becomes the latest.
        classes[clean(row.text)] = [labels.index(label) for label in labels_of(row)]
    trained, count = model.without_corrections(), len(classes)
    texts = [*classes, *_anchors(trained)]
    old = len(trained.labels)
    probabilities = trained.probabilities(texts)
    start = starting_logits(probabilities, len(labels), model.multi_label)
    bias = np.where(np.arange(len(labels)) < old, 0, NEW_CLASS_LOGIT)
    truth = np.pad(probabilities, [(0, 0), (0, len(labels) - old)])
    truth[:count] = [np.isin(np.arange(len(labels)), each) for each in classes.values()]
    importance = np.full(len(texts), ANCHORS_WEIGHT / ANCHORS)
    importance[:count] = 1 + RECENCY_BONUS * RECENCY_DECAY ** np.arange(count)[::-1]
    is_free = (np.arange(len(labels)) >= old) | (truth[:count, :old].any() or len(labels) == old)

    documents = Documents.of(texts)
    features = Features.learn(documents)
    features.weights[-len(features.pairs) :] *= PAIR_WEIGHT
    matrix = features.matrix(documents)
    used = np.unique(matrix[:count].indices)
    matrix = matrix[:, used]

    def loss(point: Floats) -> tuple[float, Floats]:
        logits = start + bias + matrix @ point.reshape(-1, len(labels))
        losses, errors = cross_entropy(logits, truth, model.multi_label)
        gradient = is_free * (matrix.T @ (importance[:, None] * errors))
        return importance @ losses + PENALTY * point @ point / 2, gradient.ravel() + PENALTY * point

    weights = np.zeros((len(features), len(labels)), np.float32)
    if len(used):
        found = minimize(loss, weights[used].ravel(), jac=True, method="L-BFGS-B", options={"maxiter": STEPS})
        weights[used] = found.x.reshape(-1, len(labels))
    corrections = Corrections(LinearScorer(features, weights), bias, classes)
    rule = _padded(model.rule, len(labels))
    rule.allows_none |= not all(classes.values())
    return replace(model, labels=labels, rule=rule, corrections=corrections)


def _anchors(model: ClassifierModel) -> list[str]:
    random = np.random.default_rng(model.record["seed"])
    classes = np.sort(np.resize(random.permutation(_rehearsed_classes(model)), ANCHORS))
    return _rehearse(model, classes, random)


def _rehearsed_classes(model: ClassifierModel) -> Ints:
    """In a multi-label model, a label that never stood alone may have no texts of its own."""
    own = model.rehearsal.classes
    return own if model.earlier is None else np.union1d(own, _rehearsed_classes(model.earlier))


def _padded(rule: DecisionRule, class_count: int) -> DecisionRule:
    if rule.offsets is None:
        return replace(rule)
    return replace(rule, offsets=np.pad(rule.offsets, (0, class_count - len(rule.offsets))))


def _add_classes(model: ClassifierModel, examples: list[Labelled], new: list[str]) -> ClassifierModel:
    options, labels, old = ClassifierOptions(seed=model.record["seed"]), model.labels + new, len(model.labels)
    classes = np.repeat(np.arange(old), max(REHEARSED_TEXTS // old, MIN_A_CLASS))
    random = np.random.default_rng(options.seed)
    texts = _blurred(_rehearse(model, classes, random), examples, random)
    rehearsed = [Labelled(text, labels[index]) for text, index in zip(texts, classes, strict=True)]
    task = Task.prepare(
        options, labels, examples + rehearsed, name_hints(labels, options), (), (), all_folds=True
    )
    task.prior[:old] = np.array([model.record["prior"][label] for label in model.labels]) + 1e-6
    task.prior[:old] *= old / len(labels) / task.prior[:old].sum()
    validated = auto(task)
    added = finish(task, validated, weigh(task, validated), judged=np.arange(old, len(labels)))
    rule = _padded(model.rule, len(labels))
    return replace(added, earlier=model, rule=rule, held_out=None, drops_marks=model.drops_marks)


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
