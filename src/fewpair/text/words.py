"""Whole words as a reader sees them, in any script, whatever the units of a model."""

import unicodedata
from collections.abc import Sequence
from typing import NamedTuple

import regex

from fewpair.text.scripts import UNSPACED

LONGEST_WORD = 50  # Letters. A longer word is not taken apart, which would be slow.
# Where no spaces mark the words, each letter with its vowel signs counts as one, as in sacreBLEU's "zh".
SYLLABLE = rf"[[{UNSPACED}]&&[\p{{L}}\p{{N}}]]\p{{M}}*"
RUN = rf"(?:[[\p{{L}}\p{{N}}]--[{UNSPACED}]]|[\p{{M}}\u200c\u200d])+"
_JOINED = rf"{RUN}(?:['’]{RUN})*"
LETTERS = regex.compile(rf"(?V1){SYLLABLE}|{RUN}")
"""A run of letters and digits."""
WORD = regex.compile(rf"(?V1){SYLLABLE}|{_JOINED}")
"""Apostrophes join its runs."""
COMPOUND = regex.compile(rf"(?V1){SYLLABLE}|{RUN}(?:['’_-]{RUN})*")
"""So do hyphens."""
_GROUPED = r"\d{1,3}(?:[.,'’ \xa0\u202f]\d{3})+(?![\d\p{Latin}])(?:[.,]\d+)?"
_NUMBER = rf"{_GROUPED}|\d+(?:[.,:]\d{{1,3}}(?!\d))*(?:\.\d+)?"
_WORD_OR_NUMBER = regex.compile(rf"(?V1){_NUMBER}|{SYLLABLE}|{_JOINED}")
_GROUP_MARK = regex.compile(r"\D(?=\d{3}(?!\d))")


class Words(NamedTuple):
    text: str
    spans: list[tuple[int, int]]
    keys: list[str]
    """The words in the form in which they are compared."""

    @classmethod
    def of(cls, text: str) -> "Words":
        found = list(_WORD_OR_NUMBER.finditer(text))
        return cls(text, [each.span() for each in found], [cls.key(each[0]) for each in found])

    @staticmethod
    def key(word: str) -> str:
        """In lower case. A number has ASCII digits, no groups, and points between its parts."""
        word = word.strip()  # Glue marks count as white space.
        if not word[:1].isdecimal():
            return word.lower().replace("’", "'")
        plain = _GROUP_MARK.sub("", word).replace(",", ".").replace(":", ".")
        return "".join(str(unicodedata.decimal(char, char)) for char in plain)

    def stretch(self, start: int, end: int) -> str:
        return self.text[self.spans[start][0] : self.spans[end - 1][1]]

    def written(self, positions: Sequence[int]) -> list[str]:
        """The words at rising positions. Those that touch, as in Chinese, are joined."""
        found: list[str] = []
        end = None
        for position in positions:
            start = found.pop() if self.spans[position][0] == end else ""
            found.append(start + self.stretch(position, position + 1))
            end = self.spans[position][1]
        return found
