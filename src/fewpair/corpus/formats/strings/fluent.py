"""Mozilla's Fluent (`.ftl`). Each variant of a selector is a segment of its own."""

import re
from collections.abc import Iterator
from functools import partial
from typing import Any

from fluent.syntax import FluentParser, ast

from fewpair.common.errors import InputError
from fewpair.corpus.decoding import line_end
from fewpair.corpus.segments import Parsed, Segment, Token, segments_of
from fewpair.corpus.sources import Source

_NOT_TEXT = re.compile(r".*(accesskey|commandkey|keycode)|key|style", re.IGNORECASE)
# A simple placeable shows as it is, so that it can move and a stored translation is found.
_SIMPLE = re.compile(r"\{ [$-][\w-]{1,100} \}")
_SYNTAX = re.compile(rf"({_SIMPLE.pattern})|[{{}}]|^[\[*.](?=\S)|(?<=\n)[\[*.]")


def parse(source: Source) -> Parsed:
    parsed = Parsed(source, [])
    text = parsed.text.replace(line_end(parsed.text), "\n")  # The parser knows no lone carriage return.
    for entry in FluentParser(with_spans=True).parse(text).body:
        if isinstance(entry, ast.Junk):
            line, problem = parsed.line_of(_span(entry)[0]), entry.annotations[0].message
            raise InputError(f"{source.name}, line {line}: this is not valid Fluent ({problem}). Mend it.")
        if isinstance(entry, ast.Term):  # Its attributes are grammar, such as gender.
            parsed.segments += _segments(f"-{entry.id.name}", entry.value, text)
        elif isinstance(entry, ast.Message):
            parsed.segments += _segments(entry.id.name, entry.value, text)
            for attribute in entry.attributes:
                if not _NOT_TEXT.fullmatch(attribute.id.name):
                    parsed.segments += _segments(
                        f"{entry.id.name}.{attribute.id.name}", attribute.value, text
                    )
    return parsed


def _segments(key: str, pattern: ast.Pattern | None, text: str) -> Iterator[Segment]:
    tokens: list[Token] = []
    for element in pattern.elements if pattern else []:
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
        _, start, end, value = segment.runs[0]
        segment.runs[0] = Token("text", end - len(text[start:end].lstrip()), end, value.lstrip())
        _, start, end, value = segment.runs[-1]
        segment.runs[-1] = Token("text", start, start + len(text[start:end].rstrip()), value.rstrip())
        yield segment


def _escaped(text: str, indent: str) -> str:
    literal = _SYNTAX.sub(lambda match: match[1] or f'{{ "{match[0]}" }}', text)
    return re.sub(r"\n(?!\n)", "\n" + indent, literal)


def _span(node: Any) -> tuple[int, int]:
    return node.span.start, node.span.end
