"""Mozilla's Fluent (`.ftl`). Each variant of a selector is a segment of its own."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from fluent.syntax import FluentParser, ast

from fewpair.corpus.decoding import line_end
from fewpair.corpus.formats.entries import Entry, Keyed
from fewpair.corpus.formats.strings.plurals import forms_for
from fewpair.corpus.segments import Edit, Parsed, Segment, Token, segments_of, spliced
from fewpair.corpus.sources import Source

_NOT_TEXT = re.compile(r".*(accesskey|commandkey|keycode)|key|style", re.IGNORECASE)
# A simple placeable shows as it is, so that it can move and a stored translation is found.
_SIMPLE = re.compile(r"\{ [$-][\w-]{1,100} \}")
_SYNTAX = re.compile(rf"({_SIMPLE.pattern})|[{{}}]|^[\[*.](?=\S)|(?<=\n)[\[*.]")


@dataclass(eq=False)
class _Resource(Keyed):
    patterns: list[ast.Pattern] = field(default_factory=list)

    def localising(self, language: str) -> Iterator[Edit]:
        return (edit for pattern in self.patterns for edit in self._with_forms(pattern, language))

    def _with_forms(self, pattern: ast.Pattern, language: str) -> Iterator[Edit]:
        for element in pattern.elements:
            if isinstance(select := getattr(element, "expression", None), ast.SelectExpression):
                variants = {self._written(each.key): each for each in select.variants}
                inner = {
                    name: list(self._with_forms(each.value, language)) for name, each in variants.items()
                }
                texts = {name: self._written(each, inner[name]) for name, each in variants.items()}
                is_plural = "one" in texts and "other" in texts and variants["other"].default
                forms = forms_for(language, texts, '"ordinal"' in self._written(select.selector))
                if not is_plural or forms == {name: name for name in texts}:
                    yield from (edit for edits in inner.values() for edit in edits)
                    continue
                start, last = _span(select.variants[0])[0], select.variants[-1]
                star = _span(variants["other"])[0]
                indent = " " * (star - self.line_start(star))
                lines = [
                    ("*" if name == "other" else " ") + f"[{name}]{texts[origin].partition(']')[2]}"
                    for name, origin in forms.items()
                ]
                end = _span(last)[0] + len(self._written(last))
                written = "".join(f"\n{indent}{line}" for line in lines)
                yield Edit(len(self.text[:start].rstrip()), end, written)

    def _written(self, node: ast.SyntaxNode, edits: Iterable[Edit] = ()) -> str:
        return spliced(self.text, edits, span=_span(node)).rstrip()


def parse(source: Source) -> Parsed:
    parsed, entries = _Resource(source, []), []
    text = parsed.text.replace(line_end(parsed.text), "\n")  # The parser knows no lone carriage return.

    def entry(key: str, start: int, key_end: int, pattern: ast.Pattern, is_text: bool = True) -> Entry:
        parsed.patterns.append(pattern)
        written = text[key_end : _span(pattern)[1]].rstrip()
        segments = list(_segments(key, pattern, text)) if is_text else []
        return Entry(key, start, key_end, key_end + len(written)).holding(segments, written.lstrip(" ="))

    for message in FluentParser(with_spans=True).parse(text).body:
        if isinstance(message, ast.Junk):
            problem = message.annotations[0].message
            raise source.error(_span(message)[0], f"this is not valid Fluent ({problem}). Mend it.")
        if isinstance(message, ast.Term | ast.Message):
            is_term = isinstance(message, ast.Term)  # Its attributes are grammar, such as gender.
            key, parts = "-" * is_term + message.id.name, []
            if message.value:
                start, end = _span(message.value)
                start = end - len(text[start:end].lstrip())
                parts.append(entry(key, start, start, message.value))
            for attribute in message.attributes:
                name, places = attribute.id.name, (_span(attribute)[0], _span(attribute.id)[1])
                is_text = not (is_term or _NOT_TEXT.fullmatch(name))
                parts.append(entry(f"{key}.{name}", *places, attribute.value, is_text))
                parts[-1].key = None if is_term else parts[-1].key
            entries.append(Entry(key, _span(message)[0], _span(message.id)[1], parts[-1].end, children=parts))
    parsed.hold(entries)
    return parsed


def _segments(key: str, pattern: ast.Pattern, text: str) -> Iterator[Segment]:
    tokens: list[Token] = []
    for element in pattern.elements:
        start, end = _span(element)
        if isinstance(element, ast.TextElement):
            tokens.append(Token("text", start, end, element.value))
        elif isinstance(element, ast.Placeable) and isinstance(element.expression, ast.SelectExpression):
            yield from _of_tokens(key, tokens, text)
            tokens = []
            for variant in element.expression.variants:
                yield from _segments(f"{key}[{text[slice(*_span(variant.key))]}]", variant.value, text)
        elif isinstance(literal := getattr(element, "expression", None), ast.StringLiteral):
            value = literal.parse()["value"]
            tokens.append(Token("text" if value.strip() else "code", start, end, value))
        else:
            kind: Any = "text" if _SIMPLE.fullmatch(text, start, end) else "value"
            tokens.append(Token(kind, start, end, text[start:end]))
    yield from _of_tokens(key, tokens, text)


def _of_tokens(key: str, tokens: list[Token], text: str) -> Iterator[Segment]:
    raw = text[tokens[0].start : tokens[-1].end] if tokens else ""
    indent = min(re.findall(r"\n( +)\S", raw), key=len, default="    ")
    for segment in segments_of(key, tokens, partial(_escaped, indent=indent)):
        # The parser counts the white space around a pattern as part of its text's place.
        segment.trim(text, r"\s", " \t\r\n")
        yield segment


def _escaped(text: str, indent: str) -> str:
    literal = _SYNTAX.sub(lambda match: match[1] or f'{{ "{match[0]}" }}', text)
    return re.sub(r"\n(?!\n)", "\n" + indent, literal)


def _span(node: Any) -> tuple[int, int]:
    return node.span.start, node.span.end
