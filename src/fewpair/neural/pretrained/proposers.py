"""A fine-tuned encoder-decoder as proposer and rescorer. A prompt tells it the direction."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from fewpair.common.types import Pair, Query, Term
from fewpair.neural.decoding.beam import Hypothesis, beam_search
from fewpair.neural.decoding.scorer import Lengths
from fewpair.neural.models.padding import by_length, pad
from fewpair.neural.pretrained.encoder_decoder import PretrainedEncoderDecoder
from fewpair.neural.pretrained.model import Pretrained
from fewpair.scoring.protocols import Candidate
from fewpair.text.repair import repaired

SEARCHED_TOKENS = 4000  # In one batch, over all hypotheses.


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
        network, width = self._network, max(self.width, count)
        sources = network.encode([self.prompt + query.text for query in queries])
        own_lengths = network.encode([query.text for query in queries]).lengths
        usable = np.flatnonzero(sources.lengths <= network.longest)
        found: dict[int, list[Hypothesis]] = {}
        for batch in by_length(sources.lengths[usable], SEARCHED_TOKENS // width):
            rows = usable[batch]
            source = pad(sources, rows)
            limits = self.lengths.limits(source.new_tensor(own_lengths[rows]), network.unwritable)
            limits = limits._replace(longest=limits.longest.clamp(max=network.longest))
            found.update(zip(rows.tolist(), beam_search(network, source, width, limits), strict=True))
        return [self._candidates(query.text, found.get(row, []))[:count] for row, query in enumerate(queries)]

    def _candidates(self, source: str, found: list[Hypothesis]) -> list[Candidate]:
        """What the network cannot spell is put in as terms are. With no output, the source stands in."""
        terms = [Term(start, end, source[start:end]) for start, end in self._network.unspellable(source)]
        texts = filter(None, (self._network.decode(each.tokens) for each in found))
        distinct = dict.fromkeys(repaired(Query(source, tuple(terms)), text, ()) for text in texts)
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
        is_channel = self.role == "channel"
        written = self._network.encode([pair[not is_channel] for pair in pairs])
        if self.role == "length":
            return [float(length) for length in written.lengths]
        given = self._network.encode([self.prompt + pair[is_channel] for pair in pairs])
        return list(self._network.log_likelihoods(given, written))
