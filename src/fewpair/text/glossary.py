"""Finds a glossary's terms in a source."""

import unicodedata
from collections.abc import Iterable, Sequence

import regex

from fewpair.common.errors import InputError
from fewpair.common.types import Term
from fewpair.text.protected import Span
from fewpair.text.scripts import UNSPACED

_LETTER = r"[\p{L}\p{M}\p{N}]"
_SPACE = regex.compile(r"[^\S ]")
_EDGE = rf"(?:(?<!{_LETTER})|(?!{_LETTER})|(?<=[{UNSPACED}])|(?=[{UNSPACED}]))"


class Glossary:
    """The longest term wins. Case matters only between terms that differ in nothing else."""

    def __init__(self, entries: Iterable[tuple[str, str]], whole_words: bool = True) -> None:
        self.exact: dict[str, str] = {}
        for entry in entries:
            source, target = (unicodedata.normalize("NFC", " ".join(side.split())) for side in entry)
            if not source or not target:
                raise InputError(f"The glossary entry {tuple(entry)!r} has a blank side.")
            if self.exact.setdefault(source, target) != target:
                raise InputError(
                    f"The glossary gives '{source}' both '{self.exact[source]}' and '{target}'. Keep one."
                )
        self.folded = {source.casefold(): target for source, target in reversed(self.exact.items())}
        edge = _EDGE if whole_words else ""
        self.pattern = regex.compile(rf"(?fi){edge}\L<terms>{edge}", terms=list(self.exact))

    def find(self, text: str, protected: Sequence[Span] = ()) -> list[Term]:
        terms = []
        text = _SPACE.sub(" ", text)  # A term is found across a no-break space too.
        for match in self.pattern.finditer(text) if self.exact else ():
            start, end = match.span()
            target = self.exact.get(match.group()) or self.folded.get(match.group().casefold())
            cuts_a_span = any(
                span.start < end and start < span.end and not start <= span.start <= span.end <= end
                for span in protected
            )
            if target and not cuts_a_span:
                terms.append(Term(start, end, target))
        return terms
