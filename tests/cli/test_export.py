import kenlm
from toy import LEXICON


def test_the_dictionary_lists_each_words_translation_first(cli, toy_folder):
    best = {}
    for line in cli("export", toy_folder, "--dictionary", "-").out.splitlines():
        source, target, probability = line.split("\t")
        assert 0 < float(probability) <= 1
        best.setdefault(source, target)
    assert sum(best.get(source) == target for source, target in LEXICON[:50]) >= 40


def test_kenlm_reads_the_language_model_of_either_direction(cli, toy_folder, tmp_path):
    for flags, word in ([], LEXICON[0][1]), (["--reverse"], LEXICON[0][0]):
        assert cli("export", toy_folder, "--arpa", tmp_path / "lm.arpa", *flags).status == 0
        assert word in kenlm.Model(str(tmp_path / "lm.arpa"))


def test_asking_for_nothing_is_a_mistake(cli, toy_folder):
    result = cli("export", toy_folder)
    assert result.status == 2
    assert "--dictionary" in result.err
