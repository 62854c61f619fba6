"""The lines of a pool that are most worth translating: they cover common n-grams that the model loses."""

from collections.abc import Sequence

import numpy as np

from fewpair.common.progress import task
from fewpair.scoring.coverage import cover, first_new, ngram_matrix, share_elsewhere
from fewpair.translation.translator import BATCH, Translator

ORDER = 3
DECAY = 0.7  # What is left of an n-gram's worth after each line that teaches it.
MIN_DOUBT = 0.1  # A word that is merely copied comes back from a round trip too.


def to_translate(model: Translator, pool: Sequence[str], count: int) -> list[str]:
    """A translator is paid by the word. It is in doubt of an n-gram that a round trip loses."""
    known = [source for source, _ in model.pairs]
    forms = model.forward.confidence.source_model.tokeniser.forms
    returned = _round_trips(model, pool) if model.backward else [""] * len(pool)
    lines = [forms(text) for text in (*pool, *returned, *known)]
    matrix, size = ngram_matrix(lines, ORDER), len(pool)
    found, came_back, taught = matrix[:size], matrix[size : 2 * size], matrix[2 * size :]
    doubt = (1 + MIN_DOUBT) * found.sum(0) - found.multiply(came_back).sum(0)
    worth = doubt * share_elsewhere(found) * DECAY ** taught.sum(0)
    costs = np.array([max(len(line), 1) for line in lines[:size]])
    return first_new((pool[row] for row in cover(found, worth, costs, DECAY)), count, known)


def _round_trips(model: Translator, pool: Sequence[str]) -> list[str]:
    returned: list[str] = []
    with task("Translating the pool there and back", len(pool)) as advance:
        for start in range(0, len(pool), BATCH):
            there = [each.text for each in model.translate(pool[start : start + BATCH])]
            returned += [each.text for each in model.translate(there, reverse=True)]
            advance(BATCH)
    return returned
