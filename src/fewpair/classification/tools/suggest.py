"""The texts of a pool that are most worth labelling.

Where the classes are even, they are texts that cover the common words of doubtful ones. Where the labels must
also show how common each class is, doubtful texts would mislead, so they are typical ones of every kind.
"""

import warnings
from collections.abc import Sequence
from itertools import compress

import numpy as np
from scipy.sparse import diags_array
from sklearn.cluster import KMeans
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import pairwise_distances_argmin
from sklearn.preprocessing import normalize
from sklearn.utils.extmath import randomized_svd

from fewpair.classification.features.columns import Features
from fewpair.classification.features.documents import Documents
from fewpair.classification.model import ClassifierModel
from fewpair.classification.scorers.linear import LinearScorer
from fewpair.scoring.coverage import cover, first_new, ngram_matrix, share_elsewhere

# Tuned constants, measured by `benchmarks.suggest` and `benchmarks.survey suggestions`.
DECAY = 0.3  # What is left of a word's worth after each line that teaches it.
AXES = 40
MIN_CLUSTERS, CANDIDATES = 20, 5000


def to_label(model: ClassifierModel, pool: Sequence[str], count: int) -> list[str]:
    """Up to `count` different texts, best first, and none that the model has a label for."""
    texts = list(dict.fromkeys(pool))
    known = model.held_out.trained_keys if model.held_out else ()
    texts = list(compress(texts, ~model.knows(texts)))
    if not texts:
        return []
    if model.multi_label or model.rule.offsets is not None:
        return [texts[row] for row in _typical(model, texts, count, seed=len(known))]
    return _covering(model, texts, count)


def _typical(model: ClassifierModel, pool: Sequence[str], count: int, seed: int) -> list[int]:
    """The centres of clusters, in the features that the model finds telling."""
    rows = np.random.default_rng(seed).permutation(len(pool))[: max(CANDIDATES, 2 * count)]
    documents = Documents.of(model.as_read(pool[row]) for row in rows)
    if linear := next((each for each in model.experts[0].scorers if isinstance(each, LinearScorer)), None):
        stress = np.sqrt(
            linear.weights.std(axis=1) if linear.class_count > 1 else np.abs(linear.weights[:, 0])
        )
        matrix = normalize(linear.features.matrix(documents) @ diags_array(stress))
    else:
        matrix = Features.learn(documents).matrix(documents)
    left, values, _ = randomized_svd(matrix, min(AXES, *matrix.shape), n_iter=2, random_state=seed)
    points = normalize(left * values)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):  # Texts may coincide.
        clusters = KMeans(min(max(count, MIN_CLUSTERS), len(rows)), max_iter=10, random_state=seed).fit(
            points
        )
    centres = pairwise_distances_argmin(clusters.cluster_centers_, points)
    sizes = np.bincount(clusters.labels_, minlength=len(centres))
    # Clusters are drawn by their size, so that the first few texts are a fair spread too.
    order = np.argsort(np.random.default_rng(seed).exponential(size=len(sizes)) / (sizes + 1e-9))
    return list(dict.fromkeys([*rows[centres[order]].tolist(), *rows.tolist()]))[:count]


def _covering(model: ClassifierModel, pool: Sequence[str], count: int) -> list[str]:
    """A classifier is in doubt of a text whose two likeliest classes are close."""
    second, best = np.sort(model.probabilities(pool), axis=1)[:, -2:].T
    doubt = np.maximum(1 - (best - second), 1e-6)
    words = Documents.of(pool).words
    found = ngram_matrix([list(map(str, ids)) for ids in np.split(words.ids, words.offsets[1:-1])], 1)
    worth = (doubt @ found) * share_elsewhere(found)
    costs = np.sqrt(np.maximum(found.sum(1), 1)) / doubt
    return first_new((pool[row] for row in cover(found, worth, costs, DECAY)), count)
