from itertools import product

import numpy as np
from toy import LEXICON

from fewpair.common.types import Pair
from fewpair.phrase_based.alignment.bitext import Bitext, Links
from fewpair.phrase_based.alignment.corpus import align
from fewpair.phrase_based.alignment.hmm import BAND, both_ways
from fewpair.phrase_based.lexicon.dictionary import Dictionary
from fewpair.phrase_based.training.extraction import MAX_LOOSE_TOKENS, extract_spans
from fewpair.text.tokens.analyser import Analyser
from fewpair.text.tokens.tokeniser import Tokeniser


def bitext_of(pairs):
    return Bitext.of(pairs, Analyser(Tokeniser()), Tokeniser(), Dictionary())


def test_forward_backward_equals_enumeration():
    generator = np.random.default_rng(0)
    outputs, inputs = 3, BAND + 3
    emit, null, jumps = (
        generator.random((outputs, inputs)),
        generator.random(outputs),
        generator.random(2 * BAND + 2),
    )

    def jump(origin, goal):
        weights = [
            jumps[-1] + (jumps[to - origin + BAND] if abs(to - origin) <= BAND else 0)
            for to in range(1, inputs + 2)
        ]
        return weights[goal - 1] / sum(weights)

    expected, total = np.zeros_like(emit), 0.0
    for choices in product(range(inputs + 1), repeat=outputs):  # 0 is no link.
        probability, position = 1.0, 0
        for output, choice in enumerate(choices):
            probability *= jump(position, choice) * emit[output, choice - 1] if choice else null[output]
            position = choice or position
        probability *= jump(position, inputs + 1)
        total += probability
        for output, choice in enumerate(choices):
            expected[output, choice - 1] += probability if choice else 0

    by_row, _ = both_ways(emit, null, np.ones(inputs), jumps)
    _, by_column = both_ways(emit.T, np.ones(inputs), null, jumps)
    np.testing.assert_allclose(by_row, expected / total)
    np.testing.assert_allclose(by_column, expected.T / total)


def test_links_follow_words_across_a_swap(toy):
    bitext = bitext_of(toy.pairs)
    links = align(bitext, Dictionary())
    meaning = dict(LEXICON)
    linked = [
        (bitext.forms.tokens[source], bitext.targets.tokens[target])
        for source, target in zip(
            bitext.source.ids[links.source], bitext.target.ids[links.target], strict=True
        )
    ]
    right = [meaning[source] == target for source, target in linked if source in meaning]
    assert len(right) > 3 * len(toy.pairs)
    assert np.mean(right) > 0.85


def test_extraction_equals_its_definition():
    generator, size, longest = np.random.default_rng(1), 7, 3
    bitext = bitext_of([Pair(" ".join("a" * size), " ".join("b" * size))])
    for _ in range(30):
        links = np.argwhere(generator.random((size, size)) < 0.13)
        expected = {(at, at + 1, 0, 0) for at in range(size) if at not in links[:, 0]}
        for start, end, left, right in product(range(size + 1), repeat=4):
            rows, columns = (
                (start <= links[:, 0]) & (links[:, 0] < end),
                (left <= links[:, 1]) & (links[:, 1] < right),
            )
            if (
                rows.any()
                and (rows == columns).all()
                and end - start <= longest
                and right - left <= longest + 1
            ):
                loose = max(links[rows, 1].min() - left, right - 1 - links[rows, 1].max())
                expected |= {(start, end, left, right)} if loose <= MAX_LOOSE_TOKENS else set()
        assert (
            set(
                map(
                    tuple,
                    extract_spans(
                        bitext.source.offsets, bitext.target.offsets, Links(*links.T, None), longest
                    ),
                )
            )
            == expected
        )
