"""A finished classifier: strings in, labels out.

p(y | x) = softmax_y(Σ_m weight_m × score_m(x, y) + bias_y)
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy.special import softmax

from fewpair import store
from fewpair.classification.record import Record
from fewpair.classification.scorers import ClassScorer
from fewpair.classification.scorers.documents import Documents, with_ends
from fewpair.classification.scorers.familiarity import Familiarity
from fewpair.classification.scorers.ngram_bayes import Rehearsal
from fewpair.common.compute import Floats, Ints
from fewpair.common.errors import InputError, ModelError
from fewpair.common.files import PathLike
from fewpair.text.vocabulary import END

FALSE_ALARMS = 0.05
BLOCK = 8192
EXPLAINING_WORDS = 5


class Explanation(NamedTuple):
    against: str
    """The runner-up."""
    words: dict[str, float]
    """What each word adds to the log-odds of the label against the runner-up, largest first."""


@dataclass(slots=True)
class Classification:
    """What a classifier says of one text."""

    label: str
    probabilities: dict[str, float]
    familiarity: float
    """From 0 to 1: the share of texts like the training data that are no more familiar than this one."""
    unfamiliar: bool
    explanation: Explanation | None = None
    is_blank: bool = False
    """Whether the text was empty, so that the label says nothing."""

    def as_json(self, abstain: bool = False) -> dict[str, Any]:
        """The form that `fewpair classify --json` and the server give. An empty text has no label.

        Args:
            abstain: Give an unfamiliar text no label either.
        """
        has_label = not (self.is_blank or (abstain and self.unfamiliar))
        fields: dict[str, Any] = {
            "label": self.label if has_label else None,
            "probabilities": self.probabilities,
            "familiarity": self.familiarity,
            "unfamiliar": self.unfamiliar,
        }
        if self.explanation:
            fields["explanation"] = self.explanation._asdict() if has_label else None
        return fields


@dataclass(eq=False)
class ClassifierModel:
    labels: list[str]
    scorers: list[ClassScorer]
    weights: list[float]
    bias: Floats
    familiarity: Familiarity
    rehearsal: Rehearsal
    record: Record
    earlier: "ClassifierModel | None" = None
    """The model to which classes were added. It alone still tells its own classes, the first ones, apart."""

    def __post_init__(self) -> None:
        sizes = {len(self.labels), len(self.bias), *(scorer.class_count for scorer in self.scorers)}
        if len(sizes) > 1 or len(self.scorers) != len(self.weights) or self._old_count >= len(self.labels):
            raise ValueError("the classifier's parts do not fit together")

    @classmethod
    def load(cls, folder: PathLike) -> "ClassifierModel":
        model = store.load(folder)
        if not isinstance(model, cls):
            raise ModelError(f"{folder} is not a classifier. Make one with: fewpair train-classifier")
        return model

    def save(self, folder: PathLike) -> None:
        store.save(self, folder)

    def describe(self) -> dict[str, Any]:
        return {"kind": "classifier", "labels": self.labels, **self.record}

    def probabilities(self, texts: Sequence[str]) -> Floats:
        """[texts, labels]."""
        blocks = [self._probabilities(documents, self._logits(documents)) for documents in _blocks(texts)]
        return np.concatenate([np.zeros((0, len(self.labels))), *blocks])

    def classify(
        self, texts: Sequence[str], *, false_alarms: float = FALSE_ALARMS, explain: bool = False
    ) -> list[Classification]:
        """`false_alarms` is the share of texts like the training data that may be called unfamiliar."""
        if not 0 <= false_alarms < 1:
            raise InputError(f"The false-alarm rate must be at least 0 and below 1, not {false_alarms}.")
        results = []
        for documents in _blocks(texts):
            logits = self._logits(documents)
            probabilities = self._probabilities(documents, logits)
            chosen = probabilities.argmax(axis=1)
            columns = (
                documents.texts,
                chosen.tolist(),
                probabilities.tolist(),
                self._familiarity(documents, logits, chosen).tolist(),
                self._explain(documents, probabilities) if explain else [None] * len(documents),
            )
            results += [
                Classification(
                    self.labels[best],
                    dict(zip(self.labels, row, strict=True)),
                    rank,
                    rank <= false_alarms,
                    why,
                    not text.strip(),
                )
                for text, best, row, rank, why in zip(*columns, strict=True)
            ]
        return results

    @property
    def _old_count(self) -> int:
        return len(self.earlier.labels) if self.earlier else 0

    def _logits(self, documents: Documents) -> Floats:
        logits = np.tile(self.bias.astype(np.float64), (len(documents), 1))
        for scorer, weight in zip(self.scorers, self.weights, strict=True):
            logits += weight * scorer.scores(documents)
        return logits

    def _probabilities(self, documents: Documents, logits: Floats) -> Floats:
        probabilities: Floats = softmax(logits, axis=1)
        if self.earlier:
            old = probabilities[:, : self._old_count]
            among_old = self.earlier._probabilities(documents, self.earlier._logits(documents))
            old[:] = old.sum(axis=1, keepdims=True) * among_old
        return probabilities

    def _familiarity(self, documents: Documents, logits: Floats, chosen: Ints) -> Floats:
        ranks = self.familiarity.of(documents, logits)
        if self.earlier and len(rows := np.flatnonzero(chosen < self._old_count)):
            old = documents[rows]
            ranks[rows] = self.earlier._familiarity(old, self.earlier._logits(old), chosen[rows])
        return ranks

    def _explain(self, documents: Documents, probabilities: Floats) -> list[Explanation]:
        best, second = np.argsort(-probabilities, axis=1, kind="stable")[:, :2].T
        ended = with_ends(documents.words)
        margins = self._margins(documents, np.repeat(best, ended.lengths), np.repeat(second, ended.lengths))
        explanations = []
        for row, (start, end) in enumerate(zip(ended.offsets, ended.offsets[1:], strict=False)):
            totals: Counter[str] = Counter()
            for word, margin in zip(ended.ids[start:end].tolist(), margins[start:end].tolist(), strict=True):
                if word != END:
                    totals[documents.vocabulary.tokens[word]] += margin
            words = {word: float(total) for word, total in totals.most_common(EXPLAINING_WORDS) if total > 0}
            explanations.append(Explanation(self.labels[second[row]], words))
        return explanations

    def _margins(self, documents: Documents, best: Ints, second: Ints) -> Floats:
        """For each word, how far it favours the class in `best` over the one in `second`."""
        places, margins = np.arange(len(best)), np.zeros(len(best))
        for scorer, weight in zip(self.scorers, self.weights, strict=True):
            scores = scorer.word_scores(documents)
            margins += weight * (scores[places, best] - scores[places, second])
        if self.earlier:
            is_old = np.maximum(best, second) < self._old_count
            margins[is_old] = self.earlier._margins(documents, *np.where(is_old, [best, second], 0))[is_old]
        return margins


def _blocks(texts: Sequence[str]) -> Iterator[Documents]:
    return (Documents.of(texts[start : start + BLOCK]) for start in range(0, len(texts), BLOCK))
