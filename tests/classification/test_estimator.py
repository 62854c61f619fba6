import pickle

import numpy as np
import pytest
from sklearn.base import clone, is_classifier
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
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
    Classifier().fit(words[:, None], np.array(values)).save(tmp_path / "model")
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
        ({}, ["a", " "], ["x", "y"], "index 1 is empty"),
        ({}, ["a", "b"], ["x", None], "index 1 has no usable label"),
        ({}, ["a", "b"], [float("nan"), 1.0], "index 0 has no usable label"),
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
