"""Teaches a finished model of any method new labels, without its data. Made-up texts stand in for that.

A few labels, of old or new classes, are learned at once: a linear expert corrects the old logits.
For many examples of new classes, a second expert learns them against the made-up texts. It only decides how
much probability the old classes keep between them: the old expert, untouched, still divides that share.
"""

from collections.abc import Mapping, Sequence
from copy import deepcopy
from dataclasses import replace
from itertools import cycle, islice

import numpy as np
from scipy.optimize import minimize
from scipy.special import logit

from fewpair.classification.decision import Flags, cross_entropy
from fewpair.classification.expert import Expert
from fewpair.classification.features.columns import Features
from fewpair.classification.features.documents import Documents
from fewpair.classification.methods.counts import auto
from fewpair.classification.methods.zero_shot import name_hints
from fewpair.classification.model import ClassifierModel
from fewpair.classification.options import PRIORS, ClassifierOptions
from fewpair.classification.scorers.linear import LinearScorer
from fewpair.classification.scores import Record
from fewpair.classification.training.finish import finish
from fewpair.classification.training.stacking import weigh
from fewpair.classification.training.task import Task
from fewpair.common.compute import Floats
from fewpair.common.errors import InputError
from fewpair.corpus import Labelled
from fewpair.corpus.answers.labels import Example, labels_of, spelled_as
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
    new = sorted(set(given) - set(model.labels))
    are_many = len(new) == len(set(given)) and len(given) >= MANY_A_NEW_CLASS * len(new)
    if are_many and not (model.multi_label or model.corrections):
        updated = _add_classes(model, [Labelled(row.text, labels_of(row)[0]) for row in examples], new)
    else:
        updated = _correct_and_test(model, examples, model.labels + new)
    updated.record["updates"] = [*model.record.get("updates", ()), {"added": new, "labelled": len(examples)}]
    return updated


def renamed(model: ClassifierModel, names: Mapping[str, str | None]) -> ClassifierModel:
    """A new model. Classes that get the same name are merged, and one that gets None is removed."""
    if strange := sorted(names.keys() - set(model.labels)):
        raise InputError(f"The model has no class '{strange[0]}'.")
    targets = [names.get(label, label) for label in model.labels]
    labels = [label for label in dict.fromkeys(targets) if label is not None]
    if not all(map(str.strip, labels)):
        raise InputError("A class needs a name.")
    groups = np.array([[target == label for label in labels] for target in targets], bool)
    trained = model.without_corrections()
    experts = [each.regrouped(groups) for each in trained.experts]
    if len(labels) < (1 if model.multi_label else 2) or not experts[0].label_count:
        raise InputError("That would leave the model too few classes. Train a new one.")
    for old, new in zip(trained.experts, experts, strict=True):
        if groups[old.label_count : len(trained.labels), : new.label_count].any():
            raise InputError("A class that an update added cannot join an older one. Train a new model.")
    own, offsets = groups[: len(trained.labels), : experts[-1].label_count], trained.rule.offsets
    if offsets is not None:
        offsets = (trained.prior * offsets) @ own / (trained.prior @ own)
    calibration, held_out = replace(model.calibration, is_tested=model.calibration.is_tested @ groups), None
    if None in targets:  # Its texts now go elsewhere, which no held-out label has seen.
        calibration = replace(calibration, outcomes=calibration.outcomes[:0])
    elif model.held_out:
        held_out = model.held_out.merged(own)
    result = replace(
        trained,
        labels=labels[: own.shape[1]],
        experts=experts,
        record=_renamed_record(model, labels, dict(zip(model.labels, targets, strict=True)), groups),
        rule=replace(trained.rule, offsets=offsets),
        calibration=replace(calibration, is_tested=calibration.is_tested[: own.shape[1]]),
        held_out=held_out,
    )
    given = {
        text: np.flatnonzero(groups[old].any(axis=0)).tolist() for text, old in model.corrections.items()
    }
    given = {text: new for text, new in given.items() if new or model.multi_label}
    if not given:
        return result
    return replace(_correct(result, given, labels), record=result.record, calibration=calibration)


def _renamed_record(
    model: ClassifierModel, labels: list[str], names: dict[str, str | None], groups: Flags
) -> Record:
    """What it said of single classes is left out, but for their shares and descriptions."""
    record = deepcopy(model.record)
    record["prior"] = dict(zip(labels, (model.prior @ groups).clip(max=1).round(4).tolist(), strict=True))
    options = record["options"]
    options["classes"] = {names[old]: text for old, text in options.get("classes", {}).items() if names[old]}
    options["new_classes"] = []
    options["prior"] = options["prior"] if options["prior"] in PRIORS else record["prior"]
    record["held_out"].pop("classes", None)
    record.pop("label_counts", None)
    record.pop("label_order", None)
    record["never_predicted"] = []
    return record


def _correct_and_test(
    model: ClassifierModel, examples: Sequence[Example], labels: list[str]
) -> ClassifierModel:
    """Each half of the new labels first tests a model that has learned only the other half."""

    def taught(rows: Sequence[Example]) -> ClassifierModel:
        given = dict(model.corrections)
        for row in rows:
            given.pop(clean(row.text), None)  # A text that is labelled again becomes the latest.
            given[clean(row.text)] = [labels.index(label) for label in labels_of(row)]
        return _correct(model, given, labels) if rows else model

    updated = taught(examples)
    for held_out, others in (examples[::2], examples[1::2]), (examples[1::2], examples[::2]):
        if not held_out:
            continue
        tested, texts = taught(others), [row.text for row in held_out]
        truth = np.array([np.isin(labels, labels_of(row)) for row in held_out])
        taught_labels = np.isin(
            labels, [*model.labels, *(label for row in others for label in labels_of(row))]
        )
        is_fair = ~tested.knows(texts) & (truth <= taught_labels).all(axis=1)
        reported = np.pad(tested.reported(texts)[is_fair], [(0, 0), (0, len(labels) - len(tested.labels))])
        updated.calibration = updated.calibration.tested_on(
            reported, tested.rule.leading(reported), truth[is_fair], np.ones(len(reported))
        )
    return updated


def _correct(model: ClassifierModel, classes: dict[str, list[int]], labels: list[str]) -> ClassifierModel:
    """Logistic regression on all the corrections so far, which starts from the trained model's logits."""
    trained, count = model.without_corrections(), len(classes)
    texts = [*classes, *_rehearse(trained, ANCHORS)[0]]
    old = len(trained.labels)
    probabilities = trained.probabilities(texts)
    start = logit(probabilities.clip(1e-9, 1 - 1e-9)) if model.multi_label else np.log(probabilities + 1e-300)
    start = np.pad(start, [(0, 0), (0, len(labels) - old)])
    bias = np.where(np.arange(len(labels)) < old, 0, NEW_CLASS_LOGIT)
    truth = np.pad(probabilities, [(0, 0), (0, len(labels) - old)])
    truth[:count] = [np.isin(np.arange(len(labels)), each) for each in classes.values()]
    importance = np.full(len(texts), ANCHORS_WEIGHT / ANCHORS)
    importance[:count] = 1 + RECENCY_BONUS * RECENCY_DECAY ** np.arange(count)[::-1]
    is_free = (np.arange(len(labels)) >= old) | (truth[:count, :old].any() or len(labels) == old)

    documents = Documents.of(texts)
    features = Features.learn(documents)
    features.weights[features.blocks["pairs"]] *= PAIR_WEIGHT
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
    expert = Expert([LinearScorer(features, weights)], [1.0], bias, np.eye(len(labels), dtype=bool))
    corrected = _with_experts(model, labels, [*trained.experts, expert], classes)
    corrected.rule.allows_none |= not all(classes.values())
    return corrected


def _with_experts(
    model: ClassifierModel, labels: list[str], experts: list[Expert], corrections: dict[str, list[int]]
) -> ClassifierModel:
    """Each new label is taken to be of average size."""
    record, added = model.record.copy(), len(labels) - len(model.labels)
    old = {label: each * len(model.labels) / len(labels) for label, each in record["prior"].items()}
    record["prior"] = {label: round(old.get(label, 1 / len(labels)), 4) for label in labels}
    calibration = replace(model.calibration, is_tested=np.pad(model.calibration.is_tested, (0, added)))
    rule = model.rule.resized(len(labels))
    return ClassifierModel(
        labels, experts, record, rule, calibration, model.held_out, corrections, model.drops_marks
    )


def _add_classes(model: ClassifierModel, examples: list[Labelled], new: list[str]) -> ClassifierModel:
    options, labels, old = ClassifierOptions(seed=model.record["seed"]), model.labels + new, len(model.labels)
    texts, classes = _rehearse(model, old * max(REHEARSED_TEXTS // old, MIN_A_CLASS))
    texts = _blurred(texts, examples, np.random.default_rng(options.seed))
    rehearsed = [Labelled(text, labels[index]) for text, index in zip(texts, classes, strict=True)]
    task = Task.prepare(
        options, labels, examples + rehearsed, name_hints(labels, options), (), (), all_folds=True
    )
    task.prior[:old] = model.prior * old / len(labels)
    validated = auto(task)
    added = finish(task, validated, weigh(task, validated), judged=np.arange(old, len(labels)))
    [expert], held_out = added.experts, added.held_out
    assert held_out
    expert.groups[:old, :old] = True
    updated = _with_experts(model, labels, [*model.experts, expert], {})
    is_real = held_out.truth[:, old:].any(axis=1)
    probabilities, truth = held_out.probabilities[is_real], held_out.truth[is_real]
    updated.calibration = updated.calibration.tested_on(
        probabilities, added.rule.leading(probabilities), truth, np.ones(len(truth))
    )
    return updated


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


def _rehearse(model: ClassifierModel, count: int) -> tuple[list[str], list[int]]:
    """Made-up texts and their labels, each from the expert that saw real texts of its class."""
    random, sources, known = np.random.default_rng(model.record["seed"]), [], 0
    for index, expert in enumerate(model.trained):
        assert expert.rehearsal
        has_texts = set(expert.rehearsal.classes.tolist())  # A label that never stood alone may have none.
        pairs = np.argwhere(expert.groups).tolist()
        sources += [(index, own, label) for own, label in pairs if label >= known and own in has_texts]
        known = expert.label_count
    experts, classes, labels = np.array(sorted(islice(cycle(random.permutation(sources).tolist()), count))).T
    texts = [
        text
        for index, expert in enumerate(model.trained)
        if expert.rehearsal
        for text in expert.rehearsal.sample(classes[experts == index], random)
    ]
    return texts, labels.tolist()
