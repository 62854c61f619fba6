"""Clues to whether a summary keeps a token: its word, its place, and what unpaired text says about it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from fewpair.text.tokeniser import GLUE, Token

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

    def clues(self, tokens: Sequence[Token]) -> Iterator[list[str]]:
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
            clues = {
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
            yield [f"{name}={value}" for name, value in clues.items()]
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
