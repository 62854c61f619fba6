"""Xcode's string catalogues, which hold every language of an app in one JSON file."""

import json
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from fewpair.common.errors import InputError
from fewpair.corpus.formats.entries import Bilingual, Entry, Keyed
from fewpair.corpus.formats.strings.json_strings import name_of, tree
from fewpair.corpus.formats.strings.plurals import forms_for
from fewpair.corpus.formats.tmx import grid_of_units
from fewpair.corpus.languages import similarity, standard_tag
from fewpair.corpus.rows import Grid
from fewpair.corpus.segments import Draft, Edit, Parsed, Segment
from fewpair.corpus.sources import Source

Path = tuple[str, ...]
"""The keys that lead from a language to one of its texts, such as `variations`, `plural` and `one`."""
_STATES = {"new": "needs_review", "confirmed": "translated", "failed": "new"}


@dataclass(eq=False)
class _String:
    place: Entry
    key: str
    localizations: dict[str, Any]
    original: Any
    """The localization in the source language."""
    is_new: bool = False
    """Its localization in the target language is not yet in the file."""

    def units(self, language: str) -> Iterator[tuple[Path, str, dict[str, str]]]:
        """Each text in a language, with its source. Only the target may vary by number or device."""
        sources = {path: unit["value"] for path, unit in _units(self.original)}
        for path, unit in _units(self.localizations.get(language)):
            nearest = (sources[each] for each in (path, (*path[:-1], "other"), ()) if each in sources)
            yield path, next(nearest, self.key), unit


def read(source: Source) -> list[Grid]:
    language, strings = _strings(source)
    rows: list[list[tuple[str, str]]] = []
    lines = []
    for string in strings:
        by_path: dict[Path, list[tuple[str, str]]] = {}
        for other in (each for each in string.localizations if each != language):
            for path, original, unit in string.units(other):
                if unit.get("state") == "translated" and path[-1:] not in (("two",), ("few",), ("many",)):
                    by_path.setdefault(path, [(language, original)]).append((other, unit["value"]))
        rows += by_path.values()
        lines += [source.line_of(string.place.start)] * len(by_path)
    return [grid_of_units(source, "Xcode string catalogue", rows, lines, language)]


@dataclass(eq=False)
class _Catalogue(Bilingual):
    language: str = ""

    def edits(self, drafts: Sequence[Draft]) -> Iterator[Edit]:
        by_string: dict[_String, dict[Path, dict[str, str]]] = defaultdict(dict)
        for segment, text, state in drafts:
            string, path = segment.origin
            by_string[string][path] = {"state": _STATES[state], "value": segment.spaced(text)}
        for string, units in by_string.items():
            if string.is_new:
                whole = _localised(string.original, self.language, units)
                yield from self._setting(string.place, ("localizations", self.language), whole)
            else:
                yield from (edit for path, unit in units.items() for edit in self._unit(string, path, unit))

    def with_entries(self, other: Keyed, keys: Collection[str]) -> str:
        return self._marked(keys, "new")

    def marked_stale(self, source: Keyed, keys: Collection[str]) -> str:
        return self._marked(keys, "needs_review")

    def _marked(self, keys: Collection[str], state: str) -> str:
        return self.edited(
            edit
            for string in (self.entries[key].origin for key in keys if self.entries[key].text)
            for path, original, unit in string.units(self.language)
            for edit in self._unit(
                string, path, {"state": state, "value": original if state == "new" else unit["value"]}
            )
        )

    def _unit(self, string: _String, path: Path, unit: dict[str, str]) -> Iterator[Edit]:
        return self._setting(string.place, ("localizations", self.language, *path, "stringUnit"), unit)

    def _setting(self, group: Entry, path: Path, value: Any) -> Iterator[Edit]:
        """Writes a value at a path below `group`, in Xcode's layout and order."""
        while path and (child := _child(group, path[0], self.text)):
            group, path = child, path[1:]
        is_added = bool(path and group.children)
        for name in reversed(path[is_added:]):
            value = {name: value}
        gap = "\n" + (self.indent_of(group.children[0] if is_added else group) or "")
        written = json.dumps(value, ensure_ascii=False, indent=2, separators=(",", " : ")).replace("\n", gap)
        if is_added:
            previous = [each for each in group.children if name_of(each, self.text) < path[0]]
            yield from self.insertions(group, [None, *previous][-1], [f'"{path[0]}" : {written}'], gap)
        else:
            yield Edit(group.key_end, group.end, f" : {written}")


def parse(source: Source) -> Parsed:
    """Its segments are the texts of the target language that are missing, empty, or new copies."""
    original, strings = _strings(source)
    language = _target(source, {each for string in strings for each in string.localizations} - {original})
    catalogue, entries = _Catalogue(source, [], (original, language), language=language), []
    for string in strings:
        if not any(string.units(language)):
            string.is_new = True
            string.localizations[language] = _localised(string.original, language, {})
        place = string.place
        entry = Entry(string.key, place.start, place.key_end, place.end, origin=string)
        entry.source = "\n".join(unit["value"] for _, unit in _units(string.original))
        for path, text, unit in string.units(language):
            is_copy = unit.get("state") == "new" and (string.is_new or unit["value"] == text)
            if is_copy or not unit["value"]:
                key = f"{string.key} [{path[-1]}]" if path else string.key
                entry.segments.append(Segment.of(key, place.start, place.end, unit["value"] or text))
                entry.segments[-1].origin = string, path
            else:
                entry.pairs.append((text, unit["value"]))
                entry.is_marked |= unit.get("state") != "translated"
        entry.text = "\n".join(target for _, target in entry.pairs)
        entries.append(entry)
    catalogue.hold(entries)
    return catalogue


def _strings(source: Source) -> tuple[str, list[_String]]:
    """The source language, and the strings in use. A key stands for a missing text in that language."""
    text, strings = source.decoded.text, []
    root = tree(text, source)
    try:
        whole = json.loads(text, strict=False)
        language = str(whole["sourceLanguage"])
        for place in group.children if (group := _child(root, "strings", text)) else ():
            fields = whole["strings"][key := name_of(place, text)]
            localizations = {**fields.get("localizations", {})}
            original = localizations.get(language, {"stringUnit": {"value": key}})
            is_used = fields.get("shouldTranslate", True) and fields.get("extractionState") != "stale"
            texts = {
                name: [unit["value"].strip() for _, unit in _units(each)]
                for name, each in localizations.items()
            }
            if is_used and any(texts.get(language, [key.strip()])):
                strings.append(_String(place, key, localizations, original))
    except (KeyError, TypeError, AttributeError):
        raise InputError(
            f"{source.name} is not a string catalogue as Xcode writes it. Save it there again."
        ) from None
    return language, strings


def _target(source: Source, present: set[str]) -> str:
    wanted = standard_tag(source.languages[1])
    if wanted is None and len(present) != 1:
        raise InputError(
            f"{source.name} can hold any language, and the model names none. Train it with --target-lang."
        )
    alike = [each for each in sorted(present) if not wanted or similarity(wanted, each) > ("-" in wanted)]
    return max(alike, key=lambda each: similarity(wanted, each), default=str(wanted))


def _child(group: Entry, name: str, text: str) -> Entry | None:
    return next((each for each in group.children if name_of(each, text) == name), None)


def _units(node: Any, path: Path = ()) -> Iterator[tuple[Path, dict[str, str]]]:
    for name, child in node.items() if isinstance(node, dict) else ():
        yield from [(path, child)] if name == "stringUnit" else _units(child, (*path, name))


def _localised(node: Any, language: str, units: dict[Path, dict[str, str]], path: Path = ()) -> Any:
    """A copy of the source's localization with the plural forms of `language`, and `units` for its texts."""
    if not isinstance(node, dict):
        return node
    if path[-2:] == ("variations", "plural"):
        texts = {name: "".join(unit["value"] for _, unit in _units(child)) for name, child in node.items()}
        node = {name: node[origin] for name, origin in sorted(forms_for(language, texts).items())}
    return {
        name: units.get(path, {"state": "new", "value": child["value"]})
        if name == "stringUnit"
        else _localised(child, language, units, (*path, name))
        for name, child in node.items()
    }
