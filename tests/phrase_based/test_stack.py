import numpy as np
import pytest

from fewpair.common.types import Query
from fewpair.ngram.kneser_ney import estimate_ngrams
from fewpair.phrase_based.decoder.stack import OPTION, Beam, Lattice, decode, rank_options
from fewpair.text.vocabulary import RaggedIds

SIZE, WORDS, FLUENCY, DISTORTION = 5, 7, 0.8, 0.3


def random_problem(seed, window):
    generator = np.random.default_rng(seed)
    text = RaggedIds.from_lengths(generator.integers(3, WORDS, 60, dtype=np.int32), np.full(12, 5))
    model = estimate_ngrams(text, WORDS, 3)
    spans = [(at, at + 1) for at in range(SIZE)] * 2 + [(at, at + 2) for at in range(SIZE - 1)] + [(1, 4)]
    lengths = generator.integers(0, 3, len(spans))
    words = generator.integers(3, WORDS, lengths.sum(), dtype=np.int32)
    options = np.zeros(len(spans), OPTION)
    options["start"], options["end"] = zip(*sorted(spans), strict=True)
    options["past"] = np.cumsum(lengths)
    options["first"], options["score"] = options["past"] - lengths, generator.normal(size=len(spans))
    options = options[rank_options(options, np.arange(len(spans)), words, model.automaton, FLUENCY, 10)]
    return model, Lattice(
        np.array([0, SIZE]),
        options,
        words,
        words.astype(np.int64),
        np.searchsorted(options["start"], np.arange(SIZE + 1)),
        np.minimum(np.arange(SIZE) + window, SIZE),
        -generator.random((SIZE, 2, 3), np.float32),
    )


def all_paths(options, window, left=frozenset(range(SIZE))):
    if not left:
        yield []
    for index, (start, end) in enumerate(zip(options["start"], options["end"], strict=True)):
        if left >= set(range(start, end)) and (start == min(left) or end <= min(left) + window):
            yield from ([index, *rest] for rest in all_paths(options, window, left - set(range(start, end))))


def output_and_score(model, lattice, path):
    words, score, last = [], 0.0, None
    for option in lattice.options[path]:
        distance = option["start"] - (last or 0)
        kind = 0 if distance == 0 else 1 if distance > 0 else 2
        score += option["score"] - DISTORTION * abs(distance) + lattice.orientations[option["start"], 0, kind]
        score += lattice.orientations[last - 1, 1, kind] if last else 0
        words += lattice.words[option["first"] : option["past"]].tolist()
        last = option["end"]
    fluency = model.score(RaggedIds.from_lengths(np.array(words, np.int32), np.array([len(words)])))[0]
    return tuple(words), score + FLUENCY * fluency


@pytest.mark.parametrize("window", [0, 3, SIZE])
@pytest.mark.parametrize("seed", range(3))
def test_the_n_best_equal_exhaustive_search(seed, window):
    model, lattice = random_problem(seed, window)
    everything = [output_and_score(model, lattice, path) for path in all_paths(lattice.options, window)]
    best_of_each = dict(sorted(everything, key=lambda each: each[1]))
    expected = sorted(best_of_each.items(), key=lambda each: -each[1])[:6]

    _, lengths, chosen = decode(lattice, model.automaton, Beam(3000, 1e6, 6, FLUENCY, DISTORTION))
    found = [output_and_score(model, lattice, path) for path in np.split(chosen, np.cumsum(lengths)[:-1])]
    assert [output for output, _ in found] == [output for output, _ in expected]
    assert [score for _, score in found] == pytest.approx([score for _, score in expected], abs=1e-4)


def test_reported_features_are_what_the_decoder_ranked_by(toy, toy_model):
    system = toy_model.forward.system
    for pool in system.proposers["phrases"].propose(
        [Query(source) for source, _ in toy.test], 10, system.weights
    ):
        totals = [system.total(candidate) for candidate in pool]
        assert (np.diff(totals) < 0.01).all()


def test_a_batch_equals_single_sentences(toy, toy_model):
    sources = [source for source, _ in toy.test + toy.dev]
    single = [toy_model.translate([source])[0].text for source in sources]
    assert [each.text for each in toy_model.translate(sources)] == single
