"""Networks that tell real sequences of features from made-up ones: [B, T, D] and their tokens -> [B]."""

import math
from dataclasses import replace

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from fewpair.neural.models.configs import TransformerConfig
from fewpair.neural.models.layers import padding_bias
from fewpair.neural.models.transformer import Attention, placed
from fewpair.text.tokens.subwords import PAD

FILTER_WIDTHS, FILTERS = range(1, 6), 64


class Critic(nn.Module):
    """Self-attention, for a Wasserstein penalty. It has no layer norm, which would undo the clipping."""

    def __init__(self, config: TransformerConfig, layers: int) -> None:
        super().__init__()
        config, width = replace(config, attention_temperature=None), config.width
        self.positions = nn.Parameter(torch.zeros(config.positions, width))
        self.attentions = nn.ModuleList(Attention(config) for _ in range(layers))
        self.blocks = nn.ModuleList(
            nn.Sequential(nn.Linear(width, width), nn.ReLU(), nn.Linear(width, width)) for _ in range(layers)
        )
        self.verdict = nn.Linear(width, 1, bias=False)

    def forward(self, features: Tensor, tokens: Tensor) -> Tensor:
        # Inputs are brought to unit length, or a mapping could win by shrinking them all.
        states = placed(F.normalize(features, dim=-1), self.positions)
        bias, is_token = padding_bias(tokens, states)[:, None], tokens != PAD
        for attention, block in zip(self.attentions, self.blocks, strict=True):
            assert isinstance(attention, Attention)
            states = states + attention(states, *attention.remember(states), bias)[0]
            states = states + block(states)
        scores: Tensor = (self.verdict(states)[..., 0] * is_token).sum(1) / is_token.sum(1)
        return scores * math.sqrt(features.shape[-1])  # So that its range does not depend on the width.


class Discriminator(nn.Module):
    """Convolutions of several widths and their maxima over time (Kim 2014). It gives log-odds of "real"."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.filters = nn.ModuleList(nn.Conv1d(width, FILTERS, each) for each in FILTER_WIDTHS)
        self.verdict = nn.Linear(FILTERS * len(FILTER_WIDTHS), 1)

    def forward(self, features: Tensor, tokens: Tensor) -> Tensor:
        is_padding = (tokens == PAD)[:, None]
        inputs = F.pad(features.mT.masked_fill(is_padding, 0), (0, max(FILTER_WIDTHS) - 1))
        found = torch.cat([each(inputs)[..., : tokens.shape[1]] for each in self.filters], dim=1)
        scores: Tensor = self.verdict(F.leaky_relu(found.masked_fill(is_padding, -torch.inf).amax(-1)))
        return scores[:, 0]


class WindowCritic(nn.Module):
    """Judges each token with its two neighbours, [B, T, D] -> [B, T]. Zeros stand for a line's ends."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.layers = nn.Sequential(nn.Linear(3 * width, 4 * width), nn.ReLU(), nn.Linear(4 * width, 1))

    def forward(self, features: Tensor, tokens: Tensor) -> Tensor:
        inputs = F.pad(F.normalize(features, dim=-1) * (tokens != PAD)[..., None], (0, 0, 1, 1))
        scores: Tensor = self.layers(torch.cat([inputs[:, :-2], inputs[:, 1:-1], inputs[:, 2:]], dim=-1))
        return scores[..., 0] * math.sqrt(features.shape[-1])
