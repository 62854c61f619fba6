"""Temperature scaling for the texts that a classifier has trained itself on.

Self-training counts a text's guessed label as evidence, so the model is surer of that text than of a new one,
and hardly more often right. These are the texts that users classify first: the blank rows of their sheet.
"""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import brentq
from scipy.special import softmax

from fewpair.classification.features.documents import Documents
from fewpair.common.compute import Floats, Ints

MAX_TEMPERATURE = 20.0


@dataclass(eq=False)
class Tempering:
    keys: Ints
    """The sorted `Documents.keys` of the unlabelled texts."""
    temperature: float

    def __post_init__(self) -> None:
        if not (len(self.keys) and 1 <= self.temperature <= MAX_TEMPERATURE):
            raise ValueError("the classifier's temperature is out of range, or is for no texts")

    @classmethod
    def fit(cls, unlabelled: Documents, on_unlabelled: Floats, on_new: Floats) -> "Tempering | None":
        """Makes the model as sure of its own texts as of new ones. None if it is no surer."""
        if not (len(on_unlabelled) and len(on_new)):
            return None

        def excess(temperature: float) -> float:
            return float(_tempered(on_unlabelled, temperature).max(axis=1).mean() - on_new.max(axis=1).mean())

        if excess(1) <= 0:
            return None
        found = MAX_TEMPERATURE if excess(MAX_TEMPERATURE) > 0 else brentq(excess, 1, MAX_TEMPERATURE)
        return cls(np.unique(unlabelled.keys), found)

    def apply(self, documents: Documents, probabilities: Floats) -> Floats:
        """The order of the classes stays as it is."""
        keys = documents.keys
        is_own = self.keys[np.searchsorted(self.keys, keys).clip(max=len(self.keys) - 1)] == keys
        tempered = probabilities.copy()
        tempered[is_own] = _tempered(probabilities[is_own], self.temperature)
        return tempered


def _tempered(probabilities: Floats, temperature: float) -> Floats:
    return np.asarray(softmax(np.log(probabilities + np.finfo(float).tiny) / temperature, axis=1))
