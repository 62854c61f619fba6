"""The first translations between two languages, found with no pairs at all.

Words that are spelled alike, or are equally common, are the first guesses. Words whose contexts match
under those guesses replace them, and the list grows from the commonest words down (Artetxe et al. 2018).
"""

from typing import NamedTuple

import numpy as np
from rapidfuzz.distance import Indel
from rapidfuzz.process import cdist
from sklearn.preprocessing import normalize

from fewpair.common.compute import Floats, Ints
from fewpair.phrase_based.lexicon.contexts import Contexts, association
from fewpair.text.spelling import VERY_SIMILAR, plain_spelling

SIZES = (100, 150, 220, 330, 500, 750, 1100, 1500)
REPEATS = 4
SPELLING_WEIGHT, FREQUENCY_WEIGHT = 0.3, 0.08
RIVALS = 5
JUDGED_WORDS = 300


class SeedWords(NamedTuple):
    sources: Ints
    targets: Ints
    """Rows of the two contexts."""
    agreement: float
    """How well common words have the same contexts as their matches, times the share that have one."""


def find_seed_words(source: Contexts, target: Contexts) -> SeedWords:
    last = min(SIZES[-1], len(source.words), len(target.words))
    left, right = (association(side.nearby)[:last, :last].toarray() for side in (source, target))
    spellings = [list(map(plain_spelling, side.words[:last])) for side in (source, target)]
    alike = cdist(*spellings, scorer=Indel.normalized_similarity, score_cutoff=VERY_SIMILAR)
    rates = [np.log(side.counts[:last] / side.counts.sum()).astype("f4") for side in (source, target)]
    prior = SPELLING_WEIGHT * alike - FREQUENCY_WEIGHT * np.abs(rates[0][:, None] - rates[1])

    rows, columns = _mutual_best(prior)
    is_trusted = (alike[rows, columns] > 0) | (rows < RIVALS)
    rows, columns = rows[is_trusted], columns[is_trusted]
    first_rows, first_columns = rows, columns
    for size in np.repeat(np.unique(np.minimum(SIZES, last)), REPEATS):
        context_similarity = normalize(left[:size, rows]) @ normalize(right[:size, columns]).T
        rows, columns = _mutual_best(_without_hubs(context_similarity) + prior[:size, :size])
        later = (first_rows >= size) & (first_columns >= size)  # Their turn has not come.
        rows, columns = np.append(rows, first_rows[later]), np.append(columns, first_columns[later])
    common = rows < JUDGED_WORDS
    of_source, of_target = (
        side[np.ix_(words, words)] for side, words in ((left, rows[common]), (right, columns[common]))
    )
    return SeedWords(
        rows, columns, _correlation(of_source, of_target) * common.sum() / min(JUDGED_WORDS, last)
    )


def _correlation(of_source: Floats, of_target: Floats) -> float:
    centred = [normalize((each - each.mean()).reshape(1, -1)) for each in (of_source, of_target)]
    return float((centred[0] * centred[1]).sum())


def _without_hubs(similarity: Floats) -> Floats:
    """Some words are near to everything. CSLS takes off each word's similarity to its nearest few."""
    of_source, of_target = (
        np.sort(each, axis=1)[:, -RIVALS:].mean(axis=1) for each in (similarity, similarity.T)
    )
    return 2 * similarity - of_source[:, None] - of_target  # type: ignore[no-any-return]


def _mutual_best(scores: Floats) -> tuple[Ints, Ints]:
    best = scores.argmax(axis=1)
    rows = np.flatnonzero(scores.argmax(axis=0)[best] == np.arange(len(best)))
    return rows, best[rows]
