"""Reads `fewpair.toml`. A mistake in it gets its line and what to do."""

import re
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from fewpair.common.errors import InputError
from fewpair.common.settings import read_toml
from fewpair.corpus import ReadOptions, read_terms
from fewpair.corpus.formats.fieldwork.paratext import project_of
from fewpair.corpus.rows import OtherLanguageError

DATA = ("pairs", "glossary", "lexicon", "source_text", "target_text")
"""The keys that name further files. They stand at the top for all targets, or in the table of one."""
_SHARED_KEYS = (*DATA, "min_confidence", "books", "parallel")
_TOP_KEYS = ("source", "source_lang", "encoding", *_SHARED_KEYS)


@dataclass(frozen=True)
class Language:
    code: str
    path: Path
    read_options: ReadOptions
    data: dict[str, list[Path]] = field(default_factory=dict)
    min_confidence: float = 0
    books: list[str] | None = None
    """The codes of the books to draft, if not all."""
    parallel: list["Language"] = field(default_factory=list)
    """The source in other languages or versions. They are read as targets are, and never written."""


@dataclass(frozen=True)
class Settings:
    path: Path
    source: Path
    source_lang: str
    targets: dict[str, Language]


def read_settings(path: Path, encoding: str | None) -> Settings:
    if not path.is_file():
        raise InputError(
            f'There is no {path}. Write one with source = "en.json" and source_lang = "en", '
            'and under [targets] a line such as fr = "fr.json".'
        )
    top = _Table(path, read_toml(path), ())
    top.allow("targets", *_TOP_KEYS)
    source = top.file("source", top.get("source", str, '"en.json"'))
    declared = project.language if source.is_dir() and (project := project_of(source)) else None
    source_lang = top.get("source_lang", str, '"en"', declared)
    if encoding is None and "encoding" in top.values:
        encoding = top.get("encoding", str, '"windows-1252"')
    listed = _Table(path, top.values.get("targets", {}), ("targets",))
    if not (isinstance(listed.values, dict) and listed.values):
        raise top.error("targets", 'name the translations under [targets], as in fr = "fr.json".')
    targets: dict[str, Language] = {}
    for code in listed.values:
        if code in _TOP_KEYS:
            raise listed.error(code, f"{code} stands among the targets. Move it above [targets].")
        if not re.fullmatch(r"[A-Za-z][\w@-]*", code):
            raise listed.error(code, f"'{code}' is no language code. Write one such as fr or pt-BR.")
        language = targets[code] = _language(
            top, listed, code, ReadOptions(encoding, None, source_lang, code)
        )
        for each in language, *language.parallel:
            if each.path.exists() and each.path.is_dir() != source.is_dir():
                kind, table = "folder" if source.is_dir() else "file", listed if each is language else top
                raise table.error(
                    each.code, f"the source is a {kind}, and {each.path} is not. Name a {kind}."
                )
        # A catalogue holds its source too, and Xcode's holds every language.
        taken = [each.path for each in targets.values() if each is not language]
        taken += [each.path for each in language.parallel]
        if source.suffix not in (".po", ".xlf", ".xliff", ".ts") or len(listed.values) > 1:
            taken.append(source)
        if language.path.resolve() in map(Path.resolve, taken) and language.path.suffix != ".xcstrings":
            raise listed.error(code, f"{language.path} is the source or another text. Name its own.")
    return Settings(path, source, source_lang, targets)


def _language(top: "_Table", listed: "_Table", code: str, options: ReadOptions) -> Language:
    is_table = isinstance(listed.values[code], dict)
    own = _Table(top.path, listed.values[code] if is_table else {}, ("targets", code))
    own.allow("path", *_SHARED_KEYS)
    name = own.get("path", str, f'"{code}.json"') if is_table else listed.get(code, str, f'"{code}.json"')
    data = {key: [own.file(key, each) for each in own.names(key)] for key in DATA}
    for key in DATA:
        for each in top.names(key):
            if len(listed.values) == 1 or key == "source_text" or _is_in(top, key, each, options):
                data[key].append(top.file(key, each))
    table = own if "min_confidence" in own.values else top
    least = table.get("min_confidence", int | float, "0.5", 0)
    if isinstance(least, bool) or not 0 <= least <= 1:
        raise table.error("min_confidence", "min_confidence must be from 0 to 1, such as 0.5.")
    table = own if "books" in own.values else top
    books = [each.upper() for each in table.names("books")] if "books" in table.values else None
    if any(len(each) != 3 for each in books or ()):
        raise table.error("books", 'name each book by its code, as in books = ["MRK", "ACT"].')
    parallel = {each.code: each for table in (top, own) for each in _parallel(table, options)}
    if taken := parallel.keys() & listed.values.keys():
        raise top.error(
            "parallel", f"{min(taken)} is a target, which serves the others anyway. Remove it here."
        )
    return Language(code, top.path.parent / name, options, data, least, books, list(parallel.values()))


def _parallel(table: "_Table", options: ReadOptions) -> list[Language]:
    values = table.get("parallel", dict, '{ es = "es.json" }', {})
    named, options = (
        _Table(table.path, values, (*table.place, "parallel")),
        replace(options, target_lang=None),
    )
    return [Language(name, named.file(name, named.get(name, str, '"es.json"')), options) for name in values]


def _is_in(top: "_Table", key: str, name: str, options: ReadOptions) -> bool:
    """Whether a file for all targets serves this one. Its header has to tell."""
    try:
        if key != "target_text" and all(read_terms(top.file(key, name), options).languages):
            return True
    except OtherLanguageError:
        return False
    table = f"[targets.{options.target_lang}]"
    raise top.error(key, f"{name} does not say which target it is for. Move {key} under {table}.")


@dataclass
class _Table:
    path: Path
    values: dict[str, Any]
    place: tuple[str, ...]

    def allow(self, *keys: str) -> None:
        for key in (key for key in self.values if key not in keys):
            near = get_close_matches(key, keys, 1)
            advice = f"Did you mean {near[0]}?" if near else f"Choose from {', '.join(keys)}."
            raise self.error(key, f"there is no setting named '{key}'. {advice}")

    def get(self, key: str, kind: Any, example: str, default: Any = None) -> Any:
        value = self.values.get(key, default)
        if not isinstance(value, kind) or value == "":
            problem = f"cannot be {value!r}" if key in self.values else "is missing"
            raise self.error(key, f"{key} {problem}. Write it as in {key} = {example}.")
        return value

    def names(self, key: str) -> list[str]:
        value = self.values.get(key, [])
        names = value if isinstance(value, list) else [value]
        if not all(isinstance(each, str) and each for each in names):
            raise self.error(key, f"{key} cannot be {value!r}. Give a name in quotes, or a list of them.")
        return names

    def file(self, key: str, name: str) -> Path:
        if not (path := self.path.parent / name).exists():
            raise self.error(key, f"there is no {path}. Names count from the folder of {self.path.name}.")
        return path

    def error(self, key: str, message: str) -> InputError:
        """tomllib tells no places. The line is that of the key, or else of the table that lacks it."""
        lines, found = self.path.read_text("utf-8-sig").split("\n"), 0
        for name in *self.place, key:
            start = re.compile(rf"""(^\s*\[*|[.{{,])\s*["']?{re.escape(name)}["']?\s*[=.\]]""")
            found = next((n for n in range(found, len(lines)) if start.search(lines[n])), found)
        return InputError(f"{self.path}, line {found + 1}: {message}")
