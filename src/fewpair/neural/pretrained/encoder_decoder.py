"""A pretrained encoder-decoder in the ids of our own networks, for our training loop and beam search.

Its own ids are shifted up past PAD, START and END, and its end token is END.
"""

from collections.abc import Sequence
from copy import copy
from typing import Any, NamedTuple

import numpy as np
import regex
import torch
from torch import Tensor, nn

from fewpair.common.compute import Floats, Ints
from fewpair.neural.decoding.batched import scored_or_guessed
from fewpair.neural.models.padding import by_length, pad
from fewpair.neural.pretrained.model import Pretrained
from fewpair.text.subwords import PAD
from fewpair.text.vocabulary import END, RaggedIds

SHIFT = END + 1
TOKENS_AT_ONCE = 1500
_WORD = regex.compile(r"[\p{L}\p{M}\u200c\u200d]+|\S")


class Prefixes(NamedTuple):
    """All but `scores`, [B, K, V], have a row for each hypothesis."""

    encoded: Tensor
    is_token: Tensor
    past: Any
    scores: Tensor


class PretrainedEncoderDecoder(nn.Module):
    """A model of p(target | source), and a `Scorer`."""

    def __init__(self, model: Pretrained) -> None:
        super().__init__()
        self.network, self.longest, self._tokeniser = model.network, model.longest, model.tokeniser
        self._end, self._start = self.network.config.eos_token_id, self.network.config.decoder_start_token_id
        # A network may have more rows than the tokeniser has tokens.
        self._size = self._tokeniser.get_vocab_size()
        self._opening = [each for each in self._tokeniser.encode("").ids if each != self._end]
        self._special = {
            index for index, each in self._tokeniser.get_added_tokens_decoder().items() if each.special
        }

    @property
    def device(self) -> torch.device:
        return next(self.parameters()).device

    @property
    def unwritable(self) -> list[int]:
        special = self._special - set(self._opening)
        return [*range(END), *(index + SHIFT for index in special)]

    def encode(self, texts: Sequence[str]) -> RaggedIds:
        encodings = self._tokeniser.encode_batch(list(texts), add_special_tokens=False)
        rows = ([*self._opening, *each.ids] for each in encodings)
        return RaggedIds.of([*(index + SHIFT for index in row), END] for row in rows)

    def decode(self, tokens: Sequence[int]) -> str:
        return " ".join(self._tokeniser.decode([each - SHIFT for each in tokens]).split())

    def unspellable(self, text: str) -> list[tuple[int, int]]:
        """The spans of the words and signs that hold something unknown to the tokeniser."""
        found = self._tokeniser.encode(text, add_special_tokens=False)
        spans = (span for index, span in zip(found.ids, found.offsets, strict=True) if index in self._special)
        unknown = {place for span in spans for place in range(*span)}
        return [word.span() for word in _WORD.finditer(text) if not unknown.isdisjoint(range(*word.span()))]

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

    def next_scores(self, state: Prefixes) -> Tensor:
        return state.scores

    def extend(self, state: Prefixes, parents: Tensor, tokens: Tensor) -> Prefixes:
        rows, past = parents.flatten(), _shallow_copy(state.past)
        past.reorder_cache(rows)
        return self._step(state.encoded[rows], state.is_token[rows], past, self._own(tokens))

    def _step(self, encoded: Tensor, is_token: Tensor, past: Any, tokens: Tensor) -> Prefixes:
        output = self.network(
            encoder_outputs=(encoded,),
            attention_mask=is_token,
            decoder_input_ids=tokens.reshape(-1, 1),
            cache=past,
            use_cache=True,
        )
        own = output.logits[:, -1].float().log_softmax(-1)[:, : self._size]
        scores = nn.functional.pad(own, (SHIFT, 0), value=-torch.inf)
        scores[:, END], scores[:, self._end + SHIFT] = own[:, self._end], -torch.inf
        return Prefixes(encoded, is_token, output.cache, scores.view(*tokens.shape, -1))

    def _own(self, ids: Tensor) -> Tensor:
        """Padding is masked, so the end token can stand for it too."""
        return torch.where(ids < SHIFT, self._end, ids - SHIFT)


def _shallow_copy(past: Any) -> Any:
    """transformers changes a cache in place, and a `Scorer` must not. The tensors are only ever replaced."""
    copied = copy(past)
    for name in ("self_attention_cache", "cross_attention_cache"):
        cache = copy(getattr(past, name))
        cache.layers = list(map(copy, cache.layers))
        setattr(copied, name, cache)
    return copied
