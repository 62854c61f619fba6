"""From sentences of ids to rectangular tensors, with little padding."""

import numpy as np
import torch
from torch import Tensor

from fewpair.common.compute import Ints
from fewpair.text.tokens.subwords import PAD
from fewpair.text.tokens.vocabulary import RaggedIds


def pad(sentences: RaggedIds, chosen: Ints) -> Tensor:
    """The chosen sentences as rows, [B, T], filled up with PAD."""
    starts = sentences.offsets[chosen, None]
    lengths = sentences.offsets[chosen + 1, None] - starts
    places = np.arange(lengths.max())
    ids = np.where(places < lengths, sentences.ids.take(starts + places, mode="clip"), PAD)
    return torch.from_numpy(ids.astype(np.int64))


def cut(lengths: Ints, tokens: int) -> list[int]:
    """Where to split a row of examples so that no padded batch of two or more has over `tokens` tokens."""
    bounds: list[int] = []
    start = longest = 0
    for place, length in enumerate(lengths.tolist()):
        longest = max(longest, length)
        if place > start and (place - start + 1) * longest > tokens:
            bounds.append(place)
            start, longest = place, length
    return bounds


def by_length(lengths: Ints, tokens: int) -> list[Ints]:
    """All examples, in batches of like length."""
    order = np.argsort(lengths, kind="stable")
    return np.split(order, cut(lengths[order], tokens)) if len(order) else []
