import random

import numpy as np
import pytest
from toy import write_lines

from fewpair.common.errors import InputError
from fewpair.common.types import Pair
from fewpair.ngram.arpa import LN10, arpa_lines, arpa_word, read_arpa
from fewpair.ngram.kneser_ney import learn_language_model
from fewpair.ngram.model import advance
from fewpair.text.profile import learn_tokeniser
from fewpair.text.tokens.tokeniser import Tokeniser
from fewpair.text.tokens.vocabulary import START

SIZES = [("word", 4, 2000), ("char", 6, 300), ("word", 3, 2)]


def model_of(lines, unit, order):
    return learn_language_model(learn_tokeniser(lines, unit, ["number"]), lines, order)


def scores(model, texts):
    return model.rescore([Pair("", text) for text in texts])


@pytest.mark.parametrize(("unit", "order", "lines"), SIZES)
def test_kenlm_scores_the_arpa_export_alike(toy, tmp_path, unit, order, lines):
    kenlm = pytest.importorskip("kenlm")
    model = model_of(toy.target_text[:lines], unit, order)
    oracle = kenlm.Model(str(write_lines(tmp_path / "model.arpa", arpa_lines(model))))
    texts = [target for _, target in toy.test] + ["The zebra, žluť!", ""]
    expected = [LN10 * oracle.score(" ".join(map(arpa_word, model.tokeniser.forms(text)))) for text in texts]
    np.testing.assert_allclose(scores(model, texts), expected, atol=1e-3)


@pytest.mark.parametrize(("unit", "order", "lines"), SIZES)
def test_next_word_probabilities_sum_to_one(toy, unit, order, lines):
    model = model_of(toy.target_text[:lines], unit, order)
    states, arcs, start = model.ngrams.automaton
    words = [word for word in range(len(model.vocabulary)) if word != START]
    for state in [start, *random.Random(0).choices(range(len(states) - 1), k=30)]:
        total = sum(np.exp(advance(states, arcs, state, word)[0]) for word in words)
        assert total == pytest.approx(1, abs=1e-4)


def test_a_word_with_many_predecessors_wins_after_an_unseen_context():
    lines = ["san francisco"] * 20 + [f"{word} glasses" for word in "abcdef"]
    francisco, glasses = scores(model_of(lines, "word", 2), ["my francisco", "my glasses"])
    assert glasses > francisco


def test_arpa_is_read_back(toy):
    model = model_of(toy.target_text[:200], "word", 3)
    texts = [target for _, target in toy.test]
    np.testing.assert_allclose(
        scores(read_arpa("m", arpa_lines(model), model.tokeniser), texts), scores(model, texts), atol=1e-3
    )


FOREIGN = r"""\data\
ngram 1=4
ngram 2=1

\1-grams:
-99 <s> -0.5
-1 </s>
-0.3 dog -0.2
-0.7 .

\2-grams:
-0.1 <s> dog

\end\
"""


def test_a_foreign_model_is_matched_without_case_and_glue():
    model = read_arpa("m", FOREIGN.splitlines(), Tokeniser())
    assert scores(model, ["Dog."]) == pytest.approx([LN10 * (-0.1 - 0.2 - 0.7 - 1)])


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("\\end\\", "", "not a whole"),
        ("-0.3 dog", "x dog", "line 8"),
        ("-1 </s>", "", "</s>"),
        ("<s> dog", "<s> cat", "cat"),
    ],
)
def test_broken_arpa_is_refused(old, new, message):
    with pytest.raises(InputError, match=message):
        read_arpa("m", FOREIGN.replace(old, new).splitlines(), Tokeniser())
