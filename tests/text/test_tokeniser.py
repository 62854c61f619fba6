import random

import pytest
from hypothesis import given
from hypothesis import strategies as st
from toy import LEXICON

from fewpair.common.types import Pair
from fewpair.text.policy import Policy
from fewpair.text.profile import Profile, learn_tokeniser
from fewpair.text.protected import KINDS
from fewpair.text.scripts import without_invisibles
from fewpair.text.tokens.casing import Capitals, capitalised
from fewpair.text.tokens.morphology import Morphology
from fewpair.text.tokens.subwords import Subwords, WordPieces
from fewpair.text.tokens.tokeniser import GLUE, MASK, Tokeniser

PIECES = WordPieces.learn({source: 3 for source, _ in LEXICON}, 30)
TOKENISERS = [
    Tokeniser(),
    Tokeniser(letters="+"),
    Tokeniser("char", spaced=False),
    Tokeniser("char", spaced=False, caseless=True),
    Tokeniser("subword", pieces=PIECES),
    Tokeniser("subword", spaced=False, pieces=PIECES),
]
CHARACTERS = st.one_of(
    st.sampled_from("ptkaiu'’-.,()\"+ſ▁\u200c\u200d\u0301中🙂"), st.characters(exclude_categories=["Cs"])
)
WORDS = st.text(CHARACTERS.filter(lambda char: not char.isspace()), min_size=1, max_size=8)


@pytest.mark.parametrize("tokeniser", TOKENISERS)
@given(words=st.lists(WORDS, max_size=6))
def test_text_round_trips(tokeniser, words):
    text = " ".join(words)
    forms = tokeniser.forms(text)
    assert tokeniser.join(forms) == without_invisibles(text)
    assert forms == [token.form for token in tokeniser.cut(text)]


def test_a_no_break_space_is_kept():
    assert Tokeniser().join(Tokeniser().forms("Quoi\u202f? 10\xa0km")) == "Quoi\u202f? 10\xa0km"


def test_a_word_is_one_token_wherever_it_stands():
    forms = Tokeniser().forms("dog (dog), l'dog dog's")
    assert [form for form in forms if "dog" in form] == ["dog"] * 4


def test_protected_spans_of_a_kind_share_a_token():
    first, second = (
        Tokeniser(masked=list(KINDS)).cut(text) for text in ('<a href="x y">%s 12', "<b>{name} 3.5")
    )
    assert [token.form for token in first] == [token.form for token in second]
    assert [token.written for token in first] == ['<a href="x y">', "%s", "12"]


def test_only_telling_capitals_stay():
    tokeniser = learn_tokeniser(
        ["The dog met the cat in Oslo", "A dog saw the Cat and a cat"] + ["See a cat"] * 20, "word"
    )
    assert tokeniser.forms("The DOG saw oslo Cat Zed") == ["the", "dog", "saw", "Oslo", "cat", "Zed"]


def test_a_symbol_that_is_used_as_a_letter_stays_in_its_word():
    assert learn_tokeniser(["ka+ta m+k+ pe"] * 5, "word").forms("m+k+.") == ["m+k+", GLUE + "."]


def test_foreign_words_stay_whole_in_a_script_without_case():
    assert learn_tokeniser(["我们都很喜欢这里"] * 3, "char").forms("我爱Tom") == ["我", "爱", "Tom"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("¿qué?", "¿Qué?"),
        ("<b>ok</b>", "<b>Ok</b>"),
        ("iPhone", "iPhone"),
        ("%s here", "%s here"),
        ("https://a.org b", "https://a.org b"),
    ],
)
def test_capitalised(text, expected):
    assert capitalised(text) == expected


def test_the_opening_capital_is_learned():
    capitals = Capitals.learn([Pair("你好", "Hello"), Pair("open", "öffnen")])
    assert [capitals.wanted(text) for text in ("再见", "close", "Close")] == [True, False, True]


def test_endings_and_compounds_are_learned():
    stems = ["".join(random.Random(seed).choices("ptkmbdaiu", k=7)) for seed in range(400)]
    counts = dict.fromkeys(stems, 50) | {stem + "en": 5 for stem in stems[:200]}
    counts |= {f"{first}s{second}": 1 for first, second in zip(stems[:100], stems[100:], strict=False)}
    morphology = Morphology.learn(counts)
    assert morphology.stem(stems[300] + "en") == stems[300]
    assert morphology.stem(stems[300] + "xy") == stems[300] + "xy"
    assert morphology.parts(f"{stems[300]}s{stems[301]}") == stems[300:302]
    assert Morphology.learn(dict.fromkeys(stems, 50)).parts(stems[0] + stems[1]) == [stems[0] + stems[1]]


def test_profiles(toy):
    sentences = [source for source, _ in toy.pairs]
    words, unspaced = [source for source, _ in LEXICON], [line.replace(" ", "") for line in sentences]
    found = [
        (profile.spaced, profile.single_words) for profile in map(Profile.of, (sentences, words, unspaced))
    ]
    assert found == [(True, False), (False, True), (False, False)]


def test_the_policy_follows_the_job(toy):
    assert "number" in Policy.learn(toy.pairs).copy
    summary = Policy.learn([Pair(source, " ".join(source.split()[:2])) for source, _ in toy.pairs])
    assert (summary.copy, summary.split_sentences) == ([], False)
    cipher = Policy.learn([Pair(f"a {number} b", f"c {number + 1} d") for number in range(10, 50)])
    assert "number" not in cipher.copy
    assert "placeholder" in cipher.copy


def test_no_cut_falls_inside_a_tag():
    text = 'One here. Two <a title="Stop here. Go on">there</a>.\nThree'
    assert Policy(list(KINDS), True, 60).split(text) == ["One here. ", text[10:-5], "Three"]


def test_a_span_with_spaces_is_one_token():
    written = [token.written for token in Tokeniser(masked=list(KINDS)).cut("Type `a b` for 12 345 678.")]
    assert written == ["Type", "`a b`", "for", "12 345 678", "."]


def test_an_unknown_clitic_is_part_of_its_word():
    tokeniser = learn_tokeniser(["the dog's ball", "we can't run"], "word")
    assert tokeniser.forms("k'ab' cat's") == ["k'ab'", "cat", GLUE + "'s"]


def test_both_apostrophes_are_alike():
    tokeniser = learn_tokeniser(["we can't run", "you can’t walk", "it's so"], "word")
    assert tokeniser.forms("Can’t") == tokeniser.forms("Can't")


def test_an_apostrophe_is_a_letter_where_what_follows_it_is_no_word():
    words = [source for source, _ in LEXICON[:60]]
    lines = [f"na k'{word} wa" for word in words]
    assert learn_tokeniser(lines, "word").forms(f"k'{words[0]}") == [f"k'{words[0]}"]
    with_free_words = learn_tokeniser([*lines, " ".join(words[:20])], "word")
    assert with_free_words.forms(f"k'{words[0]}") == ["k'" + GLUE, words[0]]


@pytest.mark.parametrize("text", ["Mäd\xadchen", "Mäd\u2060chen", "فـاز"])
def test_a_word_is_the_same_with_an_invisible_mark(text):
    assert Tokeniser().forms(text) == [text.translate({0xAD: None, 0x2060: None, 0x640: None})]


def test_no_piece_starts_with_a_vowel_sign():
    draw = random.Random(0)
    words = ["".join(draw.choice("कखगघचज") + draw.choice("ािुे") for _ in range(3)) for _ in range(300)]
    word_pieces = WordPieces.learn(dict.fromkeys(words[:200], 1), 20)
    subwords = Subwords.learn([" ".join(words[:200])], 40)
    for word in words:
        for pieces in word_pieces.segment(word), subwords.pieces(word):
            assert "".join(pieces) == word
            assert all(piece[0].isalpha() for piece in pieces if piece)
        assert subwords.decode(subwords.encode([word]).ids.tolist()) == word
    assert Subwords.learn([" ".join(words[:200])], 40).model == subwords.model


def test_a_gloss_is_no_code():
    assert "code" not in Policy.learn([Pair(f"na {n}", f"be.big {n}") for n in range(20)]).copy
    assert "code" in Policy.learn([Pair(f"na a.txt {n}", f"the a.txt {n}") for n in range(20)]).copy


@pytest.mark.parametrize("hyphen", "-\u2010\u2011")
def test_any_hyphen_joins_the_parts_of_a_word(hyphen):
    line = f"the file{hyphen}name here"
    assert learn_tokeniser([line], "word").forms(line) == line.split()


def test_a_compound_is_not_cut_before_a_vowel_sign():
    morphology = Morphology({"नगरक": 50, "िताब": 50, "किताब": 50, "नगरी": 50}, [], [""])
    assert morphology.parts("नगरकिताब") == ["नगरकिताब"]
    assert morphology.parts("नगरीकिताब") == ["नगरी", "किताब"]


def test_a_span_or_a_term_takes_a_clitic_as_a_word_does():
    tokeniser = Tokeniser(masked=["placeholder"])
    assert tokeniser.forms("l’{#0}’s")[::2] == tokeniser.forms("l’homme Paul’s")[::3]
    assert tokeniser.join(tokeniser.forms("l’%s’s")).replace(f"{MASK}placeholder{MASK}", "%s") == "l’%s’s"
