"""A fine-tuned encoder-decoder as proposer and rescorer. A prompt tells it the direction."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

import torch

from fewpair.common.types import Pair, Query
from fewpair.neural.decoding.batched import search_batches, with_copies
from fewpair.neural.decoding.beam import Hypothesis, Lengths
from fewpair.neural.pretrained.encoder_decoder import PretrainedEncoderDecoder
from fewpair.neural.pretrained.model import Pretrained
from fewpair.scoring.protocols import Candidate


@dataclass(eq=False)
class PretrainedProposer:
    """Its candidates have no scores, since a rescorer gives them to all proposers' candidates alike."""

    model: Pretrained
    prompt: str
    lengths: Lengths
    width: int

    def __post_init__(self) -> None:
        self._network = PretrainedEncoderDecoder(self.model)

    def propose(
        self, queries: Sequence[Query], count: int, weights: Mapping[str, float]
    ) -> list[list[Candidate]]:
        network, texts = self._network, [query.text for query in queries]
        limits = self.lengths.limits(torch.tensor(network.encode(texts).lengths), network.unwritable)
        limits.longest.clamp_(max=network.longest)
        sources = network.encode([self.prompt + text for text in texts])
        found = search_batches(network, sources, max(self.width, count), limits, longest=network.longest)
        return [self._candidates(text, each)[:count] for text, each in zip(texts, found, strict=True)]

    def _candidates(self, source: str, found: list[Hypothesis]) -> list[Candidate]:
        """With no output, the source stands in."""
        spans = self._network.unspellable(source)
        texts = filter(None, (self._network.decode(each.tokens) for each in found))
        distinct = dict.fromkeys(with_copies(source, spans, text) for text in texts)
        return [Candidate(text, {}) for text in distinct or [source]]


@dataclass(eq=False)
class PretrainedRescorer:
    """log p(y|x), log p(x|y) or the number of tokens of y, by its role."""

    model: Pretrained
    role: Literal["direct", "channel", "length"]
    prompt: str = ""

    def __post_init__(self) -> None:
        self._network = PretrainedEncoderDecoder(self.model)

    def rescore(self, pairs: Sequence[Pair]) -> list[float]:
        given, written = [source for source, _ in pairs], [target for _, target in pairs]
        if self.role == "channel":
            given, written = written, given
        targets = self._network.encode(written)
        if self.role == "length":
            return [float(length) for length in targets.lengths]
        sources = self._network.encode([self.prompt + text for text in given])
        return list(self._network.log_likelihoods(sources, targets))
