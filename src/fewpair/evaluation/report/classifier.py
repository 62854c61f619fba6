"""What the report shows of a classifier."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fewpair.classification.model import Classification, ClassifierModel
from fewpair.corpus.answers.labels import Example, label_key, labels_of, spelled_as
from fewpair.evaluation.classification import Report, evaluate
from fewpair.evaluation.comparison import Difference, compare
from fewpair.evaluation.report.page import SHOWN, Page, highest
from fewpair.scoring.metrics import accuracy


@dataclass
class ClassifierPage(Page):
    template = "classifier.html"

    rows: Sequence[Example]
    model: ClassifierModel
    rival: ClassifierModel | None = None

    def __post_init__(self) -> None:
        self.rows = spelled_as(self.model.labels, self.rows)

    @cached_property
    def report(self) -> Report:
        return evaluate(self.model, self.rows)

    @cached_property
    def differences(self) -> dict[str, Difference]:
        if self.rival is None:
            return {}
        truth = [[_key(labels_of(row))] for row in self.rows]
        ours, theirs = ([_key(each.chosen) for each in answers] for answers in self._answers)
        return compare({"accuracy": accuracy(ours, truth)}, {"accuracy": accuracy(theirs, truth)})

    def mistakes(self, of: int, only: bool = False) -> list[tuple[str, str, tuple[Classification, ...]]]:
        """The surest ones of the model (0) or of its rival (1), perhaps `only` where the other is right.

        Each has its text, its labels, and the answers of both.
        """
        wrongness = self._wrongness(of) * (self._wrongness(1 - of) == 0 if only else 1)
        rows = [self.rows[row] for row in highest(wrongness)]
        texts, labels = [row.text for row in rows], (", ".join(labels_of(row)) for row in rows)
        answers = (each.classify(texts, explain=True) for each in (self.model, self.rival) if each)
        return list(zip(texts, labels, zip(*answers, strict=True), strict=True))

    @property
    def matrix(self) -> Counter[tuple[str, str]] | None:
        """Texts by their label and their prediction, if the classes are few enough to draw."""
        if self.model.multi_label or len(self.report.classes) > SHOWN:
            return None
        return Counter(
            (labels_of(row)[0], each.label) for row, each in zip(self.rows, self._answers[0], strict=True)
        )

    @cached_property
    def _answers(self) -> list[list[Classification]]:
        texts = [row.text for row in self.rows]
        return [each.classify(texts) for each in (self.model, self.rival) if each]

    def _wrongness(self, which: int) -> np.ndarray:
        """The probability of each wrong answer, and 0 for a right one."""
        return np.array(
            [
                _sureness(each, labels_of(row)) if _key(each.chosen) != _key(labels_of(row)) else 0
                for row, each in zip(self.rows, self._answers[which], strict=True)
            ]
        )


def _key(labels: Iterable[str]) -> str:
    return "\n".join(sorted(map(label_key, labels)))


def _sureness(wrong: Classification, truth: Sequence[str]) -> float:
    """The probability of the surest label given in error, or else against the surest one left out."""
    spurious = [wrong.probabilities[label] for label in wrong.chosen if label not in truth]
    return max(spurious or [(1 - wrong.probabilities.get(label, 0)) / 2 for label in truth])
