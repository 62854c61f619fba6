"""What plain text says about its own features, for classes that are not topics.

A few labels reach further through features that many texts share: frequent words, which TF-IDF plays down,
the main axes of the texts (latent semantic analysis), and vectors of words that have like neighbours. All are
linear in the TF-IDF weights, so a model over them is still one weight a feature.
"""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array, diags_array
from sklearn.preprocessing import normalize
from sklearn.utils.extmath import randomized_svd

from fewpair.classification.features.columns import Features, Matrix
from fewpair.classification.features.documents import Documents, with_ends
from fewpair.common.compute import Floats
from fewpair.text.tokens.vocabulary import RESERVED

# Tuned constants, measured by `benchmarks.survey samples`.
AXES, WORD_DIMENSIONS, WINDOW = 20, 60, 3
VARIANCE = 0.3
"""The variance of each kind of latent feature, where the TF-IDF weights have 1."""
FREQUENT = 200  # From this many neighbours on, a word has its full say in the vectors' axes.


@dataclass(frozen=True, eq=False)
class LatentFeatures:
    scales: Floats
    """A factor for each TF-IDF weight, larger for frequent features."""
    axes: Floats
    """[features, AXES]."""
    words: slice
    """The block of columns that has vectors."""
    word_vectors: Floats
    """[words, WORD_DIMENSIONS]."""
    means: Floats

    @classmethod
    def learn(cls, features: Features, documents: Documents, matrix: Matrix, seed: int) -> "LatentFeatures":
        frequency = np.bincount(matrix.indices, minlength=len(features))
        flat = (1 + np.log((1 + len(documents)) / (1 + frequency))) ** -1.2
        flat /= np.linalg.norm(matrix.data * flat[matrix.indices]) / np.sqrt(len(documents)) + 1e-12
        words = features.blocks["words"]
        axes = _svd(matrix.T, AXES, seed)[0]
        vectors = _word_vectors(features, documents, seed) * flat[words, None]
        means = []
        for projection, values in ((axes, matrix @ axes), (vectors, matrix[:, words] @ vectors)):
            factor = np.sqrt(VARIANCE / (values.var(axis=0).sum() + 1e-6))
            projection *= factor
            means.append(factor * values.mean(axis=0))
        return cls(np.sqrt(1 + VARIANCE * flat**2), axes, words, vectors, np.concatenate(means))

    def expand(self, matrix: Matrix) -> tuple[Matrix, Floats]:
        """The rescaled TF-IDF weights, and the dense features that follow them."""
        dense = np.hstack([matrix @ self.axes, matrix[:, self.words] @ self.word_vectors])
        return (matrix @ diags_array(self.scales)).astype(np.float32), (dense - self.means).astype(np.float32)

    def fold(self, weights: Floats) -> Floats:
        """The weights that score TF-IDF rows as `weights` score expanded ones, but for a constant."""
        direct, of_axes, of_words = np.split(weights, np.cumsum(self.axes.shape))
        folded = self.scales[:, None] * direct + self.axes @ of_axes
        folded[self.words] += self.word_vectors @ of_words
        return np.asarray(folded, np.float32)


def _word_vectors(features: Features, documents: Documents, seed: int) -> Floats:
    """The main axes of the words' positive pointwise mutual information with their neighbours."""
    ids, size = with_ends(documents.encoded(features.words)).ids, len(features.words)
    neighbours = np.concatenate([np.roll(ids, distance) for distance in range(1, WINDOW + 1)])
    counts = csr_array((np.ones(len(neighbours)), (np.tile(ids, WINDOW), neighbours)), (size, size))
    counts = (counts + counts.T).tocoo()
    totals = counts.sum(axis=1)
    smoothed = totals**0.75 / (totals**0.75).sum()
    counts.data = np.maximum(np.log(counts.data / totals[counts.row] / smoothed[counts.col]), 0)
    rows = diags_array(np.minimum(totals, FREQUENT) ** 0.25) @ normalize(counts.tocsr())
    left, values = _svd(rows, WORD_DIMENSIONS, seed)
    vectors: Floats = normalize(left * np.sqrt(values))
    vectors[: len(RESERVED)] = vectors[totals == 0] = 0
    return vectors


def _svd(matrix: Matrix, rank: int, seed: int) -> tuple[Floats, Floats]:
    left, values, _ = randomized_svd(
        matrix.astype(np.float32), min(rank, *matrix.shape), n_iter=3, random_state=seed % 2**32
    )
    return left, values
