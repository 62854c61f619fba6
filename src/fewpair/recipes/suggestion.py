"""The lines of a pool that are most worth translating or labelling next.

Both kinds of model cover n-grams that are common in the pool and that they handle badly.
"""

from collections.abc import Iterable, Sequence

import numpy as np

from fewpair.classifier import ClassifierModel
from fewpair.compute import Floats
from fewpair.models.classifiers.documents import Documents
from fewpair.progress import task
from fewpair.search.coverage import Matrix, cover, ngram_matrix
from fewpair.translator import BATCH, Translator

ORDER = 3
DECAY, LABELLED_DECAY = 0.7, 0.3  # What is left of an n-gram's worth after each line that teaches it.
LEAST_DOUBT = 0.1  # A word that is merely copied comes back from a round trip too.
OWN_LINE = 0.9


def to_translate(model: Translator, pool: Sequence[str], count: int) -> list[str]:
    """A translator is paid by the word. It is in doubt of an n-gram that a round trip loses."""
    known = [source for source, _ in model.pairs]
    forms = model.forward.confidence.source_model.tokeniser.forms
    returned = _round_trips(model, pool) if model.backward else [""] * len(pool)
    lines = [forms(text) for text in (*pool, *returned, *known)]
    matrix, size = ngram_matrix(lines, ORDER), len(pool)
    found, came_back, taught = matrix[:size], matrix[size : 2 * size], matrix[2 * size :]
    doubt = (1 + LEAST_DOUBT) * found.sum(0) - found.multiply(came_back).sum(0)
    worth = doubt * _share_elsewhere(found) * DECAY ** taught.sum(0)
    costs = np.array([max(len(line), 1) for line in lines[:size]])
    return _first_new((pool[row] for row in cover(found, worth, costs, DECAY)), count, known)


def to_label(model: ClassifierModel, pool: Sequence[str], count: int) -> list[str]:
    """A classifier is in doubt of a text whose two likeliest classes are close."""
    second, best = np.sort(model.probabilities(pool), axis=1)[:, -2:].T
    doubt = np.maximum(1 - (best - second), 1e-6)
    words = Documents.of(pool).words
    found = ngram_matrix([list(map(str, ids)) for ids in np.split(words.ids, words.offsets[1:-1])], 1)
    worth = (doubt @ found) * _share_elsewhere(found)
    costs = np.sqrt(np.maximum(found.sum(1), 1)) / doubt
    return _first_new((pool[row] for row in cover(found, worth, costs, LABELLED_DECAY)), count)


def _share_elsewhere(found: Matrix) -> Floats:
    """Of each n-gram's occurrences. What only one line holds will hardly be met again."""
    share: Floats = 1 - OWN_LINE / np.maximum(found.sum(0), 1)
    return share


def _round_trips(model: Translator, pool: Sequence[str]) -> list[str]:
    returned: list[str] = []
    with task("Translating the pool there and back", len(pool)) as advance:
        for start in range(0, len(pool), BATCH):
            there = [each.text for each in model.translate(pool[start : start + BATCH])]
            returned += [each.text for each in model.translate(there, reverse=True)]
            advance(BATCH)
    return returned


def _first_new(ranked: Iterable[str], count: int, known: Iterable[str] = ()) -> list[str]:
    chosen, seen = list[str](), set(known)
    for text in ranked:
        if len(chosen) == count:
            break
        if text not in seen:
            chosen.append(text)
            seen.add(text)
    return chosen
