import json

import pytest

from fewpair.api.inspect import inspect

TABLE = "My phrases;;\r\n;;\r\nid;German;English\r\n"
TABLE += "1; Tu\u0308r ;door\r\n2;;orphan\r\n3;a\u2028b;007\r\n4;Tür;door\r\n"


@pytest.fixture
def table(tmp_path):
    (tmp_path / "pairs.csv").write_bytes(TABLE.encode("utf-16"))
    return tmp_path / "pairs.csv"


def rows_in(result):
    return [json.loads(line) for line in result.out.splitlines()]


def test_rows_are_those_that_training_gets(cli, table):
    result = cli("inspect", table, "--rows")
    assert rows_in(result) == [["Tür", "door"], ["a\u2028b", "007"], ["Tür", "door"]]
    assert "1 where one side is blank (line 5)" in result.err
    assert rows_in(cli("inspect", table, "--rows", "--source-lang", "en"))[0] == ["door", "Tür"]
    assert rows_in(cli("inspect", table, "--rows", "--columns", "id,3"))[0] == ["1", "door"]


def test_the_report_tells_how_the_file_was_read_and_what_is_wrong(cli, table, tmp_path):
    (tmp_path / "dev.tsv").write_text("Haus\thouse\nTür\tgate\n", encoding="utf-8")
    report = " ".join(cli("inspect", table, "--dev", tmp_path / "dev.tsv").out.split())
    for fact in "3 pairs", "semicolons", "utf-16", "title line 1", "header line 3", "columns German, English":
        assert fact in report
    assert "duplicate: 1 repeating an earlier row (line 7)" in report
    assert "dev overlap: 1" in report


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        ("Yes, it is.\nNo, it is not.\n", "texts"),
        ("a b\tc d\ne f\tg h\n", "pairs"),
        ("".join(f"{'xy'[n % 2]}\tline {n}\n" for n in range(8)), "labelled texts"),
        ("__label__x a b\n", "labelled texts"),
    ],
)
def test_the_kind_of_data_is_recognised(cli, text, kind):
    assert json.loads(cli("inspect", "--json", stdin=text).out)["kind"] == kind


def test_a_model_describes_itself(cli, toy_folder, toy_model):
    assert json.loads(cli("inspect", toy_folder, "--json").out) == json.loads(
        json.dumps(toy_model.describe())
    )
    assert "method: counts" in cli("inspect", toy_folder).out
    assert cli("inspect", toy_folder, "--rows").status == 2


def test_the_function_takes_paths_rows_and_models(table, toy_model):
    found = inspect(table, dev=[("Tür", "gate")])
    assert (found.kind, found.languages, found.rows[0]) == ("pairs", ("de", "en"), ("Tür", "door"))
    assert {each.problem for each in found.findings} >= {"duplicate", "dev_overlap"}
    assert inspect([(f"line {n}", "xy"[n % 2]) for n in range(8)]).labels == {"x": 4, "y": 4}
    assert inspect(["a b", "c d"]).kind == "texts"
    assert inspect(toy_model).understood["method"] == "counts"
