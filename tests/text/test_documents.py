from fewpair.common.types import Pair
from fewpair.text.segmenting.documents import sentence_pairs


def joined(pairs):
    return Pair(*map(" ".join, zip(*pairs, strict=True)))


def test_documents_are_split_into_their_sentences(toy, caplog):
    caplog.set_level("INFO", "fewpair")
    assert sentence_pairs([joined(toy.pairs[:70]), toy.pairs[70], joined(toy.pairs[71:])]) == toy.pairs
    assert "Split 2 pairs of documents into 149 pairs" in caplog.text


def test_a_long_document_that_has_lost_sentences_is_still_aligned(toy):
    pairs = toy.pairs + toy.dev + toy.test
    source, target = joined(pairs[:40] + pairs[42:]).source, joined(pairs[:200] + pairs[201:]).target
    found = sentence_pairs([Pair(source, target)])
    assert len(set(found) & set(pairs)) >= 0.9 * len(pairs)


def test_summaries_stay_whole(toy):
    summaries = [Pair(joined(toy.pairs).source, toy.pairs[0][side]) for side in (0, 1)]
    for summary in summaries:
        assert sentence_pairs([summary]) == [summary]
