import json
import shutil

import pytest
from toy import share_right, write_lines

import fewpair
from fewpair.neural.pretrained.proposers import TranslationProposer
from fewpair.scoring.protocols import RunsOnDevice, parts_of
from fewpair.translation.methods.pretrained import trial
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
    assert [each["pretrained"] for each in model.describe()["updates"][:2]] == ["tiny-gpt2"] * 2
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
    config.insert(0, "lora_rank = 0")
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


def test_a_model_that_adds_nothing_is_left_out(toy, save_family):
    data = {"pairs": toy.pairs[:80], "dev": toy.dev[:12]}
    model = fewpair.train(
        **data, pretrained=save_family("m2m100"), fine_tune=False, source_lang="de", target_lang="en"
    )
    assert "tiny-m2m100 added nothing, and is left out" in " ".join(model.record["notes"])
    assert not list(parts_of(model.forward.system, RunsOnDevice))
    sources = [source for source, _ in toy.test]
    assert model.translate(sources) == fewpair.train(**data).translate(sources)


def test_lora_learns_new_letters_and_a_new_tag(toy, save_family, tmp_path, monkeypatch):
    # No tiny network beats the counts in a few steps, so it is kept whatever it scores.
    monkeypatch.setattr(trial, "HOPELESS", 0)
    monkeypatch.setattr(trial, "MIN_GAIN", -100)
    pairs, dev = (
        [(source, target.replace("b", "ŋ")) for source, target in each]
        for each in (toy.pairs[:60], toy.dev[:6])
    )
    network = {"batch_tokens": 400, "learning_rate": 0.02, "warmup": 2, "check_every": 4, "beam": 2}
    languages = {"source_lang": "de", "target_lang": "wal"}
    folder = save_family("madlad")
    fewpair.train(pairs, dev=dev, pretrained=folder, steps=12, network=network, output=tmp_path, **languages)
    log = [json.loads(line) for line in (tmp_path / "training-log.jsonl").read_text().splitlines()]
    assert log[-1]["score"] > log[0]["score"]
    model = fewpair.load(tmp_path)
    (proposer,) = parts_of(model.forward.system, TranslationProposer)
    assert (
        proposer.framing.tokeniser.tokens[-2:] == ["ŋ", proposer.framing.source_tags[-1]] == ["ŋ", "<target>"]
    )
    assert "no tag for 'wal'" in " ".join(model.record["notes"])
    word = toy.test[0].source.split()[1]
    (result,) = model.translate([f"Na {word} wa 77."], glossary={word: "zebra"}, nbest=3, device="cpu")
    for each in result, *result.alternatives:
        assert each.scores.keys() >= {"pretrained_direct", "pretrained_channel", "explained"}
        assert ("zebra" in each.text, "77" in each.text, each.proposer in ("pretrained", "counts")) == (
            True,
        ) * 3


def test_mistakes_are_named(cli, toy, toy_folder, t5, save_family, files, tmp_path):
    chinese = write_lines(tmp_path / "zh.tsv", [(f"狗{source}", target) for source, target in toy.pairs])
    for command, cause in [
        (["train", *files, "--pretrained", tmp_path], "no config.json"),
        (["train", *files, "--pretrained", t5, "--method", "lstm"], "Leave out --method"),
        (["train", "--pairs", chinese, "--pretrained", t5, "--no-fine-tune"], "since it lacks 狗"),
        (
            ["train", *files, "--pretrained", save_family("nllb"), "--target-tag", "wal_Latn"],
            "no tag 'wal_Latn'. It has",
        ),
        (["train", *files, "--no-fine-tune"], "Give --pretrained"),
        (["update", toy_folder, "--language-model", t5], "Name a pretrained language model"),
        (["update", toy_folder, "--language-model", "typo.arpa"], "typo.arpa"),
    ]:
        status, _, err = cli(*command, "-o", "m")
        assert (status, cause in err) == (2, True), err
