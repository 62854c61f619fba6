from itertools import product

import numpy as np
import pytest
import torch

from fewpair.neural.decoding.beam import Lengths, Limits, beam_search
from fewpair.neural.models.configs import LanguageModelConfig, LstmConfig, SsntConfig, TransformerConfig
from fewpair.neural.models.layers import Dropout
from fewpair.neural.models.model import build
from fewpair.neural.models.network import log_softmax_at
from fewpair.neural.training.loop import seeded
from fewpair.text.tokens.vocabulary import END

CONFIGS = {
    "transformer": TransformerConfig(16, heads=2),
    "transformer that copies": TransformerConfig(16, heads=2, copy=True, positions=4),
    "lstm": LstmConfig(16, layers=2),
    "lstm that copies": LstmConfig(16, copy=True),
    "lstm without attention": LstmConfig(16, attention=False),
    "language model": LanguageModelConfig(16),
    "ssnt": SsntConfig(16),
    "ssnt that copies": SsntConfig(16, bidirectional=False, copy=True),
}
SOURCE = torch.tensor([[5, 6, 7, 8, END], [9, 5, END, 0, 0], [7, END, 0, 0, 0]])
TARGET = torch.tensor([[6, 7, END, 0, 0, 0], [9, 9, 4, 5, 8, END], [8, END, 0, 0, 0, 0]])
BANNED = [0, 1, 3]


@pytest.fixture(params=CONFIGS)
def network(request):
    with seeded(1):
        return build(CONFIGS[request.param], 10).double().eval()


def unpadded(row):
    return row[row != 0][None]


def limits(source):
    return Lengths(0.5, 1.0).limits((source != 0).sum(1), BANNED)


def test_cached_scores_equal_teacher_forced(network):
    state, total = network.start(SOURCE), 0.0
    for tokens in TARGET.T[:, :, None]:
        scores = network.next_scores(state)[:, 0]
        torch.testing.assert_close(scores.exp().sum(1), torch.ones(3, dtype=torch.float64))
        total += (scores.gather(1, tokens) * (tokens != 0))[:, 0]
        state = network.extend(state, torch.arange(3)[:, None], tokens)
    torch.testing.assert_close(total, network(SOURCE, TARGET))


def test_batched_scores_equal_single(network):
    alone = [
        network(unpadded(source), unpadded(target)) for source, target in zip(SOURCE, TARGET, strict=True)
    ]
    torch.testing.assert_close(network(SOURCE, TARGET), torch.cat(alone))


def test_batched_search_equals_single_and_reports_true_scores(network):
    for source, found in zip(SOURCE, beam_search(network, SOURCE, 3, limits(SOURCE)), strict=True):
        source = unpadded(source)
        [alone] = beam_search(network, source, 3, limits(source))
        assert [each.tokens for each in found] == [each.tokens for each in alone]
        assert len({tuple(each.tokens) for each in found}) == 3
        for tokens, score in found:
            assert score == pytest.approx(network(source, torch.tensor([[*tokens, END]])).item())


def test_a_beam_of_one_is_greedy(network):
    for source, [found] in zip(SOURCE, beam_search(network, SOURCE, 1, limits(SOURCE)), strict=True):
        source, tokens = unpadded(source), []
        state, (shortest, longest, _) = network.start(source), limits(source)
        while len(tokens) + 1 < longest:
            scores = network.next_scores(state)[0, 0]
            scores[BANNED + [END] * int(len(tokens) + 1 < shortest)] = -torch.inf
            if (token := int(scores.argmax())) == END:
                break
            tokens.append(token)
            state = network.extend(state, torch.tensor([[0]]), torch.tensor([[token]]))
        assert found.tokens == tokens


def test_a_wide_beam_finds_every_output_in_order(network):
    source = SOURCE[:1]
    bounds = Limits(torch.tensor([2]), torch.tensor([4]), [0, 1, 3, 4, 5, 6, 7])
    outputs = [list(tokens) for length in (1, 2, 3) for tokens in product([8, 9], repeat=length)]
    outputs.sort(
        key=lambda tokens: -network(source, torch.tensor([[*tokens, END]])).item() / (len(tokens) + 1)
    )
    assert [each.tokens for each in beam_search(network, source, 20, bounds)[0]] == outputs


def test_gradients_are_finite_in_bfloat16(network):
    network.float().train()
    if not torch.cpu._is_avx512_bf16_supported():
        pytest.skip("this processor has no bfloat16")
    with torch.autocast("cpu", torch.bfloat16):
        loss = -network(SOURCE, TARGET, 0.1).sum()
    loss.backward()
    assert all(each.grad.isfinite().all() for each in network.parameters() if each.grad is not None)


@pytest.mark.parametrize("smoothing", [0.0, 0.2])
def test_the_output_layer_equals_cross_entropy(smoothing, monkeypatch):
    monkeypatch.setattr("fewpair.neural.models.network.LOGITS_AT_ONCE", 1)
    hidden, table = (torch.randn(rows, 4, dtype=torch.float64, requires_grad=True) for rows in (600, 7))
    tokens, weights = torch.randint(7, (600,)), torch.rand(600)
    ours = log_softmax_at(hidden, table, tokens, smoothing)
    theirs = -torch.nn.functional.cross_entropy(
        hidden @ table.T, tokens, label_smoothing=smoothing, reduction="none"
    )
    torch.testing.assert_close(ours, theirs)
    torch.testing.assert_close(
        *(torch.autograd.grad((each * weights).sum(), [hidden, table]) for each in (ours, theirs))
    )


def test_dropout_keeps_the_mean_and_draws_anew():
    dropout, ones = Dropout(0.3), torch.ones(300, 100)
    with seeded(0):
        first, second = dropout(ones), dropout(ones)
    assert first.mean() == pytest.approx(1, abs=0.02)
    assert np.mean(((first == 0) & (second == 0)).numpy()) == pytest.approx(0.09, abs=0.01)
