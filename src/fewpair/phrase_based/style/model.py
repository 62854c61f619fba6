"""Tells two styles of one language apart: logistic regression on runs of words."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from fewpair.common.compute import Floats, Ints
from fewpair.common.types import Pair
from fewpair.phrase_based.decoder.scores import Score
from fewpair.phrase_based.table import BY_FORM, phrase_keys
from fewpair.text.tokens.tokeniser import Tokeniser
from fewpair.text.tokens.vocabulary import RaggedIds, Vocabulary

STYLE, STYLE_GAIN = "style", "style_gain"
STYLE_FEATURES = STYLE, STYLE_GAIN, "language_model", "rarity", "length"
"""All that speaks for a change. Their weights are multiplied by the strength."""
EDIT_SCORES = [
    Score(STYLE_GAIN, 0.3, 0.3, "how much further the edits lean towards the new style"),
    Score("similarity", 1, 1, "the log-similarity of the contexts of what an edit removes and adds"),
    Score("edits", -1, -1, "the number of edits"),
    Score("content_lost", -0.7, -0.7, "the words that edits remove, each by how little it is style"),
    Score("content_added", -0.7, -0.7, "the same for the words that they add"),
]
"""Those of a table of edits."""
LONGEST_RUN = 3
CAUTION = 2.0  # An output must be well past the boundary before it counts as changed.


@dataclass(eq=False)
class Style:
    tokeniser: Tokeniser
    vocabulary: Vocabulary
    keys: Ints
    """The sorted hashes of runs."""
    weights: Floats
    """For each key. Above zero speaks for the target's style."""

    def rescore(self, pairs: Sequence[Pair]) -> list[float]:
        """About log p(target's style | output). It levels off, so needless changes gain nothing."""
        return list(-np.logaddexp(0, CAUTION - self.log_odds([target for _, target in pairs])))

    def opposite(self) -> "Style":
        return replace(self, weights=-self.weights)

    def log_odds(self, texts: Sequence[str]) -> Floats:
        return self.leaning(self.vocabulary.encode([self.tokeniser.forms(text) for text in texts]))

    def leaning(self, sentences: RaggedIds) -> Floats:
        keys, owners = runs_of(sentences)
        at = np.minimum(np.searchsorted(self.keys, keys), len(self.keys) - 1)
        return np.bincount(owners, self.weights[at] * (self.keys[at] == keys), sentences.size).astype(float)


def runs_of(sentences: RaggedIds) -> tuple[Ints, Ints]:
    """The hash of every short run of tokens, and the sentence that it is in."""
    owners = sentences.owners
    room = sentences.offsets[1:][owners] - np.arange(len(owners))
    fits = np.arange(1, LONGEST_RUN + 1)[:, None] <= room
    keys = phrase_keys(sentences.ids, LONGEST_RUN, BY_FORM)[1:, :-1]
    return keys[fits], np.broadcast_to(owners, fits.shape)[fits]
