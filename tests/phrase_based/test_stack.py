from dataclasses import dataclass, replace

import numpy as np
import pytest

from fewpair.common.types import Query
from fewpair.ngram.kneser_ney import estimate_ngrams
from fewpair.ngram.model import NgramModel
from fewpair.phrase_based.decoder.scores import SCORES, AutomatonScore, Reading
from fewpair.phrase_based.decoder.stack import Beam, Lattice, WeightedAutomaton, decode, rank_options
from fewpair.text.tokens.vocabulary import RaggedIds

SIZE, WORDS, FLUENCY, DISTORTION = 5, 7, 0.8, 0.3


def random_problem(seed, window, orders):
    """Each automaton has a model of its own. The second reads words by their classes."""
    generator = np.random.default_rng(seed)
    text = RaggedIds.from_lengths(generator.integers(3, WORDS, 60, dtype=np.int32), np.full(12, 5))
    spans = [(at, at + 1) for at in range(SIZE)] * 2 + [(at, at + 2) for at in range(SIZE - 1)] + [(1, 4)]
    lengths = generator.integers(0, 3, len(spans))
    words, offsets = RaggedIds.from_lengths(generator.integers(3, WORDS, lengths.sum(), np.int32), lengths)
    models, automata = [], []
    for order, classes in zip(orders, [np.arange(WORDS), 3 + np.arange(WORDS) % 2], strict=False):
        classes = classes.astype(np.int32)
        model = estimate_ngrams(text._replace(ids=classes[text.ids]), WORDS, order)
        starts = np.array([model.automaton.start])
        models.append((model, classes))
        automata.append(
            WeightedAutomaton(model.states, model.arcs, model.followers, classes[words], starts, FLUENCY)
        )
    places = np.column_stack([sorted(spans), np.arange(len(spans))])
    scores = generator.normal(size=len(spans)).astype(np.float32)
    options, openings = rank_options(places, offsets, scores, tuple(automata), 10)
    return (
        models,
        tuple(automata),
        Lattice(
            np.array([0, SIZE]),
            options,
            openings,
            words.astype(np.int64),
            np.searchsorted(options["start"], np.arange(SIZE + 1)),
            np.minimum(np.arange(SIZE) + window, SIZE),
            -generator.random((SIZE, 2, 3), np.float32),
            DISTORTION,
        ),
    )


def all_paths(options, window, left=frozenset(range(SIZE))):
    if not left:
        yield []
    for index, (start, end) in enumerate(zip(options["start"], options["end"], strict=True)):
        if left >= set(range(start, end)) and (start == min(left) or end <= min(left) + window):
            yield from ([index, *rest] for rest in all_paths(options, window, left - set(range(start, end))))


def output_and_score(models, lattice, path):
    words, score, last = [], 0.0, None
    for option in lattice.options[path]:
        distance = option["start"] - (last or 0)
        kind = 0 if distance == 0 else 1 if distance > 0 else 2
        score += option["score"] - DISTORTION * abs(distance) + lattice.orientations[option["start"], 0, kind]
        score += lattice.orientations[last - 1, 1, kind] if last else 0
        words += lattice.outputs[option["first"] : option["past"]].tolist()
        last = option["end"]
    fluency = sum(
        model.score(RaggedIds(classes[words], np.array([0, len(words)])))[0] for model, classes in models
    )
    return tuple(words), score + FLUENCY * fluency


@pytest.mark.parametrize("window", [0, 3, SIZE])
@pytest.mark.parametrize(("seed", "orders"), [(0, [3]), (1, [3]), (2, [3]), (3, [2, 5])])
def test_the_n_best_equal_exhaustive_search(seed, orders, window):
    models, automata, lattice = random_problem(seed, window, orders)
    everything = [output_and_score(models, lattice, path) for path in all_paths(lattice.options, window)]
    best_of_each = dict(sorted(everything, key=lambda each: each[1]))
    expected = sorted(best_of_each.items(), key=lambda each: -each[1])[:6]

    _, lengths, chosen = decode(lattice, automata, Beam(3000, 1e6, 6))
    found = [output_and_score(models, lattice, path) for path in np.split(chosen, np.cumsum(lengths)[:-1])]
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


def test_the_best_path_is_the_same_however_many_are_kept(toy, toy_model):
    queries, system = [Query(source) for source, _ in toy.test], toy_model.forward.system
    one, many = ([pool[0].text for pool in system.search(queries, count)] for count in (1, 20))
    assert one == many


def test_every_score_that_is_reported_is_described(toy, toy_model):
    ((best,),) = toy_model.forward.system.search([Query(toy.test[0].source)])
    of_corrections = {"cache", "support", "attested"}
    assert {each.name for each in SCORES} - best.scores.keys() == {"rarity", *of_corrections}
    assert best.scores.keys() <= {each.name for each in SCORES}


def test_a_misspelt_weight_is_an_error(toy_model):
    with pytest.raises(ValueError, match="no score is named lenght"):
        replace(toy_model.forward.system, weights={"lenght": 1.0})


@dataclass
class WordLengths:
    """A second language model, whose words are the lengths of words."""

    ngrams: NgramModel

    @property
    def score(self):
        return AutomatonScore("word_lengths", 1, 0, "log p(the lengths of the words)", self.read)

    def read(self, phrases):
        words = np.array([3 + len(form) for form in phrases.forms])
        return Reading(self.ngrams, words, self.ngrams.automaton.start)


def test_a_second_language_model_steers_the_search(toy, toy_model):
    ends_short = RaggedIds.of([[3 + 3, 3 + 6, 3 + 6, 3 + 6, 3 + 6, 3 + 2, 3 + 1]] * 50)
    system, queries = toy_model.forward.system, [Query(source) for source, _ in toy.test[:20]]
    proposer = replace(system.proposers["phrases"], models=[WordLengths(estimate_ngrams(ends_short, 30, 3))])

    def mean_score(weight):
        steered = replace(
            system, proposers={"phrases": proposer}, weights=system.weights | {"word_lengths": weight}
        )
        pools = proposer.propose(queries, 5, steered.weights)
        assert all((np.diff(list(map(steered.total, pool))) < 0.01).all() for pool in pools)
        return np.mean([pool[0].scores["word_lengths"] for pool in pools])

    assert mean_score(5.0) > mean_score(0.0) + 1
