"""Each loss against a computation that shares no code with it, and where its gradient goes."""

import math

import numpy as np
import pytest
import torch
from torch import nn
from torch.distributions import Normal, kl_divergence

from fewpair.neural.decoding.beam import Lengths
from fewpair.neural.models.configs import GruConfig, TransformerConfig
from fewpair.neural.models.mappings import Mappings
from fewpair.neural.models.transformer import Attention
from fewpair.neural.training.likelihood import PairBatch
from fewpair.neural.training.loop import seeded
from fewpair.neural.training.optimiser import Optimiser
from fewpair.neural.training.options import MatchingOptions, Schedule
from fewpair.neural.training.unpaired import denoising
from fewpair.neural.training.unpaired.batch import DomainBatch, supervision, ways_in_turn
from fewpair.neural.training.unpaired.feature_matching import FeatureMatching
from fewpair.neural.training.unpaired.free_run import FreeRun, Relaxation
from fewpair.neural.training.unpaired.rivals import CrossAlignment, LatentMatching, LatentVariables
from fewpair.neural.training.unpaired.shortlists import Shortlists
from fewpair.text.tokens.subwords import BLANK
from fewpair.text.tokens.vocabulary import END

TEXTS = [torch.tensor([[5, 6, 7, END], [6, END, 0, 0]]), torch.tensor([[8, 9, END], [9, 9, END]])]
COUNTS = [np.bincount([END, 5, 6, 7], minlength=10), np.bincount([END, 8, 9], minlength=10)]
WAYS = (0, 1), (1, 0)
QUIET = {"dropout": 0.0, "word_dropout": 0.0}
APART, SHARED = (TransformerConfig(8, heads=2, two_tables=each, **QUIET) for each in (True, False))
GREEDY, SOFT = Relaxation(1, is_noisy=False, is_hard=True), Relaxation(0.5, is_noisy=False, is_hard=False)


@pytest.fixture(autouse=True)
def _seed():
    with seeded(3):
        yield


def free_run(config=APART, relaxation=GREEDY):
    mappings = Mappings(config, 10, 2)
    return FreeRun(mappings, Shortlists(mappings, COUNTS), dict.fromkeys(WAYS, Lengths(0.9, 1.0)), relaxation)


def batch():
    return DomainBatch(0, TEXTS)


def nats(mapping, source, target, tokens_listed=range(10)):
    """For each token of the target, one step of the decoder at a time."""
    state, total = mapping.start(source), 0.0
    for tokens in target.T[:, :, None]:
        scores = mapping.next_scores(state)[:, 0]
        scores = scores - scores[:, list(tokens_listed)].logsumexp(1, keepdim=True)
        total -= (scores.gather(1, tokens) * (tokens != 0)).sum().item()
        state = mapping.extend(state, torch.arange(len(source))[:, None], tokens)
    return total / (target != 0).sum().item()


def written(run, way):
    return run(way, run.mappings[way].encode(TEXTS[way[0]]))


def round_trip(run):
    return sum(
        nats(run.mappings[way[::-1]], written(run, way).tokens, TEXTS[way[0]], run.shortlists.tokens[way[0]])
        for way in WAYS
    )


def has_gradient(module):
    return any(each.grad is not None and each.grad.any() for each in module.parameters())


def test_two_mappings_share_only_their_embedding_layers():
    mappings = Mappings(APART, 10, 2)
    common = set(mappings[0, 1].parameters()) & set(mappings[1, 0].parameters())
    assert common == {mappings[0, 1].embedding.weight, mappings[1, 0].embedding.weight}
    assert mappings[0, 1].source_embedding is mappings[1, 0].embedding
    assert set(mappings.parameters()) == {*mappings[0, 1].parameters(), *mappings[1, 0].parameters()}


def test_the_published_start_is_small_embeddings_and_no_biases():
    mappings = Mappings(APART, 1000, 2)
    mappings.initialise_as_published()
    assert mappings[0, 1].embedding.weight.abs().max().item() == pytest.approx(0.1, abs=0.001)
    assert not any(each.bias.any() for each in mappings.modules() if isinstance(each, nn.Linear))


def test_noise_makes_attention_a_draw_in_training_and_leaves_only_its_temperature_after():
    attention = Attention(TransformerConfig(2, heads=1, attention_temperature=0.1))
    nn.init.zeros_(attention.query.weight)
    nn.init.zeros_(attention.query.bias)
    states, bias = torch.zeros(4000, 1, 2), torch.tensor([0.75, 0.25]).log()
    keys = torch.zeros(4000, 1, 2, 2)
    weights = attention(states, keys, keys, bias)[1]
    assert weights.argmax(-1).float().mean().item() == pytest.approx(0.25, abs=0.03)
    assert weights.amax(-1).mean() > 0.95
    assert attention.eval()(states, keys, keys, bias)[1][0, 0, 0, 1].item() == pytest.approx(
        1 / (1 + 3**10), rel=0.01
    )


@pytest.mark.parametrize("relaxation", [GREEDY, SOFT, Relaxation(1, is_noisy=True, is_hard=True)])
def test_a_free_run_writes_its_domains_tokens_within_the_limits(relaxation):
    run = free_run(relaxation=relaxation)
    tokens, vectors, hidden = written(run, (0, 1))
    assert set(tokens.flatten().tolist()) <= {0, END, 8, 9}
    assert (tokens == END).sum(1).tolist() == [1, 1]
    assert 3 <= (tokens[0] != 0).sum() <= 7
    table = run.mappings[0, 1].embedding.weight * math.sqrt(8)
    if relaxation.is_hard:
        torch.testing.assert_close(vectors[tokens != 0], table[tokens[tokens != 0]])
    else:  # The first token cannot be END.
        torch.testing.assert_close(
            vectors[:, 0], (hidden[:, 0] @ table[8:].T / math.sqrt(8) / 0.5).softmax(-1) @ table[8:]
        )


def test_reconstruction_and_back_translation_are_the_cost_of_the_way_back():
    run = free_run()
    assert FeatureMatching(run, MatchingOptions()).reconstruction(batch()).item() == pytest.approx(
        round_trip(run)
    )
    back_translation = denoising.back_translation(run.mappings, run.shortlists)
    given = DomainBatch(0, TEXTS, outputs={way: written(run, way).tokens for way in WAYS})
    assert back_translation.loss(given).item() == pytest.approx(round_trip(run))


def test_only_feature_matching_passes_a_gradient_through_the_way_there():
    run = free_run()
    there, back = run.mappings[0, 1], run.mappings[1, 0]
    one_way = type("OneWay", (DomainBatch,), {"ways": [(0, 1)]})
    given = one_way(0, TEXTS[:1], outputs={(0, 1): written(run, (0, 1)).tokens})
    denoising.back_translation(run.mappings, run.shortlists).loss(given).backward()
    assert (has_gradient(there.decoder), has_gradient(back.decoder)) == (False, True)
    FeatureMatching(run, MatchingOptions()).reconstruction(one_way(0, TEXTS[:1])).backward()
    assert has_gradient(there.decoder)
    assert has_gradient(there.encoder)


def linear_verdict(critic, vectors, tokens):
    """What a critic says once its blocks are zeroed."""
    scores = (vectors / vectors.norm(dim=-1, keepdim=True)) @ critic.verdict.weight[0] * math.sqrt(8)
    return sum(row[kept].mean().item() for row, kept in zip(scores, tokens != 0, strict=True)) / len(tokens)


def without_blocks(critics):
    for name, parameter in critics.named_parameters():
        if "verdict" not in name:
            parameter.data.zero_()


def test_the_penalty_is_real_less_made_up_for_each_domain():
    run = free_run()
    matching = FeatureMatching(run, MatchingOptions())
    without_blocks(matching.critics)
    expected = 0.0
    for domain, other in WAYS:
        critic, table = matching.critics[f"{domain}-0"], run.mappings[other, domain].embedding.weight
        made_up = written(run, (other, domain)).tokens
        expected += linear_verdict(critic, table[TEXTS[domain]], TEXTS[domain])
        expected -= linear_verdict(critic, table[made_up], made_up)
    assert matching.penalty(batch()).item() == pytest.approx(expected, abs=1e-5)


def test_a_hidden_layer_of_the_encoder_meets_its_mirror_in_the_decoder():
    run = free_run()
    mapping = run.mappings[0, 1]
    real, made_up = FeatureMatching(run, MatchingOptions(layers=[1, 2])).crossings(batch())[0, 1]
    torch.testing.assert_close(mapping.encoder_norm(real.layers[2]), mapping.encode(TEXTS[0])[1])
    torch.testing.assert_close(mapping.decoder_norm(made_up.layers[1]), written(run, (0, 1)).hidden)


@pytest.mark.parametrize("layers", [[0], [1]])
def test_the_critics_climb_the_penalty_and_both_mappings_descend_it(layers):
    run = free_run(relaxation=SOFT)
    matching = FeatureMatching(run, MatchingOptions(layers=layers))
    module = nn.ModuleList([run.mappings, matching.critics])
    # A longer step can move where an output ends, and the penalty then jumps.
    schedule = Schedule(learning_rate=1e-5, warmup=1, weight_decay=0)
    optimiser = Optimiser(module, matching.objectives()[1:], schedule)
    old = {each: each.detach().clone() for each in module.parameters()}
    before = matching.penalty(batch()).item()  # The step's own figure may be in bfloat16.
    optimiser.step([batch()], 1)
    new = {each: each.detach().clone() for each in module.parameters()}

    def after_moving(*parts):
        moved = {each for part in parts for each in part.parameters()}
        for each in old:
            each.data.copy_(new[each] if each in moved else old[each])
        return matching.penalty(batch()).item()

    assert after_moving(matching.critics) > before
    for way in WAYS:
        assert after_moving(run.mappings[way].decoder) < before
        assert after_moving(run.mappings[way].encoder) < before
    assert max(new[each].abs().max() for each in matching.critics.parameters()) == pytest.approx(1.5 / 8)


def test_the_supervised_term_is_both_likelihoods():
    mappings = Mappings(APART, 10, 2)
    pairs = {way: PairBatch(TEXTS[way[0]], TEXTS[way[1]]) for way in WAYS}
    loss = supervision(mappings, 1, smoothing=0).loss(DomainBatch(0, pairs=pairs))
    assert loss.item() == pytest.approx(sum(nats(mappings[way], *pairs[way]) for way in WAYS))


def test_damage_is_local_and_denoising_mends_it_with_a_falling_weight(monkeypatch):
    text = torch.tensor([[*range(20, 40), END, 0]]).repeat(500, 1)
    shuffled, worse = denoising.damaged(text, dropped=0, blanked=0), denoising.damaged(text)
    assert (shuffled - text).abs().max() == 3
    assert ((worse == 0).sum() - 500) / 10_000 == pytest.approx(0.1, abs=0.02)
    assert (worse == BLANK).sum() / 9000 == pytest.approx(0.2, abs=0.02)
    assert all(row[row != 0][-1] == END and row[: (row != 0).sum()].all() for row in worse)

    mappings = Mappings(SHARED, 10, 2)
    monkeypatch.setattr(denoising, "damaged", lambda tokens: tokens[:, :2])
    expected = sum(nats(mappings[d, d], TEXTS[d][:1, :2], TEXTS[d][:1]) for d in (0, 1))
    loss = denoising.denoising(mappings, has_pairs=False).loss(DomainBatch(2000, TEXTS))
    assert loss.item() == pytest.approx(expected * 0.5**0.5)


def test_the_latent_variable_model_is_reconstruction_and_a_divergence():
    mappings = Mappings(SHARED, 10, 2)
    model = LatentVariables(mappings, MatchingOptions())
    codes = [mappings[d, d].encode(TEXTS[d])[1][TEXTS[d] != 0] for d in (0, 1)]
    posteriors = [Normal(code, (model.log_variance(code) / 2).exp()) for code in codes]
    expected = sum(kl_divergence(each, Normal(0, 1)).sum(1).mean() for each in posteriors)
    torch.testing.assert_close(model.divergence(batch()), expected)
    exact = sum(nats(mappings[d, d], TEXTS[d], TEXTS[d]) for d in (0, 1))
    assert model.reconstruction(batch()).item() != pytest.approx(exact)
    nn.init.constant_(model.log_variance.bias, -60)
    assert model.reconstruction(batch()).item() == pytest.approx(exact)


def test_latent_matching_has_one_critic_on_the_two_domains_codes():
    mappings = Mappings(SHARED, 10, 2)
    model = LatentMatching(mappings, MatchingOptions())
    without_blocks(model.critics)
    (critic,) = model.critics.values()
    first, second = (linear_verdict(critic, mappings[d, d].encode(TEXTS[d])[1], TEXTS[d]) for d in (0, 1))
    assert model.penalty(batch()).item() == pytest.approx(first - second, abs=1e-5)


def test_cross_alignment_waits_for_good_discriminators_and_trains_each_side_apart(monkeypatch):
    run = free_run(GruConfig(8, **QUIET), SOFT)
    model = CrossAlignment(run, weight=1)
    _, discernment, exposure = (each.loss for each in model.objectives())
    discernment(batch()).backward()
    assert (has_gradient(run.mappings), has_gradient(model.discriminators)) == (False, True)
    assert exposure(batch()) == 0
    monkeypatch.setattr("fewpair.neural.training.unpaired.rivals.WORST_TRUSTED_LOSS", 9)
    model.discriminators.zero_grad()
    exposure(batch()).backward()
    assert (has_gradient(run.mappings), has_gradient(model.discriminators)) == (True, False)
    for judge in model.discriminators:  # Which now calls everything real, at odds of 3 to 1.
        nn.init.zeros_(judge.verdict.weight)
        nn.init.constant_(judge.verdict.bias, math.log(3))
    assert discernment(batch()).item() == pytest.approx(2 * math.log(0.75 * 0.25))
    assert exposure(batch()).item() == pytest.approx(-2 * math.log(0.75))


def test_in_turn_every_two_domains_meet():
    assert sorted(way for turn in range(3) for way in ways_in_turn(4, turn)) == [
        (a, b) for a in range(4) for b in range(4) if a != b
    ]
