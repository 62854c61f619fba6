import numpy as np
import pytest
from topics import TOPICS, examples, texts, two_topics

import fewpair

runtime = pytest.importorskip("onnxruntime")

ODD = [
    "",
    " ",
    "Don't STOP… ﬁne ＡＢ ½!",
    "नमस्ते दुनिया",
    "我爱tea。",
    "فَازَ الْفَـرِيقُ",
    "🙂\u0301a \u0301b",
    "the the x " * 40,
]


def run(model, path, batch):
    fewpair.export(model, onnx=path)
    return runtime.InferenceSession(path).run(None, {"text": np.array(batch, object)})


def test_onnx_runtime_gives_the_same_answers_from_raw_text(tmp_path):
    model = fewpair.train_classifier([*examples([30, 12, 4]), *((text, "music") for text in ODD[2:6])])
    batch = [*ODD, *texts(20), *(text[::2] for text in texts(20))]
    probabilities, labels = run(model, tmp_path / "m.onnx", batch)
    np.testing.assert_allclose(probabilities, model.predict_proba(batch), atol=1e-4)
    assert list(labels) == list(model.predict(batch))
    session = runtime.InferenceSession(tmp_path / "m.onnx")
    for only in ([""], ["", ""], [" ".join(texts(1000))]):
        found = session.run(None, {"text": np.array(only, object)})[0]
        np.testing.assert_allclose(found, model.predict_proba(only), atol=1e-4)


def test_several_labels(tmp_path):
    model, batch = fewpair.train_classifier(two_topics(40, none=0.2), multi_label=True), texts(10)
    model = model.update(batch[:1], [["oddity"]])
    probabilities, chosen = run(model, tmp_path / "m.onnx", batch)
    order = np.argsort(model.model_.labels)
    np.testing.assert_allclose(probabilities[:, order], model.predict_proba(batch), atol=1e-4)
    np.testing.assert_array_equal(chosen[:, order], model.predict(batch))


def test_other_models_say_why_not(tmp_path):
    with pytest.raises(fewpair.InputError, match="runs kneser-ney"):
        fewpair.export(fewpair.train_classifier(examples(2), method="kneser-ney"), onnx=tmp_path / "m.onnx")
    with pytest.raises(fewpair.InputError, match="too few"):
        fewpair.export(fewpair.train_classifier(examples(2)), onnx=tmp_path / "m.onnx", precision=0.9)
    assert not list(tmp_path.iterdir())


def test_an_updated_model_answers_alike_at_a_precision_also_on_its_own_texts(tmp_path):
    def short(rows):
        return [(" ".join(text.split()[:5]), label) for text, label in rows]

    own = [text for text, _ in short(examples(40, seed=2))]
    model = fewpair.train_classifier(short(examples([60, 40, 20], seed=1)), unlabelled=own)
    assert model.model_.calibration.temperature > 1
    model = model.update(texts(12, topics=["gardening"]), ["gardening"] * 12)
    model = model.update(["a tune", "odd one"], ["cooking", "oddity"])
    batch = ["", "a tune", "odd one out", *own[::4], *texts(5, seed=5, topics=TOPICS)]
    fewpair.export(model, onnx=tmp_path / "m.onnx", precision=0.75)
    session = runtime.InferenceSession(tmp_path / "m.onnx")
    probabilities, labels, answered = session.run(None, {"text": np.array(batch, object)})
    results = model.classify(batch, precision=0.75)
    np.testing.assert_allclose(probabilities, model.model_.reported(batch), atol=1e-4)
    assert list(labels) == ["" if each.reason else each.label for each in results]
    assert list(answered) == [not each.reason for each in results]
    assert 5 < answered.sum() < len(batch) - 1
