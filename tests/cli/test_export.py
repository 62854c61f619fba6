import pytest
from toy import LEXICON

import fewpair
from fewpair.corpus import ReadOptions, read_pairs, read_text


def test_the_dictionary_lists_each_words_translation_first(cli, toy_folder):
    best = {}
    for line in cli("export", toy_folder, "--dictionary", "-").out.splitlines():
        source, target, probability = line.split("\t")
        assert 0 < float(probability) <= 1
        best.setdefault(source, target)
    assert sum(best.get(source) == target for source, target in LEXICON[:50]) >= 40


def test_kenlm_reads_the_language_model_of_either_direction(cli, toy_folder, tmp_path):
    kenlm = pytest.importorskip("kenlm")
    for flags, word in ([], LEXICON[0][1]), (["--reverse"], LEXICON[0][0]):
        assert cli("export", toy_folder, "--arpa", tmp_path / "lm.arpa", *flags).status == 0
        assert word in kenlm.Model(str(tmp_path / "lm.arpa"))


def test_asking_for_nothing_is_a_mistake(cli, toy_folder):
    result = cli("export", toy_folder)
    assert result.status == 2
    assert "--dictionary" in result.err


@pytest.mark.parametrize("suffix", ["xlsx", "csv", "jsonl"])
def test_the_name_decides_the_format_of_a_dictionary_and_of_suggestions(toy_model, suffix, tmp_path):
    lines = ['Na kimimu, "wa" tupami.', "Na pumapi, mikipu wa."]
    chosen = fewpair.suggest(toy_model, lines, n=2, output=tmp_path / f"next.{suffix}")
    assert read_text(tmp_path / f"next.{suffix}").items == chosen
    for name in "words.tsv", f"words.{suffix}":
        fewpair.export(toy_model, dictionary=tmp_path / name)
    words = [
        read_pairs(tmp_path / name, ReadOptions(columns=columns)).items
        for name, columns in (("words.tsv", "1,2"), (f"words.{suffix}", "source,target"))
    ]
    assert [pair for pair in words[0] if pair.source.isalpha() and pair.target.isalpha()] == [
        pair for pair in words[1] if pair.source.isalpha() and pair.target.isalpha()
    ]
