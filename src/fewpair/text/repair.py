"""The last guard on any model's output: every protected span and every term is there."""

from collections import Counter
from collections.abc import Collection, Sequence

import regex

from fewpair.protocols import Query, Term
from fewpair.text.protected import Span, find_spans

_CLOSING_MARKS = regex.compile(r"[.!?:;…。！？]*$")


def missing_terms(query: Query, output: str) -> list[Term]:
    left = {term.target: _whole(term.target).findall(output) for term in query.terms}
    return [term for term in query.terms if not (left[term.target] and left[term.target].pop())]


def repaired(query: Query, output: str, kinds: Collection[str]) -> str:
    for term in missing_terms(query, output):
        output = _insert(output, term.target, term.start / len(query.text), find_spans(output, kinds))
    source = _with_terms(query)
    wanted, found = find_spans(source, kinds), find_spans(output, kinds)
    if [span.text for span in found] == [span.text for span in wanted]:
        return _spaced_like(source, output, found, wanted)
    output = _without_surplus(output, found, wanted)
    present = Counter(span.text for span in find_spans(output, kinds))
    for span in wanted:
        present[span.text] -= 1
        if present[span.text] < 0:
            output = _insert(output, span.text, span.start / len(source), find_spans(output, kinds))
    output = _in_source_order(output, find_spans(output, kinds), wanted)
    return _spaced_like(source, output, find_spans(output, kinds), wanted)


def _whole(term: str) -> "regex.Pattern[str]":
    return regex.compile(rf"(?<![\p{{Lu}}\p{{Ll}}]){regex.escape(term)}(?![\p{{Lu}}\p{{Ll}}])")


def _with_terms(query: Query) -> str:
    """A term may add or replace a number, so spans are counted once the terms are in."""
    text = query.text
    for term in reversed(query.terms):
        text = text[: term.start] + term.target + text[term.end :]
    return text


def _without_surplus(output: str, found: Sequence[Span], wanted: Sequence[Span]) -> str:
    allowed = Counter(span.text for span in wanted)
    surplus = Counter(span.text for span in found) - allowed
    for span in reversed(found):
        # A number that the source spelled out may be written in digits.
        if surplus[span.text] > 0 and (span.kind != "number" or span.text in allowed):
            surplus[span.text] -= 1
            before, after = output[: span.start], output[span.end :]
            output = before.removesuffix(" ") + after if not after[:1].isalnum() else before + after
    return output.strip(" ")


def _insert(output: str, text: str, share: float, spans: Sequence[Span]) -> str:
    """Put `text` between words, about as far into the output as it was into the source."""
    end = _CLOSING_MARKS.search(output).start()
    spaces = [at for at in range(end) if output[at] == " " and not any(s.start <= at < s.end for s in spans)]
    at = min([0, *spaces, end], key=lambda place: abs(place - share * len(output)))
    if at == 0:
        return f"{text} {output}" if end else text + output
    return f"{output[:at]} {text}{output[at:]}"


def _in_source_order(output: str, found: Sequence[Span], wanted: Sequence[Span]) -> str:
    slots = [span for span in found if span.keeps_order]
    texts = [span.text for span in wanted if span.keeps_order]
    if len(slots) == len(texts):
        for slot, text in reversed(list(zip(slots, texts, strict=True))):
            output = output[: slot.start] + text + output[slot.end :]
    return output


def _spaced_like(source: str, output: str, found: Sequence[Span], wanted: Sequence[Span]) -> str:
    """A tag that hugs its content in the source does so in the output."""
    tags = ([span for span in spans if span.kind == "tag"] for spans in (found, wanted))
    for tag, model in reversed(list(zip(*tags, strict=False))):
        before, after = output[: tag.start], output[tag.end :]
        if tag.text.startswith("</"):
            if before.endswith(" ") and not source[: model.start].endswith(" "):
                before, after = before.rstrip(" "), " " * after[:1].isalnum() + after
        elif after.startswith(" ") and not source[model.end :].startswith(" "):
            before, after = before + " " * before[-1:].isalnum(), after.lstrip(" ")
        output = before + tag.text + after
    return output
