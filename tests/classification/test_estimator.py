import pickle

import numpy as np
import pytest
from sklearn.base import clone, is_classifier
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils import estimator_checks
from topics import columns, examples, texts, write

import fewpair
from fewpair import Classifier, InputError


def test_it_works_in_a_pipeline_under_cross_validation():
    pipeline = make_pipeline(FunctionTransformer(np.char.upper), Classifier())
    data = columns(examples(12))
    alone = cross_val_score(pipeline, *data, cv=3)
    with_text = cross_val_score(pipeline, *data, cv=3, params={"classifier__unlabelled": texts(200)})
    assert with_text.mean() > max(alone.mean(), 0.85)


def test_it_can_be_cloned_searched_and_pickled(classifier, held_out):
    assert is_classifier(classifier)
    assert clone(Classifier("linear", seed=3)).get_params() == Classifier("linear", seed=3).get_params()
    with pytest.raises(NotFittedError):
        clone(classifier).predict(["text"])
    search = GridSearchCV(Classifier(), {"method": ["linear", "naive-bayes"]}, cv=2, scoring="neg_log_loss")
    assert search.fit(*columns(examples(30))).best_score_ > np.log(1 / 3)
    assert pickle.loads(pickle.dumps(classifier)).score(*held_out) == classifier.score(*held_out)


@pytest.mark.parametrize(
    "values", [[10, 2, -1], [True, False, False], [0.5, 1.0, 2.0], ["007", "nan", "a b"]]
)
def test_labels_keep_their_type_and_order(values, tmp_path):
    words = np.array(["boil rice", "hoist sail", "play tune"])
    Classifier(classes=values).fit(words[:, None], np.array(values)).save(tmp_path / "model")
    model = fewpair.load(tmp_path / "model")
    assert model.classes_.tolist() == sorted(set(values))
    assert model.predict(words).tolist() == [each.label for each in model.classify(words)] == values
    assert model.classes_[model.predict_proba(words).argmax(axis=1)].tolist() == values


def test_nothing_in_gives_nothing_out(classifier):
    assert classifier.predict_proba([]).shape == (0, 3)
    assert len(classifier.predict([])) == len(classifier.classify([])) == 0


def test_unlabelled_text_may_be_a_file(tmp_path):
    model = Classifier().fit(*columns(examples(3)), unlabelled=write(tmp_path / "pool.txt", texts(20)))
    assert model.describe()["unlabelled"] == 60


@pytest.mark.parametrize(
    ("options", "data", "labels", "message"),
    [
        ({}, ["a", "b"], ["x", "X "], "needs two classes"),
        ({}, ["a", " "], ["x", "y"], "needs two classes"),
        ({}, ["a", "b"], [1, -1], "-1 or NA counts as missing"),
        ({}, ["a", "b"], [float("nan"), None], "no labelled texts"),
        ({}, ["a", "b"], ["x", {"y": 1}], "index 1 is {'y': 1}"),
        ({}, ["a", "b"], ["x"], "2 texts and 1 labels"),
        ({}, ["a", 3], ["x", "y"], "index 1 is 3"),
        ({}, "ab", ["x", "y"], "not one string"),
        ({}, np.eye(2), ["x", "y"], "one column"),
        ({}, [], [], "no labelled texts"),
        ({"method": "forest"}, ["a", "b"], ["x", "y"], "Choose from auto"),
        ({"prior": "even"}, ["a", "b"], ["x", "y"], "'prior' cannot be"),
        ({"new_classes": ["X"]}, ["a", "b"], ["x", "y"], "already"),
        ({"new_classes": ["z"]}, ["a", "b"], ["x", "y"], "--unlabelled text or --vectors"),
        ({"vectors": "glove.txt"}, ["a", "b"], ["x", "y"], "--new-class"),
    ],
)
def test_mistakes_are_explained(options, data, labels, message):
    with pytest.raises(InputError, match=message):
        Classifier(**options).fit(data, labels)


def test_a_column_of_labels_is_flattened_and_case_is_kept():
    words, labels = ["we all", "the states", "boil rice"], np.array([["us"], ["US"], ["food"]])
    model = Classifier().fit(words, labels)
    assert model.classes_.tolist() == np.unique(labels).tolist()
    assert model.score(words, labels) == 1


def test_continuous_labels_are_refused():
    with pytest.raises(InputError, match="continuous"):
        Classifier().fit(texts(5), np.linspace(0, 1, 15))


@pytest.mark.parametrize("missing", [None, float("nan"), "", " ", -1, -1.0, "-1", "NA"])
def test_a_missing_label_makes_its_text_unlabelled(missing):
    (known, labels), pool = columns(examples(2)), texts(4)
    model = Classifier("naive-bayes").fit([*known, *pool], [*labels, *[missing] * len(pool)])
    expected = Classifier("naive-bayes").fit(known, labels, unlabelled=pool)
    np.testing.assert_array_equal(model.predict_proba(pool), expected.predict_proba(pool))
    assert model.score([*known, pool[0]], [*labels, missing]) == model.score(known, labels)
    assert model.update(pool[:2], [missing, "music"]).classes_.tolist() == model.classes_.tolist()


def test_minus_one_is_named_and_is_a_class_only_if_declared(caplog):
    words = ["up", "down", "what", "else"]
    assert Classifier().fit(words, [1, 0, -1, 0]).classes_.tolist() == [0, 1]
    assert "'-1' (1 of the rows) marks a missing label" in caplog.text
    model = Classifier(classes=[-1, 0, 1]).fit(words, np.array([1, 0, -1, np.nan]))
    assert model.classes_.tolist() == [-1, 0, 1]
    assert model.update(["else"], [-1]).predict(["else"]).tolist() == [-1]


def test_a_row_of_an_indicator_matrix_may_be_unlabelled():
    y = [[1, 0], [0, 1], [0, 0], *[[-1, -1]] * 6, *[[np.nan] * 2] * 6]
    record = Classifier().fit(texts(5), y).describe()
    assert (record["labelled"], record["unlabelled"]) == (3, 12)


def test_a_missing_text_is_left_out_and_gets_the_classes_shares():
    known, labels = columns(examples([6, 2, 2]))
    model = Classifier().fit([*known, None], [*labels, "music"], unlabelled=[np.nan, ""])
    assert (model.describe()["labelled"], model.describe()["unlabelled"]) == (10, 0)
    np.testing.assert_allclose(model.predict_proba([np.nan, ""]), [[0.6, 0.2, 0.2]] * 2, atol=1e-4)
    assert model.classify([None])[0].is_blank


def test_sample_weights_settle_a_dispute_and_zero_drops_a_row():
    known, labels = zip(*examples(6), ("moot point", "music"), ("moot point", "sailing"), strict=True)

    def fit(*last):
        return Classifier().fit(known, labels, sample_weight=[1] * 18 + list(last))

    assert [fit(*last).predict(["moot point"])[0] for last in ((4, 1), (1, 4))] == ["music", "sailing"]
    without = Classifier().fit(known[:-1], labels[:-1], sample_weight=7)
    np.testing.assert_allclose(fit(1, 0).predict_proba(known), without.predict_proba(known))
    for bad in ((1,), (1, -1), (1, np.nan)):
        with pytest.raises(InputError, match="sample_weight"):
            fit(*bad)


@pytest.mark.parametrize(
    "check",
    [
        "estimator_cloneable",
        "estimator_repr",
        "valid_tag_types",
        "mixin_order",
        "no_attributes_set_in_init",
        "parameters_default_constructible",
        "get_params_invariance",
        "set_params",
        "do_not_raise_errors_in_init_or_set_params",
    ],
)
def test_scikit_learns_checks_that_need_no_numbers_as_input(check):
    """`check_estimator` passes over them for any estimator that takes strings."""
    getattr(estimator_checks, f"check_{check}")("Classifier", Classifier())
