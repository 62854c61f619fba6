"""The last guard on any model's output: every protected span and every term is there."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Sequence
from functools import partial

import regex

from fewpair.common.types import Pair, Query, Term
from fewpair.text.message import Message
from fewpair.text.places import Places
from fewpair.text.protected import Span, between, find_spans, hidden, is_plain
from fewpair.text.scripts import CASED, CJK

_CLOSING_MARKS = ".!?:;…。！？"
_GAP = regex.compile(rf" |(?<=[{CJK}])(?=[{CJK}])")
_FORMAT_MARKS = "%{}"
_ATTEMPTS = 3
_NUMBER_PART = regex.compile(r"\d+(?:[.,:/]\d+)*")
_RUN = regex.compile(rf"(?:[{CASED}\d]|(?<=\d)[.,:](?=\d)){{2,100}}")
_STRAY_SIGN = regex.compile(r"(?<=^|[\s\p{P}])(?:(?![\ufe00-\ufe0f])[\p{Mn}\p{Mc}])+")
_A_WORD = rf"(?:[{CJK}]|(?:(?![{CJK}])[\w'’-])+)"
_NEXT_WORD, _LAST_WORD = regex.compile(rf" *{_A_WORD}"), regex.compile(rf"(?r){_A_WORD} *")

SpanFinder = Callable[[str], list[Span]]


def missing_terms(query: Query, output: str) -> list[Term]:
    left = {term.target: _whole(term.target, output) for term in query.terms}
    return [term for term in query.terms if not (left[term.target] and left[term.target].pop())]


def repaired(query: Query, output: str, kinds: Collection[str], alignment: Iterable[Pair] = ()) -> str:
    """A mend can join two pieces into a new span, so the result is checked. The source is the last resort."""
    if not query.terms and is_plain(query.text) and is_plain(output):
        return output
    source = _with_terms(query)
    wanted, places = find_spans(source, kinds), Places(source, alignment)
    if not output.isascii() and not _STRAY_SIGN.search(source):
        output = _STRAY_SIGN.sub("", output).strip(" ")

    def spans_in(text: str) -> list[Span]:
        return _as_wanted(find_spans(text, kinds), wanted)

    for _ in range(_ATTEMPTS):
        for term in missing_terms(query, output):
            output = _with_term(query, term, output, spans_in(output), alignment)
        found = spans_in(output)
        if not (wanted or found):
            return output
        if _surplus(found, wanted) or _missing(found, wanted):
            output = _with_numbers_apart(source, output, wanted)
            output = _with_spans(places, output, wanted, spans_in)
        output = _in_source_order(output, spans_in(output), wanted)
        output = _without_stray_marks(source, output, spans_in(output), wanted)
        if any(span.kind == "tag" for span in wanted):
            output = _with_words_in_tags(source, output, spans_in, wanted)
            output = _spaced_like(source, output, spans_in(output), wanted)
        if _is_intact(spans_in(output), wanted) and not missing_terms(query, output):
            return output
    return source


def keeps_spans(source: str, output: str, kinds: Collection[str]) -> bool:
    """Whether the output has each span of the source once, and those that must be in order so."""
    ours, theirs = Message.of(source), Message.of(output)
    wanted, found = ([span for part in each.parts() for span in part.spans(kinds)] for each in (ours, theirs))
    found = _as_wanted(found, wanted)
    if ours.choices:  # Two plurals may change places.
        return not _missing(found, wanted) and not _surplus(found, wanted)
    return _is_intact(found, wanted)


def in_capitals(output: str, query: Query, kinds: Collection[str], has_dotless_i: bool) -> str:
    """Spans and terms stay as they are written."""
    bounds = [span[:2] for span in find_spans(output, kinds)]
    bounds += [each for term in query.terms for each in _whole(term.target, output)]
    kept = {at for start, end in bounds for at in range(start, end)}
    letters = output.replace("i", "İ") if has_dotless_i else output
    return "".join(char if at in kept else letters[at].upper() for at, char in enumerate(output))


def _whole(term: str, text: str) -> list[tuple[int, int]]:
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


def _with_terms(query: Query) -> str:
    """A term may add or replace a number, so spans are counted once the terms are in."""
    text = query.text
    for term in reversed(query.terms):
        text = text[: term.start] + term.target + text[term.end :]
    return text


def _with_term(
    query: Query, term: Term, output: str, spans: Sequence[Span], alignment: Iterable[Pair]
) -> str:
    """The best place is where the output has the term in another case, or has left it untranslated."""
    targets = {each.target for each in query.terms}
    lowered = "".join(char.lower()[0] for char in output)
    for stand_in in term.target, query.text[term.start : term.end]:
        for start, end in _whole(stand_in.lower(), lowered):
            is_free = not any(span.start < end and start < span.end for span in spans)
            if is_free and not any(output[start:end] in target for target in targets):
                return output[:start] + term.target + output[end:]
    taken = [bounds for target in targets for bounds in _whole(target, output)]
    return _insert(output, term.target, partial(Places(query.text, alignment).best, *term[:2]), spans, taken)


def _as_wanted(found: Sequence[Span], wanted: Sequence[Span]) -> list[Span]:
    """The "2-3" of an output is two numbers if its source says "2 to 3"."""
    texts = {span.text for span in wanted}
    spans = []
    for span in found:
        parts = list(_NUMBER_PART.finditer(span.text)) if span.kind == "number" else []
        if len(parts) > 1 and span.text not in texts and all(part[0] in texts for part in parts):
            spans += [
                Span(span.start + part.start(), span.start + part.end(), "number", part[0]) for part in parts
            ]
        else:
            spans.append(span)
    return spans


def _with_numbers_apart(source: str, output: str, wanted: Sequence[Span]) -> str:
    """A script without spaces runs "iPhone" and "12", or "3" and "2020", together."""
    numbers = [span.text for span in wanted if span.kind == "number"]

    def apart(run: regex.Match) -> str:
        if run[0] in source or not any(number in run[0] for number in numbers):
            return str(run[0])
        parts = regex.fullmatch(rf"(\L<numbers>|[{CASED}]++){{2,6}}", run[0], numbers=numbers)
        return " ".join(parts.captures(1)) if parts else str(run[0])

    return str(_RUN.sub(apart, output))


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


def _with_spans(places: Places, output: str, wanted: Sequence[Span], spans_in: SpanFinder) -> str:
    """A wrong span gives its place to a missing one of its kind, or goes. Those still missing are put in."""
    found = spans_in(output)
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
    for span in _missing(spans_in(output), wanted):
        output = _insert(output, span.text, partial(places.best, span.start, span.end), spans_in(output))
    return output


def _insert(
    output: str,
    text: str,
    choose: Callable[[str, list[int]], int],
    spans: Sequence[Span],
    terms: Sequence[tuple[int, int]] = (),
) -> str:
    """Put `text` into one of the gaps between words."""
    end = max(len(output.rstrip(_CLOSING_MARKS)), spans[-1].end if spans else 0)
    whole = [*(span[:2] for span in spans), *terms]
    inside = {at for start, stop in whole for at in range(start + 1, stop)}
    gaps = [gap.start() for gap in _GAP.finditer(output, 0, end) if gap.start() not in inside]
    at = choose(output, [0, *gaps, end])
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
    plain = "".join(between(source, wanted))
    stray = {ord(mark): None for mark in _FORMAT_MARKS if mark not in plain}
    pieces = [piece.translate(stray) for piece in between(output, found)]
    return "".join(piece + span.text for piece, span in zip(pieces, found, strict=False)) + pieces[-1]


def _with_words_in_tags(source: str, output: str, spans_in: SpanFinder, wanted: Sequence[Span]) -> str:
    """Tags that had words take in their neighbour, or else get the source's words back."""
    tags = [span for span in wanted if span.kind == "tag"]
    for first, last in _tag_pairs(tags):
        content = source[tags[first].end : tags[last].start]
        spans = spans_in(output)
        ours = [span for span in spans if span.kind == "tag"]
        if len(ours) != len(tags) or not _has_words(hidden(source, tags)[tags[first].end : tags[last].start]):
            continue
        start, end, plain = ours[first].end, ours[last].start, hidden(output, ours)
        if _has_words(plain[start:end]):
            continue
        opening, closing, plain = ours[first], ours[last], hidden(output, spans)
        if word := _NEXT_WORD.match(plain, closing.end):
            moved = output[closing.end : word.end()]
            output = output[:end] + moved + closing.text + output[word.end() :]
        elif word := _LAST_WORD.match(plain, 0, opening.start):
            moved = output[word.start() : opening.start]
            output = output[: word.start()] + opening.text + moved + output[start:]
        elif last == first + 1:
            output = output[:start] + content + output[end:]
    return output


def _tag_pairs(tags: Sequence[Span]) -> list[tuple[int, int]]:
    """The numbers of opening and closing tags, inner pairs first."""
    pairs, opened = [], []
    for index, tag in enumerate(tags):
        if not tag.text.startswith("</"):
            opened.append(index)
        elif partners := [each for each in opened if tags[each].is_closed_by(tag)]:
            pairs.append((partners[-1], index))
            opened = opened[: opened.index(partners[-1])]
    return pairs


def _has_words(text: str) -> bool:
    return any(map(str.isalnum, text))


def _spaced_like(source: str, output: str, found: Sequence[Span], wanted: Sequence[Span]) -> str:
    """A tag that hugs its content in the source does so in the output."""
    tags = ([span for span in spans if span.kind == "tag"] for spans in (found, wanted))
    after, end = "", len(output)
    for tag, model in reversed(list(zip(*tags, strict=False))):
        before, after = output[: tag.start], output[tag.end : end] + after
        if tag.text.startswith("</"):
            if before.endswith(" ") and not source[: model.start].endswith(" "):
                before, after = before.rstrip(" "), _gap(after[:1]) + after
        elif not tag.text.startswith("<"):  # A code or a direction mark, which has no content.
            before = before if source[: model.start].endswith(" ") else before.rstrip(" ")
            after = after if source[model.end :].startswith(" ") else after.lstrip(" ")
            if (
                not tag.text.startswith("\\")
                and before[-1:].isalnum()
                and " " in output[tag.start - 1 : tag.end + 1]
            ):
                before += _gap(after[:1])
        elif after.startswith(" ") and not source[model.end :].startswith(" "):
            before, after = before + _gap(before[-1:]), after.lstrip(" ")
        output, after, end = before, tag.text + after, len(before)
    return output[:end] + after
