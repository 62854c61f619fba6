"""All the texts of one training run, numbered once, and the part that each row plays."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from fewpair.classification.decision import Flags
from fewpair.classification.features.columns import Features, Matrix
from fewpair.classification.features.documents import Documents
from fewpair.classification.features.latent import LatentFeatures
from fewpair.classification.options import ClassifierOptions
from fewpair.classification.scorers import ClassScorer
from fewpair.classification.scorers.linear import LinearScorer
from fewpair.common.compute import Floats, Ints
from fewpair.common.progress import log
from fewpair.corpus.answers.labels import Example, labels_of

if TYPE_CHECKING:
    from fewpair.classification.scorers.encoder import SentenceEncoder

NO_CLASS = -1
NO_LABEL = ""
"""While a multi-label model trains, the texts without any label form a last class of this name."""
FOLDS = 5
ENOUGH_HELD_OUT = 600  # Further folds would cost as much again and change little.
ENOUGH_REFERENCE = 500
MIN_UNLABELLED_A_CLASS = 3
SAMPLED, COMPARED = 30_000, 2000
FOLD_POOL = 8000  # Folds and latent features learn from no more texts; the final model has them all.
EMBEDDED_A_CLASS = 100  # An encoder is slow, and a mean needs no more.


class Split(NamedTuple):
    train: Ints
    held_out: Ints


@dataclass(eq=False)
class Task:
    options: ClassifierOptions
    labels: list[str]
    documents: Documents
    classes: Ints
    """The class of each row, or NO_CLASS. Of several, it is the rarest."""
    indicators: Flags
    """[rows, C]: all the classes that each row was given."""
    weights: Floats
    """How much each row counts. The labelled ones have a mean of 1, and all others have 1."""
    labelled: Ints
    names: Ints
    """Rows that hold the name of a class, and then any that hold words related to one."""
    hints: Ints
    """Rows that count as examples but are never held out: the names, and the seeds of new classes."""
    unlabelled: Ints
    reserved: Ints
    """Unlabelled rows that nothing learns from, which show how familiar a new text usually is."""
    dev: Ints
    splits: list[Split]
    prior: Floats
    encoder: "SentenceEncoder | None" = None
    matches_prior: bool = False
    """Whether the classes are known to be uneven, so that each should get its share of the decisions."""

    @classmethod
    def prepare(
        cls,
        options: ClassifierOptions,
        labels: list[str],
        examples: Sequence[Example],
        hints: Sequence[Example],
        unlabelled: Sequence[str],
        dev: Sequence[Example],
        all_folds: bool = False,
    ) -> "Task":
        random = np.random.default_rng(options.seed)
        known = [*examples, *hints, *dev]
        unlabelled = _new_texts(unlabelled, {row.text for row in known}, len(labels))
        number = {label: index for index, label in enumerate(labels)}
        indicators = np.zeros((len(known) + len(unlabelled), len(labels)), bool)
        for index, row in enumerate(known):
            indicators[index, [number[label] for label in labels_of(row) or [NO_LABEL]]] = True
        classes = np.full(len(indicators), NO_CLASS)
        classes[: len(known)] = (indicators[: len(known)] / (1 + indicators.sum(axis=0))).argmax(axis=1)
        example_rows, hint_rows, dev_rows, pool = np.split(
            np.arange(len(classes)), np.cumsum([len(examples), len(hints), len(dev)])
        )
        splits = [Split(example_rows, dev_rows)] if dev else _folds(examples, classes[example_rows], random)
        while not all_folds and sum(len(split.held_out) for split in splits[:-1]) >= ENOUGH_HELD_OUT:
            splits.pop()
        wanted = max(ENOUGH_REFERENCE - sum(len(split.held_out) for split in splits), 0)
        reserved, pool = np.split(random.permutation(pool), [min(wanted, len(pool) // 20)])
        documents = Documents.of([*(row.text for row in known), *unlabelled])
        return cls(
            options,
            labels,
            documents,
            classes,
            indicators,
            np.ones(len(classes), np.float32),
            labelled=example_rows,
            names=hint_rows,
            hints=hint_rows,
            unlabelled=pool,
            reserved=reserved,
            dev=dev_rows,
            splits=splits,
            prior=np.full(len(labels), 1 / len(labels)),
        )

    def without_unlabelled(self) -> "Task":
        """The same folds. The unlabelled rows come last, so the others keep their numbers."""
        rows, none = np.flatnonzero(self.classes != NO_CLASS), self.unlabelled[:0]
        return replace(
            self,
            documents=self.documents[rows],
            unlabelled=none,
            reserved=none,
            prior=np.full_like(self.prior, 1 / self.class_count),
        )

    @property
    def class_count(self) -> int:
        return len(self.labels)

    @property
    def label_count(self) -> int:
        """How many classes the finished model has."""
        return self.class_count - self.labels.count(NO_LABEL)

    @property
    def rates(self) -> Floats:
        """The share of the texts that has each label, where a text may have several."""
        if not len(self.labelled):
            return self.prior
        counts = self.prior * self.weighted_counts.sum() + 0.5
        return np.asarray(counts / (len(self.labelled) + 1)).clip(max=0.99)

    @property
    def seen(self) -> Ints:
        """Every row that may be learned from."""
        return np.union1d(np.concatenate([self.labelled, self.hints]), self.unlabelled)

    @property
    def sample(self) -> Ints:
        """As many unlabelled rows as every member can afford to score."""
        embedded = max(COMPARED, EMBEDDED_A_CLASS * self.class_count)
        return self.unlabelled[: embedded if self.encoder else SAMPLED]

    @cached_property
    def features(self) -> Features:
        """Names count twice, so that their words are never dropped as rare."""
        return Features.learn(self.documents[np.concatenate([self.seen, self.names])])

    @cached_property
    def matrix(self) -> Matrix:
        return self.features.matrix(self.documents)

    @cached_property
    def latent(self) -> LatentFeatures:
        rows = np.concatenate([self.labelled, self.hints, self.unlabelled])[:FOLD_POOL]
        return LatentFeatures.learn(self.features, self.documents[rows], self.matrix[rows], self.options.seed)

    @property
    def counts(self) -> Floats:
        """How many labelled texts each class has."""
        return np.asarray(self.indicators[self.labelled].sum(axis=0), float)

    @property
    def weighted_counts(self) -> Floats:
        return np.asarray(self.weights[self.labelled] @ self.indicators[self.labelled], float)

    @property
    def compared(self) -> Ints:
        """The unlabelled rows on which the folds' models are compared with the final one."""
        return self.sample[:COMPARED]

    def scores(self, scorer: ClassScorer, rows: Ints) -> Floats:
        if isinstance(scorer, LinearScorer):  # Its features are ours, and are worked out already.
            return np.asarray(self.matrix[rows] @ scorer.weights)
        return scorer.scores(self.documents[rows])

    def embed(self, rows: Ints, view: str = "pooled") -> Floats:
        assert self.encoder
        return self.encoder.embed(self.documents[rows], view)

    def targets(self, rows: Ints) -> Floats:
        return self.indicators[rows].astype(np.float32)


def _new_texts(unlabelled: Sequence[str], labelled: set[str], class_count: int) -> list[str]:
    """A copy of a labelled text would leak into its own validation."""
    texts = [text for text in unlabelled if text not in labelled]
    if copies := len(unlabelled) - len(texts):
        log.info(
            "%s unlabelled texts also stand among the labelled ones, and count only there.", f"{copies:,}"
        )
    if 0 < len(texts) < MIN_UNLABELLED_A_CLASS * class_count:
        log.warning("%d unlabelled texts are too few to learn from, and were left out.", len(texts))
        return []
    return texts


def _folds(examples: Sequence[Example], classes: Ints, random: np.random.Generator) -> list[Split]:
    """Stratified folds. Copies of a text share a fold, and no class loses its last example."""
    rows = np.arange(len(examples))
    folds = np.empty_like(rows)
    folds[np.lexsort([random.random(len(rows)), classes])] = rows % FOLDS
    first: dict[str, int] = {}
    folds = folds[[first.setdefault(row.text, index) for index, row in enumerate(examples)]]
    splits: list[Split] = []
    for fold in range(FOLDS):
        is_held = (folds == fold) & np.isin(classes, classes[folds != fold])
        if is_held.any():
            splits.append(Split(rows[~is_held], rows[is_held]))
    return splits or [Split(rows, rows[:0])]
