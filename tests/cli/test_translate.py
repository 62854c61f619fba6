import gzip
import json
import subprocess
import sys

import openpyxl
import polib
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from lxml import etree

from fewpair.api.translation.translate_file import translate_file
from fewpair.translation.translator import Translator


@pytest.fixture
def translate(cli, toy_folder, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return lambda *arguments, stdin="": cli("translate", toy_folder, *arguments, stdin=stdin)


@pytest.fixture
def known(toy):
    """A pair that was trained on, so that its translation is certain."""
    return toy.pairs[0]


def started(toy_folder):
    command = [sys.executable, "-m", "fewpair", "translate", toy_folder]
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE)


def test_one_line_comes_out_for_each_line(translate, known):
    broken = [f"{known.source}{inside}{known.source}" for inside in "\r\u2028\x85\f"]
    result = translate(stdin="\r\n".join([known.source, "", " \t", *broken]))
    assert result == (0, "\n".join([known.target, "", "", *[f"{known.target} {known.target}"] * 4, ""]), "")


def test_no_input_gives_no_output(translate):
    assert translate() == (0, "", "")


def test_two_thousand_words_on_a_line_are_all_translated(translate, known):
    count = 2000 // len(known.source.split())
    assert translate(stdin=" ".join([known.source] * count)).out == " ".join([known.target] * count) + "\n"


def test_one_word_gives_a_short_answer(translate, known):
    assert 1 <= len(translate(stdin=known.source.split()[1]).out.split()) <= 3


CARRIED = ["%1$s", "{name}", "{{user.name}}", "<b>42</b>", "https://example.org/a?b=1", "3.14", "👩\u200d🔬"]
CARRIED += ["Ελλάδα", "می\u200cخواهم"]


@settings(max_examples=25)
@given(st.data())
def test_placeholders_and_unseen_letters_come_out_once_wherever_they_stand(toy, toy_model, data):
    words = data.draw(st.sampled_from(toy.test)).source.split()
    carried = data.draw(st.lists(st.sampled_from(CARRIED), min_size=1, unique=True))
    text = " ".join(data.draw(st.permutations(words + carried)))
    output = toy_model.translate([f"<i>{text}</i>"])[0].text
    assert [output.count(each) for each in carried] == [1] * len(carried)
    assert output.index("<i>") < output.index("</i>")


def test_json_alternatives_and_the_reverse_direction(translate, toy, known):
    first, blank = map(
        json.loads, translate("--json", "--nbest", 3, stdin=f"{toy.test[0].source}\n\n").out.splitlines()
    )
    assert first.keys() == blank.keys() >= {"text", "scores", "confidence", "unfamiliar", "alternatives"}
    texts = [each["text"] for each in (first, *first["alternatives"])]
    assert translate("--nbest", 3, stdin=toy.test[0].source).out == "\t".join(texts) + "\n"
    assert 1 < len(texts) <= 3
    assert translate("--reverse", "--threads", 1, stdin=known.target).out == known.source + "\n"


def test_a_glossary_is_a_file_of_pairs(translate, known, tmp_path):
    (tmp_path / "terms.csv").write_text(f"target;source\nsea lion;{known.source.split()[1]}\n")
    assert "sea lion" in translate("--glossary", "terms.csv", stdin=known.source).out


def test_compressed_utf16_in_and_compressed_text_out(translate, known, tmp_path):
    translate("-o", "out.txt.gz", stdin=gzip.compress(known.source.encode("utf-16")))
    assert gzip.decompress((tmp_path / "out.txt.gz").read_bytes()).decode() == known.target + "\n"


def test_a_failure_leaves_the_old_output(translate, tmp_path, monkeypatch):
    def fail_on_second_batch(self, texts, **options):
        if "last" in texts:
            raise OSError(28, "No space left on device")
        return real(self, texts, **options)

    real = Translator.translate
    monkeypatch.setattr(Translator, "translate", fail_on_second_batch)
    (tmp_path / "out.txt").write_text("old")
    result = translate("-o", "out.txt", "--overwrite", stdin="\n" * 1000 + "last")
    assert (result.status, [path.read_text() for path in tmp_path.iterdir()]) == (2, ["old"])
    assert "out.txt: No space left" in result.err


def test_a_table_is_filled_or_answered_in_lines(translate, known, tmp_path):
    (tmp_path / "a.csv").write_text(f"id,text\n1,{known.source}\n2,\n")
    assert translate("a.csv").out == f"id,text,translation\n1,{known.source},{known.target}\n2,,\n"
    translate("a.csv", "-o", "a.txt")
    assert (tmp_path / "a.txt").read_text() == f"{known.target}\n\n"
    assert (
        translate("--columns", 2, stdin=f"x y\t{known.source}\n").out.split("\t")[-1] == known.target + "\n"
    )


def test_a_workbook_is_filled_in_place(translate, known, tmp_path):
    book = openpyxl.Workbook()
    book.active.append([known.source])
    book.save(tmp_path / "a.xlsx")
    assert translate("a.xlsx").out == known.target + "\n"
    translate("a.xlsx", "-o", "a.xlsx")
    assert list(openpyxl.load_workbook(tmp_path / "a.xlsx").active.values) == [known]


def test_catalogues_are_filled(translate, known, tmp_path):
    result = translate(stdin=f'msgid "{known.source}\\n"\nmsgstr ""\n\nmsgid "a"\nmsgstr "b"\n')
    assert [(entry.msgstr, entry.fuzzy) for entry in polib.pofile(result.out)] == [
        (known.target + "\n", True),
        ("b", False),
    ]
    unit = f'<trans-unit id="1"><source><g id="1">{known.source}</g></source></trans-unit>'
    (tmp_path / "a.xlf").write_text(f'<xliff version="1.2"><file><body>{unit}</body></file></xliff>')
    target = etree.fromstring(translate("a.xlf").out).find(".//target")
    assert [child.attrib for child in target] == [{"id": "1"}]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["absent.txt"], "no file named absent.txt"),
        (["."], "is a folder"),
        (["a.txt", "-o", "a.txt"], "would replace the input"),
        (["a.txt", "-o", "b.docx"], "cannot be a .docx file"),
        (["a.csv", "-o", "b.po"], "cannot be a .po file"),
        (["a.txt", "--json", "-o", "b.xlsx"], "not a .xlsx file"),
        (["a.txt", "--format", "morse"], "no format named 'morse'"),
        (["a.csv", "--columns", "body"], "no column 'body'"),
        (["a.txt", "-o", "absent/b.txt"], "Cannot write"),
        (["a.txt", "--glossary", "a.txt"], "a.txt, line 1"),
        (["a.po", "--nbest", 2], "holds one translation"),
    ],
)
def test_a_mistake_gets_a_message_and_changes_nothing(translate, arguments, message, tmp_path):
    files = {"a.txt": "a\n", "a.csv": "text\na\n", "a.po": 'msgid "a"\nmsgstr ""\n'}
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    result = translate(*arguments)
    assert (result.status, result.out) == (2, "")
    assert message in result.err
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == files


def test_a_pipe_is_answered_line_by_line_and_may_close_early(toy_folder, known):
    with started(toy_folder) as process:
        for line, answer in (known.source, known.target), ("", ""), ("ß", "ß"):
            process.stdin.write(line.encode() + b"\n")
            process.stdin.flush()
            assert process.stdout.readline().decode() == answer + "\n"
        process.stdout.close()
        process.stdin.write(b"one more\n")
        process.stdin.close()
        assert (process.stderr.read(), process.wait()) == (b"", 0)


@pytest.mark.parametrize(
    ("rest", "message"),
    [(b"\xff\n", b"not valid utf-8"), (b"a" * 5_000_000, b"the limit")],
    ids=["encoding", "endless"],
)
def test_a_fault_in_a_pipe_names_its_line(toy_folder, rest, message):
    with started(toy_folder) as process:
        process.stdin.write("ß\n".encode())
        process.stdin.flush()
        process.stdout.readline()
        _, errors = process.communicate(rest)
    assert (process.returncode, b"standard input, line 2" in errors, message in errors) == (2, True, True)


def test_the_function_takes_paths_and_objects_in_memory(toy_model, toy_folder, known, tmp_path):
    catalogue = f'msgid "{known.source}"\nmsgstr ""\n'.encode()
    filled = f'#, fuzzy\nmsgid "{known.source}"\nmsgstr "{known.target}"\n'.encode()
    assert translate_file(toy_model, catalogue).content == filled
    assert translate_file(toy_model, [known.source, ""]).content == f"{known.target}\n\n".encode()
    (tmp_path / "a.po").write_bytes(catalogue)
    with (tmp_path / "a.po").open("rb") as file:
        result = translate_file(toy_folder, file, tmp_path / "b.po")
    assert (result.texts, result.content, (tmp_path / "b.po").read_bytes()) == (1, None, filled)
