import os
import shutil
import sys

import pytest

from fewpair.common.errors import InputError
from fewpair.corpus import check_output


@pytest.fixture
def text(tmp_path):
    (tmp_path / "in").mkdir()
    (path := tmp_path / "in" / "a.txt").write_text("a person's work\n")
    return path


@pytest.mark.parametrize("link", [os.link, os.symlink])
def test_an_input_is_known_under_another_name(text, tmp_path, link):
    link(text, tmp_path / "b.txt")
    for given in text, str(text), [text], [(str(text), "other")], {"kdc": text}, text.parent:
        with pytest.raises(InputError, match="would replace the input"):
            check_output(tmp_path / "b.txt", None, given)


def test_redirected_input_and_output_are_known(text, monkeypatch):
    with text.open("r+") as file:
        monkeypatch.setattr(sys, "stdin", file)
        with pytest.raises(InputError, match="standard input"):
            check_output(text, "-")
        monkeypatch.setattr(sys, "stdout", file)
        with pytest.raises(InputError, match="would replace the input"):
            check_output("-", text)


def test_other_outputs_pass(text, tmp_path):
    (tmp_path / "manifest.json").write_text('{"name": "an extension"}')
    for output in tmp_path / "new.txt", tmp_path / "manifest.json", "-", os.devnull, None:
        check_output(output, text, os.devnull, ["a line", "x" * 9000], [("a", "b")], iter([]))


COMMANDS = [
    "translate {model} pairs.tsv --format text -o",
    "check {model} pairs.tsv -o",
    "suggest {model} pairs.tsv --columns 1 -o",
    "evaluate {model} pairs.tsv --report",
    "export {model} --dictionary",
    "export {model} --arpa",
]


@pytest.mark.parametrize("command", COMMANDS)
def test_every_command_spares_what_is_in_its_way(cli, toy, toy_folder, tmp_path, monkeypatch, command):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(toy_folder, "model")
    (tmp_path / "pairs.tsv").write_text("".join(f"{a}\t{b}\n" for a, b in toy.dev))
    os.link("pairs.tsv", "alias")
    (tmp_path / "locked").write_text("kept")
    (tmp_path / "locked").chmod(0o444)
    cases = {"model/manifest.json": "file of a model", "locked": "read-only", "out.docx": "cannot be a .docx"}
    cases |= {} if "export" in command else {"alias": "would replace the input"}
    before = {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}
    for output, message in cases.items():
        result = cli(*command.format(model="model").split(), output)
        assert (result.status, message in result.err) == (2, True), result.err
    assert {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()} == before


def test_a_glossary_is_an_input(cli, toy_folder, text):
    (glossary := text.with_name("g.tsv")).write_text("a\tb\n")
    assert "would replace" in cli("translate", toy_folder, text, "--glossary", glossary, "-o", glossary).err
