"""A network's alignment of tokens, by position."""

from dataclasses import dataclass

import numpy as np
import torch

from fewpair.common.types import Link, Pair
from fewpair.neural.models.model import NeuralModel
from fewpair.neural.models.padding import pad
from fewpair.text.edits import located
from fewpair.text.tokens.vocabulary import END


@dataclass(eq=False)
class Alignment:
    """The links of a pair. They are worked out when called for, as most candidates lose."""

    model: NeuralModel
    pair: Pair
    source_tag: int = END

    def __call__(self) -> list[Link]:
        subwords = self.model.subwords
        sides = subwords.encode([self.pair.source], self.source_tag), subwords.encode([self.pair.target])
        with torch.inference_mode():
            places = self.model.network.align(*(pad(side, np.arange(1)) for side in sides))
        source, target = (located(text, map(str.strip, subwords.pieces(text))) for text in self.pair)
        if places is None or not source:
            return []
        source.append(source[-1])  # For the token that closes the source.
        return [Link(source[at], place) for at, place in zip(places[0].tolist(), target, strict=False)]
