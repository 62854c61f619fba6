"""The Transformer of Vaswani et al. 2017, with layer norm before each block and learned positions."""

import torch
from torch import Tensor, nn

from fewpair.models.neural.configs import TransformerConfig
from fewpair.models.neural.layers import Dropout, Tensors, padding_bias
from fewpair.models.neural.network import Decoded, EncoderDecoder


class Attention(nn.Module):
    def __init__(self, config: TransformerConfig) -> None:
        super().__init__()
        self.heads = config.heads
        self.query, self.key, self.value, self.output = (
            nn.Linear(config.width, config.width) for _ in range(4)
        )

    def remember(self, states: Tensor) -> Tensors:
        """Keys and values, each [B, heads, S, D / heads]."""
        return self._split(self.key(states)), self._split(self.value(states))

    def forward(self, states: Tensor, keys: Tensor, values: Tensor, bias: Tensor) -> tuple[Tensor, Tensor]:
        # The hypotheses of one source become positions of one row, so its keys are never repeated.
        queries = self._split(self.query(states).view(len(keys), -1, states.shape[-1]))
        # Written out, as PyTorch's fused attention is several times slower in bfloat16 on a CPU.
        weights = torch.add(bias, queries @ keys.mT, alpha=keys.shape[-1] ** -0.5).softmax(-1)
        return self.output((weights @ values).transpose(1, 2).reshape(states.shape)), weights

    def _split(self, states: Tensor) -> Tensor:
        return states.view(*states.shape[:2], self.heads, -1).transpose(1, 2).contiguous()


class Layer(nn.Module):
    """Self-attention, then in a decoder attention to the source, then a feed-forward block."""

    def __init__(self, config: TransformerConfig, reads_source: bool) -> None:
        super().__init__()
        width, inner = config.width, config.width * config.expansion
        self.dropout = Dropout(config.dropout)
        self.own_norm, self.own_attention = nn.LayerNorm(width), Attention(config)
        if reads_source:
            self.source_norm, self.source_attention = nn.LayerNorm(width), Attention(config)
        self.feed_forward = nn.Sequential(
            nn.LayerNorm(width), nn.Linear(width, inner), nn.ReLU(), nn.Linear(inner, width)
        )

    def forward(self, states: Tensor, bias: Tensor, past: Tensors = (), source: Tensors = ()) -> Decoded:
        normed = self.own_norm(states)
        seen = self.own_attention.remember(normed)
        if past:
            seen = tuple(torch.cat(both, dim=2) for both in zip(past, seen, strict=True))
        change, weights = self.own_attention(normed, *seen, bias)
        states = states + self.dropout(change)
        if source:
            change, weights = self.source_attention(self.source_norm(states), *source)
            states = states + self.dropout(change)
        return Decoded(states + self.dropout(self.feed_forward(states)), seen, weights)


class Transformer(EncoderDecoder):
    def __init__(self, config: TransformerConfig, vocabulary_size: int) -> None:
        super().__init__(config, vocabulary_size, config.copy)
        self.source_positions, self.target_positions = (nn.Parameter(_sinusoids(config)) for _ in range(2))
        self.encoder = nn.ModuleList(Layer(config, reads_source=False) for _ in range(config.layers))
        self.decoder = nn.ModuleList(Layer(config, reads_source=True) for _ in range(config.layers))
        self.encoder_norm, self.decoder_norm = nn.LayerNorm(config.width), nn.LayerNorm(config.width)

    def encode(self, source: Tensor) -> Tensors:
        states = self.dropout(self._embed(source, self.source_positions, 0))
        bias = padding_bias(source, states)[:, None]
        for layer in self.encoder:
            states = layer(states, bias).hidden
        states = self.encoder_norm(states)
        attentions = (each.source_attention for each in self.decoder if isinstance(each, Layer))
        return source, states, bias, *(tensor for each in attentions for tensor in each.remember(states))

    def decode(self, inputs: Tensor, memory: Tensors, past: Tensors = ()) -> Decoded:
        _, _, source_bias, *remembered = memory
        done, length = past[0].shape[2] if past else 0, inputs.shape[1]
        states = self.dropout(self._embed(inputs, self.target_positions, done))
        no_peeking = states.new_full((length, done + length), -torch.inf).triu(done + 1)
        present: Tensors = ()
        for index, layer in enumerate(self.decoder):
            own = slice(2 * index, 2 * index + 2)
            states, seen, attention = layer(states, no_peeking, past[own], (*remembered[own], source_bias))
            present += seen
        return Decoded(self.decoder_norm(states), present, attention)

    def _embed(self, tokens: Tensor, positions: Tensor, first: int) -> Tensor:
        # Tokens beyond the table share its last position.
        places = torch.arange(first, first + tokens.shape[1], device=tokens.device).clamp(
            max=len(positions) - 1
        )
        states: Tensor = self.embedding(tokens) + positions[places]
        if torch.is_autocast_enabled(tokens.device.type):  # Or every block would convert, there and back.
            states = states.to(torch.get_autocast_dtype(tokens.device.type))
        return states


def _sinusoids(config: TransformerConfig) -> Tensor:
    """Where the positions start from. A few pairs are too few to learn which positions are neighbours."""
    angles = torch.arange(config.positions)[:, None] * torch.logspace(0, -3, config.width // 2)
    return torch.cat([angles.sin(), angles.cos()], dim=1)
