"""The critic on tokens, the copying start and the growing vocabulary."""

from itertools import product

import numpy as np
import pytest
import torch
from torch.nn import functional as F

from fewpair import nn
from fewpair.neural.models.configs import CopyingConfig
from fewpair.neural.models.mappings import Mappings
from fewpair.neural.training.loop import seeded
from fewpair.neural.training.unpaired import shortlists
from fewpair.text.tokens.subwords import BLANK

SIZE = 9
LINES = nn.padded([[4, 5, 6, 7], [8, 4]])


@pytest.fixture(autouse=True)
def _seed():
    with seeded(3):
        yield


@pytest.fixture
def critic():
    found = nn.TokenCritic(SIZE, width=8)
    for each in found.parameters():
        torch.nn.init.normal_(each)
    return found


def replaced(lines, row, place, token):
    changed = lines.clone()
    changed[row, place] = token
    return changed


def test_the_verdict_on_an_alternative_is_that_on_the_line_which_has_it(critic):
    alternatives = critic.alternatives(LINES)
    for place, token in product(range(4), range(nn.FIRST_ID, SIZE)):
        verdict = critic(replaced(LINES, 0, place, token))[0, place]
        assert alternatives[0, place, token].item() == pytest.approx(verdict.item(), abs=1e-4)


def test_the_critic_attends_beyond_neighbours_and_not_to_padding(critic):
    assert critic(LINES)[0, 0].item() != pytest.approx(critic(replaced(LINES, 0, 3, 8))[0, 0].item())
    torch.testing.assert_close(critic(LINES)[1, :3], critic(LINES[1:, :3])[0])
    features, published = torch.randn(2, 5, 8), nn.FeatureCritic(8)
    torch.testing.assert_close(published(features, LINES)[1:], published(features[1:, :3], LINES[1:, :3]))


def test_the_penalty_is_the_expectation_over_every_token(critic):
    probabilities = F.pad(torch.randn(2, 5, SIZE - nn.FIRST_ID).softmax(-1), (nn.FIRST_ID, 0))
    places = (LINES >= nn.FIRST_ID).nonzero().tolist()
    expected = sum(
        probabilities[row, place, token]
        * (
            F.softplus(critic(replaced(LINES, row, place, token))[row, place]).clamp(max=20)
            - 0.1 * chance.log()
        )
        for row, place in places
        for token, chance in enumerate(probabilities[row, place])
        if chance
    )
    found = nn.matching_penalty(critic, nn.Crossing((0, 1), LINES, LINES, probabilities), entropy=0.1)
    assert found.item() == pytest.approx(-expected.item() / len(places), abs=1e-4)


def test_each_loss_moves_only_its_own_side(critic):
    mappings = nn.Mappings(SIZE, width=8)

    def moved(loss):
        parts = critic, mappings[0, 1].decoder, mappings[1, 0].decoder
        for each in parts:
            each.zero_grad()
        loss(mappings.cross((0, 1), LINES)).backward()
        return [any(x.grad is not None and bool(x.grad.any()) for x in each.parameters()) for each in parts]

    assert moved(lambda crossing: nn.critic_loss(critic, LINES, crossing.made_up)) == [True, False, False]
    assert moved(lambda crossing: nn.matching_penalty(critic, crossing)) == [False, True, False]
    assert moved(mappings.reconstruction_loss) == [False, True, True]


def test_untrained_mappings_keep_each_position_and_end_with_their_source():
    mapping = nn.Mappings(SIZE)[0, 1].eval()
    assert [found[0].tokens for found in nn.beam_search(mapping, LINES)] == [[4, 5, 6, 7], [8, 4]]
    state, total = mapping.start(LINES[:1]), 0.0
    for token in LINES[0]:
        total += mapping.next_scores(state)[0, 0, token].item()
        state = mapping.extend(state, torch.zeros(1, 1, dtype=torch.long), token.view(1, 1))
    assert mapping(LINES, LINES)[0].item() == pytest.approx(total, abs=1e-4)


def test_the_vocabulary_doubles_from_the_commonest_tokens_and_the_rest_is_copied(monkeypatch):
    monkeypatch.setattr(shortlists, "FIRST_TOKENS", 5)
    mappings = Mappings(CopyingConfig(dropout=0, word_dropout=0, two_tables=True), 16, 2).eval()
    mappings.start_copying()
    lists = shortlists.Shortlists(mappings, [np.arange(16.0)] * 2, doubling=10)
    assert (lists(0).tokens[4:].tolist(), lists(0).ranks[14].item()) == ([15], BLANK)
    assert nn.beam_search(mappings[0, 1], nn.padded([[7, 12]]))[0][0].tokens == [7, 12]
    sizes = []
    for step in range(21):
        lists.advance(step)
        sizes.append(len(lists(1).tokens))
    assert sizes == [5] * 10 + [10] * 10 + [16]


def test_a_copied_token_never_joins_the_vocabulary():
    mappings = Mappings(CopyingConfig(dropout=0, word_dropout=0, two_tables=True), 16, 2).eval()
    mappings.start_copying()
    lists = shortlists.Shortlists(mappings, [np.arange(16.0)] * 2, doubling=10, copied=[14, 15])
    assert lists(0).tokens[4:].tolist() == list(range(13, 3, -1))
    assert nn.beam_search(mappings[0, 1], nn.padded([[15, 14]]))[0][0].tokens == [15, 14]
