"""What every network can do, and how those with one softmax a token do it."""

from abc import ABC, abstractmethod
from typing import Generic, NamedTuple, TypeVar

import torch
from torch import Tensor, nn

from fewpair.neural.models.configs import NetworkConfig
from fewpair.neural.models.layers import Dropout, Embedding, Tensors, at_least_single, log, shifted
from fewpair.neural.models.output import Pointer, log_softmax_at
from fewpair.text.subwords import PAD
from fewpair.text.vocabulary import START

State = TypeVar("State")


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

    @abstractmethod
    def encode(self, source: Tensor) -> Tensors:
        """Tensors with a row for each source: `source`, its states [B, S, D] if it has any, and others."""

    @abstractmethod
    def decode(self, inputs: Tensor, memory: Tensors, past: Tensors = ()) -> Decoded:
        """Read `inputs`, [N, T]. Each source of `memory` has an equal run of the N rows."""

    def forward(self, source: Tensor, target: Tensor, smoothing: float = 0.0) -> Tensor:
        memory = self.encode(source)
        return self.score(self.decode(shifted(target), memory).hidden, memory, target, smoothing)

    def score(self, hidden: Tensor, memory: Tensors, target: Tensor, smoothing: float = 0.0) -> Tensor:
        """The rest of `forward`, from the decoder's states."""
        source, inputs, is_token = memory[0], shifted(target), target != PAD
        places = is_token.flatten().nonzero()[:, 0]  # No logits are computed for padding.
        states = hidden.flatten(0, 1).index_select(0, places)
        found = log_softmax_at(
            states, self.embedding.weight, target[is_token], 0.0 if self.pointer else smoothing
        )
        scores = found.new_zeros(target.shape).masked_scatter(is_token, found)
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
