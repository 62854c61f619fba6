"""Scores the options of a batch of sources for the stack decoder, and reads its paths back as features."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from fewpair.common.compute import Floats, Ints
from fewpair.ngram.language_model import LanguageModel
from fewpair.phrase_based.decoder import spans
from fewpair.phrase_based.decoder.sources import Sources
from fewpair.phrase_based.decoder.stack import OPTION, Lattice, rank_options
from fewpair.phrase_based.table import LONGEST_PHRASE, PhraseTable
from fewpair.text.tokeniser import GLUE, MASK
from fewpair.text.vocabulary import UNKNOWN, RaggedIds

OPTIONS_A_SPAN = 8
OPTION_FEATURES = ["copied", "unknown", "phrases", "length", "letters", "word_bias", "corrections"]
PATH_FEATURES = ["distortion", "entering", "leaving", "language_model"]
LETTERS_A_WORD = 5  # It puts the count of letters on the scale of the count of words.


class TargetWords(NamedTuple):
    """What is known of each target word of the table."""

    model_ids: Ints
    letters: Floats
    biases: Floats
    """What tuning found a word to need, to be used as often as the references use it."""


@dataclass(frozen=True)
class ScoredOptions:
    """The decoder's lattice, and for each of its options what the decoder does not need."""

    lattice: Lattice
    rows: Ints
    """A row of the table, or, counting on from its last, one of the literals."""
    literals: list[spans.Literal]
    features: Floats
    words: RaggedIds
    orientations: Floats

    @classmethod
    def of(
        cls,
        sources: Sources,
        found: spans.TranslationOptions,
        table: PhraseTable,
        model: LanguageModel,
        targets: TargetWords,
        window: int,
        weights: Mapping[str, float],
    ) -> "ScoredOptions":
        literals = found.literals
        starts = np.append(found.starts, np.array([each.start for each in literals], np.int64))
        ends = np.append(found.ends, np.array([each.end for each in literals], np.int64))
        rows = np.append(found.rows, len(table.features) + np.arange(len(literals)))
        from_table, written = (
            table.translations.take(found.rows),
            model.ids([each.forms for each in literals]),
        )
        words = RaggedIds(targets.model_ids[from_table.ids], from_table.offsets).followed_by(written)
        literal_ids = np.repeat(-2 - np.arange(len(literals)), written.lengths)
        outputs = np.concatenate([from_table.ids, literal_ids])
        features = _features(found, table, targets, from_table, words)

        options = np.zeros(len(rows), OPTION)
        options["start"], options["end"] = starts, ends
        options["first"], options["past"] = words.offsets[:-1], words.offsets[1:]
        names = [*table.feature_names, *OPTION_FEATURES]
        options["score"] = np.einsum(
            "of,f", features, np.array([weights.get(name, 0) for name in names], "f4")
        )
        by_span = np.argsort(starts * (LONGEST_PHRASE + 1) + ends - starts, kind="stable")
        lm_weight = float(weights.get("language_model", 0))
        kept = rank_options(options, by_span, words.ids, model.ngrams.automaton, lm_weight, OPTIONS_A_SPAN)

        orientations = spans.orientations(sources, table)
        lattice = Lattice(
            sources.forms.offsets,
            options.take(kept),
            words.ids,
            outputs,
            np.searchsorted(starts[kept], np.arange(len(sources.tokens) + 1)),
            spans.reach(sources, window),
            orientations * np.array([[weights.get("entering", 0)], [weights.get("leaving", 0)]], "f4"),
        )
        return cls(lattice, rows[kept], literals, features.take(kept, axis=0), words.take(kept), orientations)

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


def letters_in(forms: Iterable[str]) -> list[float]:
    return [1 / LETTERS_A_WORD if MASK in form else len(form.strip(GLUE)) / LETTERS_A_WORD for form in forms]


def _features(
    found: spans.TranslationOptions,
    table: PhraseTable,
    targets: TargetWords,
    from_table: RaggedIds,
    words: RaggedIds,
) -> Floats:
    """[option, feature]: the table's features, and then `OPTION_FEATURES`."""
    column = {name: index for index, name in enumerate([*table.feature_names, *OPTION_FEATURES])}
    features, listed = np.zeros((words.size, len(column)), np.float32), len(found.rows)
    # `take` copies rows several times as fast as an index does.
    features[:listed, : len(table.feature_names)] = table.features.take(found.rows, axis=0)
    features[:listed, column["letters"]] = from_table.sums(targets.letters[from_table.ids])
    features[:listed, column["word_bias"]] = from_table.sums(targets.biases[from_table.ids])
    features[listed:, column["letters"]] = [sum(letters_in(each.forms)) for each in found.literals]
    for row, literal in enumerate(found.literals, listed):
        for name in literal.features.keys() & column.keys():
            features[row, column[name]] = literal.features[name]
    features[:, column["unknown"]] = words.sums(words.ids == UNKNOWN)
    features[:, column["phrases"]] = 1
    features[:, column["length"]] = words.lengths
    return features
