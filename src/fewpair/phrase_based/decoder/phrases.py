"""The distinct phrases that a batch of sources may be translated with, as scores see them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from fewpair.common.compute import Floats, Ints
from fewpair.ngram.language_model import LanguageModel
from fewpair.phrase_based.decoder.sources import Sources
from fewpair.phrase_based.table import PhraseTable
from fewpair.text.tokens.analyser import Analyser
from fewpair.text.tokens.vocabulary import RaggedIds


class Parts(NamedTuple):
    """Those of a proposer that corrections need."""

    analyser: Analyser
    table: PhraseTable
    language_model: LanguageModel


class ExtraOption(NamedTuple):
    """An option that is not in the table."""

    start: int
    end: int
    pieces: Sequence[str]
    """What it writes, with glue marks."""
    links: Sequence[int]
    """For each piece, a bit for each source token that it is linked to."""
    forms: Sequence[str]
    """For the language model."""
    scores: Mapping[str, float]
    """Those that are not 0, of the table's scores and of `EXTRA_SCORES`."""


@dataclass(frozen=True)
class Phrases:
    """The table's phrases come first, and then one for each extra option."""

    sources: Sources
    table: PhraseTable
    language_model: LanguageModel
    rows: Ints
    extras: list[ExtraOption]
    forms: list[str]
    """The distinct target forms of the table's phrases, and then those of each extra option."""
    tokens: RaggedIds
    """Each phrase, as places in `forms`."""
    prefix: Sequence[str]
    """The forms that the outputs follow, where a user has typed their start."""

    @classmethod
    def of(
        cls,
        sources: Sources,
        table: PhraseTable,
        language_model: LanguageModel,
        rows: Ints,
        extras: list[ExtraOption],
        prefix: Sequence[str] = (),
    ) -> "Phrases":
        listed = table.translations.take(rows)
        is_used = np.bincount(listed.ids) > 0
        forms = list(map(table.targets.tokens.__getitem__, np.flatnonzero(is_used).tolist()))
        written = [form for each in extras for form in each.forms]
        tokens = RaggedIds.from_lengths(
            np.append(np.cumsum(is_used)[listed.ids] - 1, len(forms) + np.arange(len(written))),
            np.append(listed.lengths, np.array([len(each.forms) for each in extras], np.int64)),
        )
        return cls(sources, table, language_model, rows, extras, forms + written, tokens, prefix)

    @cached_property
    def words(self) -> Ints:
        """For each of `forms`, its word in the language model."""
        return self.language_model.ids([self.forms]).ids

    def sums(self, values: ArrayLike) -> Floats:
        """For each phrase, the sum of a value that each of `forms` has."""
        return np.bincount(self._owners, np.asarray(values)[self.tokens.ids], self.tokens.size).astype(float)

    @cached_property
    def _owners(self) -> Ints:
        return self.tokens.owners
