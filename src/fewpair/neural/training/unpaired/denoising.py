"""Denoising and online back-translation (Lample et al. 2018)."""

import torch
from torch import Tensor

from fewpair.neural.models.mappings import Mappings
from fewpair.neural.training.optimiser import Objective
from fewpair.neural.training.unpaired.batch import DomainBatch, surprise, total
from fewpair.neural.training.unpaired.free_run import FreeRun
from fewpair.text.tokens.subwords import BLANK, PAD
from fewpair.text.tokens.vocabulary import END

FURTHEST_MOVE, DROPPED, BLANKED = 3, 0.1, 0.2
HALVED_AFTER = 2000  # Batches. Denoising starts the mappings off, and later only holds them back.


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


def denoising(mappings: Mappings) -> Objective[DomainBatch]:
    def loss(batch: DomainBatch) -> Tensor:
        homes = (mappings[domain, domain] for domain in range(len(batch.texts)))
        losses = [
            surprise(home, home.encode(damaged(text)), text)
            for home, text in zip(homes, batch.texts, strict=True)
        ]
        return total(losses) / (1 + batch.number / HALVED_AFTER)

    return Objective("denoising", loss)


def back_translation(free_run: FreeRun) -> Objective[DomainBatch]:
    """The round trip of feature matching, but with no gradient through the way there."""
    mappings = free_run.mappings

    def loss(batch: DomainBatch) -> Tensor:
        was_training = mappings.training
        mappings.eval()
        with torch.no_grad():
            made_up = [free_run(way, mappings[way].encode(batch.texts[way[0]])).tokens for way in batch.ways]
        torch.clear_autocast_cache()  # Its casts of the weights were made without a gradient.
        mappings.train(was_training)
        backs = [mappings[target, source] for source, target in batch.ways]
        return total(
            [
                surprise(back, back.encode(made), text)
                for back, made, text in zip(backs, made_up, batch.texts, strict=True)
            ]
        )

    return Objective("back-translation", loss)
