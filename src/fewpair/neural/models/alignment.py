"""A network's alignment of tokens, told in words."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby, pairwise
from typing import Any

import numpy as np
import torch

from fewpair.common.types import Pair
from fewpair.neural.models.model import NeuralModel
from fewpair.neural.models.padding import pad
from fewpair.text.vocabulary import END


@dataclass(eq=False)
class Alignment(Sequence[Pair]):
    """Pieces of the source and what each became. It is worked out when read, as most candidates lose."""

    model: NeuralModel
    pair: Pair
    source_tag: int = END

    def __getitem__(self, index: Any) -> Any:
        return self._pairs[index]

    def __len__(self) -> int:
        return len(self._pairs)

    @cached_property
    def _pairs(self) -> list[Pair]:
        subwords = self.model.subwords
        sides = subwords.encode([self.pair.source], self.source_tag), subwords.encode([self.pair.target])
        with torch.inference_mode():
            places = self.model.network.align(*(pad(side, np.arange(1)) for side in sides))
        source, target = map(subwords.pieces, self.pair)
        if places is None or not source:
            return []
        word_at = [word for word in _words(source) for _ in range(word.start, word.stop)]
        word_at.append(word_at[-1])  # For the token that closes the source.

        def behind(word: slice) -> slice:
            found = places[0, word].tolist()
            return slice(word_at[min(found)].start, word_at[max(found)].stop)

        return [
            Pair(
                "".join(source[span]).strip(),
                "".join(piece for word in words for piece in target[word]).strip(),
            )
            for span, words in groupby(_words(target), behind)
        ]


def _words(pieces: list[str]) -> list[slice]:
    """The tokens of each word. In a text without spaces, each piece counts as a word."""
    is_spaced = any(piece.startswith(" ") for piece in pieces)
    starts = [
        place
        for place, piece in enumerate(pieces)
        if place == 0 or (piece.startswith(" ") if is_spaced else pieces[place - 1])
    ]
    return [slice(*bounds) for bounds in pairwise([*starts, len(pieces)])]
