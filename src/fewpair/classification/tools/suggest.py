"""The texts of a pool that are most worth labelling: those that best stand for the doubtful ones.

    worth(chosen) = Σ_text doubt(text) × max_{c ∈ chosen} similarity(text, c)

That is facility location (Wei et al. 2015). Doubt alone would choose odd texts, and many of one kind.
A model that is not clearly better than guessing has no telling doubts, so its texts are drawn at random.
"""

import heapq
from collections.abc import Iterator, Sequence
from itertools import compress, islice

import numpy as np

from fewpair.classification.calibration import confidence
from fewpair.classification.features.columns import Features
from fewpair.classification.features.documents import TYPICAL, Documents
from fewpair.classification.model import ClassifierModel
from fewpair.common.compute import Floats


def to_label(model: ClassifierModel, pool: Sequence[str], count: int) -> list[str]:
    """Up to `count` different texts, best first, and none that the model has a label for."""
    texts = list(dict.fromkeys(pool))
    texts = list(compress(texts, ~model.knows(texts)))
    if not texts:
        return []
    order = np.random.default_rng(len(texts)).permutation(len(texts))
    sample, rest = ([texts[row] for row in rows] for rows in np.split(order, [TYPICAL]))
    if not model.calibration.clearly_beats(model.prior.max()):
        return [*sample, *rest][:count]
    probabilities = model.reported(sample)
    doubt = 1 - confidence(probabilities, model.rule.leading(probabilities))
    documents = Documents.of(map(model.as_read, sample))
    matrix = Features.learn(documents).matrix(documents)
    chosen = islice(_representatives((matrix @ matrix.T).toarray(), doubt.astype(np.float32)), count)
    return [*(sample[row] for row in chosen), *rest][:count]


def _representatives(similarities: Floats, weights: Floats) -> Iterator[int]:
    """All rows, best first. Gains only ever fall, so a row whose renewed gain still leads is the best."""
    covered = np.zeros_like(weights)
    queue = sorted((-gain, row) for row, gain in enumerate((similarities @ weights).tolist()))
    while queue:
        _, row = heapq.heappop(queue)
        renewed = -float(np.maximum(similarities[row] - covered, 0) @ weights), row
        if queue and renewed > queue[0]:
            heapq.heappush(queue, renewed)
        else:
            covered = np.maximum(covered, similarities[row])
            yield row
