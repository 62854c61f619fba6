"""One factor of a classifier: what was learned in training, or in an update.

A classifier is a product of experts (Hinton 2002), so its logits are the sum of theirs. An expert knows the
first labels of its model, and has no opinion on those that came later.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import log_softmax

from fewpair.classification.decision import Flags
from fewpair.classification.features.documents import Documents, with_ends
from fewpair.classification.scorers import ClassScorer
from fewpair.classification.scorers.familiarity import Familiarity
from fewpair.classification.scorers.ngram_bayes import Rehearsal
from fewpair.common.compute import Floats, Ints


@dataclass(eq=False)
class Expert:
    """Σ_m weight_m × score_m(x, y) + bias_y, for each of its own classes y."""

    scorers: list[ClassScorer]
    weights: list[float]
    bias: Floats
    groups: Flags
    """[own classes, labels]: the classes whose probabilities add up to each label's."""
    familiarity: Familiarity | None = None
    rehearsal: Rehearsal | None = None
    """An expert that was learned from corrections has neither of these."""

    def __post_init__(self) -> None:
        sizes = {len(self.bias), len(self.groups), *(scorer.class_count for scorer in self.scorers)}
        if len(sizes) > 1 or len(self.scorers) != len(self.weights) or self.groups.ndim != 2:
            raise ValueError("the classifier's parts do not fit together")

    @property
    def label_count(self) -> int:
        return int(self.groups.shape[1])

    def logits(self, documents: Documents) -> Floats:
        """[N, own classes]."""
        logits = np.tile(self.bias.astype(np.float64), (len(documents), 1))
        for scorer, weight in zip(self.scorers, self.weights, strict=True):
            logits += weight * scorer.scores(documents)
        return logits

    def is_plain(self, label_count: int) -> bool:
        """Whether its classes are exactly the labels of a model."""
        return np.array_equal(self.groups, np.eye(label_count, dtype=bool))

    def by_label(self, logits: Floats, label_count: int, multi_label: bool) -> Floats:
        """Its logits as [N, label_count], where a label that it does not know has 0."""
        if self.is_plain(label_count):
            return logits
        odds = np.exp(logits if multi_label else log_softmax(logits, axis=1)) @ self.groups
        return np.pad(np.log(odds + np.finfo(float).tiny), [(0, 0), (0, label_count - self.label_count)])

    def margins(self, documents: Documents, logits: Floats, best: Ints, second: Ints) -> Floats:
        """For each word, how far it favours its text's label in `best` over the one in `second`."""
        scores = sum(
            weight * scorer.word_scores(documents)
            for scorer, weight in zip(self.scorers, self.weights, strict=True)
        )
        lengths, scores = with_ends(documents.words).lengths, np.pad(scores, [(0, 0), (0, 1)])

        def of(labels: Ints) -> Floats:
            """A label is explained by the likeliest class of its group. One that is unknown scores 0."""
            groups = self.groups.T[labels.clip(max=self.label_count - 1)]
            own = np.where(labels < self.label_count, np.where(groups, logits, -np.inf).argmax(axis=1), -1)
            return np.asarray(scores[np.arange(len(scores)), np.repeat(own, lengths)])

        return of(best) - of(second)

    def regrouped(self, groups: Flags) -> "Expert":
        """For a model whose labels become those of `groups`, [old labels, new labels], in the same order."""
        own = self.groups @ groups[: self.label_count]
        return replace(self, groups=own[:, own.any(axis=0)])
