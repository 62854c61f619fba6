"""Scores the options of a batch of sources for the stack decoder, and reads its paths back as scores."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fewpair.common.compute import Floats, Ints
from fewpair.phrase_based.decoder.phrases import ExtraOption, Phrases
from fewpair.phrase_based.decoder.scores import (
    DISTORTION,
    ENTERING,
    EXTRA_SCORES,
    JUMP_SCORES,
    LEAVING,
    AutomatonScore,
    PhraseScore,
    Reading,
)
from fewpair.phrase_based.decoder.spans import orientations, reach
from fewpair.phrase_based.decoder.stack import Automata, Lattice, WeightedAutomaton, rank_options
from fewpair.text.tokens.vocabulary import RaggedIds

OPTIONS_A_SPAN = 8


@dataclass(frozen=True)
class Options:
    """All that is known of a batch before there are weights, so that tuning works it out only once."""

    phrases: Phrases
    places: Ints
    """Rows of start, end and phrase, sorted by span."""
    names: list[str]
    columns: Floats
    """[phrase, name]."""
    readings: dict[str, Reading]
    """With a word for each token of the phrases, and a start for each source."""
    reach: Ints
    orientations: Floats

    @classmethod
    def of(
        cls, phrases: Phrases, places: Ints, scores: Sequence[PhraseScore | AutomatonScore], window: int
    ) -> "Options":
        sources, table, listed = phrases.sources, phrases.table, len(phrases.rows)
        by_phrase = [each for each in scores if isinstance(each, PhraseScore)]
        names = [*table.feature_names, *(each.name for each in (*EXTRA_SCORES, *by_phrase))]
        columns = np.zeros((phrases.tokens.size, len(names)), np.float32)
        # `take` copies rows several times as fast as an index does.
        columns[:listed, : len(table.feature_names)] = table.features.take(phrases.rows, axis=0)
        for score in by_phrase:
            columns[:, names.index(score.name)] = score.of(phrases)
        for phrase, extra in enumerate(phrases.extras, listed):
            for name, value in extra.scores.items():
                columns[phrase, names.index(name)] = value
        readings = {}
        for each in scores:
            if isinstance(each, AutomatonScore):
                model, words, starts = each.of(phrases)
                starts = np.full(sources.forms.size, starts, np.int64)
                readings[each.name] = Reading(model, words.astype(np.int32)[phrases.tokens.ids], starts)
        return cls(
            phrases, places, names, columns, readings, reach(sources, window), orientations(sources, table)
        )

    def weighted(self, weights: Mapping[str, float]) -> "ScoredOptions":
        """Each phrase is weighed once, however often the batch needs it."""
        tokens, sources = self.phrases.tokens, self.phrases.sources
        scores = np.einsum(
            "pn,n", self.columns, np.array([weights.get(name, 0) for name in self.names], "f4")
        )
        automata = tuple(
            WeightedAutomaton(
                model.states,
                model.arcs,
                model.followers,
                words,
                np.asarray(starts),
                float(weights.get(name, 0)),
            )
            for name, (model, words, starts) in self.readings.items()
        )
        options, openings = rank_options(self.places, tokens.offsets, scores, automata, OPTIONS_A_SPAN)
        lattice = Lattice(
            sources.forms.offsets,
            options,
            openings,
            tokens.ids,
            np.searchsorted(options["start"], np.arange(len(sources.tokens) + 1, dtype=np.int32)),
            self.reach,
            self.orientations * np.array([[weights.get(each.name, 0)] for each in (ENTERING, LEAVING)], "f4"),
            float(weights.get(DISTORTION.name, 0)),
        )
        return ScoredOptions(self, lattice, automata)


@dataclass(frozen=True)
class ScoredOptions:
    """The best options of each span under some weights. They are numbered as in the lattice."""

    all: Options
    lattice: Lattice
    automata: Automata

    @property
    def extras(self) -> list[ExtraOption]:
        return self.all.phrases.extras

    @cached_property
    def rows(self) -> Ints:
        """For each option: a row of the table, or, counting on from its last, one of `extras`."""
        phrases = self.all.phrases
        rows = np.append(phrases.rows, len(phrases.table.features) + np.arange(len(phrases.extras)))
        return rows[self.lattice.options["phrase"]]  # type: ignore[no-any-return]

    def column(self, name: str, default: float = 0.0) -> Floats:
        """Each option's value of a score that does not depend on the options around it."""
        phrases = self.lattice.options["phrase"]
        if name not in self.all.names:
            return np.full(len(phrases), default)
        values: Floats = self.all.columns[phrases, self.all.names.index(name)]
        return values

    def path_scores(self, paths: RaggedIds, owners: Ints) -> list[dict[str, float]]:
        """Every score of each path. `owners` has the source of each."""
        steps, is_filled = self.lattice.options.take(paths.ids), paths.lengths > 0
        starts, firsts, lasts = steps["start"], paths.offsets[:-1][is_filled], np.roll(steps["end"], 1)
        lasts[firsts] = self.lattice.offsets[owners[is_filled]]
        kinds = (starts != lasts).astype(int) + (starts < lasts)
        entering, leaving = (
            self.all.orientations[starts, 0, kinds],
            self.all.orientations[lasts - 1, 1, kinds],
        )
        leaving[firsts] = 0
        jumps = np.column_stack([-np.abs(starts - lasts), entering, leaving])
        columns = [paths.sums(self.all.columns.take(steps["phrase"], axis=0)), paths.sums(jumps)]
        for model, words, states in self.all.readings.values():
            ids, offsets = RaggedIds(words, self.all.phrases.tokens.offsets).take(steps["phrase"])
            columns.append(model.score(RaggedIds(ids, offsets[paths.offsets]), np.asarray(states)[owners]))
        names = [*self.all.names, *(each.name for each in JUMP_SCORES), *self.all.readings]
        return [dict(zip(names, row, strict=True)) for row in np.column_stack(columns).round(4).tolist()]
