"""The lines of a pool that are most worth labelling: they cover common words of doubtful texts."""

from collections.abc import Sequence

import numpy as np

from fewpair.classification.model import ClassifierModel
from fewpair.classification.scorers.documents import Documents
from fewpair.scoring.coverage import cover, first_new, ngram_matrix, share_elsewhere

DECAY = 0.3  # What is left of a word's worth after each line that teaches it.


def to_label(model: ClassifierModel, pool: Sequence[str], count: int) -> list[str]:
    """A classifier is in doubt of a text whose two likeliest classes are close."""
    second, best = np.sort(model.probabilities(pool), axis=1)[:, -2:].T
    doubt = np.maximum(1 - (best - second), 1e-6)
    words = Documents.of(pool).words
    found = ngram_matrix([list(map(str, ids)) for ids in np.split(words.ids, words.offsets[1:-1])], 1)
    worth = (doubt @ found) * share_elsewhere(found)
    costs = np.sqrt(np.maximum(found.sum(1), 1)) / doubt
    return first_new((pool[row] for row in cover(found, worth, costs, DECAY)), count)
