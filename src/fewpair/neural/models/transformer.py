"""The Transformer of Vaswani et al. 2017, with layer norm before each block and learned positions."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from fewpair.neural.models.configs import CopyingConfig, TransformerConfig
from fewpair.neural.models.layers import Dropout, Embedding, Tensors, gumbel_like, padding_bias
from fewpair.neural.models.network import Decoded, EncoderDecoder


class Attention(nn.Module):
    def __init__(self, config: TransformerConfig) -> None:
        super().__init__()
        self.heads, self.temperature = config.heads, config.attention_temperature
        self.may_fuse = not (self.temperature or isinstance(config, CopyingConfig))
        self.query, self.key, self.value, self.output = (
            nn.Linear(config.width, config.width) for _ in range(4)
        )

    def remember(self, states: Tensor) -> Tensors:
        """Keys and values, each [B, heads, S, D / heads]."""
        return self.split(self.key(states)), self.split(self.value(states))

    def forward(
        self, states: Tensor, keys: Tensor, values: Tensor, bias: Tensor
    ) -> tuple[Tensor, Tensor | None]:
        """The change to `states`, and unless the fused kernel was used, the weights [B, heads, T, S]."""
        # The hypotheses of one source become positions of one row, so its keys are never repeated.
        queries = self.split(self.query(states).view(len(keys), -1, states.shape[-1]))
        if self._is_fused(queries):
            mixed, weights = F.scaled_dot_product_attention(queries, keys, values, bias.to(keys.dtype)), None
        else:
            weights = self._weights(queries, keys, bias)
            mixed = weights @ values
        return self.output(mixed.transpose(1, 2).reshape(states.shape)), weights

    def split(self, states: Tensor) -> Tensor:
        heads = states.view(*states.shape[:2], self.heads, -1).transpose(1, 2)
        return heads if self._is_fused(heads) else heads.contiguous()

    def _is_fused(self, heads: Tensor) -> bool:
        """Fusing allows no noise and gives no weights. On a CPU it is slow in bfloat16 or for one token."""
        is_slow = heads.is_cpu and (heads.dtype == torch.bfloat16 or heads.shape[2] == 1)
        return self.training and self.may_fuse and not is_slow

    def _weights(self, queries: Tensor, keys: Tensor, bias: Tensor) -> Tensor:
        logits = torch.add(bias, queries @ keys.mT, alpha=keys.shape[-1] ** -0.5)
        if self.temperature:
            logits = (logits + gumbel_like(logits) if self.training else logits) / self.temperature
        return logits.softmax(-1)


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
            nn.LayerNorm(width), nn.Linear(width, inner), nn.ReLU(inplace=True), nn.Linear(inner, width)
        )

    def forward(self, states: Tensor, bias: Tensor, past: Tensors = (), source: Tensors = ()) -> Decoded:
        normed, weights = self.own_norm(states), None
        seen = self.own_attention.remember(normed)
        if past:
            seen = tuple(torch.cat(both, dim=2) for both in zip(past, seen, strict=True))
        states = self.dropout.added(states, self.own_attention(normed, *seen, bias)[0])
        if source:
            change, weights = self.source_attention(self.source_norm(states), *source)
            states = self.dropout.added(states, change)
        # Flat, or the ReLU would work in place on a view, which autograd pays for with copies.
        change = self.feed_forward(states.flatten(0, 1)).view(states.shape)
        return Decoded(self.dropout.added(states, change), seen, weights)


class Transformer(EncoderDecoder):
    def __init__(self, config: TransformerConfig, vocabulary_size: int) -> None:
        super().__init__(config, vocabulary_size, config.copy)
        self.source_embedding = Embedding(config, vocabulary_size) if config.two_tables else None
        self.source_positions, self.target_positions = (nn.Parameter(_sinusoids(config)) for _ in range(2))
        self.encoder = nn.ModuleList(Layer(config, reads_source=False) for _ in range(config.layers))
        self.decoder = nn.ModuleList(Layer(config, reads_source=True) for _ in range(config.layers))
        self.encoder_norm, self.decoder_norm = nn.LayerNorm(config.width), nn.LayerNorm(config.width)
        # At full gain the tied softmax would start out sure that each token repeats.
        nn.init.constant_(self.decoder_norm.weight, 0.4)
        if not self.embedding.weight.is_meta:
            self._lean_to_the_diagonal(config)

    @torch.no_grad()
    def _lean_to_the_diagonal(self, config: TransformerConfig) -> None:
        """Half the heads start out looking near their own position in the source, which saves many steps."""
        size = config.width // config.heads
        fastest = torch.arange(min(size // 2, config.width // 8))
        waves = torch.cat([fastest, fastest + config.width // 2])  # Of the positions' sines and cosines.
        for embedding in filter(None, (self.embedding, self.source_embedding)):
            embedding.weight[:, waves] = 0
        for layer in self.decoder:
            assert isinstance(layer, Layer)
            for head in range(0, config.heads, 2):
                rows = head * size + torch.arange(len(waves))
                layer.source_attention.query.weight[rows, waves] += 1.5
                layer.source_attention.key.weight[rows, waves] += 1.5

    def encode(self, source: Tensor) -> Tensors:
        return self.remember(source, self.read(source, (self.source_embedding or self.embedding)(source)))

    def read(self, source: Tensor, vectors: Tensor) -> Tensor:
        """The encoder's states for a source's embeddings. `source` only says where the padding is."""
        states = self.dropout(placed(vectors, self.source_positions))
        bias = self._encoder_bias(source, states)
        for layer in self.encoder:
            states = layer(states, bias).hidden
        return self.encoder_norm(states)  # type: ignore[no-any-return]

    def _encoder_bias(self, source: Tensor, states: Tensor) -> Tensor:
        return padding_bias(source, states)[:, None]

    def remember(self, source: Tensor, states: Tensor) -> Tensors:
        """The decoder's memory of an encoder's states."""
        attentions = (each.source_attention for each in self.decoder if isinstance(each, Layer))
        remembered = (tensor for each in attentions for tensor in each.remember(states))
        return source, states, padding_bias(source, states)[:, None], *remembered

    def decode(self, inputs: Tensor, memory: Tensors, past: Tensors = ()) -> Decoded:
        return self.write(self.embedding(inputs), memory, past)

    def write(self, vectors: Tensor, memory: Tensors, past: Tensors = ()) -> Decoded:
        """As `decode`, from the embeddings of its inputs."""
        _, _, source_bias, *remembered = memory
        done = past[0].shape[2] if past else 0
        states = self.dropout(placed(vectors, self.target_positions, done))
        bias = causal_mask(states, done)
        present: Tensors = ()
        for index, layer in enumerate(self.decoder):
            own = slice(2 * index, 2 * index + 2)
            states, seen, attention = layer(states, bias, past[own], (*remembered[own], source_bias))
            present += seen
        return Decoded(self.decoder_norm(states), present, attention)


def causal_mask(states: Tensor, done: int = 0) -> Tensor:
    """The bias that hides later positions from `states`, which follow `done` others."""
    return states.new_full((states.shape[1], done + states.shape[1]), -torch.inf).triu(done + 1)


def placed(vectors: Tensor, positions: Tensor, first: int = 0) -> Tensor:
    last, device = first + vectors.shape[1], vectors.device.type
    if last > len(positions):  # Tokens beyond the table share its last position.
        positions = torch.cat([positions, positions[-1].expand(last - len(positions), -1)])
    states = vectors + positions[first:last]
    # Or every block would convert, there and back.
    return states.to(torch.get_autocast_dtype(device)) if torch.is_autocast_enabled(device) else states


def _sinusoids(config: TransformerConfig) -> Tensor:
    """Where the positions start from. A few pairs are too few to learn which positions are neighbours."""
    angles = torch.arange(config.positions)[:, None] * torch.logspace(0, -3, config.width // 2)
    return torch.cat([angles.sin(), angles.cos()], dim=1)
