import json
from pathlib import Path

import numpy as np
import pytest
from safetensors.numpy import load_file
from toy import write_lines

import fewpair
from fewpair.common.errors import InputError
from fewpair.common.settings import read_toml
from fewpair.neural.training.options import WITH_PAIRS
from fewpair.server.registry import ModelRegistry
from fewpair.text.policy import Policy
from fewpair.translation.methods.unpaired.criteria import Restyling, RoundTrip
from fewpair.translation.training.data import Data
from fewpair.translation.training.job import Job
from fewpair.translation.training.options import Options

WARM = {"warm_share": 0.7}
LITERAL = {"additions": []}


@pytest.mark.parametrize("method", ["denoising", "latent", "latent-matching", "cross-aligned"])
def test_each_rival_learns_a_toy_cipher_from_a_random_start(partial_cipher, tmp_path, method):
    partial_cipher.train(method, {"latent": 150, "latent-matching": 250}.get(method, 100), output=tmp_path)
    # With most seeds, latent matching finds one of the two words. Without its critic it finds none.
    assert partial_cipher.share_solved(fewpair.load(tmp_path)) > (0.4 if method == "latent-matching" else 0.7)


def test_the_penalty_teaches_transformers_a_cipher_from_random_weights(whole_cipher, tmp_path, monkeypatch):
    monkeypatch.setattr("fewpair.translation.methods.counts.learn", None)
    whole_cipher.train("fmae", 100, output=tmp_path)
    model = fewpair.load(tmp_path)
    assert set(model.describe()["tried"]) == {"fmae"}
    assert whole_cipher.share_solved(model) > 0.9
    assert model.translate(["ka to ne su"], reverse=True)[0].text.split()[0] == "bu"
    assert whole_cipher.share_solved(whole_cipher.train("fmae", 100, matching={"penalty": 0})) < 0.5


def test_a_few_pairs_and_reconstruction_teach_a_cipher(whole_cipher, monkeypatch):
    monkeypatch.setattr("fewpair.translation.methods.neural.fmae.PAIRS_ALONE", 50)
    plain = whole_cipher.lines(60, 4)
    model = whole_cipher.train("fmae", 100, pairs=list(zip(whole_cipher.applied(plain), plain, strict=True)))
    assert whole_cipher.share_solved(model) > 0.8


def test_with_its_warm_start_fmae_solves_a_whole_cipher_both_ways(whole_cipher):
    model = whole_cipher.train("fmae", 60, relation="cipher", matching=WARM)
    assert whole_cipher.share_solved(model) > 0.9
    assert model.translate(["ka to ne su"], reverse=True)[0].text.split()[0] == "bu"
    assert set(model.describe()["tried"]) == {"warm start", "fmae"}


@pytest.mark.parametrize("has_text", [False, True])
def test_the_literal_method_learns_from_pairs_with_or_without_text(whole_cipher, has_text):
    plain = whole_cipher.lines(300, 4)
    pairs = list(zip(whole_cipher.applied(plain), plain, strict=True))
    texts = {} if has_text else {"source_text": None, "target_text": None}
    network = {"learning_rate": 0.02, "batch_tokens": 300}
    model = whole_cipher.train("fmae", 200, network, pairs=pairs, matching=LITERAL, **texts)
    assert whole_cipher.share_solved(model) > 0.8


def test_mappings_that_have_not_aligned_say_so(whole_cipher):
    record = whole_cipher.train("fmae", 2, matching=LITERAL).describe()
    assert any("not been aligned" in note and "--pairs" in note for note in record["notes"])


def test_selection_prefers_the_key_to_a_copy_and_to_fluent_nonsense(whole_cipher):
    texts = whole_cipher.applied(whole_cipher.lines(500, 1)), whole_cipher.lines(500, 2)
    judge = RoundTrip(Job(Data.prepare([], None, *texts, seed=0), Options(), Policy.learn([])))
    undo = type(whole_cipher)({cipher: plain for plain, cipher in whole_cipher.key.items()})
    assert judge({(0, 1): undo.applied, (1, 0): whole_cipher.applied}) > 0.9
    assert judge({(0, 1): list, (1, 0): list}) == pytest.approx(0.1, abs=0.005)
    assert judge({(0, 1): lambda x: texts[1][: len(x)], (1, 0): lambda x: texts[0][: len(x)]}) < 0.3


def test_selection_for_a_style_prefers_a_small_edit_to_a_copy_and_to_another_line(whole_cipher):
    texts = [[f"{line} {mark}" for line in whole_cipher.lines(500, seed)] for seed, mark in enumerate("?!")]
    judge = Restyling(Job(Data.prepare([], None, *texts, seed=0), Options(), Policy.learn([])))
    assert judge({(0, 1): lambda lines: [each.replace("?", "!") for each in lines]}) > 0.6
    assert judge({(0, 1): list}) < 0.05
    assert judge({(0, 1): lambda lines: texts[1][: len(lines)]}) < 0.4


@pytest.mark.parametrize("matching", [LITERAL, {"doubling": 2}, {"additions": WITH_PAIRS}], ids=str)
def test_an_adversarial_run_resumes_exactly(partial_cipher, tmp_path, monkeypatch, matching):
    monkeypatch.setattr("fewpair.neural.training.unpaired.shortlists.FIRST_TOKENS", 5)
    monkeypatch.setattr("fewpair.translation.methods.neural.online_back_translation.STEPS_A_ROUND", 2)
    options = {"network": {"dropout": 0.1}, "matching": matching}
    partial_cipher.train("fmae", 6, output=tmp_path / "whole", **options)
    partial_cipher.train("fmae", 3, output=tmp_path / "halves", **options)
    partial_cipher.train("fmae", 6, output=tmp_path / "halves", resume=True, **options)
    np.testing.assert_equal(
        *(load_file(tmp_path / each / "checkpoint-fmae.safetensors") for each in ("whole", "halves"))
    )


@pytest.mark.parametrize("method", ["auto", "fmae"])
def test_three_domains_meet_in_every_direction(whole_cipher, cli, tmp_path, method):
    third = type(whole_cipher)({word: word[::-1] * 2 for word in whole_cipher.key})
    texts = {
        "plain": whole_cipher.lines(1000, 1),
        "short": whole_cipher.applied(whole_cipher.lines(1000, 2)),
        "long": third.applied(whole_cipher.lines(1000, 5)),
    }
    folder = tmp_path / "model"
    if method == "auto":
        flags = [f"--domain={name}={write_lines(tmp_path / name, lines)}" for name, lines in texts.items()]
        assert cli("train", *flags, "--unit", "word", "--relation", "cipher", "-o", folder).status == 0
    else:
        whole_cipher.train(method, 100, domains=texts, output=folder)
    model = fewpair.load(folder)
    assert third.share_solved(model, source="long", target="plain") > 0.9
    (line,) = whole_cipher.lines(1, 6)
    result = cli(
        "translate", folder, "--from", "short", "--to", "long", stdin=whole_cipher.applied([line])[0]
    )
    assert result.out.splitlines() == third.applied([line])
    assert ModelRegistry([("m", fewpair.load(folder))]).route("long", "short").direction is not None
    assert "plain, short, long" in cli("translate", folder, "--from", "long").err
    assert "no domain or language 'tall'" in cli("translate", folder, "--from", "long", "--to", "tall").err


@pytest.mark.parametrize("size", [4, 40])
def test_embeddings_start_from_a_file_of_vectors(partial_cipher, tmp_path, size):
    vectors = np.random.default_rng(0).normal(size=(3, size))
    rows = zip(["ka", "xu", "to", "mi"], vectors[[0, 0, 1, 2]], strict=True)
    file = write_lines(
        tmp_path / "vectors.vec", [f"4 {size}", *(f"{w} {' '.join(map(str, v))}" for w, v in rows)]
    )
    model = partial_cipher.train("fmae", 1, {"learning_rate": 1e-6}, matching=LITERAL, vectors=file)
    network = model.forward.system.proposers["network"].model
    ka, xu, to = network.weights["embedding.weight"][network.subwords.encode(["ka xu to"]).ids[:3]]
    np.testing.assert_allclose(ka, xu, atol=1e-4)
    assert np.abs(ka - to).max() > 0.02
    assert str(tmp_path) not in json.dumps(model.describe())


@pytest.mark.parametrize(
    "path", sorted(Path(__file__).parents[3].glob("configs/*.toml")), ids=lambda path: path.name
)
def test_the_papers_configs_run_once_made_small(path):
    pairs = [(f"word {number} here", f"mot {number} ici") for number in range(1000)]
    network = read_toml(path)["network"] | {"width": 16, "layers": 1, "batch_tokens": 100, "beam": 1}
    model = fewpair.train(pairs, dev=[("word", "mot")], config=path, steps=2, network=network, threads=1)
    assert len(model.pairs) == round(1000 * read_toml(path)["paired_share"])
    assert model.describe()["training"]["steps"] == 2


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"matching": {"layers": [2]}}, "goes up to 1"),
        ({"matching": {"layers": [1], "additions": ["token-critic"]}}, "hidden layers"),
        ({"matching": {"penalty": -1}}, "negative"),
        ({"matching": {"additions": ["magic"]}}, "matching.additions"),
        ({"network": {"copy": True}}, "no pointer"),
        ({"vectors": "missing.txt"}, "no file named missing.txt"),
        ({"domains": {"one": ["a b"]}}, "two names or more"),
    ],
)
def test_a_bad_option_is_named(partial_cipher, options, message):
    with pytest.raises(InputError, match=message):
        partial_cipher.train("fmae", 1, **options)
