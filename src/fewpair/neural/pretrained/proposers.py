"""A pretrained encoder-decoder as proposer and rescorer."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

import torch

from fewpair.common.types import Pair, Query
from fewpair.neural.decoding.batched import with_copies
from fewpair.neural.decoding.beam import Hypothesis, Lengths
from fewpair.neural.pretrained.converted import ConvertedModel
from fewpair.neural.pretrained.encoder_decoder import PretrainedEncoderDecoder
from fewpair.neural.pretrained.families import Framing
from fewpair.neural.pretrained.masks import Masked
from fewpair.neural.pretrained.model import Pretrained
from fewpair.neural.pretrained.tokeniser import TranslationTokeniser
from fewpair.scoring.protocols import Candidate
from fewpair.text.restoring.draft import missing_terms

DIRECT = "pretrained_direct"

Model = Pretrained | ConvertedModel
Runner = PretrainedEncoderDecoder | ConvertedModel


def runner_of(model: Model, tokeniser: TranslationTokeniser) -> Runner:
    """What searches and scores for the model: CTranslate2 or PyTorch."""
    return PretrainedEncoderDecoder(model, len(tokeniser.tokens)) if isinstance(model, Pretrained) else model


@dataclass(eq=False)
class TranslationProposer:
    """Offers the whole beam, with its own scores, since scoring it again would cost as much as the search."""

    model: Model
    framing: Framing
    lengths: Lengths
    width: int
    copy: list[str]
    """The kinds of span that must come out unchanged."""

    def __post_init__(self) -> None:
        self._runner = runner_of(self.model, self.framing.tokeniser)

    def propose(
        self, queries: Sequence[Query], count: int, weights: Mapping[str, float]
    ) -> list[list[Candidate]]:
        framing, runner = self.framing, self._runner
        masked = [Masked.of(query, self.copy, framing.tokeniser) for query in queries]
        texts = [each.text for each in masked]
        limits = self.lengths.limits(torch.tensor(framing.own_lengths(texts)), framing.unwritable)
        limits.longest.clamp_(max=runner.longest - len(framing.opening))
        found = runner.search(framing.sources(texts), max(self.width, count), limits, framing.opening)
        return list(map(self._candidates, queries, masked, found))

    def move_to(self, device: str) -> None:
        self._runner.move_to(device)

    def _candidates(self, query: Query, masked: Masked, found: list[Hypothesis]) -> list[Candidate]:
        """Those with all the terms, if there are any. With no output, the source stands in."""
        distinct: dict[str, Candidate] = {}
        for tokens, score in found:
            if text := masked.restored(self.framing.decode(tokens)):
                text = with_copies(query.text, masked.copied, text)
                distinct.setdefault(text, Candidate(text, {DIRECT: score}))
        if not distinct:
            tokeniser = self.framing.tokeniser
            guess = -math.log(len(tokeniser.tokens)) * (len(tokeniser.encode(masked.text)) + 1)
            return [Candidate(query.text, {DIRECT: guess})]
        complete = [each for each in distinct.values() if not missing_terms(query, each.text)]
        return complete or list(distinct.values())


@dataclass(eq=False)
class PretrainedRescorer:
    """log p(y|x), log p(x|y) or the number of tokens of y, by its role."""

    model: Model
    role: Literal["direct", "channel", "length"]
    framing: Framing

    def __post_init__(self) -> None:
        self._runner = runner_of(self.model, self.framing.tokeniser)

    def rescore(self, pairs: Sequence[Pair]) -> list[float]:
        given, written = [source for source, _ in pairs], [target for _, target in pairs]
        if self.role == "channel":
            given, written = written, given
        targets = self.framing.targets(written)
        if self.role == "length":
            return [float(length) for length in targets.lengths]
        return list(self._runner.log_likelihoods(self.framing.sources(given), targets))

    def move_to(self, device: str) -> None:
        self._runner.move_to(device)
