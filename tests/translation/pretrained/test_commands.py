import json
import shutil

import pytest
from toy import share_right, write_lines

import fewpair
from fewpair.translation.methods.pretrained.reranking import FEATURE


@pytest.fixture
def files(toy, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    parts = {"pairs": toy.pairs[:80], "dev": toy.dev[:12], "target-text": toy.target_text[:100]}
    return [
        each for name, lines in parts.items() for each in (f"--{name}", write_lines(tmp_path / name, lines))
    ]


def test_a_language_model_reranks_and_travels_with_the_model(cli, toy, gpt, files):
    shutil.copytree(gpt, "borrowed")
    status, _, err = cli("train", *files, "--pretrained", "borrowed", "-o", "model")
    assert (status, "borrowed added" in err) == (0, True)
    shutil.rmtree("borrowed")
    answer = json.loads(cli("translate", "model", "--json", stdin=toy.test[0].source).out)
    assert answer["scores"].keys() >= {FEATURE, "language_model", "channel"}
    assert answer["alignment"]


def test_a_finished_model_takes_a_language_model_and_further_updates(
    cli, toy, toy_folder, toy_model, gpt, tmp_path
):
    new = tmp_path / "new"
    for old in (toy_folder, new):
        status, _, err = cli("update", old, "--language-model", gpt, "-o", new)
        assert (status, "With the new language model" in err) == (0, True)
    # Its weights are random, and tuning must find that out.
    assert share_right(fewpair.load(new), toy.test) >= share_right(toy_model, toy.test) - 0.05
    assert cli("update", new, "--pairs", write_lines(tmp_path / "more.tsv", toy.test), "-o", new).status == 0
    model = fewpair.load(new)
    assert model.describe()["updates"][:2] == [{"pretrained": "tiny-gpt2"}] * 2
    assert FEATURE in model.translate(["Na wa."])[0].scores


@pytest.mark.parametrize("has_text", [False, True])
def test_no_weight_is_tuned_on_pairs_that_the_model_knows(cli, toy, gpt, tmp_path, has_text):
    text = toy.target_text[:100] if has_text else None
    old = fewpair.train(toy.pairs[:60], target_text=text, method="counts", output=tmp_path / "old")
    status, _, err = cli("update", tmp_path / "old", "--language-model", gpt, "-o", tmp_path / "new")
    assert (status, "gets a usual weight" in err) == (0, has_text)
    assert fewpair.load(tmp_path / "new").record["dev"]["score"] < old.record["dev"]["score"] + 25


def test_an_encoder_decoder_is_fine_tuned_and_resumed(cli, toy, t5, files, tmp_path):
    config = ["[network]", "batch_tokens = 400", "learning_rate = 0.01", "check_every = 5", "beam = 2"]
    command = [
        "train",
        *files,
        "--pretrained",
        t5,
        "--config",
        write_lines(tmp_path / "c.toml", config),
        "-o",
        "m",
    ]
    assert cli(*command, "--steps", 5).status == 0
    assert cli(*command, "--steps", 20, "--resume").status == 0
    log = [json.loads(line) for line in (tmp_path / "m" / "training-log.jsonl").read_text().splitlines()]
    assert log[-1]["score"] > log[0]["score"] + 0.5
    model = fewpair.load("m")
    assert [model.record["training"][name] for name in ("steps", "resumed_from_step")] == [20, 5]
    assert model.translate([toy.test[0].source])[0].scores.keys() >= {
        "pretrained_direct",
        "pretrained_channel",
    }


def test_mistakes_are_named(cli, toy, toy_folder, gpt, t5, files, tmp_path):
    chinese = write_lines(tmp_path / "zh.tsv", [(f"狗{source}", target) for source, target in toy.pairs])
    for command, cause in [
        (["train", *files, "--pretrained", tmp_path], "no config.json"),
        (["train", *files, "--pretrained", t5, "--method", "lstm"], "Leave out --method"),
        (["train", "--pairs", chinese, "--pretrained", t5], "as in '狗Na'"),
        (["update", toy_folder, "--language-model", t5], "Name a pretrained language model"),
        (["update", toy_folder, "--language-model", "typo.arpa"], "typo.arpa"),
    ]:
        status, _, err = cli(*command, "-o", "m")
        assert (status, cause in err) == (2, True), err
