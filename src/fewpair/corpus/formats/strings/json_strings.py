"""App strings in JSON at any depth, with Flutter's ARB and the messages of browser extensions."""

import json
import re
from collections.abc import Iterator
from functools import partial

from fewpair.common.errors import InputError
from fewpair.corpus import limits
from fewpair.corpus.formats.records import strict_json
from fewpair.corpus.formats.strings.backslashes import paired
from fewpair.corpus.languages import language_of
from fewpair.corpus.segments import Parsed, Segment
from fewpair.corpus.sources import Source

Path = tuple[str, ...]
_MESSAGE_KEYS = {"message", "defaultMessage", "string"}
_NOTE_KEYS = {"description", "placeholders", "context", "developer_comment", "meaning", "id"}
# json checks the syntax but tells no places. In a valid text, these are all the tokens that matter.
_TOKEN = re.compile(r'"(?:[^"\\]++|\\.)*+"(?P<is_key>\s*+:)?|[\[\]{},]')


def parse(source: Source) -> Parsed:
    text = strict_json(source.decoded.text)
    try:
        json.loads(text, parse_int=str, strict=False)
    except json.JSONDecodeError as error:
        raise InputError(
            f"{source.name}, line {error.lineno}: this is not valid JSON ({error.msg}). Mend it."
        ) from None
    strings = list(_strings(text, source.name))
    notes = _note_paths([path for path, _ in strings])
    escape = partial(_escaped, ensure_ascii=text.isascii() and "\\u" in text)
    parsed = Parsed(source, [])
    for path, token in strings:
        value = paired(json.loads(token[0], strict=False))
        if path == ("@@locale",):
            parsed.notes.append(f'Its "@@locale" still says {value}. Change that to the new language.')
        elif not any(
            key.startswith(("@", "$schema")) or path[: n + 1] in notes for n, key in enumerate(path)
        ):
            parsed.segments.append(
                Segment.of(".".join(path), token.start() + 1, token.end() - 1, value, escape)
            )
    note_root_language(parsed)
    return parsed


def note_root_language(parsed: Parsed) -> None:
    """Rails and others put all strings under the language's code, which two files then differ in."""
    roots = {segment.key.partition(".")[0] for segment in parsed.segments}
    is_nested = all("." in segment.key for segment in parsed.segments)
    if (
        len(roots) == 1
        and is_nested
        and re.fullmatch(r"\w\w([-_]\w+)?", root := roots.pop())
        and language_of(root)
    ):
        parsed.notes.append(f"Its top key is still {root}. Change that to the new language.")
        for segment in parsed.segments:
            segment.key = segment.key.partition(".")[2]


def _strings(text: str, name: str) -> Iterator[tuple[Path, re.Match[str]]]:
    path: list[str | int] = []
    for token in _TOKEN.finditer(text):
        if token[0] in "[{":
            path.append(1 if token[0] == "[" else "")
            if len(path) > limits.DEEPEST_NESTING:
                raise limits.too_deep(name)
        elif token[0] in "]}":
            path.pop()
        elif token[0] == ",":
            path[-1] = path[-1] + 1 if isinstance(path[-1], int) else ""
        elif token["is_key"]:
            path[-1] = paired(json.loads(text[token.start() : token.start("is_key")], strict=False))
        else:
            yield tuple(map(str, path)), token


def _note_paths(paths: list[Path]) -> set[Path]:
    """Where every entry is a message with notes for its translator, the places of those notes."""
    entries = {path[0] for path in paths if path}
    messages = {path[0] for path in paths if len(path) == 2 and path[1] in _MESSAGE_KEYS}
    if messages != entries or not all(
        len(path) > 1 and path[1] in _MESSAGE_KEYS | _NOTE_KEYS for path in paths
    ):
        return set()
    return {path[:2] for path in paths if path[1] in _NOTE_KEYS}


def _escaped(text: str, ensure_ascii: bool) -> str:
    return json.dumps(text, ensure_ascii=ensure_ascii)[1:-1]
