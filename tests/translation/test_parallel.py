import json
import random
from dataclasses import replace

import pytest
from toy import LEXICON, Toy, write_lines

import fewpair
from fewpair.corpus.aligned.parallel import cut_like
from fewpair.translation.checking.check import with_second_opinions

TOY = Toy.make(pairs=300, unpaired=0)
SISTER = str.maketrans("ptkmaiu", "fzghyvc")


def sister(source):
    """A third language, with the words of the first in other letters."""
    return source.translate(SISTER)


def vague(source):
    """The main source has one word for many things, so that it cannot be enough."""
    words = source.split()
    return " ".join([*words[:1], "kupu", *words[2:]])


def noise(source):
    generator = random.Random(source)
    return " ".join(generator.choice(LEXICON)[0] for _ in source.split())


def right(outputs, pairs):
    return sum(each.text == target for each, (_, target) in zip(outputs, pairs, strict=True)) / len(pairs)


PAIRS = list({vague(source): (source, target) for source, target in [*TOY.pairs, *TOY.dev]}.values())
KNOWN = {word.strip(".?") for source, _ in PAIRS for word in source.split()}
TEST = [
    pair
    for pair in TOY.test
    if KNOWN.issuperset(pair.source[:-1].split()) and vague(pair.source) not in {vague(s) for s, _ in PAIRS}
]
MAIN, OTHER = ([change(source) for source, _ in TEST] for change in (vague, sister))


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("parallel") / "model"
    others = [sister(source) if at % 10 else None for at, (source, _) in enumerate(PAIRS)]
    parallel = {
        "sister": others,
        "noise": [noise(source) for source, _ in PAIRS],
        "few": ["a"] + [""] * (len(PAIRS) - 1),
    }
    pairs = [(vague(source), target) for source, target in PAIRS]
    fewpair.train(pairs, parallel=parallel, output=folder, counts={"trials": False})
    return folder


@pytest.fixture(scope="module")
def model(folder):
    return fewpair.load(folder)


def test_training_ranks_the_sources(model):
    sources = model.describe()["sources"]
    assert [each["name"] for each in sources] == ["sister", None, "noise"]
    assert model.parallel == ["sister", "noise"]
    assert any(note.startswith("few is not used") for note in model.describe()["notes"])


def test_a_better_source_gives_better_drafts_and_a_poor_one_does_no_harm(model):
    alone, mixed = model.translate(MAIN), model.translate(MAIN, parallel={"sister": OTHER})
    with_noise = model.translate(MAIN, parallel={"sister": OTHER, "noise": list(map(noise, MAIN))})
    assert right(mixed, TEST) > right(alone, TEST) + 0.2
    assert right(with_noise, TEST) >= right(mixed, TEST) - 0.05


def test_a_word_that_one_source_lacks_comes_from_another(model):
    """The best source has an unknown word at its end, which the main one knows."""
    sure = [
        at
        for at, each in enumerate(model.translate(MAIN))
        if each.text.split()[-1] == TEST[at][1].split()[-1]
    ]
    others = [f"{text.rpartition(' ')[0]} qqqqqq{text[-1]}" for text in OTHER]
    outputs = model.translate(MAIN, parallel={"sister": others})
    assert sum(outputs[at].text.split()[-1] == TEST[at][1].split()[-1] for at in sure) > 0.8 * len(sure)


def test_a_text_without_parallel_texts_is_drafted_as_ever(model):
    (alone,), both = (
        model.translate(MAIN[:1]),
        model.translate(MAIN[:2], parallel={"sister": [None, OTHER[1]]}),
    )
    assert both[0].as_json() == alone.as_json()
    assert both[1].text == model.translate(MAIN[1:2], parallel={"sister": OTHER[1:2]})[0].text


def test_a_review_drafts_from_them_and_goes_on_doing_so_after_a_correction(model, tmp_path):
    (file := tmp_path / "text.txt").write_text("\n".join(MAIN), "utf-8")
    with fewpair.review(model, file, parallel={"sister": OTHER}) as review:
        review.confirm(0, TEST[0][1])
        segments = review.segments(count=len(MAIN)).segments
    assert segments[1].parallel == {"sister": OTHER[1]}
    assert right(segments, TEST) > right(model.translate(MAIN), TEST) + 0.2


def test_disagreement_lowers_the_confidence(model):
    agreeing, shifted = (model.translate(MAIN, parallel={"sister": each}) for each in (OTHER, OTHER[::-1]))
    assert sum(each.confidence for each in agreeing) > sum(each.confidence for each in shifted) + 0.03 * len(
        MAIN
    )


def test_markup_numbers_and_terms_are_those_of_the_main_source(model):
    at = next(at for at, text in enumerate(MAIN) if text.split()[3].isdigit())
    *start, number, last = MAIN[at].split()
    text, other = f"{' '.join(start)} {number} <b>{last[:-1]}</b>{last[-1]}", OTHER[at].replace(number, "777")
    (output,) = model.translate([text], parallel={"sister": [other]}, glossary={last[:-1]: "Zed"})
    assert output.text.endswith(f"{number} <b>Zed</b>{last[-1]}")


def test_links_are_with_the_main_source(model):
    (output,) = model.translate([f"{MAIN[0][:-1]} xyzzy."], parallel={"sister": OTHER[:1]}, nbest=3)
    assert {word for source, _ in output.alignment for word in source.split()} >= set(MAIN[0][:-1].split())
    assert [words for words in output.marks.values() if "xyzzy" in words]
    assert len(output.alternatives) == 2


def test_a_correction_outranks_the_other_sources(model):
    word, old = MAIN[0].split()[-1][:-1], TEST[0].target.split()[-1][:-1]
    corrected = fewpair.update(model, pairs=[(MAIN[0], TEST[0].target.replace(old, "wombat"))])
    source, other = (text[0][:-1] + "!" for text in (MAIN, OTHER))
    assert word in source
    assert (
        "wombat"
        in corrected.translate([source.replace("Na ", "Na na ")], parallel={"sister": [other]})[0].text
    )


def book(verses, poetry=False):
    lines = [f"\\v {number} {text}" for number, text in verses.items()]
    if poetry:
        lines[0] = "{} {}\n\\q2 {} {}".format(lines[0].rsplit(" ", 3)[0], *lines[0].rsplit(" ", 3)[1:])
    return ["\\id LUK", "\\c 1", "\\p", *lines]


def test_books_are_paired_by_verse_and_may_lack_some(folder, model, cli, tmp_path):
    for name in "main", "other":
        (tmp_path / name).mkdir()
    write_lines(tmp_path / "main/42LUK.SFM", book(dict(enumerate(MAIN[:9], 1))))
    write_lines(tmp_path / "other/luke.usfm", book({at + 1: OTHER[at] for at in range(9) if at != 4}))
    result = cli(
        "translate",
        folder,
        tmp_path / "main",
        "-o",
        tmp_path / "out",
        "--parallel",
        f"sister={tmp_path / 'other'}",
    )
    assert result.status == 0, result.err
    wanted = model.translate(MAIN[:9], parallel={"sister": [*OTHER[:4], "", *OTHER[5:9]]})
    written = (tmp_path / "out/42LUK.SFM").read_text()
    assert all(f"\\v {number} {each.text}" in written for number, each in enumerate(wanted, 1))


def test_app_strings_are_paired_by_key(model, tmp_path):
    (tmp_path / "en.json").write_text(json.dumps({"a": MAIN[0], "b": MAIN[1]}))
    (tmp_path / "es.json").write_text(json.dumps({"b": OTHER[1], "a": OTHER[0]}))
    done = fewpair.translate_file(model, tmp_path / "en.json", parallel={"sister": tmp_path / "es.json"})
    wanted = model.translate(MAIN[:2], parallel={"sister": OTHER[:2]})
    assert list(json.loads(done.content).values()) == [each.text for each in wanted]

    (tmp_path / "es.json").write_text(json.dumps({"c": OTHER[1]}))
    with pytest.raises(fewpair.InputError, match=r"es\.json has none of the texts .* such as a"):
        fewpair.translate_file(model, tmp_path / "en.json", parallel={"sister": tmp_path / "es.json"})


def test_a_book_that_agrees_a_little_less_throughout_is_not_put_in_doubt(model):
    pairs = [(source, target) for source, (_, target) in zip(MAIN, TEST, strict=True)]
    (checked,), (draft,) = (
        fewpair.check(model, pairs[:1]),
        model.translate(MAIN[:1], parallel={"sister": OTHER[:1]}),
    )
    checked = replace(checked, target=draft.text[:-4], doubt=0.4, numbers=[], names=[], negations=[])
    draft = replace(draft, confidence=1.0)
    assert with_second_opinions([checked], [draft])[0].doubt > 0.42
    assert with_second_opinions([checked] * 30, [draft] * 30)[0].doubt == pytest.approx(0.4)


def test_evaluate_and_check_take_parallel_texts(folder, model, cli, tmp_path):
    test = write_lines(tmp_path / "test.tsv", zip(MAIN, (target for _, target in TEST), strict=True))
    flag = "--parallel", f"sister={write_lines(tmp_path / 'other.txt', OTHER)}"
    alone, mixed = (json.loads(cli("evaluate", folder, test, "--json", *more).out) for more in ((), flag))
    assert mixed["chrf"] > alone["chrf"] + 5

    # Only the parallel text can tell that the subject is wrong.
    wrong = [
        (text, " ".join([*words[:-4], TEST[at - 1][1].split()[-4], *words[-3:]]))
        for at, (text, words) in enumerate(zip(MAIN, (t.split() for _, t in TEST), strict=True))
    ]
    rows = [*zip(MAIN, (target for _, target in TEST), strict=True), *wrong]

    def gap(results):
        return sum(each.doubt for each in results[len(MAIN) :]) / sum(
            each.doubt for each in results[: len(MAIN)]
        )

    assert gap(fewpair.check(model, rows, parallel={"sister": OTHER * 2})) > gap(fewpair.check(model, rows))


@pytest.mark.parametrize("keeps_count", [False, True])
def test_a_missing_line_is_refused_with_its_place(folder, cli, tmp_path, keeps_count):
    generator = random.Random(1)
    lines = ["na " * generator.randrange(2, 30) for _ in range(200)]
    other = write_lines(tmp_path / "other.txt", [*lines[:120], *lines[121:], *["na"] * keeps_count])
    result = cli(
        "translate", folder, write_lines(tmp_path / "main.txt", lines), "--parallel", f"sister={other}"
    )
    assert (result.status, result.out) == (2, "")
    assert abs(int(result.err.split("about line ")[1][:3]) - 121) <= 3


def test_mistaken_flags_are_refused(model, toy_model):
    with pytest.raises(fewpair.InputError, match=r"no parallel text named 'es'\. It has sister, noise"):
        model.translate(["a"], parallel={"es": ["b"]})
    with pytest.raises(fewpair.InputError, match="Train it with --parallel"):
        toy_model.translate(["a"], parallel={"es": ["b"]})
    with pytest.raises(fewpair.InputError, match="--reverse"):
        model.translate(["a"], parallel={"sister": ["b"]}, reverse=True)
    with pytest.raises(fewpair.InputError, match="once for each file of pairs"):
        fewpair.train(TOY.pairs, dev=TOY.dev, parallel={"es": [source for source, _ in TOY.pairs]})


def test_a_text_is_cut_where_its_translation_is():
    pieces = ["Blessed are the poor,", "for theirs is the kingdom."]
    assert cut_like(pieces, "Dichosos los que son pobres, porque es suyo el reino.") == [
        "Dichosos los que son pobres,",
        "porque es suyo el reino.",
    ]
    assert cut_like(pieces, "Amén") == ["Amén", ""]


def test_a_few_lines_that_are_numbered_differently_are_left_out(model, tmp_path):
    generator = random.Random(1)
    lines = ["na " * generator.randrange(2, 30) for _ in range(400)]
    other = write_lines(tmp_path / "other.txt", [*lines[:120], *lines[121:151], "na", *lines[151:]])
    beside = model.beside(lines, {"sister": other}, model.forward)
    assert not any(beside[123:147])
    assert all(beside[:115] + beside[156:])


def test_no_reward_for_length_pads_a_draft(model):
    """It was set with all sources, and may be far too high for some of them."""
    mixture = model.forward.mixture
    eager = replace(mixture, best_alone=False, weights=mixture.weights | {"length": 3.0})
    changed = replace(model, forward=replace(model.forward, mixture=eager))
    outputs = changed.translate(MAIN, parallel={"noise": list(map(noise, MAIN[::-1]))})
    assert sum(len(each.text) for each in outputs) < 1.1 * sum(len(target) for _, target in TEST)


def test_a_close_relative_also_votes_letter_by_letter(model, tmp_path):
    def close(target):
        return target.replace("o", "u")

    pairs, parallel = (
        [(vague(source), target) for source, target in PAIRS],
        {"close": [close(target) for _, target in PAIRS]},
    )
    fewpair.train(pairs, parallel=parallel, output=tmp_path / "model", counts={"trials": False})
    mixed = fewpair.load(tmp_path / "model")
    assert mixed.forward.mixture.speller
    assert not model.forward.mixture.speller
    assert mixed.parallel == ["close"]
    assert right(mixed.translate(MAIN, parallel={"close": [close(target) for _, target in TEST]}), TEST) > 0.9
