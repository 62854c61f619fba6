import numpy as np
import pytest
from topics import examples, texts, two_topics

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


def test_several_labels(tmp_path):
    model, batch = fewpair.train_classifier(two_topics(40, none=0.2), multi_label=True), texts(10)
    probabilities, chosen = run(model, tmp_path / "m.onnx", batch)
    np.testing.assert_allclose(probabilities, model.predict_proba(batch), atol=1e-4)
    np.testing.assert_array_equal(chosen, model.predict(batch))


def test_other_models_say_why_not(classifier, tmp_path):
    refused = {
        "runs kneser-ney": fewpair.train_classifier(examples(2), method="kneser-ney"),
        "updated": classifier.update(["a tune"], ["music"]),
    }
    for reason, model in refused.items():
        with pytest.raises(fewpair.InputError, match=reason):
            fewpair.export(model, onnx=tmp_path / "m.onnx")
    assert not list(tmp_path.iterdir())
