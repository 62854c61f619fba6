"""What a model keeps of its cross-validation, for `shares`, `check` and `suggest`."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from fewpair.classification.decision import Flags
from fewpair.common.compute import Floats, Ints
from fewpair.corpus.rows import clean

BY_TEXT = "keys", "lengths"
"""The fields whose names end so have no column for each class."""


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
    pool_keys: Ints
    """The `text_keys` of all the unlabelled texts. Without any, the folds' models may have seen `pool`."""
    reserved: Floats
    """[r, C]: the final model's probabilities for unlabelled texts that no model has seen."""
    reserved_by_folds: Floats
    """Those of the folds' models."""
    trained_truth: Flags
    """The classes of the texts of `trained_keys`, where they are known."""

    def __post_init__(self) -> None:
        rows = {len(self.probabilities), len(self.truth), len(self.keys), len(self.lengths)}
        columns = {self.probabilities.shape[1:], self.truth.shape[1:], self.pool.shape[1:], self.counts.shape}
        if len(rows) > 1 or columns != {self.drift.shape} or len(self.pool) != len(self.pool_lengths):
            raise ValueError("the held-out predictions do not fit together")

    @property
    def is_dev(self) -> bool:
        """Whether they are of dev texts, and so come from the final model."""
        return not np.isin(self.keys, self.trained_keys).all()

    def merged(self, groups: Flags) -> "HeldOutPredictions":
        """With the classes of each column of `groups`, [C, new classes], made into one."""
        merged = {name: each @ groups for name, each in vars(self).items() if not name.endswith(BY_TEXT)}
        return replace(self, **merged | {"probabilities": merged["probabilities"].clip(max=1)})


def text_keys(texts: Iterable[str]) -> Ints:
    """A 64-bit hash of each text."""
    digests = (
        hashlib.blake2b(clean(text).encode(errors="replace"), digest_size=8).digest() for text in texts
    )
    return np.frombuffer(b"".join(digests), "<i8").copy()
