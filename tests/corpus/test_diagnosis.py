from itertools import product

import pytest

from fewpair.corpus import read_labelled, read_pairs, read_text
from fewpair.corpus.diagnosis import diagnose

SUBJECTS = [("Der Hund", "The dog"), ("Meine Schwester", "My sister"), ("Ein Kind", "A child")]
VERBS = [("schläft", "sleeps"), ("wartet", "waits"), ("spielt gern", "likes playing")]
PLACES = [("im Garten", "in the garden"), ("vor dem Haus", "outside the house"), ("dort", "there")]
PAIRS = [
    tuple(" ".join(side) + "." for side in zip(*parts, strict=True))
    for parts in product(SUBJECTS, VERBS, PLACES)
]


def problems(rows, dev=None):
    return {finding.problem: finding.lines for finding in diagnose(rows, dev)}


def test_sound_pairs_have_no_problem():
    assert problems(read_pairs(PAIRS)) == {}


@pytest.mark.parametrize(
    ("problem", "row"),
    [
        ("duplicate", PAIRS[3]),
        ("conflict", (PAIRS[3][0], "The dog is waiting.")),
        ("identical", ("Hamburg", "Hamburg")),
        ("swapped", ("My sister waits in the house.", "Meine Schwester wartet im Haus.")),
        ("length_ratio", ("Ja.", "The dog waits in the garden while my sister sleeps there.")),
        ("garbled", ("Er schlÃ¤ft.", "He sleeps.")),
    ],
)
def test_each_problem_is_found_at_its_line(problem, row):
    assert problems(read_pairs([*PAIRS, row])) == {problem: [len(PAIRS) + 1]}


def test_an_unknown_header_is_pointed_out():
    assert problems(read_pairs([("foo", "bar"), *PAIRS])) == {"header": [1]}


def test_dev_rows_that_overlap_or_run_the_other_way():
    dev = read_pairs([PAIRS[0], PAIRS[-1], PAIRS[1][::-1]])
    assert problems(read_pairs(PAIRS[2:]), dev) == {"dev_overlap": [2], "dev_swapped": [3]}
    assert problems(read_text([PAIRS[0][1]]), dev) == {"dev_overlap": [1]}


def test_a_problem_in_a_folder_names_its_file(write, tmp_path):
    write("a.tsv", "a\tb\n")
    second = write("b.tsv", "\na\tb\n")
    assert problems(read_pairs(tmp_path)) == {"duplicate": [f"{second}:2"]}


def test_labels_that_conflict_or_occur_once():
    rows = read_labelled([("a.", "x"), ("b.", "x"), ("a.", "y")])
    assert problems(rows) == {"conflict": [3], "rare_label": [3]}
