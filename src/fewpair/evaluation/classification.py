"""Scores a classifier on labelled texts. Figures run from 0 to 100, but for the log loss."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.stats import binomtest
from sklearn.metrics import precision_recall_fscore_support

from fewpair.classification.model import ClassifierModel
from fewpair.common.compute import Floats
from fewpair.common.progress import log
from fewpair.corpus import Labelled
from fewpair.corpus.labels import spelled_as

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
    intervals: dict[str, tuple[float, float]]
    """95%, by Wilson's method."""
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


def evaluate(model: ClassifierModel, rows: Sequence[Labelled]) -> Report:
    texts, truth = zip(*spelled_as(model.labels, rows), strict=True)
    if strange := sorted(set(truth) - set(model.labels)):
        log.warning(
            "The model lacks %d of the test's labels, such as '%s'. They count as errors.",
            len(strange),
            strange[0],
        )
    results = model.classify(texts)
    predicted = [each.label for each in results]
    is_right = np.array([label == guess for label, guess in zip(truth, predicted, strict=True)])
    on_truth = [each.probabilities.get(label, 0.0) for each, label in zip(results, truth, strict=True)]
    bins = _bins(np.array([each.probabilities[each.label] for each in results]), is_right)
    classes = _class_scores(truth, predicted)
    errors = Counter(pair for pair in zip(truth, predicted, strict=True) if pair[0] != pair[1])
    low, high = binomtest(int(is_right.sum()), len(rows)).proportion_ci(method="wilson")
    return Report(
        lines=len(rows),
        accuracy=100 * float(is_right.mean()),
        intervals={"accuracy": (100 * float(low), 100 * float(high))},
        macro_f1=float(np.mean([each.f1 for each in classes.values()])),
        log_loss=float(-np.log(np.maximum(on_truth, 1e-15)).mean()),
        calibration_error=sum(abs(each.confidence - each.accuracy) * each.texts for each in bins) / len(rows),
        unfamiliar=100 * float(np.mean([each.unfamiliar for each in results])),
        classes=classes,
        confusions=[Confusion(*pair, count) for pair, count in errors.most_common()],
        calibration=bins,
    )


def _class_scores(truth: Sequence[str], predicted: Sequence[str]) -> dict[str, ClassScore]:
    number = {label: index for index, label in enumerate(sorted({*truth, *predicted}))}
    sides = ([number[label] for label in side] for side in (truth, predicted))
    *shares, counts = precision_recall_fscore_support(*sides, labels=list(number.values()), zero_division=0)
    rows = (100 * np.transpose(shares)).tolist()
    return {
        label: ClassScore(precision, recall, f1, int(count))
        for label, (precision, recall, f1), count in zip(number, rows, counts, strict=True)
    }


def _bins(confidence: Floats, is_right: np.ndarray) -> list[Bin]:
    places = np.minimum((confidence * BINS).astype(int), BINS - 1)
    return [
        Bin(100 * float(confidence[inside].mean()), 100 * float(is_right[inside].mean()), int(inside.sum()))
        for inside in (places == place for place in np.unique(places))
    ]
