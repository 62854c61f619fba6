"""A pretrained encoder-decoder in PyTorch, for our training loop and beam search.

It takes the shifted ids that a `Framing` gives, in which its own end token is END.
"""

from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from transformers.modeling_outputs import BaseModelOutput

from fewpair.common.compute import Floats
from fewpair.neural.decoding.batched import scored_or_guessed, search_batches
from fewpair.neural.decoding.beam import Hypothesis, Limits
from fewpair.neural.models.devices import find_device
from fewpair.neural.models.model import log_likelihoods
from fewpair.neural.pretrained.families import SHIFT
from fewpair.neural.pretrained.model import Pretrained
from fewpair.text.tokens.subwords import PAD
from fewpair.text.tokens.vocabulary import END, RaggedIds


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
        self.network, self.longest, self.size = model.network, model.longest, size
        self.start, self.end = model.start_and_end

    @property
    def device(self) -> torch.device:
        return next(self.parameters()).device

    def move_to(self, device: str) -> None:
        self.to(find_device(device))

    def forward(self, source: Tensor, target: Tensor, smoothing: float = 0.0) -> Tensor:
        """log p(target | source), [B]. With label smoothing it is the objective of training instead."""
        wanted = self.own(target)
        inputs = nn.functional.pad(wanted[:, :-1], (1, 0), value=self.start)
        logits = self.network(
            self.own(source), attention_mask=source != PAD, decoder_input_ids=inputs, use_cache=False
        ).logits
        losses = nn.functional.cross_entropy(
            logits.flatten(0, 1), wanted.flatten(), reduction="none", label_smoothing=smoothing
        )
        return -(losses.view_as(target) * (target != PAD)).sum(1)

    def search(
        self, sources: RaggedIds, width: int, limits: Limits, opening: Sequence[int]
    ) -> list[list[Hypothesis]]:
        """The outputs that follow `opening`."""
        return search_batches(_Decoder(self, opening), sources, width, limits, self.device, self.longest)

    def log_likelihoods(self, sources: RaggedIds, targets: RaggedIds) -> Floats:
        return scored_or_guessed(partial(log_likelihoods, self), sources, targets, self.size, self.longest)

    def own(self, ids: Tensor) -> Tensor:
        """The network's ids. Padding is masked, so the end token can stand for it too."""
        return torch.where(ids < SHIFT, self.end, ids - SHIFT)


class _Decoder(NamedTuple):
    """A `Scorer` of what follows `opening`. Its cache changes in place, so a state is extended only once."""

    model: PretrainedEncoderDecoder
    opening: Sequence[int]

    def start(self, source: Tensor) -> Prefixes:
        model, is_token = self.model, source != PAD
        encoded = model.network.get_encoder()(model.own(source), attention_mask=is_token).last_hidden_state
        tokens = source.new_tensor([model.start, *(token - SHIFT for token in self.opening)])
        return self._step(encoded, is_token, None, tokens.expand(len(source), 1, -1))

    def next_scores(self, state: Prefixes) -> Tensor:
        return state.scores

    def extend(self, state: Prefixes, parents: Tensor, tokens: Tensor) -> Prefixes:
        state.past.reorder_cache(rows := parents.flatten())
        return self._step(
            state.encoded[rows], state.is_token[rows], state.past, self.model.own(tokens)[..., None]
        )

    def _step(self, encoded: Tensor, is_token: Tensor, past: Any, tokens: Tensor) -> Prefixes:
        """`tokens` are [B, K, new positions]."""
        network, size, end = self.model.network, self.model.size, self.model.end
        output = network(
            encoder_outputs=BaseModelOutput(encoded),
            attention_mask=is_token,
            decoder_input_ids=tokens.flatten(0, 1),
            cache=past,
            use_cache=True,
        )
        own = output.logits[:, -1].float().log_softmax(-1)[:, :size]
        scores = nn.functional.pad(own, (SHIFT, size - own.shape[1]), value=-torch.inf)
        scores[:, END], scores[:, end + SHIFT] = own[:, end], -torch.inf
        return Prefixes(encoded, is_token, output.cache, scores.view(*tokens.shape[:2], -1))
