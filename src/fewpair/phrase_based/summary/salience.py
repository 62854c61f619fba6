"""Which words of a text its summary keeps: a conditional random field over three states.

A token is before the first kept one, kept, or dropped later. Each of the six moves between these states has
a weight for every feature about the token that it leads to.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fewpair.common.compute import Floats, Ints, compiled
from fewpair.text.tokens.tokeniser import GLUE, Token
from fewpair.text.tokens.vocabulary import Vocabulary

OPENING, CLOSING = "^", "$"
FARTHEST_LOOK = 12


@dataclass(eq=False)
class WordTraits:
    """All words are lower-cased."""

    common: list[str]
    """Frequent enough to stand for themselves. They are mostly function words."""
    classes: dict[str, int]
    """Words of a class stand in like places, much as parts of speech do."""
    appeal: dict[str, int]
    """A rounded log-ratio of how often summaries and sources have a word, or two words with a space between.
    With `OPENING` or `CLOSING` as one of the two, it is how often the word opens or closes a summary."""

    def features(self, tokens: Sequence[Token]) -> Iterator[list[str]]:
        """For each token. The lists are padded at the end, so that index -1 is before the start."""
        size = len(tokens)
        written = [*(token.form.strip(GLUE) for token in tokens), CLOSING, CLOSING, OPENING, OPENING]
        words, shapes = [word.lower() for word in written], [_shape(word) for word in written]
        roles = [
            word if word in self._common else f"{shape}{self.classes.get(word, word[-2:])}"
            for word, shape in zip(words, shapes, strict=True)
        ]
        clause, clause_start, last_common, in_brackets = 0, 0, OPENING, False
        for at, word in enumerate(words[:size]):
            previous, following, role = words[at - 1], words[at + 1], roles[at]
            ahead = (*shapes[at + 1 : at + FARTHEST_LOOK], ".").index(".")
            features = {
                "any": "",
                "word": word,
                "ending": word[-3:],
                "previous": previous,
                "previous ending": previous[-2:] + shapes[at - 1],
                "next": following,
                "next ending": following[-2:],
                "shapes": shapes[at - 1] + shapes[at] + shapes[at + 1],
                **{f"role {step}": roles[at + step] for step in range(-2, 3)},
                "roles before": (roles[at - 1], role),
                "roles after": (role, roles[at + 1]),
                **{f"appeal {step}": self.appeal.get(words[at + step]) for step in range(-1, 2)},
                "appeal of two": self.appeal.get(f"{previous} {word}"),
                "opens": self.appeal.get(f"{OPENING} {word}"),
                "previous closes": self.appeal.get(f"{previous} {CLOSING}"),
                "at": _bucket(at),
                "role at": (role, _bucket(at) // 2),
                "left": _bucket(size - at),
                "share": 8 * at // size,
                "size": _bucket(size),
                "clause": min(clause, 4),
                "into clause": _bucket(at - clause_start),
                "opener": (roles[clause_start], min(clause, 2)),
                "closer": (roles[at + 1 + ahead], _bucket(ahead), min(clause, 2)),
                "last common": last_common,
                "in brackets": in_brackets,
                "repeats": word not in self._common and word in words[:at],
            }
            yield [f"{name}={value}" for name, value in features.items()]
            if shapes[at] == ".":
                clause, clause_start = clause + 1, at + 1
                in_brackets = word in "([" or (in_brackets and word not in ")]")
            last_common = word if word in self._common else last_common

    @cached_property
    def _common(self) -> frozenset[str]:
        return frozenset(self.common)


def _shape(word: str) -> str:
    return "A" if word[:1].isupper() else "a" if word[:1].isalpha() else "0" if word[-2:-1].isalnum() else "."


def _bucket(number: int) -> int:
    return int(2 * number**0.5)


BEFORE, KEPT, DROPPED = range(3)
MOVES = np.array(
    [(BEFORE, BEFORE), (BEFORE, KEPT), (KEPT, KEPT), (KEPT, DROPPED), (DROPPED, KEPT), (DROPPED, DROPPED)]
)


@dataclass(eq=False)
class Salience:
    traits: WordTraits
    features: Vocabulary
    weights: Floats
    """[feature, move]."""

    def __post_init__(self) -> None:
        if self.weights.shape != (len(self.features), len(MOVES)):
            raise ValueError("the salience model's arrays do not fit together")

    def probabilities(self, texts: Sequence[Sequence[Token]]) -> Floats:
        """That each token is kept, text after text."""
        features = self.features.encode([each for tokens in texts for each in self.traits.features(tokens)])
        offsets = np.cumsum([0, *map(len, texts)])
        moves, _ = move_probabilities(features.sums(self.weights[features.ids]), offsets)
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
