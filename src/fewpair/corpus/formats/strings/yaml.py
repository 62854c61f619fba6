"""App strings in YAML, as Rails and Symfony keep them. Aliases are never expanded."""

import json
import re
from collections.abc import Iterator
from functools import partial
from typing import Any

from ruamel.yaml import YAML, events
from ruamel.yaml.error import YAMLError

from fewpair.common.errors import InputError
from fewpair.corpus import limits
from fewpair.corpus.formats.strings.backslashes import paired
from fewpair.corpus.formats.strings.json_strings import note_root_language
from fewpair.corpus.segments import Parsed, Segment
from fewpair.corpus.sources import Source

_ANCHOR_AND_TAG = re.compile(r"(?:[&!]\S*\s+)*")
_BLOCK = re.compile(r"[^\r\n]*\s*[\r\n]( *)")
_CONSTANT = re.compile(r"true|false|null|yes|no|on|off|[yn]", re.IGNORECASE)
_NOT_TEXT = re.compile(r"(?i:true|false|null)|yes|no|on|off|:\w+|[-+.]?\d[\w.:+-]*|\.(?i:inf|nan)")
_SAFE_WITHOUT_QUOTES = re.compile(r"[^\W\d_](?:[^:#\s]|:(?=\S)| (?=[^#\s])|(?<=\S)#)*")


def parse(source: Source) -> Parsed:
    text = source.decoded.text
    try:
        parsed = Parsed(source, [_segment(text, *each) for each in _strings(text, source.name)])
    except YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        place = f"{source.name}, line {mark.line + 1}" if mark else source.name
        problem = getattr(error, "problem", None) or str(error).splitlines()[0]
        raise InputError(f"{place}: this is not valid YAML ({problem}). Mend it.") from None
    note_root_language(parsed)
    return parsed


def _strings(text: str, name: str) -> Iterator[tuple[str, Any, bool]]:
    """The key and the event of each value that is text, and whether it stands between brackets."""
    path: list[str | int | None] = []  # A list's place is a number, and None is a key that is still to come.
    in_brackets: list[bool] = []
    for event in YAML(typ="safe", pure=True).parse(text):
        if isinstance(event, events.CollectionStartEvent):
            path.append(1 if isinstance(event, events.SequenceStartEvent) else None)
            in_brackets.append(bool(event.flow_style))
            if len(path) > limits.DEEPEST_NESTING:
                raise limits.too_deep(name)
            continue
        if isinstance(event, events.CollectionEndEvent):
            path.pop()
            in_brackets.pop()
        elif not isinstance(event, events.NodeEvent):
            continue
        if path and path[-1] is None:
            path[-1] = getattr(event, "value", "")
        elif path:
            if isinstance(event, events.ScalarEvent) and None not in path and _is_text(event):
                yield ".".join(map(str, path)), event, in_brackets[-1]
            path[-1] = path[-1] + 1 if isinstance(path[-1], int) else None


def _is_text(event: Any) -> bool:
    is_other_type = event.tag not in (None, "!", "tag:yaml.org,2002:str")
    return (
        bool(event.value.strip())
        and not is_other_type
        and bool(event.style or not _NOT_TEXT.fullmatch(event.value))
    )


def _segment(text: str, key: str, event: Any, in_brackets: bool) -> Segment:
    start, end, value = event.start_mark.index, event.end_mark.index, paired(event.value)
    start = before.end() if (before := _ANCHOR_AND_TAG.match(text, start)) else start
    if event.style in ("|", ">") and (header := _BLOCK.match(text, start)):
        escape = partial(_indented, indent=header[1], is_folded=event.style == ">")
        return Segment.of(key, header.end(), start + len(text[start:end].rstrip()), value.strip(), escape)
    return Segment.of(key, start, end, value, partial(_scalar, style=event.style, in_brackets=in_brackets))


def _indented(text: str, indent: str, is_folded: bool) -> str:
    """In a folded block, a line break is written as an empty line."""
    text = re.sub(r"\n+(?=\S)", "\\g<0>\n", text) if is_folded else text
    return re.sub(r"\n(?!\n)", "\n" + indent, text)


def _scalar(text: str, style: str | None, in_brackets: bool) -> str:
    """In the style of the source, unless the translation needs double quotes."""
    if text.isprintable() and style == "'":
        return "'" + text.replace("'", "''") + "'"
    is_safe = _SAFE_WITHOUT_QUOTES.fullmatch(text) and text.isprintable() and not _CONSTANT.fullmatch(text)
    if is_safe and not style and not (in_brackets and set(text) & set(",[]{}?:")):
        return text
    return re.sub(
        "[\x7f-\x9f\u2028\u2029]", lambda m: f"\\u{ord(m[0]):04x}", json.dumps(text, ensure_ascii=False)
    )
