import json

import lxml.html
import pytest
from scipy.stats import binomtest
from topics import columns, examples, write
from toy import write_lines

import fewpair
from fewpair.api.evaluate import evaluate
from fewpair.evaluation.comparison import compare
from fewpair.evaluation.report.translator import shares_of_parts
from fewpair.scoring.metrics import accuracy, character_error_rate
from fewpair.scoring.protocols import Candidate
from fewpair.scoring.system import Replay, System

MARKUP = "<img src=x onerror=alert(1)></dd><script>alert(2)</script>"


def difference(ours, theirs, metric=accuracy, name="accuracy"):
    return compare(*({name: metric(each, ["y"] * len(each))} for each in (ours, theirs)))[name]


@pytest.mark.parametrize(("wins", "losses"), [(1, 0), (9, 4), (15, 4), (3, 14)])
def test_the_p_value_is_that_of_the_exact_sign_test(wins, losses):
    ties = "yn" * 20
    found = difference("y" * wins + "n" * losses + ties, "n" * wins + "y" * losses + ties)
    exact = binomtest(wins, wins + losses).pvalue
    assert found.p_value == pytest.approx(exact, abs=0.03)
    assert found.verdict == ("not significant" if exact > 0.05 else "better" if wins > losses else "worse")
    assert found.low <= found.value == pytest.approx(100 * (wins - losses) / (wins + losses + 40))


def test_equal_outputs_do_not_differ_and_fewer_errors_are_better():
    same = difference("yny", "yny")
    assert (same.value, same.low, same.high, same.p_value) == (0, 0, 0, 1)
    assert difference("y" * 20, "n" * 20, character_error_rate, "cer").verdict == "better"


def test_shares_follow_the_weighted_scores():
    pool = [
        Candidate("a", {"strong": 3, "weak": 0, "flat": 9}),
        Candidate("b", {"strong": 0, "weak": 2, "flat": 9}),
    ]
    system = System({"replay": Replay({"x": pool})}, weights={"strong": 1, "weak": 0.5, "flat": 5})
    assert shares_of_parts(system, ["x"]) == [("strong", 1, 75, 100), ("weak", 0.5, 25, 0), ("flat", 5, 0, 0)]


def read_report(path):
    page = lxml.html.parse(path).getroot()
    assert not page.xpath("//script | //img | //*[@src] | //*[@href and @href != 'data:,']")
    return page, lambda name: page.get_element_by_id(name).text_content()


def test_two_translators_are_compared(cli, toy, toy_folder, tmp_path):
    fewpair.train(toy.pairs[:30], method="counts", output=tmp_path / "weak")
    test = write_lines(tmp_path / "test.tsv", [*toy.test, (f"Na {MARKUP}", "Quite other words")])
    command = "evaluate", toy_folder, test, "--against", tmp_path / "weak"
    status, out, _ = cli(*command, "--json", "--report", tmp_path / "report.html")
    scores = json.loads(out)
    assert (status, scores["against"]["bleu"]["verdict"]) == (0, "better")
    page, text_of = read_report(tmp_path / "report.html")
    assert f"{scores['bleu']:.1f}" in text_of("scores")
    assert f"{scores['against']['bleu']['value']:+.1f}" in text_of("comparison")
    assert page.get_element_by_id("worst")[0][1].text == f"Na {MARKUP}"
    assert "Language model" in text_of("parts")
    assert "Alignment" in text_of("typical")
    assert "p = 0.001  better" in cli(*command, "--reverse", "--report", tmp_path / "report.html").out
    page, text_of = read_report(tmp_path / "report.html")
    assert page.findtext(".//h1") == "model in reverse against weak in reverse"
    assert "from the target language to the source language" in page.text_content()
    assert "% of characters" in text_of("scores")


def test_two_classifiers_are_compared(cli, tmp_path):
    for name, count in (("strong", 40), ("weak", 3)):
        fewpair.Classifier().fit(*columns(examples(count))).save(tmp_path / name)
    test = write(tmp_path / "test.tsv", [*examples(50, seed=9), (MARKUP, "<i>odd</i>")])
    command = "evaluate", tmp_path / "strong", test, "--against", tmp_path / "weak"
    status, out, _ = cli(*command, "--json", "--report", tmp_path / "report.html")
    scores = json.loads(out)
    against = scores["against"]["accuracy"]
    assert (status, against["verdict"]) == (0, "better")
    assert against["rival"] + against["value"] == pytest.approx(scores["accuracy"])
    page, text_of = read_report(tmp_path / "report.html")
    assert sum(int(cell.text or 0) for cell in page.find_class("heat")) == 151
    assert MARKUP in text_of("worst")
    assert "<i>odd</i>" in text_of("classes")


def test_a_report_cannot_replace_the_test_or_go_nowhere(cli, toy, toy_folder, tmp_path):
    test = write_lines(tmp_path / "test.tsv", toy.test[:3])
    assert "would replace the input" in cli("evaluate", toy_folder, test, "--report", test).err
    status, out, err = cli("evaluate", toy_folder, test, "--report", tmp_path / "no" / "report.html")
    assert (status, out, "Cannot write" in err) == (2, "", True)


def test_python_gives_what_the_command_prints(cli, toy, toy_model, toy_folder, tmp_path):
    test = write_lines(tmp_path / "test.tsv", toy.test[:10])
    result = evaluate(toy_model, toy.test[:10], report=tmp_path / "report.html")
    printed = json.loads(cli("evaluate", toy_folder, test, "--json").out)
    assert json.loads(json.dumps(result.as_json())) == printed
    assert result["chrf"] == printed["chrf"] > 50
    assert f"{result['chrf']:.1f}" in str(result)
    assert read_report(tmp_path / "report.html")[0].findtext(".//title") == "model on the test"


@pytest.mark.parametrize(
    ("flag", "wanted", "message"),
    [(("--llm", "http://127.0.0.1"), 0, "Nothing is sent"), (("--device", "cuda"), 2, "Leave out --device")],
)
def test_a_part_that_the_model_lacks_is_named(cli, toy, toy_folder, tmp_path, flag, wanted, message):
    status, _, err = cli("evaluate", toy_folder, write_lines(tmp_path / "test.tsv", toy.test[:3]), *flag)
    assert (status, message in err) == (wanted, True)
