"""Scores the options of a batch of sources for the stack decoder, and reads its paths back as features."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from fewpair.common.compute import Floats, Ints
from fewpair.ngram.language_model import LanguageModel
from fewpair.phrase_based.decoder import spans
from fewpair.phrase_based.decoder.stack import OPTION, Lattice, rank_options
from fewpair.phrase_based.table import PhraseTable
from fewpair.text.vocabulary import UNKNOWN, RaggedIds

OPTIONS_A_SPAN = 8
OPTION_FEATURES = ["copied", "unknown", "phrases", "length"]
PATH_FEATURES = ["distortion", "entering", "leaving", "language_model"]


@dataclass(frozen=True)
class ScoredOptions:
    """The decoder's lattice, and for each of its options what the decoder does not need."""

    lattice: Lattice
    rows: Ints
    """See `spans.Options.rows`."""
    literals: list[spans.Literal]
    features: Floats
    words: RaggedIds
    orientations: Floats

    @classmethod
    def of(
        cls,
        sources: spans.Sources,
        table: PhraseTable,
        model: LanguageModel,
        model_ids: Ints,
        window: int,
        weights: Mapping[str, float],
    ) -> "ScoredOptions":
        """`model_ids` maps the table's target words to the language model's."""
        starts, ends, rows, literals = spans.collect_options(sources, table, model.tokeniser)
        listed = len(rows) - len(literals)
        from_table = table.translations.take(rows[:listed])
        copies = model.ids([literal.forms for literal in literals])
        words = RaggedIds(model_ids[from_table.ids], from_table.offsets).followed_by(copies)
        outputs = np.concatenate([from_table.ids, -2 - np.repeat(starts[listed:], copies.lengths)])

        names = [*table.feature_names, *OPTION_FEATURES]
        features = np.zeros((len(rows), len(names)), np.float32)
        features[:listed, : len(table.feature_names)] = table.features[rows[:listed]]
        features[listed:, names.index("copied")] = 1
        features[:, names.index("unknown")] = words.sums(words.ids == UNKNOWN)
        features[:, names.index("phrases")] = 1
        features[:, names.index("length")] = words.lengths

        options = np.zeros(len(rows), OPTION)
        options["start"], options["end"] = starts, ends
        options["first"], options["past"] = words.offsets[:-1], words.offsets[1:]
        options["score"] = np.einsum(
            "of,f", features, np.array([weights.get(name, 0) for name in names], "f4")
        )
        by_span = np.argsort(starts * (table.longest + 1) + ends - starts, kind="stable")
        lm_weight = float(weights.get("language_model", 0))
        kept = rank_options(options, by_span, words.ids, model.ngrams.automaton, lm_weight, OPTIONS_A_SPAN)

        orientations = spans.orientations(sources, table)
        lattice = Lattice(
            sources.forms.offsets,
            options[kept],
            words.ids,
            outputs,
            np.searchsorted(starts[kept], np.arange(len(sources.tokens) + 1)),
            spans.reach(sources, window),
            orientations * np.array([[weights.get("entering", 0)], [weights.get("leaving", 0)]], "f4"),
        )
        return cls(lattice, rows[kept], literals, features[kept], words.take(kept), orientations)

    def path_features(self, paths: RaggedIds, owners: Ints, model: LanguageModel) -> Floats:
        """Columns: the table's features, `OPTION_FEATURES` and `PATH_FEATURES`."""
        starts, ends = self.lattice.options["start"][paths.ids], self.lattice.options["end"][paths.ids]
        firsts = paths.offsets[:-1][paths.lengths > 0]
        lasts = np.roll(ends, 1)
        lasts[firsts] = self.lattice.offsets[owners[paths.lengths > 0]]
        kinds = np.select([starts == lasts, starts > lasts], [0, 1], 2)
        entering, leaving = self.orientations[starts, 0, kinds], self.orientations[lasts - 1, 1, kinds]
        leaving[firsts] = 0
        steps = np.column_stack([self.features[paths.ids], -np.abs(starts - lasts), entering, leaving])
        words = self.words.take(paths.ids)
        lm_scores = model.ngrams.score(RaggedIds(words.ids, words.offsets[paths.offsets]))
        return np.column_stack([paths.sums(steps), lm_scores])
