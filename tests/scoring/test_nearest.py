import numpy as np

from fewpair.scoring.nearest import SentenceIndex
from fewpair.text.spelling import marked_names

KNOWN = SentenceIndex(["the dog barks", "the cat sleeps", "the bird sings"])


def test_a_rare_word_counts_for_more_than_a_common_one():
    (similarity,) = SentenceIndex(["the dog", "the bird", "a cat"]).similarities(["The cat!"])
    assert similarity[2] > similarity[0] == similarity[1] > 0


def test_a_known_sentence_is_wholly_similar_and_an_unrelated_one_not_at_all():
    np.testing.assert_allclose(KNOWN.nearest_similarity(["The cat sleeps.", "un chien", "?"]), [1, 0, 0])


def test_coverage_counts_the_words_and_word_pairs_of_any_sentence():
    np.testing.assert_allclose(KNOWN.coverage(["the dog sings", "un chien", ""]), [4 / 5, 0, 0])


def test_only_a_capital_inside_a_sentence_marks_a_name():
    assert marked_names("Then I saw Paul, Silas and Éva. They said, “Come”") == {
        11: "Paul",
        17: "Silas",
        27: "Éva",
    }
