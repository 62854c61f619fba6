"""Denoising and online back-translation (Lample et al. 2018)."""

import math

import torch
from torch import Tensor

from fewpair.neural.models.mappings import Mappings
from fewpair.neural.training.optimiser import Objective
from fewpair.neural.training.unpaired.batch import DomainBatch, surprise, total
from fewpair.neural.training.unpaired.feature_matching import round_trip_loss
from fewpair.neural.training.unpaired.shortlists import Shortlists
from fewpair.text.tokens.subwords import BLANK, PAD
from fewpair.text.tokens.vocabulary import END

FURTHEST_MOVE, DROPPED, BLANKED = 3, 0.1, 0.2
# Batches. Denoising starts the mappings off, as pairs do, and later only holds them back.
HALVED_AFTER, HALVED_WITH_PAIRS = 2000, 250


def damaged(tokens: Tensor, dropped: float = DROPPED, blanked: float = BLANKED) -> Tensor:
    """Tokens are shuffled a little, dropped and blanked. END and the padding stay last."""
    moves, drops, blanks = torch.rand(3, *tokens.shape, device=tokens.device)
    is_text = (tokens != PAD) & (tokens != END)
    tokens = tokens.masked_fill(is_text & (blanks < blanked), BLANK).masked_fill(
        is_text & (drops < dropped), PAD
    )
    places = torch.arange(tokens.shape[1], device=tokens.device) + (FURTHEST_MOVE + 1) * moves
    beyond = tokens.shape[1] + FURTHEST_MOVE + 1
    return tokens.gather(
        1, places.masked_fill(tokens == END, beyond).masked_fill(tokens == PAD, beyond + 1).argsort(1)
    )


def denoising(mappings: Mappings, has_pairs: bool) -> Objective[DomainBatch]:
    """It fades by reading ever fewer lines, which saves their time."""

    def loss(batch: DomainBatch) -> Tensor:
        homes = (mappings[domain, domain] for domain in range(len(batch.texts)))
        share = 1 / (1 + (batch.number / (HALVED_WITH_PAIRS if has_pairs else HALVED_AFTER)) ** 2)
        texts = (text[: math.ceil(share * len(text))] for text in batch.texts)
        losses = [
            surprise(home, home.encode(damaged(text)), text) for home, text in zip(homes, texts, strict=True)
        ]
        return math.sqrt(share) * total(losses)

    return Objective("denoising", loss)


def back_translation(mappings: Mappings, shortlists: Shortlists) -> Objective[DomainBatch]:
    """The round trip of feature matching, from a batch's outputs, with no gradient through the way there."""

    def loss(batch: DomainBatch) -> Tensor:
        lists, losses = shortlists.all(), []
        for (source, target), outputs in batch.outputs.items():
            back = mappings[target, source]
            vectors = mappings[target, target].embedding(outputs)
            losses.append(round_trip_loss(back, outputs, vectors, batch.texts[source], lists[source]))
        return total(losses)

    return Objective("reconstruction", loss)
