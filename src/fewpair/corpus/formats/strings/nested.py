"""What JSON and YAML share: keys within keys, a language's code at the top, and values that are no prose."""

import re
from collections.abc import Iterator

from fewpair.corpus.formats.entries import Entry, Keyed
from fewpair.corpus.formats.strings import plurals
from fewpair.corpus.languages import language_of, similarity
from fewpair.corpus.segments import Edit

_TAG = re.compile(r"([a-z]{2,3})(?:[-_][A-Za-z\d]{2,4}){0,2}")
_DECLARING_KEYS = ("@@locale", "locale", "lang", "language")
_SETTING = re.compile(
    r"(?:^|[._-]|(?<=[a-z])(?=[A-Z]))(?i:(?:type|kind|icon|colou?r|id|key|slug|class(?:_?name)?|style|variant"
    r"|theme|layout|component|align(?:ment)?|position|dir|direction|mode|method|order|font|url|href|src|route"
    r"|path|image|locale|lang|target|severity))(?:\.\d+)?$"
)
_CODE = re.compile(
    r"#[\da-fA-F]{3,8}|(?:rgb|hsl|var|url)a?\(.*\)|[-\d.]+(?:px|r?em|pt|vh|vw|ms)|[\da-fA-F-]{32,40}"
    r"|[A-Za-z\d]+(?:_[A-Za-z\d]+)+|[a-z]{2,}(?:[A-Z][a-z\d]+)+|(?:https?://|mailto:|data:|\.{0,2}/(?=\w))\S+"
    r"|[\w/@-]+\.(?:png|jpe?g|gif|svg|webp|ico|pdf|mp[34]|css|js|json|html?)|(?:text|image|application)/[\w.+-]+"
    r"|\d{4}-\d\d-\d\dT[\d:.+-]+Z?|(?:%[-_0^]?[A-Za-z]|[^\w%])++"  # Dates, and formats for strftime.
    r"|(?=.*(?:[Yy]{4}|MM|:mm))(?:(?:([YyMDdEHhms])\1*+|[AaT])[^\w%]*+)++",  # And for Java or Moment.
    re.ASCII,
)


def is_prose(key: str, value: str) -> bool:
    """`"type": "button"` is a setting, but `"type": "Type"` is a label."""
    setting = _SETTING.search(key) if re.fullmatch(r"[a-z][a-z\d:.-]*", value) else None
    is_code = value.isascii() and len(value) < 2000 and _CODE.fullmatch(value)
    return not (is_code or (setting and value not in setting[0].lower()))


def child_key(parent: Entry, name: str | int) -> str:
    return f"{parent.key}.{name}" if parent.key else str(name)


class Nested(Keyed):
    _declaration: tuple[int, int] | None = None

    def hold(self, root: Entry | list[Entry]) -> None:
        """Rails and others put all strings under the language's code, which is no part of their keys."""
        super().hold(root)
        for entry in self.root.children:
            name = entry.key or self.text[entry.start : entry.key_end].strip('"')
            if len(self.root.children) == 1 and not entry.text and self._is_language(name):
                self._declare(name, entry.start)
                for each in entry.walk():
                    each.key = each.key and each.key.partition(".")[2]
                for segment in self.segments:
                    segment.key = segment.key.partition(".")[2]
            elif name in _DECLARING_KEYS and (name == "@@locale" or self._is_language(entry.text)):
                self._declare(entry.text, entry.key_end)
                self.segments = [each for each in self.segments if each not in entry.segments]
                entry.key, entry.segments = None, []

    def localising(self, language: str) -> Iterator[Edit]:
        yield from plurals.entry_edits(self, language)
        if self._declaration:
            start, end = self._declaration
            is_arb = self.text[:start].rstrip('": ').endswith("@@locale")
            tag = language.replace("-", "_") if is_arb else language
            is_bare = self.text[start - 1 : start] not in ('"', "'")
            yield Edit(start, end, '"no"' if tag == "no" and is_bare else tag)  # YAML would read it as false.

    def _is_language(self, name: str) -> bool:
        """Many words are the code of some language, such as `app`, so a long code must be an expected one."""
        tag = _TAG.fullmatch(name)
        if tag and len(tag[1]) == 2:
            return bool(language_of(name))
        return bool(tag) and any(similarity(name, each) for each in ("und", *self.source.languages))

    def _declare(self, language: str, position: int) -> None:
        start = self.text.find(language, position)
        if language and start >= 0:
            self.languages, self._declaration = (language, None), (start, start + len(language))
