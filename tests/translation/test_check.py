import json
import random
from itertools import permutations

import pytest
from toy import Toy, write_lines

import fewpair
from fewpair.common.types import Pair
from fewpair.phrase_based.lexicon.dictionary import Dictionary
from fewpair.phrase_based.word_aligner import WordAligner
from fewpair.text.words import Words
from fewpair.translation.checking.checker import damaged, misaligned
from fewpair.translation.checking.features import Folds
from fewpair.translation.checking.languages import DENIES

NAMES = ["Maria", "Peter", "Anna", "Simon"]
WORDS = [
    (f"{a}{b}{a}u", f"{c}e{d}o") for a, c in zip("ptkm", "bdlr", strict=True) for b, d in ("as", "in", "ow")
]


def sentence(generator):
    words, name, number = generator.sample(WORDS, 4), generator.choice(NAMES), generator.randrange(2, 90)
    return Pair(*(f"{' '.join(side)} {name} {number}." for side in zip(*words, strict=True)))


PAIRS = [sentence(random.Random(seed)) for seed in range(150)]
RIGHT = Pair("papu tatu kaku Maria 1.500.", "beso deso leso Maria 1,500.")


@pytest.fixture(scope="module")
def model():
    return fewpair.train(PAIRS, copy=["placeholder"], counts={"trials": False})


def doubts(model, pairs):
    return [each.doubt for each in fewpair.check(model, pairs)]


@pytest.mark.parametrize(
    ("target", "found"),
    [
        ("beso leso Maria 1,500.", {"dropped": ["tatu"]}),
        ("beso deso reno leso Maria 1,500.", {"added": ["reno"]}),
        ("beso deso leso Maria 1,600.", {"numbers": ["1.500", "1,600"]}),
        ("beso deso leso Zubeyde 1,500.", {"names": ["Maria", "Zubeyde"]}),
        ("beso deso leso Maria 1,500. %s", {"reasons": ["Placeholders, tags or addresses differ: %s."]}),
    ],
)
def test_each_fault_is_named_and_raises_the_doubt(model, target, found):
    right, wrong = fewpair.check(model, [RIGHT, Pair(RIGHT.source, target)])
    assert right.reasons == []
    assert right.doubt < 0.2 < wrong.doubt
    assert {name: getattr(wrong, name) for name in found} == found


# English, and a made-up language without capitals, in which "ez" before a verb's ending denies.
NOUNS = {
    "house": "kuri",
    "bread": "pamo",
    "water": "lisu",
    "stone": "dorba",
    "river": "welo",
    "boat": "tanki",
}
VERBS = {"see": "mir", "take": "gul", "find": "hob", "bring": "rand", "leave": "sef", "keep": "tok"}
COUNTS = {"two": "ile", "three": "hezo", "five": "chasha", "seven": "lapun"}
PEOPLE = {"Peter": "पतरस", "John": "यूहन्ना", "Maria": "मरियम", "Simon": "शमौन"}


def verse(name, denies, verb, count, noun, place):
    source = f"And in that {place} {name} is {'not ' * denies}to {verb} {count} of the {noun}."
    words = NOUNS[place], PEOPLE[name], VERBS[verb] + "ez" * denies + "an", COUNTS[count], NOUNS[noun]
    return Pair(source, " ".join(words) + ".")


def verses(seeds):
    choices = list(PEOPLE), [False, False, True], list(VERBS), list(COUNTS), list(NOUNS), list(NOUNS)
    return [verse(*map(random.Random(seed).choice, choices)) for seed in seeds]


@pytest.fixture(scope="module")
def of_verses(tmp_path_factory):
    folder = tmp_path_factory.mktemp("verses") / "model"
    fewpair.train(verses(range(200)), counts={"trials": False}, output=folder)
    return folder


@pytest.mark.parametrize(
    ("denies", "old", "new", "reason"),
    [
        (False, "hezo", "lapun", "Numbers differ: three, lapun."),
        (False, "hezo", "7", "Numbers differ: three, 7."),
        (False, "पतरस", "यूहन्ना", "Names differ: Peter, यूहन्ना."),
        (False, "miran", "mirezan", "Negation added: mirezan."),
        (True, "mirezan", "miran", "Negation dropped: not."),
    ],
)
def test_what_consultants_fear_is_learned_for_an_unknown_language(of_verses, denies, old, new, reason):
    source, target = verse("Peter", denies, "see", "three", "boat", "river")
    right, wrong = fewpair.check(of_verses, [(source, target), (source, target.replace(old, new))])
    assert (right.doubt < 0.5 < wrong.doubt, right.reasons, wrong.reasons[0]) == (True, [], reason)


def test_a_second_negation_is_found_beside_one_that_is_right(of_verses):
    first, second = (
        verse("Peter", True, "see", "three", "boat", "river"),
        verse("John", False, "take", "two", "bread", "house"),
    )
    source, target = map(" ".join, zip(first, second, strict=True))
    right, wrong = fewpair.check(of_verses, [(source, target), (source, target.replace("gulan", "gulezan"))])
    assert (right.negations, wrong.negations, wrong.doubt > 0.5) == ([], ["gulezan"], True)


def test_few_right_pairs_are_in_doubt_and_a_saved_model_learns_nothing_anew(of_verses, monkeypatch):
    model = fewpair.load(of_verses)
    new = [pair for pair in verses(range(200, 320)) if list(pair) not in model.pairs]
    monkeypatch.delattr(Folds, "model")
    assert sum(each > 0.5 for each in doubts(model, new)) <= 0.05 * len(new)
    found = model.checker.model.languages[1].negations_in(Words.of("welo hobezan hoban"))
    assert (list(found), found[1] >= DENIES) == ([1], True)


def test_the_letters_of_a_placeholder_are_no_words(of_verses):
    source, target = verse("Peter", False, "see", "three", "boat", "river")
    (found,) = fewpair.check(of_verses, [(f"{source} %(stone)d", target)], glossary={"stone": "dorba"})
    assert (found.dropped, found.terms) == ([], {})
    assert found.reasons[0] == "Placeholders, tags or addresses differ: %(stone)d."


def test_an_update_keeps_the_checker_until_the_pairs_have_grown(of_verses):
    model = fewpair.load(of_verses)
    assert fewpair.update(model, pairs=verses([400])).checker is model.checker
    assert fewpair.update(model, pairs=verses(range(400, 450))).checker is None


@pytest.mark.parametrize(
    ("source", "target", "differ"),
    [
        ([70], [7, 10], False),
        ([245], [2, 100, 40, 5], False),
        ([245], [2, 100, 4, 10, 5], False),
        (["14.00"], [14], False),
        ([45], [54], True),
        ([40], [4], True),
        ([70], [6, 10], True),
    ],
)
def test_a_number_may_be_spelled_with_its_parts(model, source, target, differ):
    sides = ["; ".join(map(str, side)) for side in (source, target)]
    assert bool(fewpair.check(model, [sides])[0].numbers) == differ


def test_two_books_are_checked_by_verse_and_their_key_terms_compared(cli, of_verses, tmp_path):
    pairs = [
        Pair(f"{source[:-1]} jailer.", f"{target[:-1]} wardo.") for source, target in verses(range(300, 308))
    ]
    pairs[2] = pairs[2]._replace(target=pairs[2].target.replace("wardo", "gaolu"))
    for name, side in zip(("source", "target"), zip(*pairs, strict=True), strict=True):
        (tmp_path / name).mkdir()
        lines = ["\\id ACT", "\\c 16", "\\p", *(f"\\v {n} {text}" for n, text in enumerate(side, 1))]
        write_lines(tmp_path / name / f"{name}.sfm", lines)
    books = tmp_path / "source", tmp_path / "target"
    status, out, err = cli("check", of_verses, *books, "--json", "--threads", 1)
    rows = list(map(json.loads, out.splitlines()))
    assert (status, "jailer (1)" in err) == (0, True)
    assert [(row["key"], row["terms"]) for row in rows if row["terms"]] == [("ACT 16:3", {"jailer": "wardo"})]
    listed = fewpair.check(
        of_verses, books[0], tmp_path / "out.csv", target=books[1], glossary={"jailer": "gaolu"}
    )
    assert [each.key for each in listed if not each.terms] == ["ACT 16:3"]
    assert ",ACT 16:8," in (tmp_path / "out.csv").read_text()
    assert cli("check", of_verses, *books, "-o", books[1] / "target.sfm").status == 2


def test_a_pair_that_is_too_long_is_refused_by_its_line(cli, of_verses, tmp_path):
    path = write_lines(
        tmp_path / "long.tsv", [*verses([1, 2]), [" ".join(x) for x in zip(*verses(range(200)), strict=True)]]
    )
    status, _, err = cli("check", of_verses, path)
    assert (status, "line 3, has over 1,000 words" in " ".join(err.split())) == (2, True)
    with pytest.raises(fewpair.InputError, match="20,000 characters"):
        fewpair.check(of_verses, [("a" * 30_000, "b")])


def test_a_doubt_does_not_depend_on_the_other_pairs(model):
    pairs = [pair for copies in damaged(PAIRS[:5], random.Random(1)) for pair in copies] + [RIGHT]
    assert doubts(model, pairs) == [doubts(model, [pair])[0] for pair in pairs]


@pytest.mark.parametrize("pair", [("papu", ""), ("", "beso"), ("papu tatu kaku", "…"), ("papu " * 400, "7")])
def test_a_side_without_its_words_is_in_doubt(model, pair):
    assert doubts(model, [pair])[0] > 0.9


def test_misaligned_pairs_are_found_and_right_ones_are_not():
    pairs = list(PAIRS)
    for number in range(40, 50):
        pairs[number] = Pair(PAIRS[number].source, PAIRS[number + 1].target)
    assert misaligned(Folds(PAIRS, Dictionary())) == []
    found = set(misaligned(Folds(pairs, Dictionary())))
    assert len(found & set(range(40, 50))) >= 8
    assert len(found) <= 12


def test_whole_words_are_aligned_as_they_are_written():
    (found,) = WordAligner.learn(PAIRS).compare([Pair("Papu, tatu: Xenia kaku", "Leso «Ksenia» beso")])
    linked = [found.target.words.written(found.words_for(word)) for word in range(4)]
    assert linked == [["beso"], [], ["Ksenia"], ["Leso"]]
    assert (found.source.unexplained(), found.target.unexplained()) == (["tatu"], [])


def test_a_number_is_the_same_in_any_notation():
    keys = [Words.of(text).keys for text in ("1,500.25", "1.500,25", "1 500,25", "१५००.२५")]
    assert keys == [["1500.25"]] * 4


def test_the_command_prints_a_line_for_each_pair(cli, toy, toy_folder, tmp_path):
    pairs = [toy.test[0], Pair(toy.test[1].source, toy.test[2].target + " And 77 more.")]
    path = write_lines(tmp_path / "pairs.tsv", pairs)
    right, wrong = map(json.loads, cli("check", toy_folder, path, "--json").out.splitlines())
    assert right["doubt"] < 0.5 < wrong["doubt"]
    assert (wrong["line"], "77" in wrong["numbers"]) == (2, True)
    refusal = cli("check", toy_folder, path, "-o", path)
    assert (refusal.status, "would replace the input" in refusal.err) == (2, True)


def test_the_function_writes_a_table(toy, toy_model, tmp_path):
    (result,) = fewpair.check(toy_model, toy.test[:1], tmp_path / "out.txt")
    assert (tmp_path / "out.txt").read_text().split("\t")[:4] == [str(result.doubt), "1", *toy.test[0]]


def test_a_model_with_too_few_pairs_compares_with_its_own_draft():
    pairs = Toy.make(12, 0).pairs
    source, target = pairs[0]
    right, wrong = fewpair.check(fewpair.train(pairs), [(source, target), (source, "The 55 others.")])
    assert right.doubt < 0.1
    assert wrong.doubt > 0.5
    assert wrong.reasons == [f"The model would write: {target}"]


def test_a_blank_translation_keeps_its_place(toy, toy_model):
    results = fewpair.check(toy_model, [(toy.test[0].source, ""), toy.test[1]])
    assert (len(results), results[0].doubt, results[0].reasons) == (2, 1, ["One side is blank."])


def test_a_classifier_doubts_a_wrong_label(cli, tmp_path):
    words = {"sport": "goal match team ball", "money": "bank loan tax coin"}
    rows = [(" ".join(each), label) for label in words for each in permutations(words[label].split(), 3)]
    fewpair.train_classifier(rows, output=tmp_path / "model")
    path = write_lines(tmp_path / "new.tsv", [("ball goal", "sport"), ("tax bank", "sport")])
    right, wrong = map(json.loads, cli("check", tmp_path / "model", path, "--json").out.splitlines())
    assert right["doubt"] < 0.5 < wrong["doubt"]
    assert wrong["suggestion"] == "money"
