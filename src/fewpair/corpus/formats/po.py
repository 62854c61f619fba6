"""gettext catalogues: reads the finished entries, and fills the empty ones.

Entries remember their lines, so filling changes only those. polib would rewrap the whole file, and it
breaks a line at U+2028 or a form feed.
"""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from gettext import c2py
from typing import NamedTuple

from fewpair.common.errors import InputError
from fewpair.common.progress import log
from fewpair.corpus.decoding import line_end
from fewpair.corpus.rows import Grid
from fewpair.corpus.sources import Source

_LINE = re.compile(r'(msgctxt|msgid_plural|msgid|msgstr(?:\[\d+\])?)?\s*"((?:[^"\\]++|\\.)*+)"')
_NO_RULE = "nplurals=INTEGER; plural=EXPRESSION;"
_CHARSET = re.compile(r"charset=([\w.-]+)")
_ESCAPE = re.compile(r"((?:\\[0-3][0-7]{2}|\\[0-7]{1,2}|\\x[0-9a-fA-F]{1,2})+)|\\(.)")
_ESCAPED = dict(zip('ntrabfv"\\', '\n\t\r\a\b\f\v"\\', strict=True))
_ESCAPING = {ord(character): f"\\{letter}" for letter, character in _ESCAPED.items()}


class Plurals(NamedTuple):
    """Which of a language's plural forms translates the singular, and which the plural."""

    forms: int = 2
    singular: int = 0
    plural: int = 1
    singular_is_one: bool = True
    """False where that form also serves 21 or 101, and so has to show the number."""

    @classmethod
    def of(cls, header: str) -> "Plurals":
        rule = re.search(r"nplurals\s*=\s*(\d\d?)\s*;\s*plural\s*=\s*([^;\n]+)", header)
        try:
            chosen = list(map(c2py(rule[2]), range(200))) if rule else []
        except (ValueError, ArithmeticError, SyntaxError):
            chosen = []
        if not rule or not chosen:
            return cls()
        return cls(int(rule[1]), int(chosen[1]), int(chosen[5]), chosen.count(chosen[1]) <= 2)

    def pairs(self, sources: list[str], targets: list[str]) -> list[list[str]]:
        if len(sources) == 1:
            return [[sources[0], targets[0]]]
        # With one form, only the plural stays.
        by_form = {self.singular: sources[0], self.plural: sources[1]}
        return [[source, targets[form]] for form, source in by_form.items() if 0 <= form < len(targets)]

    def sources(self, singular: str, plural: str) -> list[str]:
        """The text to translate for each form."""
        shows_number = all(singular.count(mark) == plural.count(mark) for mark in "%{")
        has_singular = self.singular != self.plural and (self.singular_is_one or shows_number)
        return [singular if has_singular and form == self.singular else plural for form in range(self.forms)]


def language_in_header(header: str) -> str | None:
    language = re.search(r"^Language: *([\w@-]+)", header, re.MULTILINE)
    return language[1] if language else None


@dataclass
class Entry:
    """Lines are counted from 0."""

    fields: dict[str, str] = field(default_factory=dict)
    starts: dict[str, int] = field(default_factory=dict)
    """The first line of each field, and of the flags (`#,`) and the previous text (`#|`)."""
    end: int = 0
    is_fuzzy: bool = False

    @property
    def sources(self) -> list[str]:
        return [self.fields[key] for key in ("msgid", "msgid_plural") if key in self.fields]

    @property
    def targets(self) -> list[str]:
        return [text for key, text in self.fields.items() if key.startswith("msgstr")]

    def start_of(self, *prefixes: str) -> int:
        return min(line for key, line in self.starts.items() if key.startswith(prefixes))


def read(source: Source) -> list[Grid]:
    header, entries = _parse(source)
    plurals = Plurals.of(header)
    grid = Grid.catalogue(source.name, source.described("PO"), (None, language_in_header(header)))
    for entry in entries:
        line = entry.starts["msgid"] + 1
        if not any(entry.targets):
            grid.left_out.append(("the entry is not translated", line))
        elif entry.is_fuzzy:
            grid.left_out.append(("the entry is marked fuzzy", line))
        else:
            for pair in plurals.pairs(entry.sources, entry.targets):
                grid.add(pair, line)
    return [grid]


class Blanks:
    """The entries that have no translation yet."""

    def __init__(self, source: Source) -> None:
        self._source = source
        header, entries = _parse(source)
        self._charset = _CHARSET.search(header)
        plurals = Plurals.of(header)
        self._blanks = [
            (entry, plurals.sources(*entry.sources) if len(entry.sources) > 1 else entry.sources)
            for entry in entries
            if not any(entry.targets) and entry.sources[0].strip()
        ]
        self.texts = [text for _, texts in self._blanks for text in texts]
        self.languages = None, language_in_header(header)

    def filled(self, translations: Sequence[str]) -> bytes:
        old = self._source.decoded
        end = line_end(old.text)
        lines = old.text.split(end)
        remaining = list(translations)
        for entry, texts in reversed(self._blanks):
            _fill(lines, entry, [remaining.pop() for _ in texts][::-1])
        text = end.join(lines)
        if _NO_RULE in text:
            log.warning(
                "%s is a template, and gets two plural forms. msginit knows each language's.",
                self._source.name,
            )
            text = text.replace(_NO_RULE, "nplurals=2; plural=(n != 1);", 1)
        charset = self._charset[1] if self._charset else old.encoding
        with suppress(LookupError, UnicodeError):  # A template says CHARSET, or a new letter does not fit.
            if old.text.encode(charset) == old.text.encode(old.encoding):
                return old._replace(encoding=charset).encode(text)
        log.info("The filled catalogue is in UTF-8, and its header now says so.")
        return (_CHARSET.sub("charset=UTF-8", text, count=1) if self._charset else text).encode()


def _fill(lines: list[str], entry: Entry, translations: list[str]) -> None:
    first = entry.start_of("msgstr")
    carriage_return = "\r" if lines[first - 1].endswith("\r") else ""
    new = []
    for form, text in enumerate(translations):
        keyword = f"msgstr[{form}]" if len(entry.sources) > 1 else "msgstr"
        pieces = [f'"{piece.translate(_ESCAPING)}"' for piece in re.findall(r"[^\n]*\n|[^\n]+", text)]
        new += [f"{keyword} {pieces[0]}"] if len(pieces) == 1 else [f'{keyword} ""', *pieces]
    lines[first : entry.end] = [line + carriage_return for line in new]
    if "#," not in entry.starts:
        lines.insert(entry.start_of("#|", "msg"), "#, fuzzy" + carriage_return)
    elif not entry.is_fuzzy:
        lines[entry.starts["#,"]] = lines[entry.starts["#,"]].replace("#,", "#, fuzzy,", 1)


def _parse(source: Source) -> tuple[str, list[Entry]]:
    """The header, and the entries that are not obsolete."""
    entries, key = [Entry()], ""
    for number, line in enumerate(map(str.strip, source.lines)):
        if not line:
            continue
        match = _LINE.fullmatch(line)
        if key.startswith("msgstr") and line.startswith(("#", "msgctxt", "msgid")):
            entries.append(Entry())
            key = ""
        entry = entries[-1]
        if line.startswith("#~") and not key:
            entries[-1] = Entry()
        elif line.startswith("#"):
            entry.starts.setdefault(line[:2], number)
            entry.is_fuzzy |= line.startswith("#,") and "fuzzy" in re.split(r"[\s,]+", line)
        elif not match or not (match[1] or key) or match[1] in entry.fields:
            raise _broken(source, number, 'expected a line such as msgid "..." or msgstr "..."')
        else:
            key = match[1] or key
            entry.starts.setdefault(key, number)
            entry.fields[key] = entry.fields.get(key, "") + _unescape(match[2], source.decoded.encoding)
            entry.end = number + 1
    entries = [entry for entry in entries if entry.fields]
    for entry in entries:
        if "msgid" not in entry.fields or not entry.targets:
            raise _broken(source, entry.start_of("msg"), "an entry needs both a msgid and a msgstr")
    header = next((entry.targets[0] for entry in entries if entry.sources == [""]), "")
    return header, [entry for entry in entries if entry.sources != [""]]


def _unescape(text: str, encoding: str) -> str:
    def replace(match: re.Match[str]) -> str:
        if match[2]:
            return _ESCAPED.get(match[2], match[0])
        codes = [int(code[1:], 16) if code[0] == "x" else int(code, 8) for code in match[1].split("\\")[1:]]
        return bytes(codes).decode(encoding, "replace")

    return _ESCAPE.sub(replace, text)


def _broken(source: Source, number: int, problem: str) -> InputError:
    return InputError(f"{source.name}, line {number + 1}: {problem}. Check the file with msgfmt.")
