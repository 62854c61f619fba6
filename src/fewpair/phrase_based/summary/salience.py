"""Which words of a text its summary keeps: a conditional random field over three states.

A token is before the first kept one, kept, or dropped later. Each of the six moves between these states has
a weight for every clue about the token that it leads to.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from fewpair.common.compute import Floats, Ints, compiled
from fewpair.phrase_based.summary.word_traits import WordTraits
from fewpair.text.tokeniser import Token
from fewpair.text.vocabulary import Vocabulary

BEFORE, KEPT, DROPPED = range(3)
MOVES = np.array(
    [(BEFORE, BEFORE), (BEFORE, KEPT), (KEPT, KEPT), (KEPT, DROPPED), (DROPPED, KEPT), (DROPPED, DROPPED)]
)


@dataclass(eq=False)
class Salience:
    traits: WordTraits
    clues: Vocabulary
    weights: Floats
    """[clue, move]."""

    def __post_init__(self) -> None:
        if self.weights.shape != (len(self.clues), len(MOVES)):
            raise ValueError("the salience model's arrays do not fit together")

    def probabilities(self, texts: Sequence[Sequence[Token]]) -> Floats:
        """That each token is kept, text after text."""
        clues = self.clues.encode([each for tokens in texts for each in self.traits.clues(tokens)])
        offsets = np.cumsum([0, *map(len, texts)])
        moves, _ = move_probabilities(clues.sums(self.weights[clues.ids]), offsets)
        return moves[:, MOVES[:, 1] == KEPT].sum(axis=1)  # type: ignore[no-any-return]


@compiled
def move_probabilities(scores: Floats, offsets: Ints) -> tuple[Floats, float]:
    """Forward-backward: [token, move] marginals, and the sum of the texts' log-normalisers."""
    odds, probabilities, log_total = np.exp(scores), np.zeros_like(scores), 0.0
    for text in range(len(offsets) - 1):
        first, size = offsets[text], offsets[text + 1] - offsets[text]
        forward, scale = np.zeros((size + 1, 3)), np.zeros(size)
        forward[0, BEFORE] = 1
        for at in range(size):
            for move in range(len(MOVES)):
                mass = forward[at, MOVES[move, 0]] * odds[first + at, move]
                forward[at + 1, MOVES[move, 1]] += mass
                scale[at] += mass
            forward[at + 1] /= scale[at]
            log_total += np.log(scale[at])
        backward = np.zeros((size + 1, 3))
        backward[size] = 1
        for at in range(size - 1, -1, -1):
            for move in range(len(MOVES)):
                onward = odds[first + at, move] * backward[at + 1, MOVES[move, 1]] / scale[at]
                backward[at, MOVES[move, 0]] += onward
                probabilities[first + at, move] = forward[at, MOVES[move, 0]] * onward
    return probabilities, log_total
