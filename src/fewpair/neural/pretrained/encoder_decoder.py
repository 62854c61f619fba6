"""A pretrained encoder-decoder in PyTorch, for our training loop and beam search.

It takes the shifted ids that a `Framing` gives, in which its own end token is END.
"""

from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from transformers.modeling_outputs import BaseModelOutput

from fewpair.common.compute import Floats, Ints
from fewpair.neural.decoding.batched import scored_or_guessed, search_batches
from fewpair.neural.decoding.beam import Hypothesis, Limits
from fewpair.neural.models.devices import find_device
from fewpair.neural.models.padding import by_length, pad
from fewpair.neural.pretrained.families import SHIFT
from fewpair.neural.pretrained.model import Pretrained
from fewpair.text.tokens.subwords import PAD
from fewpair.text.tokens.vocabulary import END, RaggedIds

TOKENS_AT_ONCE = 1500


class Prefixes(NamedTuple):
    """All but `scores`, [B, K, V], have a row for each hypothesis."""

    encoded: Tensor
    is_token: Tensor
    past: Any
    scores: Tensor


class PretrainedEncoderDecoder(nn.Module):
    """A model of p(target | source).

    `size` is the number of the tokeniser's tokens. The network may have more rows.
    """

    def __init__(self, model: Pretrained, size: int) -> None:
        super().__init__()
        self.network, self.longest, self._size = model.network, model.longest, size
        self._start, self._end = model.start_and_end

    @property
    def device(self) -> torch.device:
        return next(self.parameters()).device

    def move_to(self, device: str) -> None:
        self.to(find_device(device))

    def forward(self, source: Tensor, target: Tensor, smoothing: float = 0.0) -> Tensor:
        """log p(target | source), [B]. With label smoothing it is the objective of training instead."""
        wanted = self._own(target)
        inputs = nn.functional.pad(wanted[:, :-1], (1, 0), value=self._start)
        logits = self.network(
            self._own(source), attention_mask=source != PAD, decoder_input_ids=inputs, use_cache=False
        ).logits
        losses = nn.functional.cross_entropy(
            logits.flatten(0, 1), wanted.flatten(), reduction="none", label_smoothing=smoothing
        )
        return -(losses.view_as(target) * (target != PAD)).sum(1)

    def search(
        self, sources: RaggedIds, width: int, limits: Limits, opening: Sequence[int]
    ) -> list[list[Hypothesis]]:
        """The outputs that follow `opening`."""
        return search_batches(_Opened(self, opening), sources, width, limits, self.device, self.longest)

    def log_likelihoods(self, sources: RaggedIds, targets: RaggedIds) -> Floats:
        return scored_or_guessed(self._scores, sources, targets, self._size, self.longest)

    @torch.inference_mode()
    def _scores(self, sources: RaggedIds, targets: RaggedIds, rows: Ints) -> Floats:
        scores = np.zeros(len(rows))
        for batch in by_length(np.maximum(sources.lengths, targets.lengths)[rows], TOKENS_AT_ONCE):
            source, target = (pad(side, rows[batch]).to(self.device) for side in (sources, targets))
            scores[batch] = self(source, target).float().cpu().numpy()
        return scores

    def start(self, source: Tensor) -> Prefixes:
        is_token = source != PAD
        encoded = self.network.get_encoder()(self._own(source), attention_mask=is_token).last_hidden_state
        return self._step(encoded, is_token, None, torch.full_like(source[:, :1], self._start))

    def extend(self, state: Prefixes, parents: Tensor, tokens: Tensor) -> Prefixes:
        rows, past = parents.flatten(), _shallow_copy(state.past)
        past.reorder_cache(rows)
        return self._step(state.encoded[rows], state.is_token[rows], past, self._own(tokens))

    def _step(self, encoded: Tensor, is_token: Tensor, past: Any, tokens: Tensor) -> Prefixes:
        output = self.network(
            encoder_outputs=BaseModelOutput(encoded),
            attention_mask=is_token,
            decoder_input_ids=tokens.reshape(-1, 1),
            cache=past,
            use_cache=True,
        )
        own = output.logits[:, -1].float().log_softmax(-1)[:, : self._size]
        scores = nn.functional.pad(own, (SHIFT, self._size - own.shape[1]), value=-torch.inf)
        scores[:, END], scores[:, self._end + SHIFT] = own[:, self._end], -torch.inf
        return Prefixes(encoded, is_token, output.cache, scores.view(*tokens.shape, -1))

    def _own(self, ids: Tensor) -> Tensor:
        """Padding is masked, so the end token can stand for it too."""
        return torch.where(ids < SHIFT, self._end, ids - SHIFT)


@dataclass(frozen=True)
class _Opened:
    """The network as a `Scorer` whose prefixes all start with `opening`."""

    network: PretrainedEncoderDecoder
    opening: Sequence[int]

    def start(self, source: Tensor) -> Prefixes:
        state, rows = self.network.start(source), torch.arange(len(source), device=source.device)[:, None]
        for token in self.opening:
            state = self.extend(state, rows, torch.full_like(rows, token))
        return state

    def next_scores(self, state: Prefixes) -> Tensor:
        return state.scores

    def extend(self, state: Prefixes, parents: Tensor, tokens: Tensor) -> Prefixes:
        return self.network.extend(state, parents, tokens)


def _shallow_copy(past: Any) -> Any:
    """transformers changes a cache in place, and a `Scorer` must not. The tensors are only ever replaced."""
    copied = copy(past)
    for name in ("self_attention_cache", "cross_attention_cache"):
        cache = copy(getattr(past, name))
        cache.layers = list(map(copy, cache.layers))
        setattr(copied, name, cache)
    return copied
