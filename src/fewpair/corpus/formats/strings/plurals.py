"""Gives a message the plural forms of another language, as the Unicode locale data lists them."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import cache
from typing import Any

from fewpair.corpus.formats.entries import Entry, Keyed
from fewpair.corpus.segments import Edit

CATEGORIES = ("zero", "one", "two", "few", "many", "other")
SAMPLE_NUMBERS = range(200)
_FORM = re.compile(rf"(.*[._])({'|'.join(CATEGORIES)})")
_ARGUMENT = re.compile(r"\{\s*[\w.]+\s*,\s*(plural|selectordinal)\s*,(?:\s*offset\s*:\s*\d+)?")
_SELECTOR = re.compile(r"(\s*)([^\s{}]+)(\s*)(?=\{)")
_BRACE = re.compile(r"'[{}][^']{0,100}'|[{}]")


@cache
def _locale(language: str) -> Any:
    """None where the rules are unknown, as for most of the world's languages."""
    from babel import Locale, UnknownLocaleError
    from babel.messages.plurals import get_plural

    for tag in language, language.split("-")[0]:
        with suppress(ValueError, UnknownLocaleError):
            locale = Locale.parse(tag, sep="-")
            return locale if locale.plural_form.tags or get_plural(locale).num_plurals == 1 else None
    return None


def gettext_rule(language: str) -> str | None:
    from babel.messages.plurals import get_plural

    return get_plural(locale).plural_forms if (locale := _locale(language)) else None


def shows_number(singular: str, plural: str) -> bool:
    return all(singular.count(mark) >= plural.count(mark) for mark in "%{#")


def forms_for(language: str, texts: Mapping[str, str], is_ordinal: bool = False) -> dict[str, str]:
    """Each form that `language` needs, with the one of `texts` to translate it from.

    Forms for exact numbers stay, and so does `zero`, which many libraries use for 0 in any language.
    """
    locale = _locale(language) if "other" in texts else None
    if locale is None:
        return {name: name for name in texts}
    rule = locale.ordinal_form if is_ordinal else locale.plural_form
    if is_ordinal and {*rule.tags, "other"} == texts.keys():
        return {name: name for name in texts}
    forms = {name: name for name in texts if name not in CATEGORIES[1:]}
    forms |= {name: "other" for name in CATEGORIES if name in {*rule.tags, "other"} - {*forms}}
    if "one" in forms and "one" in texts and not is_ordinal:
        # In Russian, `one` also serves 21, so "One file" will not do.
        is_only_one = sum(rule(number) == "one" for number in SAMPLE_NUMBERS) == 1
        forms["one"] = "one" if is_only_one or shows_number(texts["one"], texts["other"]) else "other"
    return forms


def entry_edits(parsed: Keyed, language: str) -> Iterator[Edit]:
    """Where each form is an entry, as in Android, Rails (`files.one`) and i18next (`file_one`)."""
    for group in parsed.root.walk():
        families: dict[str, dict[str, int]] = defaultdict(dict)
        for index, child in enumerate(group.children):
            if not child.children and (found := _FORM.fullmatch(child.key or "")):
                families[found[1]][found[2]] = index
        for stem, places in families.items():
            texts = {name: group.children[index].text for name, index in places.items()}
            is_counted = "one" in texts or re.search(r"count|%(\d\$)?d", texts.get("other", ""))
            if is_counted and (stem.endswith("_") or len(places) == len(group.children)):
                forms = forms_for(language, texts, stem.endswith("_ordinal_"))
                if forms != {name: name for name in texts}:
                    yield from _with_forms(parsed, group, places, forms)


def _with_forms(parsed: Keyed, group: Entry, places: dict[str, int], forms: dict[str, str]) -> Iterator[Edit]:
    """All forms take the place of `other`."""
    children, other = group.children, group.children[places["other"]]
    for index in places.values():
        if index < places["other"]:
            yield Edit(children[index].start, children[index + 1].start, "")
        elif index > places["other"]:
            yield Edit(children[index - 1].end, children[index].end, "")
    written = []
    for name, origin in forms.items():
        entry = children[places[origin]]
        key = name.join(parsed.text[entry.start : entry.key_end].rsplit(origin, 1))
        written.append(key + parsed.text[entry.key_end : entry.end])
    gap = " " if (indent := parsed.indent_of(other)) is None else f"\n{indent}"
    yield Edit(other.start, other.end, (group.separator + gap).join(written))


def with_icu_forms(message: str, language: str) -> str:
    """From the last argument to the first, so that an inner plural changes before it is copied."""
    for argument in reversed(list(_ARGUMENT.finditer(message))):
        branches, position, before, after = {}, argument.end(), "", ""
        while (selector := _SELECTOR.match(message, position)) and (end := _closing(message, selector.end())):
            before, name, after = selector.groups()
            branches[name], position = message[selector.end() : end], end
        forms = forms_for(language, branches, argument[1] != "plural")
        if forms != {name: name for name in branches}:
            written = "".join(before + name + after + branches[origin] for name, origin in forms.items())
            message = message[: argument.end()] + written + message[position:]
    return message


def _closing(message: str, start: int) -> int | None:
    depth = 0
    for brace in _BRACE.finditer(message, start):
        depth += {"{": 1, "}": -1}.get(brace[0], 0)
        if not depth:
            return brace.end()
    return None
