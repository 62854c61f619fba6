import json
import random
from itertools import permutations

import pytest
from toy import Toy, write_lines

import fewpair
from fewpair.common.types import Pair
from fewpair.phrase_based.word_aligner import WordAligner
from fewpair.text.words import Words
from fewpair.translation.checking.check import Checker, damaged, misaligned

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
def checker():
    return Checker(PAIRS)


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
def test_each_fault_is_named_and_raises_the_doubt(checker, target, found):
    right, wrong = checker.check([RIGHT, Pair(RIGHT.source, target)], ["placeholder"])
    assert right.reasons == []
    assert right.doubt < 0.2 < wrong.doubt
    assert {name: getattr(wrong, name) for name in found} == found


def test_a_doubt_does_not_depend_on_the_other_pairs(checker):
    pairs = [pair for copies in damaged(PAIRS[:5], random.Random(1)) for pair in copies] + [RIGHT]
    assert checker.check(pairs, []) == [checker.check([pair], [])[0] for pair in pairs]


@pytest.mark.parametrize("pair", [("papu", ""), ("", "beso"), ("papu tatu kaku", "…"), ("papu " * 400, "7")])
def test_a_side_without_its_words_is_in_doubt(checker, pair):
    assert checker.check([Pair(*pair)], [])[0].doubt > 0.9


def test_misaligned_pairs_are_found_and_right_ones_are_not():
    pairs = list(PAIRS)
    for number in range(40, 50):
        pairs[number] = Pair(PAIRS[number].source, PAIRS[number + 1].target)
    assert misaligned(PAIRS) == []
    found = set(misaligned(pairs))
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
