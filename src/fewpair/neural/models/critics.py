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
from fewpair.text.tokens.vocabulary import START

FILTER_WIDTHS, FILTERS = range(1, 6), 64
REACH, FOCUS = 4, 4.0  # The furthest distance that attention tells apart, and its first lean to one.
NEAR_GAIN, FAR_GAIN, QUERY_GAIN = 3.0, 1.5, 0.3  # Which set how fast each part of a context is learned.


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


class TokenCritic(nn.Module):
    """Gives each token the log-odds that it is real, given the rest of its line.

    The verdict is linear in the token's embedding, and the context cannot see the token. So one matrix
    product judges every token that could stand in its place, and a mapping's gradient needs no sampling
    there. The context is the two neighbours, and what they attend to in the line, by content and distance.

    Tokens are [B, T]. Each line closes with END and then padding.
    """

    def __init__(self, vocabulary_size: int, width: int = 64, heads: int = 2) -> None:
        super().__init__()
        self.embedding = nn.Parameter(F.pad(0.1 * torch.randn(vocabulary_size, width), (0, 1)))
        self.queries = nn.Linear(2 * width, heads * width)
        self.distances = nn.Parameter(torch.zeros(heads, 2 * REACH + 1))
        self.output = nn.Linear((2 + heads) * width, width + 1)
        for each in (*self.queries.parameters(), *self.output.parameters()):
            nn.init.zeros_(each)
        for head, row in enumerate(self.distances.data):
            row[REACH + (-2, 2)[head % 2]] = FOCUS

    def forward(self, tokens: Tensor) -> Tensor:
        """The verdict on each token, [B, T]."""
        return (self._contexts(tokens) * self._judged(F.embedding(tokens, self.embedding))).sum(-1)

    def alternatives(self, tokens: Tensor, count: int | None = None) -> Tensor:
        """The verdict on every token, or each of the first `count`, at each place: [B, T, V]."""
        return self._contexts(tokens) @ self._judged(self.embedding[:count]).T

    def _judged(self, rows: Tensor) -> Tensor:
        """A row is a direction and a bias. The constant meets the context's own bias."""
        return F.pad(torch.cat([F.normalize(rows[..., :-1], dim=-1), rows[..., -1:]], -1), (0, 1), value=1)

    def _contexts(self, tokens: Tensor) -> Tensor:
        line = F.pad(F.pad(tokens, (1, 0), value=START), (0, 1), value=PAD)
        vectors = F.normalize(F.embedding(line, self.embedding)[..., :-1], dim=-1)
        neighbours = NEAR_GAIN * torch.cat([vectors[:, :-2], vectors[:, 2:]], dim=-1)
        places = torch.arange(line.shape[1], device=line.device)
        distances = places - places[1:-1, None]
        bias = self.distances[:, distances.clamp(-REACH, REACH) + REACH]
        bias = bias.masked_fill(distances == 0, -torch.inf) + padding_bias(line, vectors)[:, None]
        queries = self.queries(neighbours).unflatten(-1, (len(self.distances), -1)).transpose(1, 2)
        seen = (QUERY_GAIN * queries @ vectors[:, None].mT + bias).softmax(-1) @ vectors[:, None]
        context = self.output(torch.cat([neighbours, FAR_GAIN * seen.transpose(1, 2).flatten(2)], dim=-1))
        return torch.cat([context[..., :-1], torch.ones_like(context[..., :1]), context[..., -1:]], dim=-1)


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
