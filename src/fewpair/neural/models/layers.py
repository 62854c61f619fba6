"""Small pieces that all the networks share."""

from functools import lru_cache

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from fewpair.neural.models.configs import NetworkConfig
from fewpair.text.tokens.subwords import BLANK, PAD
from fewpair.text.tokens.vocabulary import START

Tensors = tuple[Tensor, ...]


def shifted(tokens: Tensor) -> Tensor:
    """The token before each token, [B, T]."""
    return F.pad(tokens[:, :-1], (1, 0), value=START)


def at_least_single(values: Tensor) -> Tensor:
    """Sums of log-probabilities need more digits than bfloat16 has."""
    return values.to(torch.promote_types(values.dtype, torch.float32))


def log(probabilities: Tensor) -> Tensor:
    """A logarithm that stays finite, and keeps a finite gradient, at zero."""
    return (at_least_single(probabilities) + 1e-30).log()


def gumbel_like(values: Tensor, generator: torch.Generator | None = None) -> Tensor:
    uniform = torch.rand(values.shape, device=values.device, generator=generator).clamp_(min=1e-9)
    return uniform.log_().neg_().log_().neg_().to(values.dtype)


class Dropout(nn.Module):
    """On a CPU, drawing a mask costs more than the layer before it, so masks are cut from one long one."""

    def __init__(self, rate: float) -> None:
        super().__init__()
        self.rate = rate

    def forward(self, values: Tensor) -> Tensor:
        if not (self.training and self.rate and values.is_cpu):
            return F.dropout(values, self.rate, self.training)
        return values * self._mask(values)

    def added(self, states: Tensor, change: Tensor) -> Tensor:
        """`states + self(change)`, in one pass over memory."""
        if not (self.training and self.rate and change.is_cpu):
            return states + self.forward(change)
        return states.addcmul(change, self._mask(change))

    def _mask(self, values: Tensor) -> Tensor:
        size = values.numel()
        mask = _long_mask(max(1 << 20, 2 << size.bit_length()), self.rate, values.dtype)
        start = int(torch.randint(len(mask) - size, ()))
        return mask[start : start + size].view(values.shape)


@lru_cache(8)
def _long_mask(size: int, rate: float, dtype: torch.dtype) -> Tensor:
    kept = torch.rand(size, generator=torch.Generator().manual_seed(0)) >= rate
    return (kept / (1 - rate)).to(dtype)


class Embedding(nn.Module):
    """One table for the source, the target and the output layer."""

    def __init__(self, config: NetworkConfig, vocabulary_size: int) -> None:
        super().__init__()
        self.word_dropout, self.scale = config.word_dropout, float(config.width**0.5)
        bound = 3**0.5 / self.scale
        self.weight = nn.Parameter(torch.empty(vocabulary_size, config.width).uniform_(-bound, bound))

    def forward(self, tokens: Tensor) -> Tensor:
        return F.embedding(self.dropped(tokens), self.weight) * self.scale

    def dropped(self, tokens: Tensor) -> Tensor:
        if not (self.training and self.word_dropout):
            return tokens
        return tokens.masked_fill(torch.rand(tokens.shape, device=tokens.device) < self.word_dropout, BLANK)


class Lstm(nn.Module):
    """An LSTM whose state has the batch first, like every other tensor here."""

    def __init__(self, config: NetworkConfig, width: int | None = None) -> None:
        super().__init__()
        dropout = config.dropout if config.layers > 1 else 0.0
        self.lstm = nn.LSTM(
            config.width, width or config.width, config.layers, batch_first=True, dropout=dropout
        )

    def forward(self, inputs: Tensor, past: Tensors = ()) -> tuple[Tensor, Tensors]:
        state = tuple(each.transpose(0, 1).to(inputs.dtype).contiguous() for each in past)
        outputs, state = self.lstm(inputs, state or None)
        return outputs, tuple(each.transpose(0, 1) for each in state)


class BidirectionalLstm(nn.Module):
    """Reverses each row within its own length. Packed sequences would do the same, several times slower."""

    def __init__(self, config: NetworkConfig) -> None:
        super().__init__()
        self.rightward, self.leftward = Lstm(config, config.width // 2), Lstm(config, config.width // 2)

    def forward(self, inputs: Tensor, tokens: Tensor) -> Tensor:
        rows = torch.arange(len(tokens), device=tokens.device)[:, None]
        places = torch.arange(tokens.shape[1], device=tokens.device)
        mirror = ((tokens != PAD).sum(1, keepdim=True) - 1 - places) % len(places)
        return torch.cat(
            [self.rightward(inputs)[0], self.leftward(inputs[rows, mirror])[0][rows, mirror]], -1
        )


def padding_bias(source: Tensor, like: Tensor) -> Tensor:
    """What to add to attention scores so that padding gets none, [B, 1, S]."""
    return like.new_zeros(source.shape).masked_fill(source == PAD, -torch.inf)[:, None]
