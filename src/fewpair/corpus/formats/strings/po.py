"""gettext catalogues: reads the finished entries, and fills the empty ones.

Entries remember their places, so filling changes only those. polib would rewrap the whole file, and it
breaks a line at U+2028 or a form feed.
"""

import re
from collections.abc import Collection, Iterator, Sequence, Set
from contextlib import suppress
from dataclasses import dataclass, field
from gettext import c2py
from itertools import groupby
from typing import NamedTuple

from fewpair.common.progress import log
from fewpair.corpus.formats.entries import Bilingual, Entry, Keyed
from fewpair.corpus.formats.strings.plurals import SAMPLE_NUMBERS, gettext_rule, shows_number
from fewpair.corpus.languages import standard_tag
from fewpair.corpus.rows import Grid
from fewpair.corpus.segments import Arguments, Draft, Edit, Segment
from fewpair.corpus.sources import Source

_TOKEN = re.compile(
    r"(?P<comment>#[^\r\n]*)|(?P<keyword>msgctxt|msgid_plural|msgid|msgstr(?:\[\d+\])?|domain)"
    r'|"(?P<string>(?:[^"\\\n]++|\\.)*+)"|\S'
)
_FUZZY = re.compile(r",\s*fuzzy\b")
_FAILED = "# fewpair: the draft failed its checks, so this is the source text.\n"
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
    numbers: tuple[list[int], ...] = ([1],)
    """Some that each form serves. With five at most, msgfmt lets it do without the number."""

    @classmethod
    def of(cls, header: str) -> "Plurals | None":
        rule = re.search(r"nplurals\s*=\s*(\d\d?)\s*;\s*plural\s*=\s*([^;\n]+)", header)
        try:
            chosen = list(map(c2py(rule[2]), SAMPLE_NUMBERS)) if rule else []
        except (ValueError, ArithmeticError, SyntaxError):
            chosen = []
        if not rule or not chosen:
            return None
        served = list(zip(SAMPLE_NUMBERS, chosen, strict=True))
        numbers = tuple([number for number, its in served if its == form] for form in range(int(rule[1])))
        return cls(int(rule[1]), int(chosen[1]), int(chosen[5]), chosen.count(chosen[1]) <= 2, numbers)

    def pairs(self, sources: list[str], targets: list[str]) -> list[tuple[str, str]]:
        if len(sources) == 1:
            return [(sources[0], targets[0])]
        # With one form, only the plural stays.
        by_form = {self.singular: sources[0], self.plural: sources[1]}
        return [(source, targets[form]) for form, source in by_form.items() if 0 <= form < len(targets)]

    def sources(self, singular: str, plural: str) -> list[str]:
        """The text to translate for each form."""
        has_singular = self.singular != self.plural and (
            self.singular_is_one or shows_number(singular, plural)
        )
        return [singular if has_singular and form == self.singular else plural for form in range(self.forms)]


def language_in_header(header: str) -> str | None:
    language = re.search(r"^Language: *([\w@-]+)", header, re.MULTILINE)
    return language[1] if language else None


@dataclass(eq=False)
class _Message:
    fields: dict[str, str] = field(default_factory=dict)
    starts: dict[str, int] = field(default_factory=dict)
    """Where each field starts, and the previous text (`#|`)."""
    end: int = 0
    flags: re.Match[str] | None = None
    has_failed: bool = False
    note: str = ""
    """The programmer's comments for translators."""
    forms: list[str] = field(default_factory=list)
    """What it holds apart from its drafts."""

    @property
    def sources(self) -> list[str]:
        return [self.fields[key] for key in ("msgid", "msgid_plural") if key in self.fields]

    @property
    def targets(self) -> list[str]:
        return [text for key, text in self.fields.items() if key.startswith("msgstr")]

    @property
    def is_fuzzy(self) -> bool:
        return bool(self.flags and _FUZZY.search(self.flags[0]))

    def start_of(self, *prefixes: str) -> int:
        return min(start for key, start in self.starts.items() if key.startswith(prefixes))


def read(source: Source) -> list[Grid]:
    return [parse(source).grid("PO", "fuzzy")]


@dataclass(eq=False)
class _Catalogue(Bilingual):
    header: str = ""
    most_forms: int = 0
    """Of the plurals that have an empty form."""

    def localising(self, language: str) -> Iterator[Edit]:
        """A template's header gains the language and, if it needs one, its plural rule."""
        if not self.header or language == "und" or self.root.children[0].key:
            return
        end = self.root.children[0].end
        if blank := re.search(r'"Language: *(?=\\n")', self.text[:end]):
            yield Edit(*blank.span(), f'"Language: {language.replace("-", "_")}')
        needs_rule = self.most_forms and not Plurals.of(self.header)
        if needs_rule and (rule := gettext_rule(standard_tag(self.languages[1]) or language)):
            if _NO_RULE in self.text:
                yield Edit(self.text.index(_NO_RULE), self.text.index(_NO_RULE) + len(_NO_RULE), rule)
            elif "Plural-Forms" not in self.header and self.header.endswith("\n"):
                yield Edit(end, end, f'\n"Plural-Forms: {rule}\\n"')

    def written_entry(self, entry: Entry, start: int) -> str:
        if (message := entry.origin) is None or not any(message.targets):
            return super().written_entry(entry, start)
        blank = _msgstr([""] * len(message.targets), is_plural=len(message.sources) > 1)
        return self.text[start : message.start_of("msgstr")] + blank

    def replacing(self, entry: Entry, other: Keyed, key: str) -> Iterator[Edit]:
        if entry.text or entry.source != other.entries[key].source:
            yield from super().replacing(entry, other, key)

    def awaiting_review(self) -> dict[str, list[str]]:
        return {
            key: each.origin.targets for key, each in self.entries.items() if each.is_marked and each.text
        }

    def marked_stale(self, source: Keyed, keys: Collection[str]) -> str:
        return self.edited(edit for key in keys for edit in _marks(self.entries[key].origin, {"new"}))

    def edits(self, drafts: Sequence[Draft]) -> Iterator[Edit]:
        for entry, group in groupby(drafts, key=lambda draft: draft.segment.origin[0]):
            forms, states = list(entry.forms), set()
            for segment, text, state in group:
                forms[segment.origin[1]] = segment.spaced(text)
                states.add(state)
            yield from _marks(entry, states)
            yield Edit(entry.start_of("msgstr"), entry.end, _msgstr(forms, is_plural=len(entry.sources) > 1))
        if _NO_RULE in self.text and self.most_forms <= 2:
            start = self.text.index(_NO_RULE)
            yield Edit(start, start + len(_NO_RULE), "nplurals=2; plural=(n != 1);")

    def encoded(self, text: str) -> bytes:
        old, declared = self.source.decoded, _CHARSET.search(self.header)
        charset = declared[1] if declared else old.encoding
        with suppress(LookupError, UnicodeError):  # A template says CHARSET, or a new letter does not fit.
            if old.text.encode(charset) == old.text.encode(old.encoding) and text.encode(charset):
                return old.encode(text) if old.has_bom else text.encode(charset)
        log.info("The filled catalogue is in UTF-8, and its header now says so.")
        return (_CHARSET.sub("charset=UTF-8", text, count=1) if declared else text).encode()


def parse(source: Source) -> _Catalogue:
    """Its segments are the empty forms, and the fuzzy entries that only copy their source."""
    header, messages = _messages(source)
    rule = Plurals.of(header)
    catalogue = _Catalogue(source, [], (None, language_in_header(header)), header=header)
    catalogue.hold([_entry(each, rule) for each in messages])
    catalogue.most_forms = max((len(each.forms) for each in messages if each.sources[1:]), default=0)
    if rule is None and catalogue.most_forms:
        catalogue.notes.append(
            "Its header has no Plural-Forms rule, and none is known for the language, so the first form is "
            "taken for the singular and the others for the plural."
        )
    return catalogue


def _entry(message: _Message, rule: Plurals | None) -> Entry:
    entry = Entry(None, min(message.starts.values()), message.starts["msgid"], message.end)
    sources, targets = message.sources, message.targets
    if not sources[0].strip():
        return entry
    kept = [] if message.is_fuzzy and set(targets) <= {*sources, ""} else targets
    rule, is_plural = rule or Plurals(max(2, len(targets))), len(sources) > 1
    entry.key = ": ".join(filter(None, [message.fields.get("msgctxt"), sources[0]]))
    entry.source, entry.text = "\n".join(sources), "\n".join(filter(None, kept))
    entry.is_marked, entry.origin = message.is_fuzzy, message
    entry.pairs = rule.pairs(sources, kept) if entry.text else []
    if kept and all(kept):
        return entry
    texts = rule.sources(*sources) if is_plural else sources
    message.forms = [*kept, *[""] * len(texts)][: max(len(texts), len(kept) if any(kept) else 0)]
    is_tuple = bool(message.flags and re.search(r"[ ,]python-format", message.flags[0]))
    for form, text in enumerate(texts):
        if not message.forms[form]:
            name = f"{entry.key} [{form}]" if is_plural else entry.key
            segment = Segment.of(name, entry.key_end, entry.end, text, origin=(message, form))
            numbers = rule.numbers[form] if is_plural and form < len(rule.numbers) else []
            segment.arguments = Arguments("".join(sources[1:]), 0 < len(numbers) <= 5, is_tuple)
            served = ", ".join(map(str, numbers[:5])) + "…" * (len(numbers) > 5)
            segment.note = f"{served and f'(n = {served})'}{message.note}".strip()
            entry.segments.append(segment)
    return entry


def _msgstr(forms: list[str], is_plural: bool) -> str:
    lines = []
    for form, text in enumerate(forms):
        keyword = f"msgstr[{form}]" if is_plural else "msgstr"
        pieces = [f'"{piece.translate(_ESCAPING)}"' for piece in re.findall(r"[^\n]*\n|[^\n]+", text)]
        lines += [f"{keyword} {pieces[0]}"] if len(pieces) == 1 else [f'{keyword} ""', *pieces]
    return "\n".join(lines)


def _marks(entry: _Message, states: Set[str]) -> Iterator[Edit]:
    flags, start = entry.flags, entry.flags.start() if entry.flags else entry.start_of("#|", "msg")
    if "failed" in states and not entry.has_failed:
        yield Edit(start, start, _FAILED)
    if states == {"confirmed"}:
        if flags and entry.is_fuzzy:
            yield Edit(*flags.span(), _FUZZY.sub("", flags[0]))
    elif flags is None:
        yield Edit(start, start, "#, fuzzy\n")
    elif not entry.is_fuzzy:
        yield Edit(*flags.span(), flags[0].replace("#,", "#, fuzzy,", 1))


def _messages(source: Source) -> tuple[str, list[_Message]]:
    """The text of the header, and all entries that are not obsolete."""
    entries, key = [_Message()], ""
    for token in _TOKEN.finditer(source.decoded.text):
        is_new_field = token["keyword"] and not token["keyword"].startswith("msgstr")
        if key.startswith(("msgstr", "domain")) and (token["comment"] or is_new_field):
            entries.append(_Message())
            key = ""
        entry = entries[-1]
        if token[0].startswith("#~") and not key:
            entries[-1] = _Message()
        elif token["comment"]:
            entry.starts.setdefault(token[0][:2], token.start())
            entry.flags = token if token[0].startswith("#,") and not entry.is_fuzzy else entry.flags
            entry.note += token[0][2:].rstrip() if token[0].startswith("#.") else ""
            entry.has_failed |= token[0] == _FAILED.strip()
        elif token["keyword"] and token[0] not in entry.starts:
            key = token[0]
            entry.starts[key] = token.start()
        elif token["string"] is not None and key:
            text = _unescape(token["string"], source.decoded.encoding)
            entry.fields[key] = entry.fields.get(key, "") + text
            entry.end = token.end()
        else:
            raise source.error(token.start(), 'expected a line such as msgid "..." or msgstr "...". Mend it.')
    entries = [entry for entry in entries if any(key.startswith("msg") for key in entry.starts)]
    for entry in entries:
        if "msgid" not in entry.fields or not entry.targets:
            raise source.error(entry.start_of("msg"), "an entry needs both a msgid and a msgstr. Mend it.")
    header = next((entry.targets[0] for entry in entries if entry.sources == [""]), "")
    return header, entries


def _unescape(text: str, encoding: str) -> str:
    def replace(match: re.Match[str]) -> str:
        if match[2]:
            return _ESCAPED.get(match[2], match[0])
        codes = [int(code[1:], 16) if code[0] == "x" else int(code, 8) for code in match[1].split("\\")[1:]]
        return bytes(codes).decode(encoding, "replace")

    return _ESCAPE.sub(replace, text)
