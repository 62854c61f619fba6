"""Each protected span and each term of a source is in its output once, and in order if it must be."""

from collections import Counter
from collections.abc import Collection, Sequence

import regex

from fewpair.common.types import Query, Term
from fewpair.text.edits import Edit, Edited, lowered
from fewpair.text.protected import Span, find_spans, hidden
from fewpair.text.restoring.conventions import Conventions
from fewpair.text.restoring.draft import Draft, as_wanted, missing_terms, places_of
from fewpair.text.restoring.projection import insert_words
from fewpair.text.scripts import CASED
from fewpair.text.segmenting.markup import Marker, find_markup
from fewpair.text.segmenting.message import Message
from fewpair.text.sentence import Sentence

_RUN = regex.compile(rf"(?:[{CASED}\d]|(?<=\d)[.,:](?=\d)){{2,100}}")


def restore_spans(draft: Draft, _: Conventions | None = None) -> None:
    """A wrong span gives its place to a missing one of its kind, or goes. Those still missing are put in."""
    if draft.sentence.terms:
        _restore_terms(draft)
    wanted = _wanted(draft)
    if not (wanted or draft.spans):
        return
    if _missing(draft.spans, wanted):
        _separate_numbers(draft, wanted)
    missing = _missing(draft.spans, wanted)
    for span in reversed(_surplus(draft.spans, wanted)):
        if alike := [each for each in missing if each.kind == span.kind]:
            draft.apply([Edit(span.start, span.end, alike[-1].text)])
            missing.remove(alike[-1])
        else:
            draft.remove([span[:2]])
    if any(span.kind == "placeholder" for span in wanted):  # A lone % or brace would break a format string.
        stray = set("%{}") - set(draft.sentence.plain)
        draft.remove((at, at + 1) for at, char in enumerate(draft.plain) if char in stray)
    if missing := _missing(draft.spans, wanted):
        insert_words(draft, [Marker(span.start, span.end, span.text) for span in missing])
    slots, ordered = ([span for span in spans if span.keeps_order] for spans in (draft.spans, wanted))
    draft.apply(
        Edit(*slot[:2], span.text)
        for slot, span in zip(slots, ordered, strict=False)
        if slot.text != span.text
    )


def is_intact(draft: Draft) -> bool:
    """Whether an output has all that it must. A repair can join two pieces into a new span."""
    sentence = draft.sentence
    if not (sentence.spans or sentence.terms):
        return not _surplus(draft.spans, [])
    return _are_kept(draft.spans, _wanted(draft)) and not missing_terms(sentence.query, draft.text)


def with_terms(query: Query, output: str) -> str:
    """An output with the terms that it lacked."""
    draft = Draft(Sentence(query.text, Edited(query.text), terms=query.terms), Edited(output))
    _restore_terms(draft)
    return draft.text


def keeps_spans(source: str, output: str, kinds: Collection[str]) -> bool:
    """Whether a translation has each span of its source once, and those that must be in order so."""
    messages = Message.of(source), Message.of(output)
    wanted, found = ([span for part in each.parts() for span in part.spans(kinds)] for each in messages)
    if _are_kept(as_wanted(found, wanted), wanted, in_order=not messages[0].choices):  # Plurals may swap.
        return True
    # Markup that stood inside a number or an address has moved to its edge.
    tags, bare = [], []
    for text in source, output:
        markup = find_markup(text, find_spans(text, kinds))
        tags.append([tag.text for tag in markup])
        bare.append(hidden(text, markup, ""))
    return bool(tags[0]) and tags[0] == tags[1] and keeps_spans(bare[0], bare[1], kinds)


def _wanted(draft: Draft) -> Sequence[Span]:
    """A term may add or replace a number."""
    spans, terms = draft.sentence.spans, draft.sentence.terms
    if not terms:
        return spans
    free = [
        span for span in spans if not any(term.start < span.end and span.start < term.end for term in terms)
    ]
    added = [Span(*term[:2], *span[2:]) for term in terms for span in find_spans(term.target, draft.kinds)]
    return sorted([*free, *added], key=lambda span: span.start)


def _restore_terms(draft: Draft) -> None:
    lost = [term for term in missing_terms(draft.sentence.query, draft.text) if not _respelled(draft, term)]
    if lost:
        insert_words(draft, [Marker(*term) for term in lost])


def _respelled(draft: Draft, term: Term) -> bool:
    """Put a term where the output has it in another case, or has left it untranslated."""
    taken = [*draft.terms, *(span[:2] for span in draft.spans)]
    for spelling in term.target, draft.sentence.text[term.start : term.end]:
        for start, end in places_of(lowered(spelling), lowered(draft.text)):
            if not any(first < end and start < past for first, past in taken):
                draft.apply([Edit(start, end, term.target)])
                return True
    return False


def _separate_numbers(draft: Draft, wanted: Sequence[Span]) -> None:
    """A script without spaces runs "iPhone" and "12", or "3" and "2020", together."""
    numbers = [span.text for span in wanted if span.kind == "number"]
    for run in reversed(list(_RUN.finditer(draft.text))):
        if run[0] not in draft.sentence.text and any(number in run[0] for number in numbers):
            parts = regex.fullmatch(rf"(\L<numbers>|[{CASED}]++){{2,6}}", run[0], numbers=numbers)
            draft.apply(
                Edit(run.start() + at, run.start() + at, " ") for at in (parts.starts(1)[1:] if parts else ())
            )


def _missing(found: Sequence[Span], wanted: Sequence[Span]) -> list[Span]:
    present = Counter(span.text for span in found)
    missing = []
    for span in wanted:
        present[span.text] -= 1
        if present[span.text] < 0:
            missing.append(span)
    return missing


def _surplus(found: Sequence[Span], wanted: Sequence[Span]) -> list[Span]:
    """A new number is allowed unless one is missing, as the source may have spelled it out."""
    if not found:
        return []
    known = {span.text for span in wanted}
    lacks_number = any(span.kind == "number" for span in _missing(found, wanted))
    return [
        span
        for span in _missing(wanted, found)
        if span.kind != "number" or span.text in known or lacks_number
    ]


def _are_kept(found: Sequence[Span], wanted: Sequence[Span], in_order: bool = True) -> bool:
    """Whether each wanted span is found once, and no other but a number."""
    orders = [[span.text for span in spans if in_order and span.keeps_order] for spans in (found, wanted)]
    return orders[0] == orders[1] and not _missing(found, wanted) and not _surplus(found, wanted)
