"""p(x | y) as a Gaussian over sentence embeddings."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from fewpair.classification.features.documents import Documents, with_ends
from fewpair.common.compute import Floats

if TYPE_CHECKING:
    from fewpair.classification.scorers.encoder import SentenceEncoder

VIEWS = ("pooled", "opening")
"""The embeddings that an encoder gives a text."""


@dataclass(eq=False)
class GaussianScorer:
    """The classes share a covariance Σ, so all that differs between them is linear: Σ⁻¹μ · (x - μ / 2)."""

    encoder: "SentenceEncoder"
    weights: Floats
    """[size, C]."""
    bias: Floats
    view: str = "pooled"
    """Which of the encoder's embeddings it reads."""

    def __post_init__(self) -> None:
        if self.weights.shape != (self.encoder.size(self.view), len(self.bias)):
            raise ValueError("the Gaussians do not fit the encoder")

    @property
    def class_count(self) -> int:
        return len(self.bias)

    @property
    def networks(self) -> list[Any]:
        return [self.encoder.pretrained.network]

    def scores(self, documents: Documents) -> Floats:
        return self.encoder.embed(documents, self.view) @ self.weights + self.bias

    def word_scores(self, documents: Documents) -> Floats:
        scores = self.encoder.word_shares(documents, self.view) @ self.weights
        scores[with_ends(documents.words).offsets[1:] - 1] += self.bias
        return scores


@dataclass(eq=False)
class Centres:
    """Round Gaussians, for p(x). A full covariance tells classes apart better, but strangers worse."""

    encoder: "SentenceEncoder"
    means: Floats
    """[C, size]."""

    def __post_init__(self) -> None:
        if self.means.shape[1:] != (self.encoder.size(),) or not len(self.means):
            raise ValueError("the centres do not fit the encoder")

    def nearness(self, documents: Documents) -> Floats:
        """log p(x) under the nearest class, but for a scale and a constant."""
        products = self.encoder.embed(documents) @ self.means.T
        return np.asarray((products - (self.means**2).sum(axis=1) / 2).max(axis=1))
