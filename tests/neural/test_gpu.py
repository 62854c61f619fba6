"""What only a GPU can show. With one, the other tests of networks run on it too."""

import warnings

import pytest
import torch

from fewpair.neural.models.configs import LstmConfig, SsntConfig, TransformerConfig
from fewpair.neural.models.devices import fast_precision
from fewpair.neural.models.model import build
from fewpair.neural.training.likelihood import PairBatch, likelihood
from fewpair.neural.training.loop import seeded
from fewpair.neural.training.optimiser import Optimiser
from fewpair.neural.training.options import Schedule
from fewpair.text.tokens.vocabulary import END

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="There is no GPU.")

QUIET = {"width": 16, "dropout": 0.0, "word_dropout": 0.0}
BATCH = PairBatch(torch.tensor([[5, 6, 7, END], [6, END, 0, 0]]), torch.tensor([[8, 9, END], [9, END, 0]]))


@pytest.mark.parametrize(
    "config",
    [
        TransformerConfig(**QUIET),
        TransformerConfig(**QUIET, copy=True),
        LstmConfig(**QUIET),
        SsntConfig(**QUIET),
    ],
)
def test_a_gpu_gives_the_losses_and_gradients_of_a_cpu(config):
    found = []
    for device in "cpu", "cuda":
        with seeded(0):
            network = build(config, 12).to(device)
        loss = likelihood(network, 0.1).loss(PairBatch(*(side.to(device) for side in BATCH)))
        loss.backward()
        found.append([loss.cpu(), network.embedding.weight.grad.cpu()])
    torch.testing.assert_close(*found, atol=2e-3, rtol=2e-3)  # cuDNN's LSTMs multiply in TF32.


def test_attention_builds_no_cudnn_plans():
    with fast_precision(torch.device("cuda")):
        assert not torch.backends.cuda.cudnn_sdp_enabled()


def test_a_supervised_step_waits_for_the_device_once():
    network, batch = build(TransformerConfig(16), 12).cuda(), PairBatch(*(side.cuda() for side in BATCH))
    optimiser = Optimiser(network, [likelihood(network, 0.1)], Schedule())
    optimiser.step([batch], 1)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        torch.cuda.set_sync_debug_mode("warn")
        try:
            optimiser.step([batch], 2)
        finally:
            torch.cuda.set_sync_debug_mode("default")
    assert sum("called a synchronizing" in str(each.message) for each in caught) == 1
