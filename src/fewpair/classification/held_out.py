"""What a model keeps of its cross-validation, for `shares`, `check` and `suggest`."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass, field, replace

import numpy as np

from fewpair.classification.decision import Flags
from fewpair.common.compute import Floats, Ints
from fewpair.corpus.rows import clean


@dataclass(eq=False)
class HeldOutPredictions:
    probabilities: Floats
    """[n, C], each from a model that had not seen the text."""
    truth: Flags
    keys: Ints
    """The `text_keys` of those texts."""
    lengths: Ints
    """Their numbers of words."""
    counts: Floats
    """How many of all the labelled texts have each class."""
    trained_keys: Ints
    """The `text_keys` of all the labelled texts."""
    pool: Floats
    """[m, C]: what the same models say of a sample of the unlabelled text."""
    pool_lengths: Ints
    drift: Floats
    """How far the final model's mean probabilities for that sample lie above those."""
    trained_truth: Flags | None = None
    """[all the labelled texts, C], in the order of `trained_keys`."""
    pool_keys: Ints = field(default_factory=lambda: np.zeros(0, np.int64))
    """The `text_keys` of all the unlabelled texts."""
    reserved: Floats | None = None
    """[r, C]: the final model's probabilities for unlabelled texts that no model has seen."""
    reserved_by_folds: Floats | None = None
    """Those of the folds' models. Where these two are None, the folds' models had also seen `pool`."""

    def __post_init__(self) -> None:
        rows = {len(self.probabilities), len(self.truth), len(self.keys), len(self.lengths)}
        columns = {self.probabilities.shape[1:], self.truth.shape[1:], self.pool.shape[1:], self.counts.shape}
        if len(rows) > 1 or columns != {self.drift.shape} or len(self.pool) != len(self.pool_lengths):
            raise ValueError("the held-out predictions do not fit together")

    def merged(self, groups: Flags) -> "HeldOutPredictions":
        """With the classes of each column of `groups`, [C, new classes], made into one."""
        names = (
            "probabilities",
            "truth",
            "counts",
            "pool",
            "drift",
            "trained_truth",
            "reserved",
            "reserved_by_folds",
        )
        merged = {name: old @ groups for name in names if (old := getattr(self, name)) is not None}
        return replace(
            self, **merged | {name: merged[name].clip(max=1) for name in ("probabilities", "pool")}
        )


def text_keys(texts: Iterable[str]) -> Ints:
    """A 64-bit hash of each text."""
    digests = (
        hashlib.blake2b(clean(text).encode(errors="replace"), digest_size=8).digest() for text in texts
    )
    return np.frombuffer(b"".join(digests), "<i8").copy()
