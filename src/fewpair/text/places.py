"""Finds the place in an output that answers to a place in its source."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import regex

from fewpair.common.types import Pair

_WORD = regex.compile(r"\w+")


@dataclass(frozen=True)
class Places:
    source: str
    alignment: Iterable[Pair] = ()
    """Read only when a place is asked for, as it may be costly."""

    def best(self, start: int, end: int, output: str, gaps: Sequence[int]) -> int:
        """The gap for the source's `start:end` with the fewest words on its wrong side.

        Of several, it is the one about as far into the output as that was into the source.
        """
        links = self._links(output)
        expected = len(output) * start / max(1, len(self.source) - (end - start))

        def cost(gap: int) -> tuple[int, float]:
            return sum((ours < start) != (theirs < gap) for ours, theirs in links), abs(gap - expected)

        return min(gaps, key=cost)

    def _links(self, output: str) -> list[tuple[int, int]]:
        """Where linked words start, in the source and in the output."""
        links, done = [], 0
        searched: dict[str, int] = {}
        source, output = self.source.lower(), output.lower()
        for ours, theirs in self.alignment:
            word = max(_WORD.findall(ours.lower()), key=len, default="")
            at = _find_word(source, word, searched.get(word, 0)) if word else -1
            searched[word] = at + 1
            for each in _WORD.findall(theirs.lower()):
                if (found := output.find(each, done)) >= 0:
                    done = found + len(each)
                    links += [(at, found)] if at >= 0 else []
        return links


def _find_word(text: str, word: str, start: int) -> int:
    """As a whole word if it stands so, and else as a part, as in a compound or a script without spaces."""
    whole = (match.start() for match in _WORD.finditer(text, start) if match[0] == word)
    return next(whole, text.find(word, start))
