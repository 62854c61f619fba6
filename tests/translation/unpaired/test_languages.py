import random

import pytest
from toy import write_lines

import fewpair


def test_two_languages_are_translated_without_pairs(chain):
    language, other = chain(0), chain(5, consonants="lrsvz")
    lexicon = dict(zip(language.words, other.words, strict=True))
    lexicon |= {word: word + "n" for word in language.words[::4]}  # Some words are alike, as loans are.

    def foreign(lines):
        """Every other word has an article."""
        articles = dict.fromkeys(language.words[::2], "ye ")
        return [" ".join(articles.get(w, "") + lexicon.get(w, w) for w in line.split()) for line in lines]

    texts = {"source_text": foreign(language.lines(1000, 1)), "target_text": language.lines(1000, 2)}
    model = fewpair.train(**texts, relation="languages")
    test = language.lines(50, 3)
    outputs = [each.text.split() for each in model.translate(foreign(test))]
    found = [word in output for line, output in zip(test, outputs, strict=True) for word in line.split()]
    assert sum(found) / len(found) > 0.9
    assert model.describe()["checks"]["round trip"] > 0.3


def test_texts_that_do_not_align_make_no_model(chain, cli, tmp_path):
    words, generator = chain(1, 200, "lrsvz").words, random.Random(0)
    noise = [" ".join(generator.choices(words, k=8)) for _ in range(600)]
    files = (
        write_lines(tmp_path / "a.txt", noise),
        write_lines(tmp_path / "b.txt", chain(0, 200).lines(600, 2)),
    )
    result = cli("train", "--source-text", files[0], "--target-text", files[1], "-o", tmp_path / "model")
    assert result.status == 2
    assert "do not align" in result.err
    assert "--pairs" in result.err
    assert not (tmp_path / "model").exists()


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ({"source_text": ["a b"] * 300}, "both --source-text and --target-text"),
        ({"source_text": ["a b"], "target_text": ["c d"]}, "too few"),
        ({"source_text": ["a b"], "target_text": ["c d"], "method": "transformer"}, "needs pairs"),
    ],
)
def test_too_little_data_is_refused(data, message):
    with pytest.raises(fewpair.InputError, match=message):
        fewpair.train(**data)


def test_with_a_budget_a_network_is_tried_and_kept_only_if_the_round_trip_gains(chain):
    language, other = chain(0), chain(5, consonants="lrsvz")
    lexicon = dict(zip(language.words, other.words, strict=True))
    foreign = [" ".join(lexicon.get(word, word) for word in line.split()) for line in language.lines(400, 1)]
    texts = {"source_text": foreign, "target_text": language.lines(400, 2)}
    network = {"width": 16, "layers": 1, "beam": 1, "batch_tokens": 200}
    record = fewpair.train(**texts, relation="languages", steps=3, network=network, threads=1).describe()
    assert set(record["training"]["networks"]) == {"warm start"}
    assert record["tried"]["counts"] > record["tried"]["the network"]
    assert not record["chosen"].startswith("the network,")

    record = fewpair.train(**texts, relation="cipher", unit="word", steps=3).describe()
    assert record["training"]["steps"] == 0
    assert "none was trained" in record["notes"][0]
