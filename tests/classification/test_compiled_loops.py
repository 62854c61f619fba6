"""The classifier's fast loops, each beside a plain way to the same result."""

import math
from collections import defaultdict
from dataclasses import replace
from itertools import chain

import numpy as np
import pytest
import regex
from hypothesis import given, settings
from hypothesis import strategies as st
from topics import texts

from fewpair.classification.features.columns import Features
from fewpair.classification.features.documents import Documents, WordTable, with_ends
from fewpair.classification.features.key_table import MISSING, KeyTable, numbered
from fewpair.classification.features.tf_idf import UNKNOWN_LESSER, Columns, emphasis, sparse_rows
from fewpair.classification.scorers.bigram_table import BigramTable
from fewpair.classification.scorers.familiarity import TextModel
from fewpair.ngram.kneser_ney import estimate_ngrams
from fewpair.text.tokens.vocabulary import RESERVED, Vocabulary

KEYS = st.lists(st.integers(-3, 3) | st.integers(-(2**63), 2**63 - 1), max_size=60)
NEW_TEXTS = [*texts(5, seed=9), "", "unheard of", texts(1)[0] * 3]


@settings(max_examples=50, deadline=None)
@given(KEYS, KEYS)
def test_keys_are_found_and_numbered(stored, asked):
    stored, keys = list(dict.fromkeys(stored)), np.array(asked + stored, np.int64)
    places = [stored.index(key) if key in stored else MISSING for key in keys.tolist()]
    assert KeyTable(np.array(stored, np.int64)).places(keys).tolist() == places
    _, firsts, ranks = np.unique(keys, return_index=True, return_inverse=True)
    assert [each.tolist() for each in numbered(keys)] == [ranks.tolist(), firsts.tolist()]


@settings(max_examples=50, deadline=None)
@given(st.lists(st.text("ab1 ,\u093e\n", max_size=10), max_size=4))
def test_texts_split_as_by_a_regular_expression(batch):
    documents = Documents.of(batch)
    words = [regex.findall(r"[ab1][ab1\p{M}]*|\S\p{M}*", text) for text in batch]
    assert documents.words.lengths.tolist() == list(map(len, words))
    assert [documents.vocabulary.tokens[each] for each in documents.words.ids] == [*chain(*words)]


def test_words_are_found_by_their_hashes():
    vocabulary, documents = Vocabulary.of([["ba", "é", "ab", "a"]]), Documents.of(["a ab abc", "é b"])
    expected = vocabulary.encode([documents.vocabulary.tokens]).ids
    assert WordTable(vocabulary).ids(documents).tolist() == expected.tolist()


def test_weights_follow_their_formula():
    random = np.random.default_rng(0)
    weights, words, pieces = random.random(9, np.float32) + 1, np.array([0, 2, 3]), np.array([4, 4, 1, 5, 4])
    ids, pairs, bounds = random.integers(3, size=30), random.choice([1, 7, 8], 30), np.array([0, 3, 3, 5])
    values, indices, rows = sparse_rows(
        Columns(ids, np.array([0, 2, 30]), pairs, words, pieces, bounds), weights
    )
    emphases = defaultdict(list)
    for place, (word, pair) in enumerate(zip(ids[2:], pairs[2:], strict=True)):
        for column in words[word], pair, *pieces[bounds[word] : bounds[word + 1]]:
            emphases[column].append(emphasis(place))
    unknown = [each * weights[column] for column in (0, UNKNOWN_LESSER) for each in emphases.pop(column)]
    known = {key: np.mean(each) * (1 + math.log(len(each))) * weights[key] for key, each in emphases.items()}
    length = math.hypot(*unknown, *known.values())
    found = dict(zip(indices[rows[1] :], values[rows[1] :] * length, strict=True))
    assert found == pytest.approx(known, rel=1e-5)


@pytest.mark.parametrize("classes", [1, 4, 7])
def test_the_product_is_that_of_the_matrix(classes):
    features, documents = Features.learn(Documents.of(texts(3))), Documents.of(NEW_TEXTS)
    weights = np.random.default_rng(0).standard_normal((len(features), classes), np.float32)
    expected = features.matrix(documents) @ weights
    np.testing.assert_allclose(features.product(documents, weights), expected, atol=1e-5)


@pytest.mark.parametrize("order", [1, 2])
def test_the_bigram_table_scores_as_the_automaton_does(order):
    seen = Documents.of(texts(10))
    model = estimate_ngrams(seen.words, len(seen.vocabulary), order)
    new = Documents.of(NEW_TEXTS).encoded(seen.vocabulary)
    expected = model.score(new) / (new.lengths + 1)
    np.testing.assert_allclose(BigramTable(model).mean_scores(with_ends(new)), expected)


def test_a_text_model_refuses_words_that_its_language_models_lack():
    seen = Documents.of(["a b"])
    model = TextModel(
        seen.vocabulary, *(estimate_ngrams(seen.words, len(seen.vocabulary), n) for n in (2, 1))
    )
    with pytest.raises(ValueError, match="do not fit"):
        replace(model, vocabulary=Vocabulary([*RESERVED, "a", "b", "c"]))
