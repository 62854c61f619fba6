"""Proposes a codebook: spectral clustering of the graph that joins each text to its nearest neighbours.

Unlike k-means or a topic model on the words themselves, the graph follows a theme through its paraphrases,
and lets a small theme stand beside a large one.
"""

import warnings
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from random import Random
from typing import TYPE_CHECKING

import numpy as np
from scipy.sparse import csr_array, diags_array, issparse
from scipy.sparse.linalg import eigsh
from sklearn.cluster import KMeans
from sklearn.exceptions import ConvergenceWarning
from sklearn.preprocessing import normalize

from fewpair.classification.features.columns import Features, Matrix
from fewpair.classification.features.documents import TYPICAL, Documents, without_optional_marks
from fewpair.classification.survey.keywords import Theme, describer
from fewpair.common.compute import Floats, Ints
from fewpair.common.errors import InputError

if TYPE_CHECKING:
    from fewpair.classification.scorers.encoder import SentenceEncoder

# Tuned constants, measured by `benchmarks.shares themes`.
NEIGHBOURS = 15


def find_themes(
    texts: Sequence[str], count: int | None = None, encoder: "SentenceEncoder | None" = None
) -> list[Theme]:
    """Up to `count` themes, the largest first. By default there are more of them for more texts, up to 20."""
    return [theme for theme, _ in themes_with_texts(texts, count, encoder)]


def themes_with_texts(
    texts: Sequence[str], count: int | None = None, encoder: "SentenceEncoder | None" = None
) -> list[tuple[Theme, list[str]]]:
    """Each theme, and the different texts that went into it."""
    texts = [without_optional_marks(text) for text in texts if text.strip()]
    copies = Counter(Random(0).sample(texts, TYPICAL) if len(texts) > TYPICAL else texts)
    documents = Documents.of(copies)
    points = encoder.embed(documents) if encoder else _shared_features(documents)
    rows = np.flatnonzero(abs(points).sum(axis=1))
    if len(rows) < 6:
        raise InputError("Too few texts have words in common to show any theme. Give more texts.")
    count = min(count or int(np.clip(np.sqrt(len(rows)) / 2, 2, 20)), len(rows) // 3)
    clusters = _refined(points[rows], _spectral_clusters(points[rows], count))
    describe = describer(documents, np.array([*copies.values()]) * len(texts) / copies.total())
    members = [rows[clusters == each] for each in np.unique(clusters)]
    found: dict[str, tuple[Theme, list[str]]] = {}
    for theme, own in sorted(((describe(each), each) for each in members), key=lambda each: -each[0].share):
        longer = (f"{theme.name} {word}" for word in theme.words if word not in theme.name.split())
        name = next(each for each in (theme.name, *longer, f"{theme.name} {len(found)}") if each not in found)
        found[name] = replace(theme, name=name), [documents.texts[row] for row in own.tolist()]
    return list(found.values())


def _shared_features(documents: Documents) -> Matrix:
    """TF-IDF weights at unit length, less the features that only one text has."""
    matrix = Features.learn(documents).matrix(documents)
    return normalize(
        matrix @ diags_array((np.bincount(matrix.indices, minlength=matrix.shape[1]) > 1) * np.float32(1))
    )


def _spectral_clusters(points: Matrix, count: int) -> Ints:
    """After Ng, Jordan and Weiss (2002)."""
    size = points.shape[0]
    neighbours = min(NEIGHBOURS, size // count)
    similarity = _dense(points @ points.T)
    np.fill_diagonal(similarity, 0)
    nearest = np.argpartition(-similarity, neighbours - 1, axis=1)[:, :neighbours]
    weights = np.take_along_axis(similarity, nearest, axis=1).clip(1e-6).astype(float)
    graph = csr_array((weights.ravel(), nearest.ravel(), neighbours * np.arange(size + 1)), (size, size))
    graph += graph.T
    scale = diags_array(graph.sum(axis=1) ** -0.5)
    start = np.random.default_rng(0).random(size)
    axes = eigsh(scale @ graph @ scale, count, which="LA", tol=1e-3, v0=start)[1]
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):  # Texts may coincide.
        return np.asarray(KMeans(count, n_init=3, random_state=0).fit_predict(normalize(axes)))


def _refined(points: Matrix, clusters: Ints) -> Ints:
    """Moves each text to the nearest centre, worked out without that text."""
    rows = np.arange(len(clusters))
    for _ in range(3):
        sums = _dense(csr_array((np.ones(len(rows), np.float32), (clusters, rows))) @ points)
        products, squares = points @ sums.T, np.tile((sums**2).sum(axis=1), (len(rows), 1))
        squares[rows, clusters] += 1 - 2 * products[rows, clusters]
        products[rows, clusters] -= 1
        clusters = (products / np.sqrt(squares.clip(1e-3))).argmax(axis=1)
    return clusters


def _dense(matrix: Matrix) -> Floats:
    return np.asarray(matrix.toarray() if issparse(matrix) else matrix)
