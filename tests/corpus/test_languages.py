import pytest

from fewpair.corpus import ReadOptions, read_pairs
from fewpair.corpus.languages import language_of, name_of, similarity


@pytest.mark.parametrize(
    ("name", "code"),
    [
        *[(name, "de") for name in ("de", "DE-ch", "deu_Latn", "ger", "German", "Deutsch (CH)", "de_text")],
        *[(name, "zh-Hant") for name in ("zh-TW", "zho_Hant", "zt", "Chinese (Traditional)")],
        *[(name, None) for name in ("pos", "age", "doc_id", "Germany", "Malerei", "male", "A", "")],
        ("kaz_Cyrl", "kk"),
        ("Wolof", "wo"),
        ("git_Latn", "git"),
        ("sr@latin", "sr-Latn"),
        ("中文", "zh"),
    ],
)
def test_tags_and_names_are_languages_and_words_are_not(name, code):
    assert language_of(name) == code


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        ("zh-TW", "zh_CN", 0),
        ("sr-Latn", "sr-Cyrl", 0),
        ("de", "en", 0),
        ("zh-TW", "zh-Hant", 1),
        ("zh", "zh-TW", 1),
        ("pt-BR", "pt-PT", 1),
        ("nb", "Norwegian", 1),
        ("pb", "pt_BR", 2),
        ("formal", "Formal", 2),
    ],
)
def test_a_script_tells_two_tags_apart(first, second, expected):
    assert similarity(first, second) == similarity(second, first) == expected


def test_names_are_english():
    assert list(map(name_of, ["de-CH", "zh-TW", "formal"])) == ["German", "Chinese (Traditional)", "formal"]


WORDS = [("dog", "hond"), ("house", "huis"), ("tree", "boom")]


@pytest.mark.parametrize("first", [("cat", "kat"), ("sun", "son"), ("bit", "bite"), ("man", "male")])
def test_a_first_pair_that_looks_like_two_codes_is_a_pair(first, write):
    text = "".join(f"{source}\t{target}\n" for source, target in [first, *WORDS])
    assert read_pairs(write("words.tsv", text)).items == [first, *WORDS]


@pytest.mark.parametrize("header", ["kaz_Cyrl\twol_Latn", "kaz\teng", "Wolof\tEnglish", "zh-CN\tzh-TW"])
def test_any_language_heads_a_word_list(header, write):
    assert read_pairs(write("words.tsv", "\n".join([header, *map("\t".join, WORDS)]))).items == WORDS


@pytest.mark.parametrize("header", ["cat\tkat", "git\teng"])
def test_bare_codes_head_sentences(header, pairs, write):
    assert read_pairs(write("pairs.tsv", "\n".join([header, *map("\t".join, pairs)]))).items == pairs


def test_a_column_is_chosen_by_its_script(write):
    path = write("a.csv", "en,zh-CN,zh-TW\nnetwork,网络,網路\n")
    assert read_pairs(path, ReadOptions(source_lang="en", target_lang="zh-Hant")).items == [
        ("network", "網路")
    ]
