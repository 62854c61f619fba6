"""CTranslate2 against PyTorch."""

from copy import deepcopy
from dataclasses import replace

import numpy as np
import pytest
import torch

from fewpair.common.types import Query
from fewpair.neural.decoding.beam import Lengths, Noisy
from fewpair.neural.decoding.proposers import (
    DIRECT,
    BeamProposer,
    search_all,
)
from fewpair.neural.models.configs import TransformerConfig
from fewpair.neural.models.layers import shifted
from fewpair.neural.models.model import NeuralModel, build, log_likelihoods
from fewpair.neural.models.padding import pad
from fewpair.neural.training.loop import seeded
from fewpair.text.tokens.subwords import Subwords
from fewpair.text.tokens.vocabulary import END

TEXTS = ["mira pelu tolo", "sefa", "nuka kimo rado mira vasi mira", "tolo rado sefa", ""]
CONFIGS = {
    "usual": TransformerConfig(32, heads=2),
    "two tables, sharp attention, few positions": TransformerConfig(
        32, layers=1, heads=4, positions=4, two_tables=True, attention_temperature=0.1
    ),
}


@pytest.fixture(scope="module", params=CONFIGS)
def model(request):
    subwords = Subwords.learn(TEXTS[:-1], 20)
    with seeded(0), torch.no_grad():
        network = build(CONFIGS[request.param], len(subwords))
        for parameter in network.parameters():  # So that no gain is 1 and no bias 0.
            parameter += 0.05 * torch.randn_like(parameter)
        # As after training, the tokens that are never written are very unlikely.
        network.decoder_norm.bias[0], network.embedding.weight[subwords.unwritable, 0] = 5, -4
    return NeuralModel.of(network, subwords)


def both_scores(model, sources, targets):
    sides = model.subwords.encode(sources), model.subwords.encode(targets)
    rows = np.arange(len(sources))
    return model.log_likelihoods(*sides, rows), log_likelihoods(model.network, *sides, rows)


def test_scores_are_those_of_pytorch_even_for_empty_and_very_long_texts(model):
    assert model.engine
    long = "mira pelu " * 210
    ours, theirs = both_scores(model, [*TEXTS, long], [*reversed(TEXTS), long])
    np.testing.assert_allclose(ours, theirs, rtol=1e-4)
    assert (ours < -1).all()


def test_int8_is_near_but_not_the_same(model):
    ours, theirs = both_scores(replace(model, precision="int8"), TEXTS, TEXTS[::-1])
    np.testing.assert_allclose(ours, theirs, rtol=0.05)
    assert np.abs(ours - theirs).max() > 1e-3


def test_exporting_at_int8_leaves_the_weights_as_they_were(model, tmp_path):
    rounded = replace(model, weights=deepcopy(model.weights), precision="int8")
    BeamProposer(rounded, Lengths(0.0, 1.0), 1).export_ctranslate2(tmp_path)
    np.testing.assert_equal(rounded.weights, model.weights)


@pytest.mark.parametrize("lengths", [Lengths(0.0, 1.0), Lengths(1.5, 2.0)])
def test_greedy_search_finds_what_pytorch_finds(model, lengths):
    sources = model.subwords.encode(TEXTS)
    theirs = search_all(model.network, model.subwords, lengths, sources, 1)
    for (found,), (expected,) in zip(BeamProposer(model, lengths, 1).search(sources, 1), theirs, strict=True):
        assert found.tokens == expected.tokens
        assert found.score == pytest.approx(expected.score, abs=0.05)


def test_a_beams_scores_are_the_scorers_and_do_not_depend_on_the_batch(model):
    lengths, sources = Lengths(0.5, 1.0), model.subwords.encode(TEXTS)
    for index, found in enumerate(BeamProposer(model, lengths, 1).search(sources, 3)):
        (alone,) = BeamProposer(model, lengths, 1).search(sources.take(np.array([index])), 3)
        assert [each.tokens for each in alone] == [each.tokens for each in found]
        for tokens, score in found:
            expected = model.network(pad(sources, np.array([index])), torch.tensor([[*tokens, END]])).item()
            assert score == pytest.approx(expected, abs=0.05)


def test_a_shortlist_bounds_the_outputs_and_their_softmax(model):
    shortlist, sources = np.unique(model.subwords.encode(["mira tolo"]).ids), model.subwords.encode(TEXTS[:1])
    proposer = BeamProposer(model, Lengths(0.5, 1.0), 3, shortlist=shortlist)
    (found,) = proposer.search(sources, 3)
    assert {token for each in found for token in each.tokens} <= set(shortlist.tolist())
    targets = model.subwords.encode(["tolo mira"])
    source, target = pad(sources, np.arange(1)), pad(targets, np.arange(1))
    hidden = model.network.decode(shifted(target), model.network.encode(source)).hidden[0]
    logits = hidden @ model.network.embedding.weight.T
    expected = logits.gather(1, target.T).sum() - logits[:, shortlist].logsumexp(1).sum()
    scores = model.engine_for(shortlist).log_likelihoods(sources, targets, np.arange(1))
    assert scores == pytest.approx([expected.item()], abs=0.01)
    (candidates,) = proposer.propose([Query(TEXTS[0])], 3, {})
    assert candidates[0].scores[DIRECT] == pytest.approx(found[0].score)


def test_draws_follow_the_networks_distribution(model):
    source = pad(model.subwords.encode(["sefa"]), np.arange(1))
    network = deepcopy(model.network)
    network.decoder_norm.weight.data[1:] *= 8  # An untrained network finds all tokens about as likely.
    probabilities = network.next_scores(network.start(source))[0, 0].detach().exp()
    probabilities[END] = 0
    scorer = Noisy(network, torch.Generator().manual_seed(0))
    found = search_all(scorer, model.subwords, Lengths(0, 0), model.subwords.encode(["sefa"] * 4000), 1)
    shares = np.bincount([each[0].tokens[0] for each in found], minlength=len(probabilities)) / 4000
    np.testing.assert_allclose(shares, probabilities / probabilities.sum(), atol=0.004, rtol=0.15)
    assert probabilities.max() > 10 * probabilities.median()


def test_unseen_letters_are_copied_but_not_out_of_a_placeholder(model):
    ((found,),) = BeamProposer(model, Lengths(0.0, 0.0), 1).propose([Query("sefa {жук} дом")], 1, {})
    assert ("дом" in found.text, "жук" in found.text) == (True, False)
