"""A finished classifier: strings in, labels out.

p(y | x) = softmax_y(Σ_e logit_e(x, y)), over its experts e

A multi-label model has a sigmoid for each label in place of the softmax.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import repeat
from typing import Any, NamedTuple

import numpy as np

from fewpair import store
from fewpair.classification.calibration import Calibration, confidence
from fewpair.classification.decision import DecisionRule, Flags
from fewpair.classification.expert import Expert
from fewpair.classification.features.documents import Documents, with_ends, without_optional_marks
from fewpair.classification.held_out import HeldOutPredictions, text_keys
from fewpair.classification.scorers import RunsNetworks
from fewpair.classification.scorers.familiarity import Familiarity
from fewpair.classification.scores import Record
from fewpair.common.compute import Floats, Ints
from fewpair.common.errors import InputError, ModelError
from fewpair.common.files import PathLike
from fewpair.corpus.rows import clean
from fewpair.text.tokens.vocabulary import END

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
    reason: str | None = None
    """Why a person should decide, if a precision was asked for and `label` falls short of it."""

    @property
    def chosen(self) -> list[str]:
        """The labels that the text gets, from either kind of model."""
        return [self.label] if self.labels is None else self.labels

    def is_answered(self, abstain: bool = False) -> bool:
        """Whether the text is not empty, has no `reason`, and if `abstain` is true is familiar."""
        return not (self.is_blank or self.reason or (abstain and self.unfamiliar))

    def as_json(self, abstain: bool = False) -> dict[str, Any]:
        """The form that `fewpair classify --json` and the server give. An unanswered text has no label.

        Args:
            abstain: Give an unfamiliar text no label either.
        """
        has_label = self.is_answered(abstain)
        fields: dict[str, Any] = {
            "label": self.label if has_label else None,
            "probabilities": self.probabilities,
            "familiarity": self.familiarity,
            "unfamiliar": self.unfamiliar,
        }
        if self.labels is not None:
            fields["labels"] = self.labels if has_label else []
            fields["label"] = next(iter(fields["labels"]), None)
        if self.reason:
            fields["reason"] = self.reason
        if self.explanation:
            fields["explanation"] = self.explanation._asdict() if has_label else None
        return fields


@dataclass(eq=False)
class ClassifierModel:
    labels: list[str]
    experts: list[Expert]
    """That of training, then one for each update that added classes, and last one for all `corrections`."""
    record: Record
    rule: DecisionRule
    calibration: Calibration
    held_out: HeldOutPredictions | None = None
    corrections: dict[str, list[int]] = field(default_factory=dict)
    """The labels of each text that came after training, oldest first. Such a text always gets them."""
    drops_marks: bool = False
    """Whether texts lose their optional marks, such as Arabic vowels, before they are read."""

    def __post_init__(self) -> None:
        counts, size = [each.label_count for each in self.experts], len(self.labels)
        if (
            counts != sorted(counts)
            or {*counts[-1:], len(self.calibration.is_tested)} != {size}
            or not (self.trained and all(each.familiarity and each.rehearsal for each in self.trained))
            or (self.rule.offsets is not None and len(self.rule.offsets) != size)
            or (self.held_out and len(self.held_out.counts) != counts[0])
            or not all(0 <= label < size for labels in self.corrections.values() for label in labels)
        ):
            raise ValueError("the classifier's parts do not fit together")

    @property
    def trained(self) -> list[Expert]:
        """The experts other than that of the corrections."""
        return self.experts[:-1] if self.corrections else self.experts

    @property
    def familiarity(self) -> Familiarity:
        """That of the latest training, which has met texts of all the classes before it."""
        familiarity = self.trained[-1].familiarity
        assert familiarity
        return familiarity

    @property
    def prior(self) -> Floats:
        """The share of the texts that has each label."""
        prior = np.array([self.record["prior"][label] for label in self.labels]) + 1e-6
        return np.asarray(prior if self.multi_label else prior / prior.sum())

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
        for scorer in (scorer for expert in self.experts for scorer in expert.scorers):
            if isinstance(scorer, RunsNetworks):
                from fewpair.neural.models.devices import find_device

                for network in scorer.networks:
                    network.to(find_device(device))

    def as_read(self, text: str) -> str:
        return without_optional_marks(text) if self.drops_marks else text

    def knows(self, texts: Sequence[str]) -> Flags:
        """Whether the model was given a label for each text, in training or as a correction."""
        known = [text_keys(self.corrections), *([self.held_out.trained_keys] if self.held_out else [])]
        return np.isin(text_keys(map(self.as_read, texts)), np.concatenate(known))

    def without_corrections(self) -> "ClassifierModel":
        kept = slice(self.trained[-1].label_count)
        return replace(
            self,
            labels=self.labels[kept],
            experts=self.trained,
            rule=self.rule.resized(kept.stop),
            calibration=replace(self.calibration, is_tested=self.calibration.is_tested[kept]),
            corrections={},
        )

    def classify(
        self,
        texts: Sequence[str],
        *,
        false_alarms: float = FALSE_ALARMS,
        explain: bool = False,
        precision: float | None = None,
    ) -> list[Classification]:
        """`Classifier.classify` describes the options."""
        if not 0 <= false_alarms < 1:
            raise InputError(f"The false-alarm rate must be at least 0 and below 1, not {false_alarms}.")
        threshold = None if precision is None else self.calibration.threshold(precision)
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
                self._explain(documents, logits, probabilities) if explain else repeat(None),
                [not text.strip() for text in documents.texts],
                self._all_labels(probabilities) if self.multi_label else repeat(None),
                repeat(None) if threshold is None else self._reasons(documents, probabilities, threshold),
            )
            results += map(Classification, *fields)
        return results

    def _blocks(self, texts: Sequence[str]) -> Iterator[Documents]:
        for start in range(0, len(texts), BLOCK):
            yield Documents.of(map(self.as_read, texts[start : start + BLOCK]))

    def _all_labels(self, probabilities: Floats) -> list[list[str]]:
        orders = np.argsort(-probabilities, axis=1, kind="stable").tolist()
        counts = self.rule.leading(probabilities).sum(axis=1).tolist()
        return [[self.labels[each] for each in order[:n]] for order, n in zip(orders, counts, strict=True)]

    def _logits(self, documents: Documents) -> list[Floats]:
        return [expert.logits(documents) for expert in self.experts]

    def _probabilities(self, documents: Documents, logits: list[Floats]) -> Floats:
        total, *others = (
            expert.by_label(own, len(self.labels), self.multi_label)
            for expert, own in zip(self.experts, logits, strict=True)
        )
        probabilities = self.rule.probabilities(sum(others, total))
        for row, labels in self._corrected(documents).items():
            probabilities[row] = np.isin(range(len(self.labels)), labels)
        return probabilities

    def _corrected(self, documents: Documents) -> dict[int, list[int]]:
        found = map(self.corrections.get, map(clean, documents.texts if self.corrections else ()))
        return {row: labels for row, labels in enumerate(found) if labels is not None}

    def _reported(self, documents: Documents, logits: list[Floats]) -> Floats:
        probabilities = self.rule.reported(self._probabilities(documents, logits))
        self.calibration.temper(documents, probabilities)
        probabilities[documents.words.lengths == 0] = self.prior
        return probabilities

    def _familiarity(self, documents: Documents, logits: list[Floats], chosen: Ints) -> Floats:
        """Each text is judged by the expert that first learned its label."""
        judges = np.searchsorted([each.label_count for each in self.trained[:-1]], chosen, side="right")
        ranks = np.zeros(len(documents))
        for index, expert in enumerate(self.trained):
            if expert.familiarity and len(rows := np.flatnonzero(judges == index)):
                own = documents if len(rows) == len(documents) else documents[rows]
                ranks[rows] = expert.familiarity.of(own, logits[index][rows])
        return ranks

    def _reasons(self, documents: Documents, probabilities: Floats, threshold: float) -> list[str | None]:
        chosen, corrected = self.rule.leading(probabilities), self._corrected(documents)
        untested = chosen & ~self.calibration.is_tested
        is_sure = confidence(probabilities, chosen) >= threshold

        def reason(row: int) -> str | None:
            if row in corrected:
                return None
            if not documents.texts[row].strip():
                return "empty"
            if threshold > 1:
                return "too few labels for this precision"
            if untested[row].any():
                return f"too few labels of {self.labels[untested[row].argmax()]}"
            likeliest = (self.labels[each] for each in np.argsort(-probabilities[row])[:2])
            return None if is_sure[row] else f"uncertain: {' or '.join(likeliest)}"

        return list(map(reason, range(len(documents))))

    def _explain(
        self, documents: Documents, logits: list[Floats], probabilities: Floats
    ) -> list[Explanation]:
        # The runner-up is the likeliest class that was not chosen. Past the last one stands "no label".
        order = np.argsort(-np.pad(probabilities, [(0, 0), (0, 1)]), axis=1, kind="stable")
        chosen = self.rule.leading(probabilities).sum(axis=1).clip(1)
        best, second = order[:, 0], order[np.arange(len(order)), chosen]
        rivals = [*self.labels, "no label"]
        ended = with_ends(documents.words)
        experts = zip(self.experts, logits, strict=True)
        margins = np.sum([each.margins(documents, own, best, second) for each, own in experts], axis=0)
        explanations = []
        for row, (start, end) in enumerate(zip(ended.offsets, ended.offsets[1:], strict=False)):
            totals: Counter[str] = Counter()
            for word, margin in zip(ended.ids[start:end].tolist(), margins[start:end].tolist(), strict=True):
                if word != END:
                    totals[documents.vocabulary.tokens[word]] += margin
            words = {word: float(total) for word, total in totals.most_common(EXPLAINING_WORDS) if total > 0}
            explanations.append(Explanation(rivals[second[row]], words))
        return explanations
