import re
import subprocess
import sys

import pytest
from toy import LEXICON

import fewpair
from fewpair.common.types import Pair
from fewpair.scoring.system import System


def translated(model, text, **options):
    return model.translate([text], **options)[0]


def test_names_and_numbers_are_copied(toy, toy_model):
    source, target = (
        side.split() for side in next(pair for pair in toy.pairs if not pair.source.split()[3].isalpha())
    )
    for words in (source, target):
        words[1], words[3] = "Ångström", "1,250.5"
    assert translated(toy_model, " ".join(source)).text == " ".join(target)


def test_an_accelerator_does_not_hide_its_word(toy, toy_model):
    source, target = (side.split()[-1].strip(".?") for side in toy.pairs[0])
    assert translated(toy_model, f"&{source.title()}").text.replace("&", "", 1).lower() == target
    assert "&" in translated(toy_model, f"&{source.title()}").text


def test_blank_texts_stay_blank(toy_model):
    assert [each.text for each in toy_model.translate(["", "  \t"])] == ["", ""]
    assert toy_model.translate([]) == []


def test_a_paragraph_is_translated_sentence_by_sentence(toy, toy_model):
    sources = [source for source, _ in toy.test[:3]]
    first, second, third = (each.text for each in toy_model.translate(sources))
    assert translated(toy_model, " {} {}\n{}\n".format(*sources)).text == f" {first} {second}\n{third}\n"


def test_a_very_long_line_is_translated_whole(toy, toy_model):
    source, _ = next(pair for pair in toy.pairs if " wa " in pair.source)
    assert len(translated(toy_model, (source[:-1].lower() + " ") * 400).text.split()) == pytest.approx(
        2400, rel=0.02
    )


def test_alternatives_are_distinct_and_ranked(toy, toy_model):
    best = translated(toy_model, toy.test[0].source, nbest=4)
    ranked = [best, *best.alternatives]
    assert len({each.text for each in ranked}) == len(ranked) > 1
    assert [each.scores["total"] for each in ranked] == sorted(
        (each.scores["total"] for each in ranked), reverse=True
    )


def test_asking_for_alternatives_never_changes_the_first_translation(toy, toy_model):
    sources = [source for source, _ in toy.test]
    for alone, best in zip(toy_model.translate(sources), toy_model.translate(sources, nbest=8), strict=True):
        assert (alone.text, alone.confidence) == (best.text, pytest.approx(best.confidence))
        confidences = [each.confidence for each in (best, *best.alternatives)]
        assert confidences == sorted(confidences, reverse=True)


@pytest.mark.parametrize("form", ["<p>{}.</p>", "**{}.**", "<b>{}</b>.", "{}<g1/>.", "\u2060{}\xad."])
def test_markup_around_a_sentence_changes_neither_its_draft_nor_its_confidence(toy, toy_model, form):
    source = next(source for source, _ in toy.test if source.endswith("."))
    bare, marked = toy_model.translate([source, form.format(source[:-1].replace(" ", "\xa0", 1))])
    assert marked.text == form.format(bare.text[:-1]).strip("\u2060").replace("\xad", "")
    assert (marked.confidence, marked.unfamiliar) == (pytest.approx(bare.confidence), bare.unfamiliar)


def test_a_tag_follows_its_word_and_leaves_the_draft_alone(toy, toy_model):
    """The adjective goes before its noun."""
    source = next(source for source, _ in toy.pairs if " wa " in source)[:-1] + "!"
    noun = source.split()[1]
    bare, marked = toy_model.translate([source, source.replace(noun, f"<b>{noun}</b>", 1)])
    assert marked.text == bare.text.replace(dict(LEXICON)[noun], f"<b>{dict(LEXICON)[noun]}</b>", 1)


def test_every_word_that_the_pairs_lack_is_marked(toy, toy_model):
    seen = {word.lower() for source, _ in toy.pairs for word in re.findall(r"[^\W\d]+", source)}
    sources = [source.replace(" ", "s ", 2) for source, _ in toy.test]
    for source, result in zip(sources, toy_model.translate(sources), strict=True):
        marked = {word for words in result.marks.values() for word in words}
        assert marked >= {word for word in re.findall(r"[^\W\d]+", source) if word.lower() not in seen}


def test_the_alignment_covers_both_sides(toy, toy_model):
    source = toy.test[0].source
    result = translated(toy_model, source)
    assert sorted("".join(each.source for each in result.alignment).replace(" ", "")) == sorted(
        source.replace(" ", "")
    )
    assert (
        "".join(each.target for each in result.alignment).replace(" ", "").lower()
        == result.text.replace(" ", "").lower()
    )


def test_a_trained_source_gets_its_commonest_target_unless_the_glossary_objects(toy):
    source = toy.pairs[0].source
    model = fewpair.train([*toy.pairs, *[Pair(source, "Something else.")] * 2], dev=toy.dev)
    assert translated(model, source).text == "Something else."
    assert "gadget" in translated(model, source, glossary={source.split()[1]: "gadget"}).text


def test_a_term_that_the_model_cannot_write_costs_no_second_search(toy, toy_model, monkeypatch):
    asked, search = [], System.search
    monkeypatch.setattr(System, "search", lambda self, some, n: asked.extend(some) or search(self, some, n))
    source = toy.test[0].source
    noun = source.split()[1]
    for term, is_forced in ("gadget", True), (dict(LEXICON)[noun], False):
        asked.clear()
        assert term in translated(toy_model, source, glossary={noun: term}).text
        assert bool(asked[0].terms) == is_forced
        assert sum(bool(query.terms) == is_forced for query in asked) == 1


def test_other_text_is_unfamiliar(toy, toy_model):
    usual = toy_model.translate([source for source, _ in toy.test])
    odd = translated(toy_model, "Quarterly profits fell sharply.")
    assert sum(each.unfamiliar for each in usual) < 15
    assert odd.unfamiliar
    assert 0 <= odd.confidence < min(each.confidence for each in usual if not each.unfamiliar) <= 1


@pytest.mark.parametrize(
    ("texts", "options", "message"),
    [("one text", {}, "list of texts"), ([None], {}, "Text 1"), (["a"], {"nbest": 0}, "nbest")],
)
def test_bad_arguments(toy_model, texts, options, message):
    with pytest.raises(fewpair.InputError, match=message):
        toy_model.translate(texts, **options)


def test_a_saved_model_gives_the_same_results(toy, tmp_path):
    model, sources = fewpair.train(toy.pairs), [source for source, _ in toy.test]
    model.save(tmp_path / "model")
    assert fewpair.load(tmp_path / "model").translate(sources, nbest=2) == model.translate(sources, nbest=2)


@pytest.mark.parametrize(
    ("code", "absent"),
    [
        ("import fewpair.cli.app", ["numpy", "numba"]),
        ("import fewpair; fewpair.load(sys.argv[1]).translate(['Na'])", ["torch", "sklearn", "sacrebleu"]),
        ("import fewpair; fewpair.train([(f'a {n}', f'b {n}') for n in range(20)])", ["torch"]),
    ],
)
def test_heavy_packages_are_imported_only_when_needed(toy_folder, code, absent):
    script = f"import sys; {code}; print([name for name in {absent} if name in sys.modules])"
    assert subprocess.check_output([sys.executable, "-c", script, toy_folder], text=True).strip() == "[]"


def test_counts_draw_among_their_best_candidates(toy, toy_model):
    sources = [pair.source for pair in toy.test]
    best = toy_model.translate(sources, nbest=50)
    draws = toy_model.translate(sources, sample=True, seed=0)
    assert draws == toy_model.translate(sources, sample=True, seed=0)
    assert any(drawn.text != first.text for drawn, first in zip(draws, best, strict=True))
    for drawn, first in zip(draws, best, strict=True):
        assert drawn.text in [each.text for each in (first, *first.alternatives)]
