"""A Transformer as a fast channel (Bhosale et al. 2020)."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch
from torch import Tensor

from fewpair.common.compute import Ints
from fewpair.common.types import Pair
from fewpair.neural.decoding.batched import LONGEST
from fewpair.neural.models.layers import shifted
from fewpair.neural.models.model import NeuralModel
from fewpair.neural.models.padding import by_length, pad
from fewpair.neural.models.transformer import Layer, Transformer, causal_mask, placed
from fewpair.text.tokens.subwords import PAD
from fewpair.text.tokens.vocabulary import END, RaggedIds

COMMONEST = 500
TOKENS_AT_ONCE = 1000


@dataclass(eq=False)
class QuickChannel:
    """log p(x | y), with two savings.

    The softmax runs over the commonest tokens and those of x. And all candidates for one x make the decoder
    read the same prefixes, so what it does before it first looks at y is done once.
    """

    model: NeuralModel
    common: Ints
    source_tag: int = END

    def __post_init__(self) -> None:
        network = self.model.network
        if not isinstance(network, Transformer) or network.pointer:
            raise ValueError("a quick channel needs a Transformer without a pointer")
        if not np.isin(self.common, range(len(self.model.subwords))).all():
            raise ValueError("a quick channel's tokens are not its network's")
        self._network = network

    @classmethod
    def of(cls, model: NeuralModel, sources: RaggedIds, source_tag: int = END) -> "QuickChannel":
        return cls(
            model, np.argsort(-sources.counts(len(model.subwords)), kind="stable")[:COMMONEST], source_tag
        )

    def rescore(self, pairs: Sequence[Pair]) -> list[float]:
        distinct: dict[str, int] = {}
        owners = np.array([distinct.setdefault(source, len(distinct)) for source, _ in pairs], np.int64)
        sources = self.model.subwords.encode(distinct)
        candidates = self.model.subwords.encode([candidate for _, candidate in pairs], self.source_tag)
        lengths = sources.lengths[owners]
        scores = -np.log(len(self.model.subwords)) * lengths  # A blind guess, for what is too long.
        longest = np.zeros(sources.size, np.int64)
        np.maximum.at(longest, owners, np.maximum(lengths, candidates.lengths))
        usable = np.flatnonzero(longest[owners] <= LONGEST)
        for batch in by_length(longest[owners[usable]], TOKENS_AT_ONCE):
            rows = usable[batch]
            wanted, owner = np.unique(owners[rows], return_inverse=True)
            scores[rows] = self._scores(pad(sources, wanted), torch.from_numpy(owner), pad(candidates, rows))
        return list(scores)

    @torch.inference_mode()
    def _scores(self, sources: Tensor, owner: Tensor, candidates: Tensor) -> Tensor:
        network = self._network
        _, _, bias, *remembered = network.encode(candidates)
        states = placed(network.embedding(shifted(sources)), network.target_positions)
        for index, layer in enumerate(network.decoder):
            assert isinstance(layer, Layer)
            states = layer.attend_to_self(states, causal_mask(states))[0]
            states = states if index else states[owner]
            states = layer.apply_feed_forward(
                layer.attend_to_source(states, (*remembered[2 * index : 2 * index + 2], bias))[0]
            )
        hidden, written = network.decoder_norm(states), sources[owner]

        own = hidden @ network.embedding.weight[written].mT  # [N, S, S]
        is_repeat = (sources[:, :, None] == sources[:, None]).tril(-1).any(-1)
        is_counted = is_repeat | (sources == PAD) | torch.isin(sources, torch.from_numpy(self.common))
        logits = torch.cat(
            [hidden @ self._table.T, own.masked_fill(is_counted[owner, None], -torch.inf)], dim=-1
        )
        normalisers = logits[..., 0] - logits.log_softmax(-1)[..., 0]  # Several times as fast as logsumexp.
        return ((own.diagonal(dim1=1, dim2=2) - normalisers) * (written != PAD)).sum(1)  # type: ignore[no-any-return]

    @cached_property
    def _table(self) -> Tensor:
        return self._network.embedding.weight.detach()[torch.from_numpy(self.common)]
