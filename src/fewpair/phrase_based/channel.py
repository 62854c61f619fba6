"""The count-based channel for outputs that another part proposed: IBM model 1 on a phrase table's words."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fewpair.common.compute import Floats, Ints, ranges
from fewpair.common.types import Pair
from fewpair.phrase_based.table import BY_STEM, PhraseTable, phrase_keys
from fewpair.text.tokens.analyser import Analyser
from fewpair.text.tokens.tokeniser import Tokeniser

UNEXPLAINED = 1e-3


@dataclass(eq=False)
class WordChannel:
    """log p(x | y) = Σ_i log mean_j p(x_i | y_j). It falls when part of the source is left unexplained."""

    analyser: Analyser
    table: PhraseTable
    tokeniser: Tokeniser

    def rescore(self, pairs: Sequence[Pair]) -> list[float]:
        texts = {source for source, _ in pairs}
        stems = {text: list(map(self.analyser.stem, self.analyser.forms(text))) for text in texts}
        sources = self.table.stems.encode([stems[source] for source, _ in pairs])
        targets = self.table.targets.encode([self.tokeniser.forms(target) for _, target in pairs])
        widths = np.repeat(targets.lengths, sources.lengths)
        rows = np.repeat(np.arange(len(widths)), widths)
        columns = ranges(np.repeat(targets.offsets[:-1], sources.lengths), widths)
        keys, probabilities = self._probabilities
        wanted = (sources.ids[rows].astype(np.int64) << 32) + targets.ids[columns]
        at = np.searchsorted(keys, wanted)
        explained = np.bincount(rows, np.where(keys[at] == wanted, probabilities[at], 0), len(widths))
        return list(sources.sums(np.log((explained + UNEXPLAINED) / (widths + 1))))

    @cached_property
    def _probabilities(self) -> tuple[Ints, Floats]:
        """p(stem | target word) from rows with one token a side, by sorted key. The last key is above all."""
        table, stems = self.table, np.arange(len(self.table.stems))
        first, count = table.find(phrase_keys(stems, 1, BY_STEM)[1, :-1])
        rows = ranges(first, count)
        single = table.translations.lengths[rows] == 1
        keys = (np.repeat(stems, count)[single] << 32) + table.target_ids[table.target_offsets[rows[single]]]
        probabilities = np.exp(table.column("word_channel")[rows[single]])
        order = np.argsort(keys)
        return np.append(keys[order], 1 << 62), np.append(probabilities[order], 0)
