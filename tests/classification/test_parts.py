from collections import Counter
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.sparse import random_array
from sklearn.linear_model import Ridge
from topics import examples, texts

from fewpair.classification.decision import match_prior
from fewpair.classification.features.columns import Features
from fewpair.classification.features.documents import Documents
from fewpair.classification.methods import bayes, discriminative
from fewpair.classification.options import ClassifierOptions
from fewpair.classification.scorers.ngram_bayes import Rehearsal
from fewpair.classification.training.train import prepare


def words_of(documents):
    ids, offsets = documents.words
    return [
        [documents.vocabulary.tokens[word] for word in ids[start:end]] for start, end in pairwise(offsets)
    ]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("Don't  STOP, 42x!", ["don", "'", "t", "stop", ",", "42x", "!"]),
        ("Cafe\u0301 ＡＢ", ["café", "ab"]),
        ("नमस्ते दुनिया", ["नमस्ते", "दुनिया"]),
        ("我爱tea。", ["我", "爱", "tea", "。"]),
        ("می\u200cروم", ["می\u200cروم"]),
        (" \t", []),
    ],
)
def test_words_in_several_scripts(text, words):
    assert words_of(Documents.of(["before", text, "after"])) == [["before"], words, ["after"]]


@settings(max_examples=40)
@given(st.lists(st.text(max_size=12), max_size=5))
def test_a_text_has_the_same_features_in_any_company(batch):
    features = Features.learn(Documents.of([*batch[:2], "some other words"]))
    together = features.matrix(Documents.of(batch)).toarray()
    for text, row in zip(batch, together, strict=True):
        np.testing.assert_array_equal(features.matrix(Documents.of([text])).toarray()[0], row)


def test_forms_of_a_word_share_features_and_unknown_words_weaken_a_text():
    features = Features.learn(Documents.of(["sailing home", "cooking rice"]))
    known, form, other, diluted = features.matrix(
        Documents.of(["sailing", "sailors", "xylophone", "sailing xylophone"])
    ).toarray()
    assert known @ form > 2 * (known @ other)
    assert np.linalg.norm(diluted) < 0.8 * np.linalg.norm(known)


def test_sharing_out_meets_the_prior():
    logits, prior = np.random.default_rng(0).normal([4, 0, -2], 1, (500, 3)), np.array([0.1, 0.3, 0.6])
    posteriors, bias = match_prior(logits, prior)
    np.testing.assert_allclose(posteriors.mean(axis=0), prior, atol=1e-3)
    expected = np.exp(logits + bias)
    np.testing.assert_allclose(posteriors, expected / expected.sum(axis=1, keepdims=True), atol=1e-5)


def test_em_scores_each_text_nearly_as_a_model_without_it_would():
    task = prepare(examples(3), ClassifierOptions(prior="balanced"), texts(10), ())
    rounds = bayes.expectation_maximisation(task, task.labelled, task.unlabelled, task.prior)
    first, second = next(rounds), next(rounds)
    pool, rows = task.matrix[task.unlabelled].toarray(), np.concatenate([task.labelled, task.hints])
    counts = bayes.LABEL_WEIGHT * task.matrix[rows].T @ task.targets(rows) + pool.T @ first.posteriors
    counts += bayes.SMOOTHING * counts.sum(axis=0) / counts.sum(axis=0).mean()
    for text, share, logits in zip(pool, first.posteriors, second.logits, strict=True):
        without = counts - np.outer(text, share)
        expected = bayes.SHARPNESS * text @ np.log(len(counts) * without / without.sum(axis=0))
        assert np.abs(logits - expected).max() < 0.2 * np.abs(text @ second.weights - expected).max()


def test_ridge_converges_to_scikit_learn():
    matrix = random_array((40, 25), density=0.3, format="csr", random_state=0)
    targets = np.random.default_rng(0).normal(size=(40, 3))
    expected = Ridge(discriminative.RIDGE, fit_intercept=False).fit(matrix.toarray(), targets).coef_.T
    np.testing.assert_allclose(discriminative.ridge(matrix, targets, 30), expected, atol=1e-4)


def test_rehearsed_texts_follow_their_own_class_at_its_frequencies():
    rehearsal = Rehearsal.learn(
        Documents.of(["a b", "a b", "a b", "a c", "b a d"]), np.array([0, 0, 0, 0, 1])
    )
    random = np.random.default_rng(0)
    assert set(rehearsal.sample(np.ones(20, int), random)) == {"b a d"}
    counts = Counter(rehearsal.sample(np.zeros(2000, int), random))
    assert set(counts) == {"a b", "a c"}
    assert counts["a b"] / 2000 == pytest.approx(0.75, abs=0.04)


def test_folds_keep_copies_together_and_every_class_in_training():
    rows = [*examples([6, 6, 1]), *examples([6, 6, 1])]
    task = prepare(rows, ClassifierOptions(), [row.text for row in rows], ())
    assert not len(task.unlabelled)
    assert sum(len(split.held_out) for split in task.splits) == 24
    for train, held in task.splits:
        assert not {rows[index].text for index in train} & {rows[index].text for index in held}
        assert set(task.classes[train]) == {0, 1, 2}
