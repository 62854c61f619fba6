"""A finished classifier: strings in, labels out.

p(y | x) = softmax_y(Σ_m weight_m × score_m(x, y) + bias_y)

A multi-label model has a sigmoid for each label in place of the softmax.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import repeat
from typing import Any, NamedTuple

import numpy as np

from fewpair import store
from fewpair.classification.corrections import Corrections
from fewpair.classification.decision import DecisionRule
from fewpair.classification.features.documents import Documents, with_ends, without_optional_marks
from fewpair.classification.held_out import HeldOutPredictions
from fewpair.classification.record import Record
from fewpair.classification.scorers import ClassScorer, RunsNetworks
from fewpair.classification.scorers.familiarity import Familiarity
from fewpair.classification.scorers.ngram_bayes import Rehearsal
from fewpair.classification.tempering import Tempering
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
    """The chosen class. In a multi-label model it is the likeliest label, which `labels` may lack."""
    probabilities: dict[str, float]
    familiarity: float
    """From 0 to 1: the share of texts like the training data that are no more familiar than this one."""
    unfamiliar: bool
    explanation: Explanation | None = None
    is_blank: bool = False
    """Whether the text was empty, so that the label says nothing."""
    labels: list[str] | None = None
    """All the labels that a multi-label model gives, likeliest first. It is None for other models."""

    @property
    def chosen(self) -> list[str]:
        """The labels that the text gets, from either kind of model."""
        return [self.label] if self.labels is None else self.labels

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
        if self.labels is not None:
            fields["labels"] = self.labels if has_label else []
            fields["label"] = next(iter(fields["labels"]), None)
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
    rule: DecisionRule = field(default_factory=DecisionRule)
    held_out: HeldOutPredictions | None = None
    corrections: Corrections | None = None
    """What was learned from labels that came after training. Their new classes are the last of `labels`."""
    drops_marks: bool = False
    """Whether texts lose their optional marks, such as Arabic vowels, before they are read."""
    tempering: Tempering | None = None

    def __post_init__(self) -> None:
        last = self.corrections.bias if self.corrections else self.bias
        decided = last if self.rule.offsets is None else self.rule.offsets
        if (
            len({len(self.bias), *(scorer.class_count for scorer in self.scorers)}) > 1
            or len(self.scorers) != len(self.weights)
            or not self._old_count < len(self.bias) <= len(self.labels) == len(last) == len(decided)
            or (self.held_out and len(self.held_out.counts) != len(self.bias))
        ):
            raise ValueError("the classifier's parts do not fit together")

    @property
    def multi_label(self) -> bool:
        return self.rule.multi_label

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
        """[texts, labels], calibrated. The rule may choose another class than the likeliest."""
        blocks = [self._probabilities(each, self._logits(each)) for each in self._blocks(texts)]
        return np.concatenate([np.zeros((0, len(self.labels))), *blocks])

    def reported(self, texts: Sequence[str]) -> Floats:
        """The probabilities that users see. The chosen class leads in them."""
        blocks = [self._reported(each, self._logits(each)) for each in self._blocks(texts)]
        return np.concatenate([np.zeros((0, len(self.labels))), *blocks])

    def move_to(self, device: str) -> None:
        """Run its LSTMs or its encoder on `device` from now on. Counts always run on the CPU."""
        if self.earlier:
            self.earlier.move_to(device)
        for scorer in self.scorers:
            if isinstance(scorer, RunsNetworks):
                from fewpair.neural.models.devices import find_device

                for network in scorer.networks:
                    network.to(find_device(device))

    def as_read(self, text: str) -> str:
        return without_optional_marks(text) if self.drops_marks else text

    def without_corrections(self) -> "ClassifierModel":
        if not self.corrections:
            return self
        offsets = None if self.rule.offsets is None else self.rule.offsets[: len(self.bias)]
        rule = replace(self.rule, offsets=offsets)
        return replace(self, labels=self.labels[: len(self.bias)], rule=rule, corrections=None)

    def classify(
        self, texts: Sequence[str], *, false_alarms: float = FALSE_ALARMS, explain: bool = False
    ) -> list[Classification]:
        """`false_alarms` is the share of texts like the training data that may be called unfamiliar."""
        if not 0 <= false_alarms < 1:
            raise InputError(f"The false-alarm rate must be at least 0 and below 1, not {false_alarms}.")
        results: list[Classification] = []
        for documents in self._blocks(texts):
            logits = self._logits(documents)
            probabilities = self._reported(documents, logits)
            chosen = probabilities.argmax(axis=1)
            ranks = self._familiarity(documents, logits, chosen)
            fields = (
                map(self.labels.__getitem__, chosen.tolist()),
                map(dict, map(zip, repeat(self.labels), zip(*probabilities.T.tolist(), strict=True))),
                ranks.tolist(),
                (ranks <= false_alarms).tolist(),
                self._explain(documents, probabilities) if explain else repeat(None),
                [not text.strip() for text in documents.texts],
                self._all_labels(probabilities) if self.multi_label else repeat(None),
            )
            results += map(Classification, *fields)
        return results

    def _blocks(self, texts: Sequence[str]) -> Iterator[Documents]:
        for start in range(0, len(texts), BLOCK):
            yield Documents.of(map(self.as_read, texts[start : start + BLOCK]))

    def _all_labels(self, probabilities: Floats) -> list[list[str]]:
        orders = np.argsort(-probabilities, axis=1, kind="stable").tolist()
        counts = self.rule.choose(probabilities).sum(axis=1).tolist()
        return [[self.labels[each] for each in order[:n]] for order, n in zip(orders, counts, strict=True)]

    @property
    def _old_count(self) -> int:
        return len(self.earlier.labels) if self.earlier else 0

    def _logits(self, documents: Documents) -> Floats:
        logits = np.tile(self.bias.astype(np.float64), (len(documents), 1))
        for scorer, weight in zip(self.scorers, self.weights, strict=True):
            logits += weight * scorer.scores(documents)
        return logits

    def _probabilities(self, documents: Documents, logits: Floats) -> Floats:
        probabilities = self.rule.probabilities(logits)
        if self.earlier:
            old = probabilities[:, : self._old_count]
            among_old = self.earlier._probabilities(documents, self.earlier._logits(documents))
            old[:] = old.sum(axis=1, keepdims=True) * among_old
        if self.corrections:
            return self.corrections.apply(documents, probabilities, self.rule)
        return probabilities

    def _reported(self, documents: Documents, logits: Floats) -> Floats:
        probabilities = self.rule.reported(self._probabilities(documents, logits))
        return self.tempering.apply(documents, probabilities) if self.tempering else probabilities

    def _familiarity(self, documents: Documents, logits: Floats, chosen: Ints) -> Floats:
        ranks = self.familiarity.of(documents, logits)
        if self.earlier and len(rows := np.flatnonzero(chosen < self._old_count)):
            old = documents[rows]
            ranks[rows] = self.earlier._familiarity(old, self.earlier._logits(old), chosen[rows])
        return ranks

    def _explain(self, documents: Documents, probabilities: Floats) -> list[Explanation]:
        # The runner-up is the likeliest class that was not chosen. Past the last one stands "no label".
        order = np.argsort(-np.pad(probabilities, [(0, 0), (0, 1)]), axis=1, kind="stable")
        chosen = self.rule.choose(probabilities).sum(axis=1).clip(1) if self.multi_label else 1
        best, second = order[:, 0], order[np.arange(len(order)), chosen]
        rivals = [*self.labels, "no label"]
        ended = with_ends(documents.words)
        margins = self._margins(documents, np.repeat(best, ended.lengths), np.repeat(second, ended.lengths))
        explanations = []
        for row, (start, end) in enumerate(zip(ended.offsets, ended.offsets[1:], strict=False)):
            totals: Counter[str] = Counter()
            for word, margin in zip(ended.ids[start:end].tolist(), margins[start:end].tolist(), strict=True):
                if word != END:
                    totals[documents.vocabulary.tokens[word]] += margin
            words = {word: float(total) for word, total in totals.most_common(EXPLAINING_WORDS) if total > 0}
            explanations.append(Explanation(rivals[second[row]], words))
        return explanations

    def _margins(self, documents: Documents, best: Ints, second: Ints) -> Floats:
        """For each word, how far it favours the class in `best` over the one in `second`."""
        margins = np.zeros(len(best))
        for scorer, weight in zip(self.scorers, self.weights, strict=True):
            margins += weight * _margin(scorer, documents, best, second)
        if self.earlier:
            is_old = np.maximum(best, second) < self._old_count
            margins[is_old] = self.earlier._margins(documents, *np.where(is_old, [best, second], 0))[is_old]
        if self.corrections:
            margins += _margin(self.corrections.scorer, documents, best, second)
        return margins


def _margin(scorer: ClassScorer, documents: Documents, best: Ints, second: Ints) -> Floats:
    """The classes that `scorer` lacks score 0."""
    scores, places = np.pad(scorer.word_scores(documents), [(0, 0), (0, 1)]), np.arange(len(best))
    best, second = np.minimum([best, second], scorer.class_count)
    return np.asarray(scores[places, best] - scores[places, second])
