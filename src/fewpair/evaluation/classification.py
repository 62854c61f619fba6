"""Scores a classifier on labelled texts. Figures run from 0 to 100, but for the log loss."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from sklearn.preprocessing import MultiLabelBinarizer

from fewpair.classification.decision import Flags
from fewpair.classification.model import ClassifierModel
from fewpair.classification.scores import f1_intervals, f1_scores, percent, wilson
from fewpair.common.compute import Floats
from fewpair.common.progress import log
from fewpair.corpus.answers.labels import Example, labels_of, spelled_as

BINS = 10


@dataclass(frozen=True)
class ClassScore:
    precision: float
    recall: float
    f1: float
    texts: int


@dataclass(frozen=True)
class Confusion:
    label: str
    predicted: str
    texts: int


@dataclass(frozen=True)
class Bin:
    """The texts whose best probability lies in one tenth of the range."""

    confidence: float
    accuracy: float
    texts: int


@dataclass(frozen=True)
class Report:
    lines: int
    accuracy: float
    """The share of texts that get exactly their labels."""
    intervals: dict[str, tuple[float, float]]
    """95%: by Wilson's method for accuracy, and by the bootstrap for F1."""
    macro_f1: float
    """Over the classes that occur in the test or are predicted."""
    log_loss: float
    calibration_error: float
    """The mean gap between confidence and accuracy, over the bins."""
    unfamiliar: float
    classes: dict[str, ClassScore]
    confusions: list[Confusion]
    """Commonest first."""
    calibration: list[Bin]
    """Of each text's label, or in a multi-label model of every label for every text."""
    micro_f1: float | None = None
    """Only for a multi-label model. With one label a text, it equals the accuracy."""


def evaluate(model: ClassifierModel, rows: Sequence[Example]) -> Report:
    given = list(map(labels_of, spelled_as(model.labels, rows)))
    if strange := sorted({label for labels in given for label in labels} - set(model.labels)):
        log.warning(
            "The model lacks %d of the test's labels, such as '%s'. They count as errors.",
            len(strange),
            strange[0],
        )
    results, labels = model.classify([row.text for row in rows]), [*model.labels, *strange]
    binariser = MultiLabelBinarizer(classes=labels)
    truth, predicted = (
        binariser.fit_transform(side) > 0 for side in (given, [each.chosen for each in results])
    )
    probabilities = np.pad(
        [list(each.probabilities.values()) for each in results], [(0, 0), (0, len(strange))]
    )
    is_right, weights = (truth == predicted).all(axis=1), np.ones(len(rows))
    if model.multi_label:
        on_truth, bins = (
            np.where(truth, probabilities, 1 - probabilities),
            _bins(probabilities.ravel(), truth.ravel()),
        )
    else:
        on_truth, bins = probabilities[truth], _bins(probabilities[predicted], is_right)
    f1, intervals = f1_scores(truth, predicted, weights), f1_intervals(truth, predicted, weights)
    if not model.multi_label:
        del intervals["micro_f1"]
    errors = (truth > predicted).T.astype(int) @ (predicted > truth)  # [missed, given in its place]
    confusions = [Confusion(labels[a], labels[b], int(errors[a, b])) for a, b in np.argwhere(errors)]
    gaps, sizes = [abs(each.confidence - each.accuracy) for each in bins], [each.texts for each in bins]
    return Report(
        lines=len(rows),
        accuracy=100 * float(is_right.mean()),
        intervals={"accuracy": percent(wilson(is_right.mean(), len(rows)))} | intervals,
        macro_f1=f1["macro_f1"],
        log_loss=float(-np.log(np.maximum(on_truth, 1e-15)).mean()),
        calibration_error=float(np.average(gaps, weights=sizes)),
        unfamiliar=100 * float(np.mean([each.unfamiliar for each in results])),
        classes=_class_scores(labels, truth, predicted),
        confusions=sorted(confusions, key=lambda each: -each.texts),
        calibration=bins,
        micro_f1=f1["micro_f1"] if model.multi_label else None,
    )


def _class_scores(labels: Sequence[str], truth: Flags, predicted: Flags) -> dict[str, ClassScore]:
    counts = ((truth & predicted).sum(axis=0), truth.sum(axis=0), predicted.sum(axis=0))
    return {
        label: ClassScore(
            100 * right / max(got, 1), 100 * right / max(has, 1), 200 * right / (has + got), has
        )
        for label, right, has, got in sorted(zip(labels, *(each.tolist() for each in counts), strict=True))
        if has or got
    }


def _bins(confidence: Floats, is_right: np.ndarray) -> list[Bin]:
    places = np.minimum((confidence * BINS).astype(int), BINS - 1)
    return [
        Bin(100 * float(confidence[inside].mean()), 100 * float(is_right[inside].mean()), int(inside.sum()))
        for inside in (places == place for place in np.unique(places))
    ]
