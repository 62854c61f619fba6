"""`translate -o` into a file or folder that exists."""

import json
import shutil
from dataclasses import replace
from pathlib import Path

import pytest

import fewpair
from fewpair.corpus import read_aligned
from fewpair.corpus.formats.fieldwork.books import DRAFT_REMARK

BOOK = "\\id MRK\n\\c 1\n\\p\n\\v 1 {0}\n\\v 2 {1}\n\\v 3 {2}\n"
PO = 'msgid ""\nmsgstr "Language: {language}\\n"\n\nmsgid "{0}"\nmsgstr "{1}"\n'


@pytest.fixture
def translate(cli, toy_folder, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return lambda *arguments: cli("translate", toy_folder, *arguments)


@pytest.fixture
def named(toy_model):
    return replace(toy_model, record=toy_model.record | {"source_lang": "de", "target_lang": "en"})


def write(name, text):
    (path := Path(name)).parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode())
    return path


@pytest.mark.parametrize(
    ("name", "source", "before", "after"),
    [
        (
            "a.json",
            '{{"a": "{0}", "b": "{1}", "c": "{2}"}}',
            '{{\r\n\t"a" : "Mine",\r\n\t"b": "",\r\n\t"own": 1\r\n}}',
            '{{\r\n\t"a" : "Mine",\r\n\t"b": "{1}",\r\n\t"c": "{2}",\r\n\t"own": 1\r\n}}',
        ),
        ("a.yml", "a: {0}\nb: {1}\nc: {2}\n", "# Note\na:  Mine\n", "# Note\na:  Mine\nb: {1}\nc: {2}\n"),
        (
            "a.usfm",
            BOOK,
            "\\id MRK\n\\c 1\n\\s Ours\n\\p\n\\v 1 Mine\n\\v 2\n",
            "\\id MRK\n\\c 1\n\\s Ours\n\\p\n\\v 1 Mine\n\\v 2 {1}\n\\v 3 {2}\n",
        ),
        ("a.txt", "{0}\n{1}\n\n{2}\n", "Mine\r\n\r\n\r\n\r\n", "Mine\r\n{1}\r\n\r\n{2}\r\n"),
    ],
    ids=lambda value: value[:6],
)
def test_only_what_is_lacking_is_filled(translate, toy, name, source, before, after):
    sources, targets = zip(*toy.pairs[:3], strict=True)
    write(f"in/{name}", source.format(*sources))
    output = write(name, before.format())
    assert "filled 2 and kept" in translate(f"in/{name}", "-o", name).err
    assert output.read_bytes().decode().replace(f"\n{DRAFT_REMARK}", "") == after.format(*targets)
    assert "filled 0 and kept" in translate(f"in/{name}", "-o", name).err
    assert translate(f"in/{name}", "-o", name, "--overwrite").status == 0
    assert "Mine" not in output.read_text()


@pytest.mark.parametrize(("name", "output"), [("a.md", "b.md"), ("a.txt", "b.txt"), ("a.txt", "b.csv")])
def test_any_other_file_is_refused_or_skipped(translate, name, output):
    write(f"in/{name}", "Na\n")
    for path in write(output, "Mine\n"), write(f"out/{name}", "Mine\n"):
        result = translate("in", "-o", "out") if path.parent.name else translate(f"in/{name}", "-o", output)
        assert (result.status, path.read_text()) == (0 if path.parent.name else 2, "Mine\n")
        assert ("Skipped 1 file" if path.parent.name else "--overwrite") in result.err


def test_a_book_is_found_by_its_code_and_its_drafts_are_never_learned(translate, toy):
    sources, targets = zip(*toy.pairs[:3], strict=True)
    write("in/mark.usfm", BOOK.format(*sources))
    book = write("out/42MRKours.SFM", BOOK.format("Mine", "", ""))
    translate("in", "-o", "out")
    assert sorted(path.name for path in Path("out").iterdir()) == [book.name, f"{book.name}.drafts.tsv"]
    assert Path(f"{book}.drafts.tsv").read_text().splitlines()[1].startswith("MRK 1:2\t1.0\t")
    book.write_text(book.read_text().replace(targets[2], "Edited"))
    rows = read_aligned("in", "out")
    assert (rows.keys, [target for _, target in rows.items]) == (["MRK 1:1", "MRK 1:3"], ["Mine", "Edited"])


def test_a_template_adds_its_entries_to_a_catalogue(named, toy, tmp_path):
    template = write(tmp_path / "app.pot", PO.format(toy.pairs[0].source, "", language=""))
    catalogue = write(tmp_path / "en.po", PO.format("Old", "Mine", language="en"))
    assert fewpair.translate_file(named, template, catalogue).kept == 1
    assert 'msgid "Old"\nmsgstr "Mine"\n' in catalogue.read_text()
    assert f'#, fuzzy\nmsgid "{toy.pairs[0].source}"\nmsgstr "{toy.pairs[0].target}"' in catalogue.read_text()


def test_a_file_in_another_language_is_refused(named, tmp_path):
    polish = write(tmp_path / "pl.po", PO.format("Na", "", language="pl"))
    for output in None, polish:
        with pytest.raises(fewpair.InputError, match="asks for pl, and the model writes en"):
            fewpair.translate_file(named, polish, output)
    with pytest.raises(fewpair.InputError, match="is in pl, and not in en"):
        fewpair.translate_file(
            named, write(tmp_path / "de.yml", "de:\n  a: Na\n"), write(tmp_path / "b.yml", "pl:\n  b: c\n")
        )


def test_doubtful_drafts_are_left_out_and_results_carry_their_keys(translate, toy):
    source, target = toy.pairs[0]
    write("a.json", json.dumps({"known": source, "new": "Xyzzy plugh quux."}))
    assert json.loads(translate("a.json", "--min-confidence", 0.9).out) == {"known": target}
    lines = translate("a.json", "--json", "--min-confidence", 0.9).out.splitlines()
    assert [(each["key"], each["text"]) for each in map(json.loads, lines)] == [
        ("known", target),
        ("new", ""),
    ]


def test_a_folder_may_be_translated_into_the_one_around_it(translate, toy):
    write("site/de/a.md", toy.pairs[0].source)
    translate("site/de", "-o", "site")
    assert Path("site/a.md").read_text() == toy.pairs[0].target


def test_a_glossary_whose_header_runs_the_other_way_is_turned(translate, toy):
    word = toy.test[0].source.split()[1]
    write("a.txt", toy.test[0].source)
    for rows in f"en,de\nlynx,{word}\n", f"de,en\n{word},lynx\n":
        assert "lynx" in translate("a.txt", "--glossary", write("terms.csv", rows)).out


def test_lines_in_a_tsv_file_are_no_formulas(translate):
    translate(write("a.txt", "=1+1\n"), "-o", "b.tsv")
    assert Path("b.tsv").read_text().startswith("'=")


def test_a_model_that_names_no_language_goes_by_its_folders_name(cli, toy_folder, tmp_path):
    model, catalogue = shutil.copytree(toy_folder, tmp_path / "de-en"), tmp_path / "pl.po"
    catalogue.write_text('msgid ""\nmsgstr "Language: pl\\n"\n\nmsgid "Na kimimu"\nmsgstr ""\n')
    assert "asks for pl, and the model writes en" in cli("translate", model, catalogue).err
    assert cli("translate", model, "--format", "yaml", stdin="de:\n  a: Na kimimu\n").out.startswith("en:")
