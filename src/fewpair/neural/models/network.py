"""What every network can do, and how those with one softmax a token do it."""

from abc import ABC, abstractmethod
from typing import Any, Generic, NamedTuple, TypeVar

import torch
from torch import Tensor, nn

from fewpair.neural.models.configs import NetworkConfig
from fewpair.neural.models.layers import (
    Dropout,
    Embedding,
    Tensors,
    at_least_single,
    log,
    padding_bias,
    shifted,
)
from fewpair.text.tokens.subwords import PAD
from fewpair.text.tokens.vocabulary import START

State = TypeVar("State")

LOGITS_AT_ONCE = 1 << 20  # So that they stay in a CPU's cache.


class Network(nn.Module, ABC, Generic[State]):
    """A model of p(target | source), and a `Scorer`. Rows end with END or a tag, and then padding."""

    def __init__(self, config: NetworkConfig, vocabulary_size: int) -> None:
        super().__init__()
        self.config = config
        self.embedding = Embedding(config, vocabulary_size)
        self.dropout = Dropout(config.dropout)

    @property
    def device(self) -> torch.device:
        return self.embedding.weight.device

    @abstractmethod
    def forward(self, source: Tensor, target: Tensor, smoothing: float = 0.0) -> Tensor:
        """log p(target | source), [B]. With label smoothing it is the objective of training instead."""

    @abstractmethod
    def align(self, source: Tensor, target: Tensor) -> Tensor | None:
        """The source position behind each target token, [B, T], if the network has such a thing."""

    @abstractmethod
    def start(self, source: Tensor) -> State: ...

    @abstractmethod
    def next_scores(self, state: State) -> Tensor: ...

    @abstractmethod
    def extend(self, state: State, parents: Tensor, tokens: Tensor) -> State: ...


def still_searched(memory: Tensors, parents: Tensor, hypotheses: int) -> Tensors:
    """The rows of `memory`, which has one for each source, that `parents` descend from."""
    sources = len(memory[0])
    if len(parents) == sources:
        return memory
    kept = parents[:, 0] // (hypotheses // sources)
    return tuple(each[kept] for each in memory)


class Decoded(NamedTuple):
    hidden: Tensor
    past: Tensors
    """All that is needed to go on from here, with a row for each hypothesis."""
    attention: Tensor | None = None
    """[B, heads, T, S]."""


class Prefixes(NamedTuple):
    memory: Tensors
    last_tokens: Tensor
    decoded: Decoded


class EncoderDecoder(Network[Prefixes]):
    """A subclass writes `encode` and `decode` once, and they serve both teacher forcing and search."""

    def __init__(self, config: NetworkConfig, vocabulary_size: int, copy: bool = False) -> None:
        super().__init__(config, vocabulary_size)
        self.pointer = Pointer(config.width) if copy else None

    @property
    def table(self) -> Tensor:
        """The weights of the softmax, with a row for each token."""
        return self.embedding.weight

    @abstractmethod
    def encode(self, source: Tensor) -> Tensors:
        """Tensors with a row for each source: `source`, its states [B, S, D] if it has any, and others."""

    @abstractmethod
    def decode(self, inputs: Tensor, memory: Tensors, past: Tensors = ()) -> Decoded:
        """Read `inputs`, [N, T]. Each source of `memory` has an equal run of the N rows."""

    def forward(self, source: Tensor, target: Tensor, smoothing: float = 0.0) -> Tensor:
        memory = self.encode(source)
        return self.score(self.decode(shifted(target), memory).hidden, memory, target, smoothing)

    def score(
        self,
        hidden: Tensor,
        memory: Tensors,
        target: Tensor,
        smoothing: float = 0.0,
        table: Tensor | None = None,
    ) -> Tensor:
        """The rest of `forward`, from the decoder's states. With a `table`, `target` numbers its rows."""
        source, inputs, is_token = memory[0], shifted(target), target != PAD
        table, smoothing = self.table if table is None else table, 0.0 if self.pointer else smoothing
        if hidden.is_cpu:  # No logits are computed for padding. A GPU would have to wait to find it.
            states = hidden.flatten(0, 1).index_select(0, is_token.flatten().nonzero()[:, 0])
            found = log_softmax_at(states, table, target[is_token], smoothing)
            scores = found.new_zeros(target.shape).masked_scatter(is_token, found)
        else:
            found = log_softmax_at(hidden.flatten(0, 1), table, target.flatten(), smoothing)
            scores = found.view(target.shape) * is_token
        if self.pointer:
            writes, copies = self.pointer(hidden, inputs, *memory[:2])
            copied = (copies * (target[:, :, None] == source[:, None])).sum(-1)
            scores = log(writes * scores.exp() + copied) * is_token
        return scores.sum(1)

    def align(self, source: Tensor, target: Tensor) -> Tensor | None:
        memory, inputs = self.encode(source), shifted(target)
        hidden, _, attention = self.decode(inputs, memory)
        if self.pointer:
            attention = self.pointer(hidden, inputs, *memory[:2])[1][:, None]
        if attention is None:
            return None
        # Idle attention rests on the token that closes the source, which stands for no text.
        is_text = nn.functional.pad(source[:, 1:] != PAD, (0, 1))
        return (attention.mean(1) * is_text[:, None]).argmax(-1)

    def start(self, source: Tensor) -> Prefixes:
        memory, tokens = self.encode(source), torch.full_like(source[:, :1], START)
        return Prefixes(memory, tokens, self.decode(tokens, memory))

    def next_scores(self, state: Prefixes) -> Tensor:
        hidden = state.decoded.hidden.reshape(*state.last_tokens.shape, -1)
        logits = at_least_single(hidden @ self.embedding.weight.T)
        if not self.pointer:
            return logits.log_softmax(-1)
        source, encoded = state.memory[:2]
        writes, copies = self.pointer(hidden, state.last_tokens, source, encoded)
        written = writes[:, :, None] * logits.softmax(-1)
        return log(written.scatter_add(2, source[:, None].expand_as(copies), copies))

    def extend(self, state: Prefixes, parents: Tensor, tokens: Tensor) -> Prefixes:
        memory = still_searched(state.memory, parents, state.last_tokens.numel())
        past = tuple(each.index_select(0, parents.flatten()) for each in state.decoded.past)
        return Prefixes(memory, tokens, self.decode(tokens.reshape(-1, 1), memory, past))


class _LogSoftmaxAt(torch.autograd.Function):
    """log softmax(hidden @ table.T)[tokens]. The backward pass is two matrix products and nothing else."""

    @staticmethod
    def forward(ctx: Any, hidden: Tensor, table: Tensor, tokens: Tensor) -> Tensor:
        rows = max(256, LOGITS_AT_ONCE // len(table)) if hidden.is_cpu else len(hidden)
        errors, chosen = [], []
        for states, wanted in zip(torch.split(hidden, rows), torch.split(tokens[:, None], rows), strict=True):
            probabilities = (states @ table.T).softmax(-1).to(hidden.dtype)
            chosen.append(probabilities.gather(1, wanted))
            if any(ctx.needs_input_grad):
                errors.append(probabilities.scatter_(1, wanted, chosen[-1] - 1))
        ctx.rows = rows
        ctx.save_for_backward(hidden, table, *errors)
        return log(torch.cat(chosen)[:, 0])

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, Tensor, None]:
        hidden, table, *errors = ctx.saved_tensors
        scale = -gradient[:, None].to(hidden.dtype)
        of_table = torch.zeros_like(table)
        for error, states in zip(errors, (hidden * scale).split(ctx.rows), strict=True):
            of_table.addmm_(error.T, states)
        return torch.cat([error @ table for error in errors]) * scale, of_table, None


def log_softmax_at(hidden: Tensor, table: Tensor, tokens: Tensor, smoothing: float = 0.0) -> Tensor:
    """The log-probability of each token, [N], with a share `smoothing` of it averaged over the vocabulary."""
    device = hidden.device.type
    dtype = torch.get_autocast_dtype(device) if torch.is_autocast_enabled(device) else table.dtype
    scores: Tensor = _LogSoftmaxAt.apply(hidden.to(dtype), table.to(dtype), tokens)  # type: ignore[no-untyped-call]
    if smoothing:  # The normaliser cancels, which leaves a difference of logits.
        scores = scores + smoothing * (hidden * (table.mean(0) - nn.functional.embedding(tokens, table))).sum(
            -1
        )
    return scores


class Pointer(nn.Module):
    """Copies a source token (See et al. 2017), which is how a word that training never saw gets through."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.query = nn.Linear(width, width)
        self.gates = nn.Linear(width, 2)

    def forward(
        self, hidden: Tensor, inputs: Tensor, source: Tensor, encoded: Tensor
    ) -> tuple[Tensor, Tensor]:
        """The chance of not copying, [B, T], and of copying each source token, [B, T, S]."""
        writes, goes_on = at_least_single(self.gates(hidden)).unbind(-1)
        scores = at_least_single(self.query(hidden) @ encoded.mT) * hidden.shape[-1] ** -0.5
        # Copying mostly goes on where it left off, and a few pairs are too few to learn that from scratch.
        follows = inputs[:, :, None] == shifted(source)[:, None]
        scores = scores + follows * (4 + goes_on[:, :, None]) + padding_bias(source, scores)
        return writes.sigmoid(), (-writes).sigmoid()[:, :, None] * scores.softmax(-1)
