"""The count-based translator: a phrase table and a language model, searched by the stack decoder."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache, partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from fewpair.compute import Floats, Ints, map_blocks, ranges
from fewpair.knobs import K
from fewpair.models.dictionary import Dictionary
from fewpair.models.language_model import LanguageModel
from fewpair.models.phrase_table import PhraseTable
from fewpair.protocols import Candidate, Pair, Query
from fewpair.search import spans
from fewpair.search.stack import OPTION, Beam, Lattice, decode, estimate_options
from fewpair.text.analyser import Analyser
from fewpair.text.casing import Capitals, capitalised
from fewpair.text.tokeniser import GLUE, MASK
from fewpair.text.vocabulary import UNKNOWN, Sentences

BLOCK = 100


class _Choices(NamedTuple):
    """What the lattice leaves out about each of its options."""

    rows: Ints
    features: Floats
    words: Sentences
    literals: list[spans.Literal]


@dataclass(eq=False)
class PhraseProposer:
    analyser: Analyser
    table: PhraseTable
    language_model: LanguageModel
    capitals: Capitals
    dictionary: Dictionary
    """Already in the table. It is kept so that the table can be built again with more pairs."""
    window: int
    beam: int

    def propose(
        self, queries: Sequence[Query], count: int, weights: Mapping[str, float]
    ) -> list[list[Candidate]]:
        self.language_model.ngrams.automaton  # noqa: B018 - Built once, before the threads need it.
        work = partial(self._propose_block, queries, count, weights)
        return [pool for block in map_blocks(work, len(queries), BLOCK) for pool in block]

    @property
    def _option_features(self) -> list[str]:
        return [*self.table.feature_names, "copied", "unknown", "phrases", "length"]

    def _propose_block(
        self, queries: Sequence[Query], count: int, weights: Mapping[str, float], first: int, past: int
    ) -> list[list[Candidate]]:
        queries = queries[first:past]
        sources = spans.Sources.of(queries, self.analyser, self.table)
        lattice, choices = self._lattice(sources, weights)
        fluency = weights.get("language_model", 0.0)
        width = K("width", 10.0) * max(fluency, 0.1) * (1 if count == 1 else 1.5)
        beam = Beam(self.beam, width, count, fluency, weights.get("distortion", 0.0))
        found, lengths, chosen = decode(lattice, self.language_model.ngrams.automaton, beam, 0, len(queries))
        paths = Sentences.from_lengths(chosen, lengths)
        owners = np.repeat(np.arange(len(queries)), found)
        scores = self._path_scores(sources, lattice, choices, paths, owners)

        used, which = np.unique(chosen, return_inverse=True)
        written = [
            self._written(sources, lattice.options[index], choices.rows[index], choices) for index in used
        ]
        steps = [written[index] for index in which.tolist()]
        join = self.language_model.tokeniser.join
        wants_capital = [self.capitals.wanted(query.text) for query in queries]
        pools: list[dict[str, Candidate]] = [{} for _ in queries]
        for owner, (start, end), values in zip(
            owners.tolist(), pairwise(paths.offsets.tolist()), scores, strict=True
        ):
            text = join([marked for marked, _ in steps[start:end] if marked])
            text = (
                capitalised(text)
                if wants_capital[owner] and not _opens_with_term(queries[owner], text)
                else text
            )
            pools[owner].setdefault(text, Candidate(text, values, [pair for _, pair in steps[start:end]]))
        return [list(pool.values()) for pool in pools]

    def _lattice(self, sources: spans.Sources, weights: Mapping[str, float]) -> tuple[Lattice, _Choices]:
        table, model = self.table, self.language_model
        starts, ends, rows, literals = spans.collect_options(sources, table, model.tokeniser)
        listed = rows[: len(rows) - len(literals)]
        from_table = table.translations.take(listed)
        copies = model.vocabulary.encode([literal.forms for literal in literals])
        words = Sentences(self._model_ids[from_table.ids], from_table.offsets).followed_by(copies)
        outputs = np.concatenate([from_table.ids, -2 - np.repeat(starts[len(listed) :], copies.lengths)])

        features = np.zeros((len(rows), len(self._option_features)), np.float32)
        features[: len(listed), :-4] = table.features[listed]
        features[len(listed) :, -4] = 1
        features[:, -3] = np.diff(np.concatenate([[0], np.cumsum(words.ids == UNKNOWN)])[words.offsets])
        features[:, -2], features[:, -1] = 1, words.lengths

        options = np.zeros(len(rows), OPTION)
        options["start"], options["end"] = starts, ends
        options["first"], options["past"] = words.offsets[:-1], words.offsets[1:]
        options["score"] = features @ np.array(
            [weights.get(name, 0.0) for name in self._option_features], "f4"
        )
        estimate_options(options, words.ids, model.ngrams.automaton, weights.get("language_model", 0.0))
        span = starts * (table.longest + 1) + ends - starts
        order = np.lexsort((-options["estimate"], span))
        rank = np.arange(len(order)) - np.searchsorted(span[order], span[order])
        kept = order[rank < K("options", 10)]

        jump_weights = np.array([[weights.get("entering", 0.0)], [weights.get("leaving", 0.0)]], np.float32)
        lattice = Lattice(
            sources.forms.offsets,
            options[kept],
            words.ids,
            outputs,
            np.searchsorted(starts[kept], np.arange(len(sources.tokens) + 1)),
            spans.reach(sources, self.window),
            spans.orientations(sources, table) * jump_weights,
        )
        return lattice, _Choices(rows[kept], features[kept], words.take(kept), literals)

    def _path_scores(
        self, sources: spans.Sources, lattice: Lattice, choices: _Choices, paths: Sentences, owners: Ints
    ) -> list[dict[str, float]]:
        starts, ends = lattice.options["start"][paths.ids], lattice.options["end"][paths.ids]
        firsts = paths.offsets[:-1][paths.lengths > 0]
        lasts = np.roll(ends, 1)
        lasts[firsts] = lattice.offsets[owners[paths.lengths > 0]]
        kinds = np.select([starts == lasts, starts > lasts], [0, 1], 2)
        orientations = spans.orientations(sources, self.table)
        leaving = orientations[lasts - 1, 1, kinds]
        leaving[firsts] = 0
        steps = [
            choices.features[paths.ids],
            -np.abs(starts - lasts),
            orientations[starts, 0, kinds],
            leaving,
        ]
        before = np.cumsum(np.column_stack(steps), axis=0, dtype=float)
        totals = np.diff(np.insert(before, 0, 0, axis=0)[paths.offsets], axis=0)

        words = choices.words.take(paths.ids)
        fluency = self.language_model.ngrams.score(Sentences(words.ids, words.offsets[paths.offsets]))
        names = [*self._option_features, "distortion", "entering", "leaving", "language_model"]
        return [
            dict(zip(names, row, strict=True)) for row in np.column_stack([totals, fluency]).round(4).tolist()
        ]

    def _written(
        self, sources: spans.Sources, option: np.void, row: int, choices: _Choices
    ) -> tuple[str, Pair]:
        """An option's output with its marks, and its part of the alignment."""
        literal = row - len(self.table.features)
        marked = choices.literals[literal].text if literal >= 0 else self._row_text(row)
        tokens = sources.tokens[option["start"] : option["end"]]
        if MASK in marked:
            for form, written in tokens:
                marked = marked.replace(form.strip(GLUE), written, 1) if MASK in form else marked
        source = self.analyser.tokeniser.marked([token.written for token in tokens])
        return marked, Pair(source, self.language_model.tokeniser.join([marked]))

    @cached_property
    def _row_text(self) -> Callable[[int], str]:
        ids, offsets = self.table.translations
        tokens, marked = self.table.targets.tokens, self.language_model.tokeniser.marked
        return lru_cache(1 << 16)(
            lambda row: marked([tokens[i] for i in ids[offsets[row] : offsets[row + 1]]])
        )

    @cached_property
    def _model_ids(self) -> Ints:
        return self.language_model.vocabulary.encode([self.table.targets.tokens]).ids


def _opens_with_term(query: Query, text: str) -> bool:
    """A term comes out as the glossary writes it."""
    return any(text.startswith(term.target) for term in query.terms)
