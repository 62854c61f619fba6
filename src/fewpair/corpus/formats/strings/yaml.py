"""App strings in YAML, as Rails and Symfony keep them. Aliases are never expanded."""

import json
import re
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from ruamel.yaml import YAML, events
from ruamel.yaml.error import YAMLError

from fewpair.common.errors import InputError
from fewpair.corpus import limits
from fewpair.corpus.formats.entries import Entry, Keyed
from fewpair.corpus.formats.strings.backslashes import paired
from fewpair.corpus.formats.strings.nested import Nested, child_key, is_prose
from fewpair.corpus.segments import Parsed, Segment
from fewpair.corpus.sources import Source

_ANCHOR_AND_TAG = re.compile(r"(?:[&!]\S*\s+)*")
_COLON = re.compile(r"\s*:")
_BLOCK = re.compile(r"[^\r\n]*\s*[\r\n]( *)")
_CONSTANT = re.compile(r"true|false|null|yes|no|on|off|[yn]", re.IGNORECASE)
_NOT_TEXT = re.compile(r"(?i:true|false|null|yes|no|on|off)|:\w+|[-+.]?\d[\w.:+-]*|\.(?i:inf|nan)")
_SAFE_WITHOUT_QUOTES = re.compile(r"[^\W\d_](?:[^:#\s]|:(?=\S)| (?=[^#\s])|(?<=\S)#)*")


@dataclass(eq=False)
class _Yaml(Nested):
    anchors: dict[str, Entry] = field(default_factory=dict)
    aliases: dict[Entry, str] = field(default_factory=dict)

    def lacking(self, source: Keyed) -> list[str]:
        """An alias can be added only where its anchor is, or is about to be."""
        assert isinstance(source, _Yaml)
        keys = {each.key for each in self.root.walk()}
        lost = {name for name, entry in source.anchors.items() if entry.key in keys} - self.anchors.keys()
        return [key for key in super().lacking(source) if source.aliases.get(source.entries[key]) not in lost]


def parse(source: Source) -> Parsed:
    parsed = _Yaml(source, [])
    try:
        documents = _documents(parsed)
    except YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        place = f"{source.name}, line {mark.line + 1}" if mark else source.name
        problem = getattr(error, "problem", None) or str(error).splitlines()[0]
        raise InputError(f"{place}: this is not valid YAML ({problem}). Mend it.") from None
    documents = [each for each in documents if each.start < each.end]
    parsed.hold(documents[0] if len(documents) == 1 else documents)
    return parsed


def _documents(parsed: _Yaml) -> list[Entry]:
    text, unclosed, key = parsed.text, [Entry("", 0, 0, 0)], None
    for event in YAML(typ="safe", pure=True).parse(text):
        parent, start, end = unclosed[-1], event.start_mark.index, event.end_mark.index
        if isinstance(event, events.CollectionEndEvent):
            parent.end = end if parent.separator else parent.children[-1].end
            unclosed.pop()
        elif not isinstance(event, events.NodeEvent):
            continue
        elif key is None and len(unclosed) > 1 and not parent.is_list:
            if isinstance(event, events.CollectionStartEvent):
                raise parsed.source.error(start, "a key must be a text.")
            key = event
        else:
            name, first, key_end = "", start, start
            if key:
                name, first, key_end = getattr(key, "value", ""), key.start_mark.index, key.end_mark.index
            elif parent.is_list:
                name = str(len(parent.children) + 1)
                if not parent.separator:
                    first = text.rindex("-", 0, start)
                    key_end = first + 1
            if start == end and isinstance(event, events.ScalarEvent):  # Its mark may lie at the next key.
                start = end = found.end() if (found := _COLON.match(text, key_end)) else key_end
            entry = Entry(child_key(parent, name), first, key_end, start + len(text[start:end].rstrip()))
            parent.children.append(entry)
            key = None
            if event.anchor and isinstance(event, events.AliasEvent):
                parsed.aliases[entry] = entry.text = event.anchor
            elif event.anchor:
                parsed.anchors[event.anchor] = entry
            if isinstance(event, events.CollectionStartEvent):
                entry.separator = "," if event.flow_style else ""
                entry.is_list = isinstance(event, events.SequenceStartEvent)
                unclosed.append(entry)
                if len(unclosed) > limits.DEEPEST_NESTING + 1:
                    raise limits.too_deep(parsed.source.name)
            elif isinstance(event, events.ScalarEvent) and (event.style or event.value not in ("~", "null")):
                is_text = entry.key and _is_text(event) and is_prose(entry.key, event.value)
                segments = [_segment(text, str(entry.key), event, bool(parent.separator))] if is_text else []
                entry.holding(segments, event.value)
    return unclosed[0].children


def _is_text(event: Any) -> bool:
    is_other_type = event.tag not in (None, "!", "tag:yaml.org,2002:str")
    is_words = event.value.strip() and (event.style or not _NOT_TEXT.fullmatch(event.value))
    return bool(is_words) and not is_other_type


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
