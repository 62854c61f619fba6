"""Finds a glossary's terms in a source."""

import unicodedata
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence

import regex

from fewpair.common.errors import InputError
from fewpair.common.progress import log
from fewpair.common.types import Term
from fewpair.text.protected import Span
from fewpair.text.scripts import UNSPACED, without_invisibles

_LETTER = r"[\p{L}\p{M}\p{N}]"
_SPACE = regex.compile(r"[^\S ]")
_EDGE = regex.compile(
    rf"(?<!{_LETTER})|(?!{_LETTER})|(?<=[{UNSPACED}])(?!\p{{M}})|(?=[{UNSPACED}])(?!\p{{M}})"
)
# The word lists of the translation benchmarks cover 19% to 51% of their dev text.
MIN_WORD_LIST, MAX_SHARE_COVERED = 100, 0.15
WORD_LIST_ADVICE = "A general word list belongs in training: fewpair train --lexicon FILE."


class Glossary:
    """The longest term wins. A term in capitals matches only capitals. For other terms, case matters only
    between those that differ in nothing else."""

    def __init__(self, entries: Iterable[tuple[str, str]], whole_words: bool = True) -> None:
        self.whole_words = whole_words
        self.exact: dict[str, str] = {}
        for entry in entries:
            source, target = map(_tidy, entry)
            if not source or not target:
                raise InputError(f"The glossary entry {tuple(entry)!r} has a blank side.")
            if self.exact.setdefault(source, target) != target:
                raise InputError(
                    f"The glossary gives '{source}' both '{self.exact[source]}' and '{target}'. Keep one. "
                    + WORD_LIST_ADVICE
                )
        self.folded = {_key(source): target for source, target in reversed(self.exact.items())}
        self._longest = max(map(len, self.folded), default=0)
        self._first_words = {key.partition(" ")[0].casefold() for key in self.folded if " " in key}
        self._is_checked = False

    def __iter__(self) -> Iterator[tuple[str, str]]:
        return iter(self.exact.items())

    def find(self, text: str, protected: Sequence[Span] = ()) -> list[Term]:
        text = _SPACE.sub(" ", text)  # A term is found across a no-break space too.
        plain = text.replace("’", "'")
        bounds = [edge.start() for edge in _EDGE.finditer(text)] if self.whole_words else range(len(text) + 1)
        inside = {at for span in protected for at in range(span.start + 1, span.end)}
        starts = [at for at in bounds if at not in inside and text[at : at + 1].strip()]
        ends = [at for at in bounds if at not in inside and text[at - 1 : at].strip()]
        terms: list[Term] = []
        for start in starts:
            if terms and start < terms[-1].end:
                continue
            last, space = start + self._longest, plain.find(" ", start)
            if 0 < space < last and plain[start:space].casefold() not in self._first_words:
                last = space
            for end in reversed(ends[bisect_right(ends, start) : bisect_right(ends, last)]):
                words = plain[start:end]
                if target := self.folded.get(words) or self.folded.get(words.casefold()):
                    terms.append(Term(start, end, self.exact.get(text[start:end], target)))
                    break
        return terms

    def warn_of_word_list(self, lines: Sequence[str]) -> None:
        """Forcing the everyday words of typical `lines` undoes all that a model knows of their context."""
        if self._is_checked or len(self.exact) < MIN_WORD_LIST or not lines:
            return
        self._is_checked = True
        share = sum(term.end - term.start for line in lines for term in self.find(line)) / sum(
            map(len, lines)
        )
        if share > MAX_SHARE_COVERED:
            log.warning(
                f"The glossary's terms cover {share:.0%} of ordinary text. Each is forced as written, "
                f"which makes drafts worse. {WORD_LIST_ADVICE}"
            )


def _tidy(side: str) -> str:
    return unicodedata.normalize("NFC", " ".join(side.split()))


def _key(term: str) -> str:
    plain = term if term.isascii() else without_invisibles(term).replace("’", "'")
    return plain if plain.isupper() else plain.casefold()
