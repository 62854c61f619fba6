"""Tells the formats apart. Each is a module here, which is imported with its libraries on first use.

A module has `read(source)`, which gives grids of cells to train on, or `parse(source)`, which gives segments
to translate (see `corpus.segments`), or both.
"""

import json
import re
from contextlib import suppress
from importlib import import_module
from types import ModuleType

from fewpair.common.errors import InputError, require_extra
from fewpair.corpus import limits
from fewpair.corpus.formats.entries import Keyed
from fewpair.corpus.formats.records import strict_json
from fewpair.corpus.formats.strings.plurals import with_icu_forms
from fewpair.corpus.languages import standard_tag
from fewpair.corpus.rows import Grid
from fewpair.corpus.segments import Parsed
from fewpair.corpus.sources import Source
from fewpair.corpus.tables.roles import meaning_of

Format = str
"""The name of a format's module."""

# Each module, with its suffixes. JSON and XML are told by their content.
_TABLES = {"delimited": ".csv .tsv .tab .psv", "records": ".jsonl .ndjson .json", "workbook": ".xlsx .xlsm"}
_FOR_TRAINING_ONLY = {"strings.mo": ".mo .gmo", "tmx": ".tmx", "tbx": ".tbx", "fieldwork.lift": ".lift"}
_CATALOGUES = {
    "strings.po": ".po .pot",
    "strings.xliff": ".xlf .xliff .sdlxliff .mqxliff .mxliff",
    "strings.qt": "",
    "strings.xcstrings": ".xcstrings",
    "fieldwork.flextext": ".flextext",
    "fieldwork.eaf": ".eaf",
}
_DOCUMENTS = {
    "fieldwork.usfm": ".usfm .sfm",
    "prose.subtitles": ".srt .vtt",
    "prose.markdown": ".md .markdown .mdown",
    "prose.mdx": ".mdx",
    "prose.html": ".html .htm .xhtml",
    "prose.word": ".docx .docm .dotx",
    "strings.yaml": ".yml .yaml",
    "strings.json_strings": ".arb",
    "strings.android": "",
    "strings.properties": ".properties",
    "strings.apple": ".strings",
    "strings.fluent": ".ftl",
}
_MODULES = {
    each.split(".")[-1]: each
    for each in ("fieldwork.toolbox", *_FOR_TRAINING_ONLY, *_CATALOGUES, *_DOCUMENTS)
}
TABLES, FOR_TRAINING_ONLY, CATALOGUES = (
    {each.split(".")[-1] for each in kind} for kind in (_TABLES, _FOR_TRAINING_ONLY, _CATALOGUES)
)
SUFFIXES, DOCUMENT_SUFFIXES = (
    {suffix: module.split(".")[-1] for module, suffixes in kind.items() for suffix in suffixes.split()}
    for kind in (_TABLES | _FOR_TRAINING_ONLY | _CATALOGUES, _DOCUMENTS)
)
"""The formats that hold rows, and those that hold one language."""
NAMES = {name[1:]: (form, name) for name, form in (SUFFIXES | DOCUMENT_SUFFIXES).items()}
NAMES = {name: each for name, each in NAMES.items() if each[0] not in FOR_TRAINING_ONLY}
NAMES |= {"android": ("android", ".xml"), "webvtt": NAMES["vtt"], "word": NAMES["docx"]}
NAMES |= {"qt": ("qt", ".ts"), "ts": ("qt", ".ts"), "apple": NAMES["strings"], "fluent": NAMES["ftl"]}
NAMES |= dict.fromkeys(["text", "txt", "ebible"], ("text", ".txt"))
"""What `--format` takes, with the format and the suffix that each name stands for."""
TRANSLATED_SUFFIXES = sorted({suffix for _, suffix in NAMES.values()})
_UNKNOWN_SUFFIXES = """
    .adoc .ass .astro .c .cfg .conll .conllu .cpp .cshtml .css .dfxp .dita .doc .dtd .ejs .epub .erb .geojson
    .go .haml .handlebars .hbs .idml .ini .ipynb .j2 .java .jinja .jinja2 .js .json5 .jsp .jsx .liquid .lrc
    .mustache .njk .odp .ods .odt .osis .pdf .php .plist .ppt .pptx .pug .py .rb .rc .resw .resx .rst .rtf
    .sbv .scc .sgm .sgml .sh .slim .smi .sql .ssa .stl .stringsdict .sub .svelte .svg .tex .tmpl .toml .tpl
    .ts .tsx .ttml .twig .usj .usx .vue .xls .xml .zip
"""
UNKNOWN_SUFFIXES = set(_UNKNOWN_SUFFIXES.split())
"""Structured files that would be damaged if they were read or written as lines of text."""
KNOWN_SUFFIXES = {*SUFFIXES, *DOCUMENT_SUFFIXES, *UNKNOWN_SUFFIXES}
UNKNOWN_JSON = {".geojson", ".ipynb", ".usj"}
"""Those that hold JSON, many of whose strings are keywords."""
_EXTRAS = {"usfm": "usfmtc", "properties": "moz", "fluent": "fluent"}
_XML_ROOTS = {"tmx": "tmx", "xliff": "xliff", "martif": "tbx", "tbx": "tbx", "TS": "qt", "lift": "lift"}
_XML_ROOTS |= {"ANNOTATION_DOCUMENT": "eaf"}
_BINARY = re.compile(
    rb"(?P<workbook>PK\x03\x04)|(?P<mo>\xde\x12\x04\x95|\x95\x04\x12\xde)"
    rb"|(?P<other>\xd0\xcf\x11\xe0|%PDF-\d|PAR1\x15|\x89PNG|\xff\xd8\xff"
    rb"|\{\\rtf|SQLite format 3\0|\x28\xb5\x2f\xfd)"
)
_XML_ROOT = re.compile(
    r"\s*+(?:(?:<!--(?>.*?-->)|<[?!][^>\[]*+(?:\[[^\]]*+\])?\s*+>)\s*+)*+<(?:\w+:)?(\w+)[\s>]", re.S
)
_CATALOGUE = re.compile(
    r'(?P<po>(?:\s*+#[^\r\n]*+)*+\s*+(?:msgid|msgctxt|domain)\s+")'
    r'|(?P<xcstrings>\s*+\{\s*+"sourceLanguage"\s*:\s*"[\w-]+",\s*"strings")'
    r"|(?P<flextext>\s*+(?:<\?[^>]*+>\s*+)*+<document\b[^>]*+>\s*+<interlinear-text)"
)
_DOCUMENT = re.compile(
    r"\s*+(?:(?P<usfm>\\id [0-9A-Z]{3}\b|\\c \d+\s+\\)"
    r"|(?P<subtitles>WEBVTT|(?:\d+\s++)?\d+:\d\d:\d\d[,.]\d+ *-->)"
    r"|(?P<html>(?i:(?:<\?xml[^>]*+>\s*+)?(?:<!doctype html|<html[\s>]))))"
)
_UNKNOWN = re.compile(
    r"\s*+(?:(?P<XML><\?xml|<!DOCTYPE|<(?P<root>[\w:]++)[^<>]*+>\s*?\n\s*+<(?s:.*)</(?P=root)>\s*+\Z)"
    r"|(?P<SubStation>\[Script Info\])|(?P<LaTeX>\\documentclass)|(?P<PHP><\?php)"
    r"|(?P<CoNLL>(?:#[^\n]*+\n)*+1(?:-\d+)?(?:\t[^\t\n]++){9}\r?\n\d[\d.-]*+\t)"
    r"|(?P<template>(?s:.{0,10000}?)\{%-? *(?:if|for|block)\b(?s:.{0,10000}?)\{%-? *end)"
    r"|(?P<INI>\[[\w. -]+\]\s*?\n\s*+[\w.-]+ *=))"
)
_RECORDS = re.compile(r'\s*+(?:\[\s*+)?\{\s*"[^"\n]*"\s*:|\s*+(?:\[\s*+)?\[\s*"[^"\n]*"\s*,\s*"')
_JSON_OF_STRINGS = re.compile(r'(?:\s++|//[^\r\n]*+|/\*(?>.*?\*/)|```\w*+)*+(?:\{|\[\s*+")', re.DOTALL)
_PROGRAM = re.compile(r"\A#!|^(?:import|export|const|function) .*[;{=]", re.MULTILINE)
_TOOLBOX = re.compile(r"\s*+(?=\\)(?s:.*?)^\\(?:lx|tx|t|txt)[ \t]", re.MULTILINE)
_FASTTEXT = re.compile(r"\s*+(?:[^\t\r\n]*[ \t])?__label__\S")


def module_of(form: Format) -> ModuleType:
    return import_module(f"{__name__}.{_MODULES.get(form, form)}")


def format_of(source: Source) -> Format | None:
    """By content where that is unmistakable, else by suffix. None is plain text, perhaps with columns."""
    if binary := _BINARY.match(source.content):
        if binary["other"]:
            raise InputError(
                f"{source.name} is in a format that cannot be read. Save it as docx, xlsx, CSV or text."
            )
        if binary["mo"]:
            return "mo"
        return "word" if b"word/document" in source.content else "workbook"
    by_suffix = SUFFIXES.get(source.suffix)
    if by_suffix in ("workbook", "mo") or DOCUMENT_SUFFIXES.get(source.suffix) == "word":
        raise InputError(f"{source.name} is empty, damaged or not a {source.suffix} file. Save it again.")
    found = _CATALOGUE.match(source.decoded.text)
    return found.lastgroup if found else _XML_ROOTS.get(_root_of(source), by_suffix)


def document_format_of(source: Source, or_records: bool = False) -> Format | None:
    """The format of a file that holds segments in one language, and None for any other file.

    One JSON object around a list of objects holds segments, unless it is read `or_records`.
    """
    found = format_of(source)
    if found == "word":
        return found
    if found not in (None, "records"):
        return None
    if _holds_strings(source, or_records):
        return "json_strings"
    if _is_toolbox(source):  # It shares the suffix .sfm and the marker \id with USFM.
        return None
    if _root_of(source) == "resources":
        return "android"
    by_content = _DOCUMENT.match(source.decoded.text)
    return DOCUMENT_SUFFIXES.get(naming_format(source.suffix)) or (
        by_content.lastgroup if by_content else None
    )


def unknown_structure(source: Source, by_name: bool = True) -> str | None:
    """The name of the format, if a file that no module reads is plainly not prose."""
    found = _UNKNOWN.match(source.decoded.text)
    is_plainly_so = naming_format(source.suffix) or _PROGRAM.search(source.decoded.text[:10_000])
    if by_name and source.suffix in UNKNOWN_SUFFIXES and source.decoded.text.strip() and is_plainly_so:
        return source.suffix
    if _is_toolbox(source):
        return "Toolbox"
    return found.lastgroup if found else None


def naming_format(suffix: str) -> str:
    """The suffix, or "" if it may name a language instead: `train.ts` is Tsonga, and `dev.arb` Arabic."""
    return "" if suffix in (".ts", ".sh", ".arb") else suffix


def parse(source: Source, form: Format) -> Parsed:
    if form in _EXTRAS:
        require_extra("formats", _EXTRAS[form], f"Reading {source.name}")
    if form not in (*CATALOGUES, "word") and len(source.content) > limits.LARGEST_DOCUMENT:
        raise limits.too_much(source.name, limits.LARGEST_DOCUMENT)
    try:
        parsed: Parsed = module_of(form).parse(source)
    except RecursionError:
        raise limits.too_deep(source.name) from None
    for segment in parsed.segments:
        if sum(len(run.text) for run in segment.runs) > limits.LONGEST_TEXT:
            raise limits.too_long(source.name, parsed.line_of(segment))
    return parsed


def localised(parsed: Parsed, form: Format) -> Parsed:
    """A file as its translation needs it: with the declared language and the plural forms of the target."""
    language = standard_tag(parsed.source.languages[1]) or "und"
    if edits := list(parsed.localising(language)):
        declared, parsed = parsed.languages[0], parse(parsed.as_source(parsed.edited(edits)), form)
        if declared != parsed.languages[0] == "und":
            parsed.notes.append('The model names no target language, so the draft declares "und". Set it.')
    for segment in parsed.segments if isinstance(parsed, Keyed) else ():
        if any("{" in run.text for run in segment.runs):
            segment.runs = [run._replace(text=with_icu_forms(run.text, language)) for run in segment.runs]
    return parsed


def holds_records(source: Source) -> bool:
    """Whether a file whose name says nothing starts as JSON Lines, or a JSON list of records, do."""
    with suppress(ValueError, RecursionError):
        text = source.decoded.text.lstrip()
        return bool(_RECORDS.match(text) and json.JSONDecoder(strict=False).raw_decode(text))
    return False


def is_foreign(head: bytes) -> bool:
    """Whether a file starts as a binary format does."""
    return bool(_BINARY.match(head))


def is_plain(source: Source) -> bool:
    return format_of(source) is None


def table_format_of(source: Source) -> Format:
    """The format of a file that is expected to have columns."""
    found = format_of(source)
    if found is None and _is_toolbox(source):
        return "toolbox"
    if found in (None, "delimited") and _FASTTEXT.match(source.decoded.text[:10_000]):
        return "fasttext"
    return found or ("records" if _RECORDS.match(source.decoded.text) else "delimited")


def read_grids(source: Source, ragged: bool = False) -> list[Grid]:
    """One grid, or one for each sheet. If `ragged`, rows of tab-separated text may differ in length."""
    form = table_format_of(source)
    if form == "word":
        raise InputError(
            f"{source.name} is a Word document. To train on it and its translation, use --pair-files."
        )
    grids: list[Grid] = module_of(form).read(source)
    for grid in grids:
        if ragged and grid.separator in ("\t", "|||") and len(set(map(len, grid.rows)) - {1}) > 1:
            grid.separator = None
    return grids


def _is_toolbox(source: Source) -> bool:
    return bool(_TOOLBOX.match(source.decoded.text[:10_000]))


def _root_of(source: Source) -> str:
    root = _XML_ROOT.match(source.decoded.text)
    return root[1] if root else ""


def _holds_strings(source: Source, or_records: bool) -> bool:
    """Whether the file is one JSON value, and neither a list of records nor a list for each column."""
    if source.suffix in (".jsonl", ".ndjson") or not _JSON_OF_STRINGS.match(source.decoded.text):
        return False
    text = strict_json(source.decoded.text).lstrip()
    try:
        whole = json.loads(text, parse_int=float, strict=False)
    except RecursionError:
        return source.suffix in (".json", ".arb")
    except json.JSONDecodeError as error:  # A damaged object, unless more records follow it.
        return source.suffix in (".json", ".arb") and text.startswith("{") and error.msg != "Extra data"
    if isinstance(whole, list):
        return bool(whole) and all(isinstance(each, str) for each in whole)
    lists = [each for each in whole.values() if isinstance(each, list) and each]
    if len(lists) < len(whole) or not lists or (isinstance(lists[0][0], dict) and not or_records):
        return True
    return isinstance(lists[0][0], str) and (len(lists) == 1 or not all(map(meaning_of, whole)))
