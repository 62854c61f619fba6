import json
import shutil

import numpy as np
import pytest
from scipy.stats import multivariate_normal
from topics import FILLERS, TOPICS, WORDS, columns, examples, texts, two_topics, write

import fewpair
from fewpair import Classifier, InputError
from fewpair.classification.features.documents import Documents, with_ends
from fewpair.classification.methods import gaussian
from fewpair.classification.options import ClassifierOptions
from fewpair.classification.training import task
from fewpair.classification.training.train import prepare

transformers = pytest.importorskip("transformers")

import torch  # noqa: E402
from safetensors.torch import save_file  # noqa: E402
from tokenizers import Tokenizer, models, pre_tokenizers, processors  # noqa: E402

from fewpair.classification.scorers.encoder import SentenceEncoder  # noqa: E402
from fewpair.neural.pretrained.model import Pretrained  # noqa: E402
from fewpair.neural.training.loop import seeded  # noqa: E402


@pytest.fixture(scope="module")
def bert(tmp_path_factory):
    """A tiny encoder that has the words of each topic near one another, as if it had read widely."""
    words = ["[UNK]", "[CLS]", *FILLERS, *(word for topic in TOPICS for word in WORDS[topic])]
    tokeniser = Tokenizer(models.WordLevel({word: index for index, word in enumerate(words)}, "[UNK]"))
    tokeniser.pre_tokenizer = pre_tokenizers.Whitespace()
    tokeniser.post_processor = processors.TemplateProcessing("[CLS] $A", special_tokens=[("[CLS]", 1)])
    shape = {"hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 16}
    with seeded(0), torch.no_grad():
        network = transformers.BertModel(
            transformers.BertConfig(vocab_size=len(words), max_position_embeddings=32, **shape)
        )
        vectors = network.embeddings.word_embeddings.weight.normal_()
        for axis, topic in enumerate(TOPICS):
            vectors[[words.index(word) for word in WORDS[topic]], axis] += 5
    folder = tmp_path_factory.mktemp("pretrained") / "tiny-bert"
    network.save_pretrained(folder)
    transformers.PreTrainedTokenizerFast(tokenizer_object=tokeniser).save_pretrained(folder)
    return folder


@pytest.fixture(scope="module")
def encoder(bert):
    return SentenceEncoder(Pretrained.fetch(str(bert), "encoder"))


def test_an_embedding_is_the_mean_state_in_any_company(encoder):
    some = [texts(1)[0], "sailing", ""]
    for text, vector in zip(some, encoder.embed(Documents.of(some)), strict=True):
        ids = torch.tensor([encoder.pretrained.tokeniser.encode(text).ids])
        mean = encoder.pretrained.network(ids).last_hidden_state[0].mean(0).detach()
        np.testing.assert_allclose(vector, mean / mean.norm(), atol=1e-5)


def test_classes_that_the_opening_word_decides_are_learned(bert):
    def rows(seed):
        endings = texts(20, seed)
        return [f"{FILLERS[index % 2]} {text}" for index, text in enumerate(endings)], [0, 1] * 30

    model = Classifier("gaussian", pretrained=bert).fit(*rows(1))
    members = model.describe()["members"]
    assert max(members, key=members.get) == "ridge on the opening states"
    assert model.score(*rows(2)) > 0.95


def test_a_text_longer_than_the_encoder_is_read_to_its_end(bert):
    model = Classifier("gaussian", pretrained=bert).fit(*columns(examples(10)))
    text = " ".join([*WORDS["music"][:30], *WORDS["sailing"], *WORDS["sailing"]])
    assert list(model.predict([text, "\ud800 " + text])) == ["sailing"] * 2


def test_the_scores_are_those_of_gaussians_with_one_covariance(bert, monkeypatch):
    monkeypatch.setattr(gaussian, "ROUND_COVARIANCE", 1)
    run = prepare(examples(16), ClassifierOptions("gaussian", pretrained=bert), (), ())
    vectors, shares = run.embed(run.labelled), run.targets(run.labelled)
    scorer, means = gaussian._fit(run, vectors, shares, vectors.T @ vectors, labels=48)
    within = np.mean([np.cov(vectors[each > 0].T, bias=True) for each in shares.T], axis=0)
    covariance = 0.75 * within + 0.25 * np.trace(within) / 16 * np.eye(16)
    expected = np.stack([multivariate_normal(mean, covariance).logpdf(vectors) for mean in means], axis=1)
    np.testing.assert_allclose(
        np.diff(scorer.scores(run.documents[run.labelled])), np.diff(expected), atol=0.01
    )


@pytest.mark.parametrize("method", ["auto", "gaussian"])
def test_the_encoder_helps_and_so_does_unlabelled_text(method, bert, held_out):
    few = columns(examples(2))
    model = Classifier(method, pretrained=bert, prior="balanced")
    alone = model.fit(*few).score(*held_out)
    assert alone > Classifier().fit(*few).score(*held_out) + 0.15
    assert model.fit(*few, unlabelled=texts(150)).score(*held_out) > max(alone, 0.9)


def test_the_words_scores_add_up_and_explain(bert):
    model = Classifier("gaussian", pretrained=bert).fit(*columns(examples(10)))
    documents = Documents.of([*texts(1), "", "The sailing, unheard-of " * 20])
    for scorer in model.model_.experts[0].scorers:
        sums = np.add.reduceat(scorer.word_scores(documents), with_ends(documents.words).offsets[:-1])
        np.testing.assert_allclose(sums, scorer.scores(documents), atol=1e-3)
    [result] = model.classify([" ".join([WORDS["music"][1], *WORDS["sailing"][:3]])], explain=True)
    assert set(result.explanation.words) == set(WORDS["sailing"][:3])


def test_another_subject_is_unfamiliar_at_the_stated_rate(bert, held_out):
    model = Classifier(pretrained=bert).fit(*columns(examples(40)))
    usual, strange = (
        np.mean([each.unfamiliar for each in model.classify(some, false_alarms=0.1)])
        for some in (held_out[0], texts(200, topics=["gardening"]))
    )
    assert 0.03 < usual < 0.18
    assert strange > 0.7


@pytest.mark.parametrize(("pool", "least"), [(0, 0.3), (100, 0.8)])
def test_a_class_is_known_by_its_name(pool, least, bert, held_out):
    model = Classifier(new_classes=["gardening"], pretrained=bert)
    model.fit(*columns(examples(10)), unlabelled=texts(pool, topics=TOPICS))
    assert model.score(*columns(examples(100, 7, ["gardening"]))) > least
    assert model.score(*held_out) > 0.8


def test_a_saved_model_needs_no_encoder_and_takes_new_classes(bert, cli, tmp_path, monkeypatch):
    monkeypatch.setattr(task, "EMBEDDED_A_CLASS", 10)
    monkeypatch.setattr(task, "COMPARED", 100)
    folder, model = shutil.copytree(bert, tmp_path / "encoder"), tmp_path / "model"
    few, pool = write(tmp_path / "few.tsv", examples(5)), write(tmp_path / "pool.txt", texts(60))
    trained = cli("train-classifier", few, "--unlabelled", pool, "--pretrained", folder, "-o", model)
    assert "a sample of 100 unlabelled" in trained.err
    shutil.rmtree(folder)
    assert json.loads(cli("inspect", model, "--json").out)["options"]["pretrained"] == "encoder"
    updated = fewpair.load(model).update(*columns(examples(40, topics=["gardening"])))
    assert list(updated.predict([" ".join(WORDS[topic][:8]) for topic in TOPICS])) == list(TOPICS)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": "gaussian", "pretrained": None}, "Add --pretrained"),
        ({"method": "linear"}, "auto and gaussian"),
        ({"pretrained": " "}, "needs a Hugging Face name"),
        ({"new_classes": ["z"], "vectors": "glove.txt"}, "Leave --vectors out"),
        ({}, "Cannot load the pretrained model"),
    ],
)
def test_mistakes_are_explained(options, message, tmp_path):
    with pytest.raises(InputError, match=message):
        Classifier(**{"pretrained": tmp_path} | options).fit(["a", "b"], ["x", "y"])


def with_settings(bert, folder, files):
    shutil.copytree(bert, folder)
    kinds = {"1_Pooling": "Pooling", "2_Dense": "Dense"}
    modules = [
        {"type": f"models.{kind}", "path": path}
        for path, kind in kinds.items()
        if f"{path}/config.json" in files
    ]
    for name, content in (files | {"modules.json": modules}).items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(json.dumps(content))
    return str(folder)


def test_an_encoders_own_pooling_prompt_limit_and_dense_layer_count(bert, encoder, tmp_path):
    files = {
        "1_Pooling/config.json": {"pooling_mode_cls_token": True, "pooling_mode_mean_tokens": False},
        "2_Dense/config.json": {"activation_function": "torch.nn.modules.activation.Tanh"},
        "sentence_bert_config.json": {"max_seq_length": 20},
        "config_sentence_transformers.json": {"prompts": {"Classification": "then "}},
    }
    folder, layer = with_settings(bert, tmp_path / "own", files), torch.nn.Linear(16, 6)
    save_file(
        {"linear.weight": layer.weight, "linear.bias": layer.bias}, f"{folder}/2_Dense/model.safetensors"
    )
    Classifier("gaussian", pretrained=folder).fit(*columns(examples(4))).save(tmp_path / "model")
    model = fewpair.load(tmp_path / "model")
    own = model.model_.experts[0].scorers[0].encoder
    ids = torch.tensor([encoder.pretrained.tokeniser.encode("then sailing").ids])
    expected = layer(encoder.pretrained.network(ids).last_hidden_state[0, 0]).tanh().detach()
    np.testing.assert_allclose(own.embed(Documents.of(["sailing"]))[0], expected / expected.norm(), atol=1e-5)
    assert own.window == 20
    assert model.classify(["sailing"], explain=True)[0].explanation.against in TOPICS


def test_e5_gets_its_prompt_and_an_unknown_pooling_is_refused(bert, tmp_path):
    assert SentenceEncoder.fetch(with_settings(bert, tmp_path / "e5-small-v2", {})).prompt == "query: "
    folder = with_settings(
        bert, tmp_path / "max", {"1_Pooling/config.json": {"pooling_mode_max_tokens": True}}
    )
    with pytest.raises(fewpair.InputError, match="pools by"):
        SentenceEncoder.fetch(folder)


def test_several_labels_with_an_encoder(bert):
    model = fewpair.train_classifier(
        two_topics(60, none=0.2), multi_label=True, method="gaussian", pretrained=bert
    )
    assert model.score(*zip(*two_topics(40, seed=1, none=0.2), strict=True)) > 0.6


def test_classifying_takes_a_device(bert):
    model = fewpair.train_classifier(examples(4), method="gaussian", pretrained=bert)
    assert fewpair.classify_file(model, ["sailing"], device="cpu").content == b"sailing\n"
    with pytest.raises(fewpair.InputError, match="Cannot use the device 'abacus'"):
        fewpair.classify_file(model, ["sailing"], device="abacus")
