import json
from dataclasses import replace

import pytest
from toy import share_right, write_lines

import fewpair
from fewpair.ngram.arpa import arpa_lines
from fewpair.translation import demo


@pytest.fixture
def pairs(toy, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return write_lines(tmp_path / "pairs.tsv", toy.pairs)


def test_the_summary_tells_what_happened(cli, toy, pairs, tmp_path):
    left, right = (
        write_lines(tmp_path / name, [*side, last])
        for name, side, last in zip("ab", zip(*toy.dev, strict=True), ("Na.", ""), strict=True)
    )
    text = write_lines(tmp_path / "text.txt", toy.target_text[:500])
    status, out, err = cli(
        "train", "--pairs", pairs, "--pair-files", left, right, "--target-text", text, "-o", "my model"
    )
    assert (status, out) == (0, "")
    for expected in (
        "210 used from 2 files; 1 dropped",
        "chrF) on 40 pairs held out",
        "Near-twins",
        "Unpaired text  added",
        "fewpair translate 'my model'",
    ):
        assert expected in err
    assert fewpair.load("my model").describe()["training"] == {
        "steps": 0,
        "resumed_from_step": None,
        "processes": 1,
    }


def test_flags_override_the_config_file(cli, pairs, tmp_path):
    config = write_lines(tmp_path / "c.toml", ["seed = 3", "unit = 'char'", "[counts]", "beam = 5"])
    assert (
        cli(
            "train", "--pairs", pairs, "--config", config, "--unit", "word", "--copy", "none", "-o", "m"
        ).status
        == 0
    )
    record = fewpair.load("m").describe()
    assert (record["options"]["seed"], record["options"]["counts"]["beam"]) == (3, 5)
    assert (record["units"], record["policy"]["copy"]) == (["word", "word"], [])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "no pairs"),
        (["--pairs", "missing.tsv"], "missing.tsv"),
        (["--pairs", "empty"], "empty"),
        (["--pairs", "binary"], "binary"),
        (["--pairs", "few.tsv"], "Too few pairs"),
        (["--pair-files", "few.tsv", "pairs.tsv"], "150"),
        (["--pairs", "pairs.tsv", "--target-text", "missing.txt"], "missing.txt"),
        (["--pairs", "pairs.tsv", "--method", "magic"], "no method 'magic'"),
        (["--pairs", "pairs.tsv", "--unit", "syllable"], "'unit'"),
        (["--pairs", "pairs.tsv", "--minutes", "0"], "above zero"),
        (["--pairs", "pairs.tsv", "--config", "typo.toml"], "counts.baem"),
    ],
)
def test_bad_input_gets_one_message_and_leaves_nothing(cli, toy, pairs, tmp_path, arguments, message):
    (tmp_path / "empty").touch()
    (tmp_path / "binary").write_bytes(bytes(range(256)) * 8)
    write_lines(tmp_path / "few.tsv", toy.pairs[:3])
    write_lines(tmp_path / "typo.toml", ["[counts]", "baem = 3"])
    status, _, err = cli("train", *arguments, "-o", "m")
    assert status == 2
    assert message in err
    assert err.count("\n") == 1
    assert not (tmp_path / "m").exists()


def test_a_folder_that_holds_something_else_is_left_alone(cli, pairs, tmp_path):
    status, _, err = cli("train", "--pairs", pairs, "-o", tmp_path)
    assert (status, list(tmp_path.iterdir())) == (2, [pairs])
    assert "not a model" in err


def test_evaluate(cli, toy, toy_folder, toy_model, tmp_path):
    test = write_lines(tmp_path / "test.tsv", toy.test + toy.pairs[:20])
    for flags in ([], ["--reverse"]):
        scores = json.loads(cli("evaluate", toy_folder, test, "--json", *flags).out)
        assert scores["unseen_accuracy"] == pytest.approx(100 * share_right(toy_model, toy.test, bool(flags)))
        assert scores["intervals"]["bleu"][0] < scores["bleu"] < scores["intervals"]["bleu"][1]
    table = cli("evaluate", toy_folder, test).out
    assert all(word in table for word in ("BLEU", "chrF", "ROUGE-L", "tok:13a", "95%"))


def test_update_takes_in_corrections(cli, toy, toy_folder, tmp_path):
    corrections = [(toy.pairs[0].source, "Mended.")] + [
        (f"Na zuzu wa {n}.", f"The quark a {n}.") for n in range(3)
    ]
    assert (
        cli(
            "update",
            toy_folder,
            "--pairs",
            write_lines(tmp_path / "new.tsv", corrections),
            "-o",
            tmp_path / "m",
        ).status
        == 0
    )
    mended, fresh = fewpair.load(tmp_path / "m").translate([toy.pairs[0].source, "Wa zuzu?"])
    assert mended.text == "Mended."
    assert "quark" in fresh.text
    assert "zuzu" in fewpair.load(tmp_path / "m").translate(["A quark?"], reverse=True)[0].text


@pytest.mark.parametrize("flag", ["--target-text", "--language-model"])
def test_update_swaps_the_language_model_alone(cli, toy, toy_model, tmp_path, flag):
    old = fewpair.train(toy.pairs, output=tmp_path / "old", counts={"trials": False})
    lines = (
        toy.target_text if flag == "--target-text" else arpa_lines(toy_model.backward.confidence.source_model)
    )
    assert (
        cli(
            "update", tmp_path / "old", flag, write_lines(tmp_path / "text", lines), "-o", tmp_path / "new"
        ).status
        == 0
    )
    new = fewpair.load(tmp_path / "new")
    before, after = (model.forward.system.proposers["phrases"] for model in (old, new))
    assert (after.table.features == before.table.features).all()
    assert len(after.language_model.vocabulary) > len(before.language_model.vocabulary) + 100
    assert share_right(new, toy.test) >= share_right(old, toy.test)


def test_the_demo_shows_a_gain_from_unpaired_text(cli, monkeypatch):
    data = demo.demo_data()
    fewer = {
        "test": data.test[:300],
        "pronunciations": data.pronunciations[:2000],
        "spellings": data.spellings[:20_000],
    }
    monkeypatch.setattr(demo, "demo_data", lambda: replace(data, **fewer))
    status, out, _ = cli("demo")
    row = next(line for line in out.splitlines() if line.startswith("Spelling, words right"))
    alone, helped = (float(cell.rstrip("%")) for cell in row.split()[-2:])
    assert status == 0
    assert helped > alone + 10


def test_the_summary_tells_how_many_pairs_were_parted(cli, toy, pairs, tmp_path):
    config = write_lines(tmp_path / "c.toml", ["paired_share = 0.25"])
    status, _, err = cli("train", "--pairs", pairs, "--config", config, "-o", tmp_path / "model")
    assert status == 0
    assert f"{len(toy.pairs) * 3 // 4} of the pairs became unpaired text" in err
