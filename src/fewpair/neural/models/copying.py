"""A Transformer that starts out mapping each position to itself, and so at first has only words to learn."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from fewpair.neural.models.configs import CopyingConfig
from fewpair.neural.models.layers import Tensors, at_least_single, log, shifted
from fewpair.neural.models.network import Decoded, Prefixes
from fewpair.neural.models.transformer import Layer, Transformer
from fewpair.text.tokens.subwords import BLANK, PAD
from fewpair.text.tokens.vocabulary import END

REACH = 3  # Attention tells no larger distances apart.
FOCUS = 7.0  # What a head's first choice of distance adds to its logits.
FEEDBACK = 0.01  # The factor on the decoder's input, which would otherwise drown what it reads in the source.
SIGNATURE, END_SIGNATURE = 0.6, 4.0  # The lengths of the first embeddings.


def signatures(count: int, width: int, seed: int = 0) -> Tensor:
    """A random unit vector for each token. It is the same in all domains, so a token leans to itself."""
    return F.normalize(torch.randn(count, width, generator=torch.Generator().manual_seed(seed)), dim=-1)


class DistanceBias(nn.Module):
    """What attention adds for the distance from a query to a key. It depends on the content of both."""

    def __init__(self, config: CopyingConfig, starts: list[int]) -> None:
        """`starts` are the distances that the heads begin at, in turn."""
        super().__init__()
        self.heads = config.heads
        self.of_query, self.of_key = (nn.Linear(config.width, config.heads * (2 * REACH + 1)) for _ in "qk")
        for each in self.parameters():
            nn.init.zeros_(each)
        for head, row in enumerate(self.of_key.bias.data.view(config.heads, -1)):
            row[REACH + starts[head % len(starts)]] = FOCUS

    def forward(self, queries: Tensor, keys: Tensor, first: int = 0) -> Tensor:
        """[B * K, T, D] and [B, S, D] -> [B, heads, K * T, S]. The queries start at position `first`."""
        (_, length, width), (batch, size, _) = queries.shape, keys.shape
        places = torch.arange(first, first + length, device=keys.device).repeat(len(queries) // batch)
        distances = (torch.arange(size, device=keys.device) - places[:, None]).clamp(-REACH, REACH) + REACH
        distances = distances.expand(batch, self.heads, -1, -1)
        by_query, by_key = (
            layer(F.layer_norm(states, [width])).unflatten(-1, (self.heads, -1)).transpose(1, 2)
            for layer, states in ((self.of_query, queries.reshape(batch, -1, width)), (self.of_key, keys))
        )
        bias: Tensor = by_query.gather(3, distances) + by_key.mT.gather(2, distances)
        return bias


class CopyingTransformer(Transformer):
    """Its softmax has a bias, and where it writes BLANK it copies the source token that it attends to."""

    def __init__(self, config: CopyingConfig, vocabulary_size: int) -> None:
        super().__init__(config, vocabulary_size)
        self.encoder_distances, self.decoder_distances = (
            DistanceBias(config, [-1, 1]),
            DistanceBias(config, [0]),
        )
        self.output_bias = nn.Parameter(torch.zeros(vocabulary_size))

    @torch.no_grad()
    def start_copying(self) -> None:
        """The last attention to the source passes on what it sees, and all other blocks add nothing."""
        for layer in (*self.encoder, *self.decoder):
            assert isinstance(layer, Layer)
            for name, each in layer.named_parameters():
                if name.endswith(("bias", "output.weight", "feed_forward.3.weight")):
                    each.zero_()
                elif name.endswith("query.weight"):
                    each.mul_(0.1)
        for each in layer.source_attention.value, layer.source_attention.output:
            nn.init.eye_(each.weight)
        for positions in self.source_positions, self.target_positions:
            positions.normal_(std=0.02)
        self.decoder_norm.weight.fill_(0.3)
        self.embedding.weight.copy_(SIGNATURE * signatures(*self.embedding.weight.shape))
        self.embedding.weight[:, 0] = 0  # This axis is END's own, so that END starts out mapped to END.
        self.embedding.weight[END] = 0
        self.embedding.weight[END, 0] = END_SIGNATURE

    @property
    def table(self) -> Tensor:
        return torch.cat([self.embedding.weight, self.output_bias[:, None]], dim=1)

    def write(self, vectors: Tensor, memory: Tensors, past: Tensors = ()) -> Decoded:
        source, states, padding, *remembered = memory
        bias = padding + self.decoder_distances(vectors, states, past[0].shape[2] if past else 0)
        decoded = super().write(FEEDBACK * vectors, (source, states, bias, *remembered), past)
        return decoded._replace(hidden=F.pad(decoded.hidden, (0, 1), value=1))  # Which meets the bias.

    def forward(self, source: Tensor, target: Tensor, smoothing: float = 0.0) -> Tensor:
        memory = self.encode(source)
        scores = self._with_copies(self.decode(shifted(target), memory), memory[0]).gather(
            2, target[..., None]
        )
        return (scores[..., 0] * (target != PAD)).sum(1)

    def next_scores(self, state: Prefixes) -> Tensor:
        return self._with_copies(state.decoded, state.memory[0])

    def _with_copies(self, decoded: Decoded, source: Tensor) -> Tensor:
        """Log-probabilities, with BLANK's share given to the tokens under attention (Luong et al. 2015)."""
        assert decoded.attention is not None
        attention = at_least_single(decoded.attention).mean(1)
        written = at_least_single(decoded.hidden.reshape(*attention.shape[:2], -1) @ self.table.T).softmax(-1)
        copies = written[..., BLANK, None] * attention
        written = written.index_fill(2, source.new_tensor([BLANK]), 0)
        return log(written.scatter_add(2, source[:, None].expand_as(copies), copies))

    def _encoder_bias(self, source: Tensor, states: Tensor) -> Tensor:
        return super()._encoder_bias(source, states) + self.encoder_distances(states, states)  # type: ignore[no-any-return]
