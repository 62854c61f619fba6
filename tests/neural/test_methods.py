import json
import signal
from dataclasses import replace

import numpy as np
import pytest

import fewpair
from fewpair.common.errors import InputError
from fewpair.neural.training import likelihood
from fewpair.neural.training.loop import DivergenceError
from fewpair.neural.training.optimiser import Optimiser

SMALL = {"width": 32, "layers": 1, "heads": 2, "dropout": 0.0, "word_dropout": 0.0, "batch_tokens": 200}
SMALL |= {"warmup": 20, "learning_rate": 0.01, "beam": 2, "k1": 4, "k2": 2}


def train(made_up, method, steps, network=(), **more):
    pairs, dev, _ = made_up
    return fewpair.train(
        pairs, dev=dev, method=method, steps=steps, network=SMALL | dict(network), threads=1, **more
    )


@pytest.fixture(scope="module", params=["transformer", "lstm", "ssnt"])
def model(request, made_up, tmp_path_factory):
    folder = tmp_path_factory.mktemp(request.param)
    train(
        made_up,
        request.param,
        150,
        {"layers": 2, "learning_rate": 0.005} if request.param == "transformer" else {},
        output=folder,
    )
    return fewpair.load(folder)


def test_each_method_learns_to_translate_and_reorder(model, made_up):
    sources, references = zip(*made_up[2], strict=True)
    outputs = model.translate(sources)
    assert sum(output.text == reference for output, reference in zip(outputs, references, strict=True)) >= 17
    assert outputs[0].scores["neural_direct"] < 0
    assert " ".join(target for _, target in outputs[0].alignment) == outputs[0].text
    assert all(source in sources[0] for source, _ in outputs[0].alignment)
    assert model.describe()["training"]["steps"] == 150


def test_the_score_of_a_networks_own_output_is_its_decoders(model, made_up):
    system = model.forward.system
    # A search among a shortlist of tokens shares all the probability out among those.
    whole = {
        name: replace(each, shortlist=None) if hasattr(each, "shortlist") else each
        for name, each in system.proposers.items()
    }
    model = replace(model, forward=replace(model.forward, system=replace(system, proposers=whole)))
    (found,) = model.translate([made_up[2][0][0]])
    (row,) = model.score([(made_up[2][0][0], found.text)])
    expected = found.scores["neural_direct"], found.scores["total"]
    # CTranslate2's search also shares out what label smoothing gave to the tokens that cannot be written.
    slack = 0.25 if model.describe()["options"]["method"] == "transformer" else 0.05
    assert (row["direct"], row["total"]) == pytest.approx(expected, abs=slack)


def test_odd_input_gives_one_bounded_line_each(model):
    word, blank, unseen = model.translate(["mira", " ", "日本語 pelu {name} жук 🙂"])
    assert 0 < len(word.text.split()) <= 5
    assert blank.text == ""
    assert [unseen.text.count(part) for part in ("日本語", "{name}", "жук", "🙂")] == [1, 1, 1, 1]
    assert model.forward.system.best(["ж" * 3000]) == ["ж" * 3000]
    json.dumps(unseen.scores, allow_nan=False)


def test_a_summary_copies_words_that_training_never_saw():
    generator = np.random.default_rng(0)
    names = ["".join(generator.choice(list("abdeiklmnostu"), 4)) for _ in range(420)]
    pairs = [(f"it is said today that {name} won the long race again", f"{name} won") for name in names]
    model = train(
        (pairs[:380], pairs[380:400], ()), "transformer", 150, {"vocabulary": 40, "batch_tokens": 400}
    )
    outputs = model.translate([source for source, _ in pairs[400:]])
    assert model.describe()["dev"]["metric"] == "rouge"
    assert sum(output.text == target for output, (_, target) in zip(outputs, pairs[400:], strict=True)) >= 17


def checkpoints(folder):
    from safetensors.numpy import load_file

    return {path.name: load_file(path) for path in folder.glob("checkpoint*")}


@pytest.mark.parametrize("method", ["transformer", "ssnt"])
def test_ten_steps_and_ten_more_equal_twenty(made_up, tmp_path, method):
    network = {"dropout": 0.2, "word_dropout": 0.1}
    made_up = made_up[0], made_up[1][:2], ()  # An untrained network is slow to search.
    train(made_up, method, 20, network, output=tmp_path / "whole")
    train(made_up, method, 10, network, output=tmp_path / "halves")
    resumed = train(made_up, method, 20, network, output=tmp_path / "halves", resume=True)
    assert resumed.describe()["training"]["resumed_from_step"] == 10
    np.testing.assert_equal(checkpoints(tmp_path / "halves"), checkpoints(tmp_path / "whole"))
    with pytest.raises(InputError, match="other data or settings"):
        train(made_up, method, 30, output=tmp_path / "halves", resume=True)


def at_step(monkeypatch, number, action):
    usual = likelihood.PairBatches.__call__

    def batch(self, step):
        if step == number:
            action()
        return usual(self, step)

    monkeypatch.setattr(likelihood.PairBatches, "__call__", batch)


def test_auto_saves_the_counts_first_and_resumes_exactly_after_ctrl_c(made_up, tmp_path, monkeypatch):
    pairs, dev, _ = made_up
    data = pairs[:40], dev, ()
    text = {
        "source_text": [pair[0] for pair in pairs[40:110]],
        "target_text": [pair[1] for pair in pairs[110:]],
    }
    network = {"check_every": 4, "dropout": 0.1}
    whole = train(data, "auto", 20, network, output=tmp_path / "whole", **text).describe()
    assert whole["training"]["back_translated"] == [70, 70]
    assert len(whole["tried"]) == 3
    assert whole["chosen"].startswith("counts")

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):  # noqa: PT012
        at_step(patch, 14, lambda: signal.raise_signal(signal.SIGINT))
        signal.signal(signal.SIGINT, signal.default_int_handler)  # A background job ignores it.
        train(data, "auto", 20, network, output=tmp_path / "halves", **text)
    assert fewpair.load(tmp_path / "halves").translate(["mira pelu tolo"])[0].text == "cat sees dog"
    resumed = train(data, "auto", 20, network, output=tmp_path / "halves", resume=True, **text)
    assert resumed.describe()["training"]["resumed_from_step"] == 15
    np.testing.assert_equal(checkpoints(tmp_path / "halves"), checkpoints(tmp_path / "whole"))


def test_a_loss_that_is_not_finite_leaves_the_last_good_model(made_up, tmp_path, monkeypatch):
    usual = Optimiser.step
    monkeypatch.setattr(
        Optimiser, "step", lambda self, batch, step: None if step > 6 else usual(self, batch, step)
    )
    with pytest.raises(DivergenceError, match="learning_rate"):
        train(made_up, "transformer", 20, {"check_every": 5}, output=tmp_path)
    assert fewpair.load(tmp_path).describe()["training"]["networks"]["transformer"]["ending"] == "not finite"


@pytest.mark.parametrize(
    ("network", "message"),
    [
        ({"width": 33}, "even"),
        ({"width": 34, "heads": 4}, "multiple of 'heads'"),
        ({"dropout": 1.0}, "below 1"),
        ({"learning_rate": 0}, "above zero"),
        ({"longest": 2}, "Raise 'longest'"),
        ({"depth": 2}, "no option named 'network.depth'"),
    ],
)
def test_a_bad_option_is_named(made_up, network, message):
    with pytest.raises(InputError, match=message):
        train(made_up, "transformer", 1, network)


def test_samples_vary_are_repeatable_and_are_scored_by_the_network(made_up, cli, tmp_path):
    model = train(made_up, "transformer", 30, output=tmp_path)
    text = "".join([f"{made_up[0][0][0]}\n"] * 20)  # A pair that was trained on, and is otherwise looked up.
    first, again, other = (
        cli("translate", tmp_path, "--sample", "--seed", n, stdin=text).out for n in (1, 1, 2)
    )
    assert first == again != other
    assert len(set(first.splitlines())) > 5
    best, *draws = (
        model.translate([made_up[2][0][0]], sample=seed > 0, seed=seed)[0].scores["neural_direct"]
        for seed in range(9)
    )
    assert np.mean(draws) < best < 0


@pytest.mark.parametrize("is_quick", [True, False])
def test_the_noisy_channel_reranks_by_a_channel_and_the_target_text(made_up, tmp_path, is_quick):
    network = {"layers": 2, "learning_rate": 0.005, "quick_channel": is_quick, "precision": "int8"}
    train(made_up, "noisy-channel", 150, network, target_text=["cat sees dog"], output=tmp_path)
    model, (sources, references) = fewpair.load(tmp_path), zip(*made_up[2], strict=True)
    outputs = model.translate(sources)
    assert sum(output.text == reference for output, reference in zip(outputs, references, strict=True)) >= 17
    assert outputs[0].scores.keys() >= {"neural_direct", "neural_channel", "language_model"}
    channel = model.forward.system.rescorers["neural_channel"]
    assert channel.model.config.layers == (1 if is_quick else 2)
    right, wrong = channel.rescore([(sources[0], references[0]), (sources[0], references[1])])
    assert right > wrong + 1


def test_a_transformer_is_exported_to_ctranslate2_and_others_are_refused(model, made_up, cli, tmp_path):
    import ctranslate2
    import sentencepiece

    model.save(tmp_path / "model")
    export = "export", tmp_path / "model", "--ctranslate2", tmp_path / "out"
    if model.record["method"] != "transformer":
        assert "Transformer" in cli(*export).err
        assert not (tmp_path / "out").exists()
        return
    assert cli(*export).status == 0
    sources = [source for source, _ in made_up[2]]
    subwords = sentencepiece.SentencePieceProcessor(model_file=str(tmp_path / "out" / "sentencepiece.model"))
    found = ctranslate2.Translator(str(tmp_path / "out")).translate_batch(
        subwords.encode(sources, out_type=str)
    )
    outputs = [subwords.decode(each.hypotheses[0]) for each in found]
    assert (
        sum(ours.text == theirs for ours, theirs in zip(model.translate(sources), outputs, strict=True)) >= 19
    )
    assert "is in the way" in cli(*export).err
