import pytest
from hypothesis import given
from hypothesis import strategies as st

from fewpair.text.tokens.subwords import TAGS, Subwords

TEXTS = ["the ſtone ﬁsh", "ｆｕｌｌ　ｗｉｄｔｈ，", "می‌خواهم", "two  spaces ▁ mark", "x" * 5000]
SUBWORDS = Subwords.learn(TEXTS)


@given(st.text(st.characters(exclude_categories=["Cs"], exclude_characters="\x1c")) | st.sampled_from(TEXTS))
def test_any_text_comes_back_as_it_was(text):
    assert SUBWORDS.decode(SUBWORDS.encode([text]).ids.tolist()) == text
    assert "".join(SUBWORDS.pieces(text)) == text
    assert len(SUBWORDS.pieces(text)) == len(SUBWORDS.encode([text]).ids) - 1


@pytest.mark.parametrize(("unit", "length"), [("word", 2), ("subword", 2), ("char", 8)])
def test_units(unit, length):
    assert len(Subwords.learn(["red fox"] * 3, unit=unit).pieces("red fox")) == length


def test_more_letters_than_pieces_is_no_obstacle():
    letters = "".join(map(chr, range(0x4E00, 0x5400)))
    assert len(Subwords.learn([letters], size=1).pieces(letters[:9])) <= 10


def test_no_text_yields_a_tag_and_no_output_holds_a_newline():
    assert not set(SUBWORDS.encode(["<tag4> </s> <pad>"]).ids[:-1]) & set(range(TAGS.stop))
    assert SUBWORDS.encode(["\n"]).ids[-2] in SUBWORDS.unwritable


@pytest.mark.parametrize("unit", ["word", "subword", "char"])
def test_only_what_training_lacked_is_unseen(unit):
    subwords = Subwords.learn(["the cat sat.", "the dog sat"], unit=unit)
    assert subwords.unseen_words("the cat sat.") == subwords.unseen_words("") == []
    assert subwords.unseen_words("the Жук sat") == [(4, 7)]


@pytest.mark.parametrize("unit", ["word", "subword", "char"])
def test_an_unknown_word_keeps_its_space(unit):
    subwords = Subwords.learn(["you can see it", "we see you"], 10, unit)
    for text in "you see scum", "scum we see", "see ▁ it":
        assert subwords.decode(subwords.encode([text]).ids[:-1].tolist()) == text
