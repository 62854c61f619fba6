"""Searching and scoring many sentences at once, for our own networks and pretrained ones alike."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch

from fewpair.common.compute import Floats, Ints
from fewpair.common.types import Query, Term
from fewpair.neural.decoding.beam import Hypothesis, Limits, Scorer, beam_search
from fewpair.neural.models.padding import by_length, pad
from fewpair.text.restoring.spans import with_terms
from fewpair.text.tokens.vocabulary import RaggedIds

SEARCHED_TOKENS = 6000  # In one batch, over all hypotheses.
LONGEST = 1024
"""Tokens. What is still longer after splitting into sentences is no language, and is passed through."""


def search_batches(
    scorer: Scorer[Any],
    sources: RaggedIds,
    width: int,
    limits: Limits,
    device: torch.device | None = None,
    longest: int = LONGEST,
) -> list[list[Hypothesis]]:
    """Beam search in batches of like length. A source that is too long gets no output."""
    found: dict[int, list[Hypothesis]] = {}
    usable = np.flatnonzero(sources.lengths <= longest)
    for batch in by_length(sources.lengths[usable], SEARCHED_TOKENS // width):
        rows = usable[batch]
        own = Limits(limits.shortest[rows].to(device), limits.longest[rows].to(device), limits.banned)
        outputs = beam_search(scorer, pad(sources, rows).to(device), width, own)
        found.update(zip(rows.tolist(), outputs, strict=True))
    return [found.get(index, []) for index in range(sources.size)]


def scored_or_guessed(
    log_likelihoods: Callable[[RaggedIds, RaggedIds, Ints], Floats],
    sources: RaggedIds,
    targets: RaggedIds,
    vocabulary: int,
    longest: int = LONGEST,
) -> Floats:
    """log p(target | source). A pair that is too long gets the score of a uniform guess."""
    scores: Floats = -np.log(vocabulary) * targets.lengths
    usable = np.flatnonzero(np.maximum(sources.lengths, targets.lengths) <= longest)
    scores[usable] = log_likelihoods(sources, targets, usable)
    return scores


def with_copies(source: str, spans: Sequence[tuple[int, int]], output: str) -> str:
    """Spans of the source that a network cannot spell are put in as terms are."""
    terms = tuple(Term(start, end, source[start:end]) for start, end in spans)
    return with_terms(Query(source, terms), output) if terms else output
