import numpy as np
import pytest
from topics import TOPICS, WORDS, columns, examples, texts

import fewpair
from fewpair import Classifier

torch = pytest.importorskip("torch")

from fewpair.classification.scorers.lstm import Batch, DiscriminativeLstm, GenerativeLstm  # noqa: E402
from fewpair.text.tokens.vocabulary import START, RaggedIds  # noqa: E402

SENTENCES = RaggedIds(np.array([3, 0, 5, 2, 4, 2]), np.array([0, 4, 6]))


def batch(*rows):
    return Batch.of(SENTENCES, np.array(rows), torch.device("cpu"))


@pytest.fixture(params=[0, 4], ids=["learned vectors", "names"])
def generative(request):
    torch.manual_seed(0)
    network = GenerativeLstm(6, 3, request.param).eval().requires_grad_(False)
    for parameter in network.parameters():
        parameter.normal_(std=0.3)
    return network


def test_one_pass_equals_a_softmax_for_each_class(generative):
    words = batch(0).words[0]
    states, _ = generative.lstm(generative.embedding(torch.tensor([START, *words[:-1]])))
    for label, vector in enumerate(generative.class_vectors):
        logits = generative.output(states) + generative.class_output @ vector
        if generative.class_bias is not None:
            logits += generative.class_bias[:, label]
        expected = logits.log_softmax(1)[range(4), words]
        torch.testing.assert_close(generative.word_scores(batch(0))[:, label], expected)


def test_the_loss_is_the_score_of_the_true_class(generative):
    expected = -generative.word_scores(batch(0, 1))[range(6), [2, 2, 2, 2, 0, 0]].mean()
    torch.testing.assert_close(generative.loss(batch(0, 1), torch.tensor([2, 0])), expected)


@pytest.mark.parametrize("kind", [GenerativeLstm, DiscriminativeLstm])
def test_padding_changes_nothing(kind):
    network = kind(6, 3).eval()
    singly = torch.cat([network.word_scores(batch(row)) for row in (0, 1)])
    torch.testing.assert_close(network.word_scores(batch(0, 1)), singly)


@pytest.mark.parametrize("method", ["generative-lstm", "independent-lstm", "discriminative-lstm"])
def test_each_lstm_learns_self_trains_and_survives_saving(method, held_out, tmp_path):
    model = Classifier(method, steps=20).fit(*columns(examples(60)), unlabelled=texts(60))
    assert model.score(*held_out) > 0.8
    model.save(tmp_path / "model")
    some = [*held_out[0][:20], ""]
    assert fewpair.load(tmp_path / "model").classify(some, explain=True) == model.classify(some, explain=True)
    assert model.predict_proba([]).shape == (0, 3)


def test_a_generative_lstm_knows_a_class_from_its_vector_alone(tmp_path):
    lines = [
        f"{word} {' '.join(str(int(topic == each)) for each in TOPICS)}"
        for topic in TOPICS
        for word in WORDS[topic]
    ]
    (tmp_path / "vectors.txt").write_text("\n".join(lines))
    model = Classifier(
        "generative-lstm", new_classes=["gardening"], vectors=tmp_path / "vectors.txt", steps=10
    )
    assert model.fit(*columns(examples(60))).score(*columns(examples(50, 7, ["gardening"]))) > 0.5
