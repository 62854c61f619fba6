"""Whole files through `translate`: the output's name, the last check, and each ecosystem's own parser."""

import csv
import json
import logging
import shutil
from dataclasses import replace
from pathlib import Path

import openpyxl
import pysubs2
import pytest
import usfmtc
from moz.l10n.resource import parse_resource
from ruamel.yaml import YAML

from fewpair.api.translation.translate_file import translate_file
from fewpair.corpus import read_pairs
from fewpair.corpus.output import write_table
from fewpair.translation.translator import Translator

DOCUMENTS = Path(__file__).parent.parent / "corpus" / "documents"


@pytest.fixture
def translate(cli, toy_folder, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return lambda *arguments, stdin="": cli("translate", toy_folder, *arguments, stdin=stdin)


@pytest.fixture
def known(toy):
    return toy.pairs[0]


def changing(monkeypatch, change):
    """Makes every translator give `change(source)`."""
    real = Translator.translate
    monkeypatch.setattr(
        Translator,
        "translate",
        lambda self, texts, **options: [
            replace(each, text=change(text), scores={})
            for text, each in zip(texts, real(self, [""] * len(texts)), strict=True)
        ],
    )


def usx(path):
    book = usfmtc.readFile(str(path), informat="usfm", keepparser=True)
    parts = [(each.tag, each.attrib) for each in book.getroot().iter() if each.get("style") != "rem"]
    return book.parser.errors, parts


def keys(value):
    return {key: keys(each) for key, each in value.items()} if isinstance(value, dict) else type(value)


STRUCTURE = {
    "book.usfm": usx,
    "film.srt": lambda path: [(cue.start, cue.end, bool(cue.plaintext)) for cue in pysubs2.load(str(path))],
    "strings.json": lambda path: keys(json.loads(path.read_bytes())),
    "en.yml": lambda path: keys(*YAML(typ="safe", pure=True).load(path).values()),
    **dict.fromkeys(
        ["strings.xml", "app.properties", "app.ftl"],
        lambda path: [entry.id for entry in parse_resource(str(path)).all_entries()],
    ),
}


def test_a_folder_is_translated_and_each_format_has_its_structure_for_its_own_parser(
    toy_model, tmp_path, monkeypatch
):
    changing(monkeypatch, lambda text: f"L'ü: “{text}” & so")
    shutil.copytree(DOCUMENTS, tmp_path / "in", ignore=shutil.ignore_patterns("*.usfm"))
    result = translate_file(toy_model, tmp_path / "in", tmp_path / "out")
    translate_file(toy_model, DOCUMENTS / "book.usfm", tmp_path / "out" / "book.usfm")
    assert (result.failed, result.texts) == ([], 65)
    for name, structure in STRUCTURE.items():
        assert (tmp_path / "out" / name).read_bytes() != (DOCUMENTS / name).read_bytes()
        assert structure(tmp_path / "out" / name) == structure(DOCUMENTS / name)


def test_a_real_model_keeps_the_markup_of_every_format(toy_model):
    for path in DOCUMENTS.iterdir():
        assert translate_file(toy_model, path).failed == []


def test_a_draft_that_loses_a_placeholder_is_left_out_and_counted(toy_model, monkeypatch, caplog):
    changing(
        monkeypatch,
        lambda text: text.replace("{name}", "").replace("%s", "%s %s").upper().replace("%S", "%s"),
    )
    with caplog.at_level(logging.INFO, "fewpair"):
        result = translate_file(toy_model, b'{"a": "Hi {name}", "b": "Bye", "c": "See %s"}')
    assert (result.content, result.failed, result.texts) == (
        b'{"b": "BYE"}',
        ["a", "c"],
        1,
    )
    assert "2 left untranslated" in caplog.text
    page = translate_file(toy_model, b"<html><p>Hi {name}<p>Bye</html>")
    assert page.content.endswith(b"<p>[not translated] Hi {name}<p>BYE</html>")


def test_standard_input_is_told_by_content_or_by_name(translate, known):
    assert translate(stdin=json.dumps({"a": known.source})).out == json.dumps({"a": known.target})
    assert translate("--format", "yaml", stdin=f"a: {known.source}\n").out == f"a: {known.target}\n"
    assert translate(stdin="<?xml version='1.0'?><a>b</a>").status == 2
    assert translate(stdin=f"{known.source}\n<range>\n\n").out == f"{known.target}\n<range>\n\n"


def test_a_document_is_never_replaced_by_its_translation(translate, tmp_path):
    (tmp_path / "a.md").write_text("# Na\n")
    assert "would replace the input" in translate("a.md", "-o", "a.md").err


@pytest.mark.parametrize("suffix", ["csv", "xlsx", "jsonl", "json", "tmx"])
@pytest.mark.parametrize("name", ["a.txt", "a.tsv", "a.md"])
def test_the_name_of_the_output_decides_its_format(toy_model, known, name, suffix, tmp_path):
    (tmp_path / name).write_text(f"{known.source}\n")
    model = replace(toy_model, record=toy_model.record | {"source_lang": "de", "target_lang": "en"})
    translate_file(model, tmp_path / name, tmp_path / f"b.{suffix}")
    assert read_pairs(tmp_path / f"b.{suffix}").items == [known]


def test_subtitles_change_format_and_an_unknown_ending_keeps_it(translate, known, tmp_path):
    (tmp_path / "a.srt").write_text(f"1\n00:00:01,000 --> 00:00:02,000\n{known.source}\n")
    for name in "b.vtt", "b.draft":
        translate("a.srt", "-o", name)
    assert (tmp_path / "b.draft").read_text() == f"1\n00:00:01,000 --> 00:00:02,000\n{known.target}\n"
    assert (
        tmp_path / "b.vtt"
    ).read_text().split() == f"WEBVTT 1 00:00:01.000 --> 00:00:02.000 {known.target}".split()
    translate(DOCUMENTS / "film.vtt", "-o", "c.srt")
    assert [cue.start for cue in pysubs2.load("c.srt")] == [1500, 3000, 5000]


def test_a_new_table_keeps_text_as_text(tmp_path):
    rows = [["=1+1", 'a, "b"\nc'], ["früh", 0.5]]
    write_table(["x", "y"], rows, tmp_path / "a.xlsx")
    write_table(["x", "y"], rows, tmp_path / "a", like=".csv")
    sheet = openpyxl.load_workbook(tmp_path / "a.xlsx").active
    assert (list(map(list, sheet.values))[1:], sheet["A2"].data_type) == (rows, "s")
    with (tmp_path / "a").open(encoding="utf-8-sig", newline="") as file:
        assert list(csv.reader(file)) == [["x", "y"], ["'=1+1", 'a, "b"\nc'], ["früh", "0.5"]]


def test_the_blank_cells_of_the_target_column_are_filled(toy_model, known, tmp_path):
    text = 'key;de;en;note\r\na;{0};{1};"x\r\ny"\r\nb;{0};done;\r\nc;;;\r\nd;{0}{2}\r\n'
    (tmp_path / "a.csv").write_bytes(text.format(known.source, "", "").encode())
    expected = text.format(known.source, known.target, f";{known.target}").encode()
    model = replace(toy_model, record=toy_model.record | {"source_lang": "de", "target_lang": "en"})
    assert translate_file(model, tmp_path / "a.csv").content == expected
    assert translate_file(toy_model, tmp_path / "a.csv", columns="de,en").content == expected


def test_a_workbook_shows_the_cells_that_were_filled(toy_model, known, tmp_path):
    book = openpyxl.Workbook()
    for row in ["de", "en", "note"], [known.source, None, "x"], [known.source, "done"]:
        book.active.append(row)
    book.active.column_dimensions.group("D", "XFD", hidden=True)
    book.save(tmp_path / "a.xlsx")
    translate_file(toy_model, tmp_path / "a.xlsx", tmp_path / "b.xlsx", columns="de,en")
    translate_file(toy_model, tmp_path / "b.xlsx", tmp_path / "b.xlsx", columns="de")
    sheet = openpyxl.load_workbook(tmp_path / "b.xlsx").active
    assert list(sheet.values)[1:] == [(*known, "x", known.target), (known.source, "done", None, known.target)]
    assert [(each.min, each.max, each.hidden) for each in sheet.column_dimensions.values()] == [
        (4, 4, False),
        (5, 16384, True),
    ]


def test_notes_are_counted_in_the_summary(translate, monkeypatch):
    real = Translator.translate
    monkeypatch.setattr(
        Translator,
        "translate",
        lambda self, texts, llm, **_: [replace(each, note=f"{llm} was slow.") for each in real(self, texts)],
    )
    assert "2 of the texts: the server was slow." in translate("--llm", "the server", stdin="Na\nwa\n").err
