"""The last guard on any model's output: every protected span and every term is there."""

from collections import Counter
from collections.abc import Collection, Sequence

import regex

from fewpair.common.types import Query, Term
from fewpair.text.protected import Span, find_spans
from fewpair.text.scripts import CASED, CJK

_CLOSING_MARKS = ".!?:;…。！？"
_GAP = regex.compile(rf" |(?<=[{CJK}])(?=[{CJK}])")
_FORMAT_MARKS = "%{}"
_ATTEMPTS = 3


def missing_terms(query: Query, output: str) -> list[Term]:
    left = {term.target: _whole(term.target).findall(output) for term in query.terms}
    return [term for term in query.terms if not (left[term.target] and left[term.target].pop())]


def repaired(query: Query, output: str, kinds: Collection[str]) -> str:
    """A mend can join two pieces into a new span, so the result is checked. The source is the last resort."""
    source = _with_terms(query)
    wanted = find_spans(source, kinds)
    for _ in range(_ATTEMPTS):
        for term in missing_terms(query, output):
            output = _with_term(query, term, output, find_spans(output, kinds))
        found = find_spans(output, kinds)
        if not (wanted or found):
            return output
        if _surplus(found, wanted) or _missing(found, wanted):
            output = _with_spans(source, output, wanted, kinds)
        output = _in_source_order(output, find_spans(output, kinds), wanted)
        output = _without_stray_marks(source, output, find_spans(output, kinds), wanted)
        output = _spaced_like(source, output, find_spans(output, kinds), wanted)
        if _is_intact(find_spans(output, kinds), wanted) and not missing_terms(query, output):
            return output
    return source


def _whole(term: str, flags: int = 0) -> "regex.Pattern[str]":
    """An edge that is a cased letter must not touch another."""
    before = f"(?<![{CASED}])" if term[0].lower() != term[0].upper() else ""
    after = f"(?![{CASED}])" if term[-1].lower() != term[-1].upper() else ""
    return regex.compile(before + regex.escape(term) + after, flags)


def _with_terms(query: Query) -> str:
    """A term may add or replace a number, so spans are counted once the terms are in."""
    text = query.text
    for term in reversed(query.terms):
        text = text[: term.start] + term.target + text[term.end :]
    return text


def _with_term(query: Query, term: Term, output: str, spans: Sequence[Span]) -> str:
    """The best place is where the output has the term in another case, or has left it untranslated."""
    targets = {each.target for each in query.terms}
    for stand_in in term.target, query.text[term.start : term.end]:
        for match in _whole(stand_in, regex.IGNORECASE).finditer(output):
            is_free = not any(span.start < match.end() and match.start() < span.end for span in spans)
            if is_free and not any(match[0] in target for target in targets):
                return output[: match.start()] + term.target + output[match.end() :]
    return _insert(output, term.target, _share(term, query.text), spans, targets)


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
    known = {span.text for span in wanted}
    lacks_number = any(span.kind == "number" for span in _missing(found, wanted))
    return [
        span
        for span in _missing(wanted, found)
        if span.kind != "number" or span.text in known or lacks_number
    ]


def _is_intact(found: Sequence[Span], wanted: Sequence[Span]) -> bool:
    in_order = [[span.text for span in spans if span.keeps_order] for spans in (found, wanted)]
    return in_order[0] == in_order[1] and not _missing(found, wanted) and not _surplus(found, wanted)


def _with_spans(source: str, output: str, wanted: Sequence[Span], kinds: Collection[str]) -> str:
    """A wrong span gives its place to a missing one of its kind, or goes. Those still missing are put in."""
    found = find_spans(output, kinds)
    missing = _missing(found, wanted)
    for span in reversed(_surplus(found, wanted)):
        before, after = output[: span.start], output[span.end :]
        alike = [each for each in missing if each.kind == span.kind]
        if grown := [each for each in alike if span.kind == "url" and span.text.startswith(each.text)]:
            output = f"{before}{grown[0].text} {span.text.removeprefix(grown[0].text)}{after}"
            missing.remove(grown[0])
        elif alike:
            output = before + alike[-1].text + after
            missing.remove(alike[-1])
        else:
            output = (before if after[:1].isalnum() else before.removesuffix(" ")) + after
    output = output.strip(" ")
    for span in _missing(find_spans(output, kinds), wanted):
        output = _insert(output, span.text, _share(span, source), find_spans(output, kinds))
    return output


def _share(part: Term | Span, text: str) -> float:
    """From 0 for a part that opens the text to 1 for one that closes it."""
    return part.start / max(1, len(text) - (part.end - part.start))


def _insert(output: str, text: str, share: float, spans: Sequence[Span], terms: Collection[str] = ()) -> str:
    """Put `text` between words, about as far into the output as it was into the source."""
    end = max(len(output.rstrip(_CLOSING_MARKS)), spans[-1].end if spans else 0)
    whole = [span[:2] for span in spans] + [
        match.span() for term in terms for match in _whole(term).finditer(output)
    ]
    inside = {at for start, stop in whole for at in range(start + 1, stop)}
    gaps = [gap.start() for gap in _GAP.finditer(output, 0, end) if gap.start() not in inside]
    at = min([0, *gaps, end], key=lambda place: abs(place - share * len(output)))
    if at == 0:
        return f"{text} {output}" if end else text + output
    return f"{output[:at]} {text}{_gap(output[at : at + 1])}{output[at:]}"


def _gap(neighbour: str) -> str:
    return " " if neighbour.isalnum() else ""


def _in_source_order(output: str, found: Sequence[Span], wanted: Sequence[Span]) -> str:
    slots = [span for span in found if span.keeps_order]
    texts = [span.text for span in wanted if span.keeps_order]
    if len(slots) == len(texts):
        for slot, text in reversed(list(zip(slots, texts, strict=True))):
            output = output[: slot.start] + text + output[slot.end :]
    return output


def _without_stray_marks(source: str, output: str, found: Sequence[Span], wanted: Sequence[Span]) -> str:
    """A lone % or brace would break a format string whose source has none."""
    if not any(span.kind == "placeholder" for span in wanted):
        return output
    plain = "".join(_between(source, wanted))
    stray = {ord(mark): None for mark in _FORMAT_MARKS if mark not in plain}
    pieces = [piece.translate(stray) for piece in _between(output, found)]
    return "".join(piece + span.text for piece, span in zip(pieces, found, strict=False)) + pieces[-1]


def _between(text: str, spans: Sequence[Span]) -> list[str]:
    starts, ends = [0, *(span.end for span in spans)], [*(span.start for span in spans), len(text)]
    return [text[start:end] for start, end in zip(starts, ends, strict=True)]


def _spaced_like(source: str, output: str, found: Sequence[Span], wanted: Sequence[Span]) -> str:
    """A tag that hugs its content in the source does so in the output."""
    tags = ([span for span in spans if span.kind == "tag"] for spans in (found, wanted))
    after, end = "", len(output)
    for tag, model in reversed(list(zip(*tags, strict=False))):
        before, after = output[: tag.start], output[tag.end : end] + after
        if tag.text.startswith("</"):
            if before.endswith(" ") and not source[: model.start].endswith(" "):
                before, after = before.rstrip(" "), _gap(after[:1]) + after
        elif after.startswith(" ") and not source[model.end :].startswith(" "):
            before, after = before + _gap(before[-1:]), after.lstrip(" ")
        output, after, end = before, tag.text + after, len(before)
    return output[:end] + after
