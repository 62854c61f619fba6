"""Made-up languages translate exactly, and so cannot show that drafts of real text have become worse."""

from pathlib import Path

import fewpair
from fewpair.corpus import read_references

TEXTS = Path(__file__).parents[1] / "fixtures" / "real-text"


def test_ten_chapters_of_mark_teach_a_draft_of_acts():
    model = fewpair.train(TEXTS / "mark.tsv", columns="1,2", seed=1)
    scores = fewpair.evaluate(model, TEXTS / "acts.tsv").scores
    # It scores 40.2 and 15.0. Another split of the pairs moves each by some tenths.
    assert scores["chrf"] > 39.2
    assert scores["bleu"] > 13.8
    assert scores["excess_words"] < 2
    assert scores["new_names_wrong"] < 8

    sources, references = zip(*read_references(TEXTS / "acts.tsv").items, strict=True)
    written = sum(len(each.text) for each in model.translate(sources))
    assert 0.93 < written / sum(len(each[0]) for each in references) < 1.05
