"""Endings and compounds, learned from which words a text has and how often."""

import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import permutations

from fewpair.common.compute import CACHED_WORDS
from fewpair.text.words import LONGEST_WORD

LONGEST_ENDING = 3
SHORTEST_STEM = 3
MAX_RULES = 120
WORDS_FOR_RULES = 8000


@dataclass(eq=False)
class Morphology:
    """All words are lower-cased."""

    counts: dict[str, int]
    rules: list[list[str]]
    """Endings that often take each other's place."""
    links: list[str]
    """Letters that often join the parts of a compound. A language without compounds has none, not even ""."""

    @classmethod
    def learn(cls, counts: Mapping[str, int]) -> "Morphology":
        words = [word for word, _ in Counter(counts).most_common() if word.isalpha() or not word.isascii()]
        plain = cls(dict(counts), _learn_rules(words[:WORDS_FOR_RULES]), [])
        return cls(plain.counts, plain.rules, plain._learn_links(words))

    @cached_property
    def stem(self) -> Callable[[str], str]:
        """The commonest word that a chain of changed endings leads to."""
        return lru_cache(CACHED_WORDS)(self._stem)

    def _stem(self, word: str) -> str:
        counts, others = self.counts, self._other_endings
        while True:
            relatives = [
                relative
                for cut in range(max(SHORTEST_STEM, len(word) - LONGEST_ENDING), len(word) + 1)
                for relative in map(word[:cut].__add__, others.get(word[cut:], ()))
                if relative in counts
            ]
            commonest = max(relatives, key=counts.__getitem__, default=word)
            if commonest == word or counts[commonest] <= counts.get(word, 0):
                return word
            word = commonest

    def parts(self, word: str) -> list[str]:
        """Split a word whose parts are far commoner than it, in geometric mean (Koehn and Knight 2003)."""
        if len(word) > LONGEST_WORD or not self.links:
            return [word]
        best, least = [word], 4.0 * (self._count(word) + 1)
        for first, _, rest in self._cuts(word, self.links):
            parts = [first, *([rest] if self._count(rest) > 2 else self.parts(rest))]
            product = 1.0
            for part in parts:
                product *= self._count(part) * (1 if len(part) > SHORTEST_STEM else 0.1)
            if (mean := product ** (1 / len(parts))) > least:
                best, least = parts, mean
        return best

    def _count(self, word: str) -> int:
        return self.counts.get(word, 0)

    @cached_property
    def _other_endings(self) -> dict[str, list[str]]:
        others = defaultdict(list)
        for ending, other in self.rules:
            others[ending].append(other)
        return dict(others)

    def _cuts(self, word: str, links: list[str] | None) -> Iterator[tuple[str, str, str]]:
        """A common first part, a link and the rest. None allows any link of up to two letters."""
        for cut in range(SHORTEST_STEM, len(word) - SHORTEST_STEM + 1):
            if self.counts.get(word[:cut], 0) > 2:
                for end in range(cut, min(cut + 2, len(word) - SHORTEST_STEM) + 1):
                    if (links is None or word[cut:end] in links) and not (
                        _is_sign(word[cut]) or _is_sign(word[end])
                    ):
                        yield word[:cut], word[cut:end], word[end:]

    def _learn_links(self, words: list[str]) -> list[str]:
        rare = [word for word in words[-3000:] if len(word) <= LONGEST_WORD]
        links: Counter[str] = Counter()
        for word in rare:
            cuts = [
                link
                for first, link, rest in self._cuts(word, None)
                if min(len(first), len(rest)) > SHORTEST_STEM and self._count(rest) > 2
            ]
            if cuts:
                links[min(cuts, key=len)] += 1
        if links.total() < 0.04 * len(rare):
            return []
        return [link for link, count in links.items() if count >= 0.02 * links.total()]


def _is_sign(char: str) -> bool:
    return unicodedata.category(char)[0] == "M"


def _learn_rules(words: list[str]) -> list[list[str]]:
    endings = defaultdict(list)
    for word in words:
        for cut in range(max(SHORTEST_STEM + 1, len(word) - LONGEST_ENDING), len(word) + 1):
            endings[word[:cut]].append(word[cut:])
    swaps = Counter(
        (one, other)
        for seen in endings.values()
        for one, other in permutations(seen, 2)
        if one[:1] != other[:1]
    )
    least = max(4, len(words) / 250)
    return [list(swap) for swap, count in swaps.most_common(MAX_RULES) if count >= least]
