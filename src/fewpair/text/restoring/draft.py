"""An output while it is being repaired. Its links follow every edit."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field

import regex

from fewpair.common.types import Link, Query, Range, Term
from fewpair.text.edits import Edit, Edited
from fewpair.text.protected import KINDS, Span, find_spans, hidden
from fewpair.text.restoring.pairs import LETTER
from fewpair.text.sentence import Sentence

_NUMBER_PART = regex.compile(r"\d+(?:[.,:/]\d+)*")


@dataclass(slots=True)
class Draft:
    sentence: Sentence
    edited: Edited
    align: Callable[[], Sequence[Link]] = tuple
    """The links of the text as the model wrote it. They are costly, and most outputs need none."""
    kinds: Sequence[str] = KINDS
    shown_tags: Sequence[Span] = ()
    """Where the model wrote tags, if it was shown the markup."""
    is_misplaced: bool = False
    """The markup could not be put around the words that its own words became."""
    _added: list[tuple[Link, int]] = field(default_factory=list)
    _found: tuple[str, list[Span]] = ("", [])

    @property
    def text(self) -> str:
        return self.edited.text

    @property
    def spans(self) -> list[Span]:
        """The protected spans of the output."""
        if self._found[0] != self.text:
            self._found = self.text, as_wanted(find_spans(self.text, self.kinds), self.sentence.spans)
        return self._found[1]

    @property
    def plain(self) -> str:
        """The text with its spans hidden."""
        return hidden(self.text, self.spans)

    @property
    def terms(self) -> list[Range]:
        """Where the output has the sentence's terms."""
        targets = {term.target for term in self.sentence.terms}
        return [place for target in targets for place in places_of(target, self.text)]

    def links(self) -> Sequence[Link]:
        """Between the sentence's text and the output as it is now."""
        if not self.edited.steps:
            return self.align()
        found, forward = [*((link, 0) for link in self.align()), *self._added], self.edited.forward
        return [Link(source, forward(*output, since), mark) for (source, output, mark), since in found]

    def apply(self, edits: Iterable[Edit]) -> None:
        self.edited.apply(edits)

    def link(self, source: Range, output: Range) -> None:
        """Record where something of the source now stands."""
        self._added.append((Link(source, output), len(self.edited.steps)))

    def remove(self, ranges: Iterable[Range]) -> None:
        """Delete some marks or spans, and leave neither two spaces nor two words run together."""
        for start, end in sorted(ranges, reverse=True):
            before, after = self.text[:start], self.text[end:]
            if before.endswith(" ") and after[:1] in " .,;:!?":
                start -= 1
            elif not before:
                end += len(after) - len(after.lstrip(" "))
            touch = LETTER.match(self.text[start - 1 : start]) and LETTER.match(after)
            self.apply([Edit(start, end, " " if touch else "")])


def as_wanted(found: list[Span], wanted: Sequence[Span]) -> list[Span]:
    """The "2-3" of an output is two numbers if its source says "2 to 3"."""
    if not (found and wanted):
        return found
    texts, spans = {span.text for span in wanted}, []
    for span in found:
        parts = list(_NUMBER_PART.finditer(span.text)) if span.kind == "number" else []
        if len(parts) > 1 and span.text not in texts and all(part[0] in texts for part in parts):
            spans += [
                Span(span.start + part.start(), span.start + part.end(), "number", part[0]) for part in parts
            ]
        else:
            spans.append(span)
    return spans


def missing_terms(query: Query, output: str) -> list[Term]:
    """The terms of a query that an output lacks."""
    left = {term.target: places_of(term.target, output) for term in query.terms}
    return [term for term in query.terms if not (left[term.target] and left[term.target].pop())]


def places_of(term: str, text: str) -> list[Range]:
    """Where `text` has the term. A cased letter or a digit at its edge must not touch another."""
    found, start = [], text.find(term)
    while start >= 0:
        end = start + len(term)
        if not (_touch(text[start - 1 : start], term[0]) or _touch(term[-1], text[end : end + 1])):
            found.append((start, end))
        start = text.find(term, end)
    return found


def _touch(left: str, right: str) -> bool:
    are_cased = left.lower() != left.upper() and right.lower() != right.upper()
    return are_cased or (left.isdigit() and right.isdigit())
