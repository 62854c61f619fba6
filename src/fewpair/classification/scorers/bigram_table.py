"""An n-gram model of order 1 or 2, arranged to score many texts at once.

The model's automaton needs each word's state before it can look up the next word. Here no look-up waits for
another, which is several times as fast.
"""

import numpy as np

from fewpair.classification.features.key_table import AHEAD, MISSING, KeyTable
from fewpair.classification.features.prefetch import prefetch
from fewpair.common.compute import Floats, Ints, compiled
from fewpair.ngram.model import ROOT, NgramModel
from fewpair.text.tokens.vocabulary import END, START, RaggedIds


def word_count(model: NgramModel) -> int:
    return int(np.count_nonzero(model.context[1:] == ROOT))


class BigramTable:
    def __init__(self, model: NgramModel) -> None:
        self._model = model
        self._first_bigram = 1 + word_count(model)
        bigrams = slice(self._first_bigram, None)
        self._bigrams = KeyTable((model.context[bigrams].astype(np.int64) << 32) + model.word[bigrams])

    def mean_scores(self, ended: RaggedIds) -> Floats:
        """The mean log-probability of each sentence's tokens, the last of which is its end."""
        model, ids = self._model, ended.ids
        if model.order == 1:
            scores = model.log_probability[1:][ids].astype(float)
        else:
            keys = _keys(ids)
            places = self._bigrams.places(keys)
            scores = _scores(keys, places, self._first_bigram, model.log_probability, model.backoff)
        return np.asarray(np.add.reduceat(scores, ended.offsets[:-1]) / ended.lengths)


@compiled
def _keys(ids: Ints) -> Ints:
    """Each word, below the node of the word before it."""
    keys, before = np.empty(len(ids), np.int64), START
    for place, word in enumerate(ids):
        keys[place] = ((1 + before) << 32) + word
        before = START if word == END else word
    return keys


@compiled
def _scores(keys: Ints, places: Ints, first_bigram: int, log_probability: Floats, backoff: Floats) -> Floats:
    scores = np.empty(len(keys))
    for index, key in enumerate(keys):
        prefetch(log_probability, first_bigram + places[min(index + AHEAD, len(keys) - 1)])
        is_missing = places[index] == MISSING
        node = 1 + (key & 0xFFFFFFFF) if is_missing else first_bigram + places[index]
        scores[index] = np.float64(backoff[key >> 32] * is_missing) + log_probability[node]
    return scores
