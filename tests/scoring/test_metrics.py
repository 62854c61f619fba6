import random

import pytest
import sacrebleu

from fewpair.common.errors import InputError
from fewpair.scoring import metrics
from fewpair.scoring.overlap import METRICS

GENERATOR = random.Random(0)
OUTPUTS, REFERENCES = (
    [" ".join(GENERATOR.choices("abc", k=GENERATOR.randint(*lengths))) for _ in range(200)]
    for lengths in [(1, 12), (4, 12)]
)
SINGLE = [[each] for each in REFERENCES]


def test_quick_counts_equal_sacrebleu():
    expected = sacrebleu.corpus_bleu(OUTPUTS, [REFERENCES])
    totals = METRICS["bleu"].statistics(OUTPUTS, REFERENCES).sum(axis=0)
    assert totals[:8].tolist() == expected.counts + expected.totals
    assert 100 * METRICS["bleu"](OUTPUTS, REFERENCES) == pytest.approx(expected.score, abs=0.05)


@pytest.mark.parametrize("name", METRICS)
def test_quick_metrics_rise_with_quality(name):
    half = REFERENCES[:100] + OUTPUTS[100:]
    assert (
        METRICS[name](OUTPUTS, REFERENCES)
        < METRICS[name](half, REFERENCES)
        < METRICS[name](REFERENCES, REFERENCES)
        <= 1
    )


def test_reported_scores_equal_sacrebleu_and_lie_in_their_interval():
    for ours, theirs in ((metrics.bleu, sacrebleu.corpus_bleu), (metrics.chrf, sacrebleu.corpus_chrf)):
        score = ours(OUTPUTS, SINGLE)
        assert score.value == pytest.approx(theirs(OUTPUTS, [REFERENCES]).score)
        assert score.low < score.value < score.high
        assert "nrefs:1" in score.signature


def test_rows_may_differ_in_their_number_of_references():
    assert metrics.bleu(["a b c d", "e f g h"], [["x", "a b c d"], ["e f g h"]]).value == pytest.approx(100)


def test_unequal_counts_are_refused():
    with pytest.raises(InputError, match="2 outputs against 200"):
        metrics.bleu(OUTPUTS[:2], SINGLE)


def test_other_scripts_are_scored():
    assert "tok:zh" in metrics.bleu(["我们都很喜欢"], [["我们都不喜欢"]]).signature
    assert metrics.rouge(["большой дом"], [["старый дом"]])["rouge1"].value == pytest.approx(50)


def test_word_metrics():
    outputs, references = ["haus", "vnd"], [["haus"], ["und"]]
    assert metrics.accuracy(outputs, references).value == 50
    assert metrics.character_error_rate(outputs, references).value == pytest.approx(100 / 7)


@pytest.mark.parametrize(
    ("text", "nearly"),
    [
        ("2024年北京发生强烈地震", "2024年北京发生了强烈地震"),
        ("ねこが魚を食べています", "ねこが魚を食べていますね"),
        ("แมวกินปลาอยู่ที่บ้านของเรา", "แมวกินปลาอยู่ที่บ้านของเขา"),
        ("बिल्ली घर में बैठी मछली खा रही है", "बिल्ली घर में बैठी मछली खा रही थी"),
    ],
)
def test_nearly_equal_lines_score_high_in_every_script(text, nearly):
    assert metrics.rouge([nearly], [[text]])["rouge1"].value > 85
    assert METRICS["rouge"]([nearly], [text]) > 0.8
    assert METRICS["bleu"]([nearly], [text]) > 0.6


def test_a_vowel_sign_does_not_end_a_word():
    assert METRICS["rouge"](["किताब मेला"], ["काति मिली"]) == 0
    assert METRICS["bleu"].statistics(["किताब मेला।"], ["काति मिली।"])[0, [0, 4]].tolist() == [1, 3]
