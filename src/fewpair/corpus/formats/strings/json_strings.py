"""App strings in JSON at any depth, with Flutter's ARB and the messages of browser extensions."""

import json
import re
from functools import partial

from fewpair.corpus import limits
from fewpair.corpus.formats.entries import Entry
from fewpair.corpus.formats.records import strict_json
from fewpair.corpus.formats.strings.backslashes import paired
from fewpair.corpus.formats.strings.nested import Nested, child_key, is_prose
from fewpair.corpus.segments import Parsed, Segment
from fewpair.corpus.sources import Source

_MESSAGE_KEYS = {"message", "defaultMessage", "string"}
_NOTE_KEYS = {"description", "placeholders", "context", "developer_comment", "meaning", "id"}
# json checks the syntax but tells no places. In a valid text, these are all the tokens that matter.
_TOKEN = re.compile(r'("(?:[^"\\]++|\\.)*+")(?P<is_key>\s*+:)?|[\[\]{}]|[^\s,\[\]{}]++')


def parse(source: Source) -> Parsed:
    parsed, text = Nested(source, []), strict_json(source.decoded.text)
    root = tree(text, source) if text.strip() else Entry("", len(text), len(text), len(text))
    for note in _notes(root, text):
        for each in note.walk():
            each.key = None
    escape = partial(_escaped, ensure_ascii=text.isascii() and "\\u" in text)
    for key, entry in root.leaves():
        if text[entry.end - 1] == '"' and entry.text and is_prose(key, entry.text):
            start = text.index('"', entry.key_end) + 1
            entry.holding([Segment.of(key, start, entry.end - 1, entry.text, escape)])
    parsed.hold(root)
    return parsed


def tree(text: str, source: Source) -> Entry:
    """All of a JSON text as entries. The text of `null` or of an empty group is empty."""
    try:
        json.loads(text, parse_int=str, strict=False)
    except json.JSONDecodeError as error:
        raise source.error(error.pos, f"this is not valid JSON ({error.msg}). Mend it.") from None
    unclosed, key = [Entry("", 0, 0, 0)], None
    for token in _TOKEN.finditer(text):
        parent = unclosed[-1]
        if token["is_key"]:
            key = token
        elif token[0] in ("]", "}"):
            unclosed.pop().end = token.end()
        else:
            place = _string(key[1]) if key else len(parent.children) + 1 if parent.is_list else ""
            start, key_end = key.span(1) if key else (token.start(), token.start())
            entry, key = Entry(child_key(parent, place), start, key_end, token.end()), None
            parent.children.append(entry)
            if token[0] in ("[", "{"):
                entry.separator, entry.is_list = ",", token[0] == "["
                unclosed.append(entry)
            elif token[0] != "null":
                entry.text = _string(token[1]) if token[1] else token[0]
            if len(unclosed) > limits.DEEPEST_NESTING + 1:
                raise limits.too_deep(source.name)
    return unclosed[0].children[0]


def name_of(entry: Entry, text: str) -> str:
    """The last part of its key, which may itself hold dots."""
    return _string(text[entry.start : entry.key_end]) if entry.start < entry.key_end else ""


def _string(literal: str) -> str:
    return paired(json.loads(literal, strict=False)) if "\\" in literal else literal[1:-1]


def _notes(root: Entry, text: str) -> list[Entry]:
    """ARB's `@` entries, and the notes for translators where every entry is a message with such notes."""
    notes = [each for each in root.walk() if text.startswith(('"@', '"$schema'), each.start) and each.key]
    notes = [each for each in notes if each.start < each.key_end]
    names = [{name_of(part, text): part for part in entry.children} for entry in root.children]
    if all(each.keys() & _MESSAGE_KEYS and each.keys() <= _MESSAGE_KEYS | _NOTE_KEYS for each in names):
        notes += [part for each in names for name, part in each.items() if name in _NOTE_KEYS]
    return notes


def _escaped(text: str, ensure_ascii: bool) -> str:
    return json.dumps(text, ensure_ascii=ensure_ascii)[1:-1]
