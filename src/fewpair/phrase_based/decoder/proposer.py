"""The count-based translator: a phrase table and a language model, searched by the stack decoder."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache, partial
from itertools import pairwise

import numpy as np

from fewpair.common.compute import Ints, map_blocks
from fewpair.common.types import Pair, Query
from fewpair.ngram.language_model import LanguageModel
from fewpair.phrase_based.decoder.lattice import OPTION_FEATURES, PATH_FEATURES, ScoredOptions
from fewpair.phrase_based.decoder.spans import Sources
from fewpair.phrase_based.decoder.stack import WIDEST_WINDOW, Beam, decode
from fewpair.phrase_based.lexicon.dictionary import Dictionary
from fewpair.phrase_based.table import BY_FORM, BY_STEM, PhraseTable, phrase_keys
from fewpair.scoring.protocols import Candidate
from fewpair.text.analyser import Analyser
from fewpair.text.casing import Capitals, capitalised
from fewpair.text.tokeniser import GLUE, MASK, SPACE
from fewpair.text.vocabulary import RESERVED, RaggedIds

BLOCK = 150
WIDTH = 7.0  # Of the beam, in nats of the language model. An n-best list gets half as much again.
WIDEST_BEAM = 10_000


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

    def __post_init__(self) -> None:
        if not (0 <= self.window <= WIDEST_WINDOW and 0 < self.beam <= WIDEST_BEAM):
            raise ValueError("the search's window or beam is out of range")

    def propose(
        self, queries: Sequence[Query], count: int, weights: Mapping[str, float]
    ) -> list[list[Candidate]]:
        self.language_model.ngrams.automaton  # noqa: B018 - Built once, before the threads need it.
        lm_weight = float(weights.get("language_model", 0))
        width = WIDTH * max(lm_weight, 0.1) * (1 if count == 1 else 1.5)
        beam = Beam(self.beam, width, count, lm_weight, float(weights.get("distortion", 0)))
        blocks = map_blocks(partial(self._propose_block, queries, beam, weights), len(queries), BLOCK)
        return [pool for block in blocks for pool in block]

    def with_pairs(self, pairs: Sequence[Pair]) -> "PhraseProposer":
        from fewpair.phrase_based.estimation import learn_phrases  # Translating does not need it.

        tokeniser = self.language_model.tokeniser
        return replace(
            self, table=learn_phrases(pairs, self.analyser, tokeniser, self.dictionary, self.table.longest)
        )

    def with_language_model(self, model: LanguageModel) -> "PhraseProposer":
        return replace(self, language_model=model)

    def word_translations(self, min_probability: float) -> dict[Pair, float]:
        """p(translation | word) for each source word. A table of style edits has none."""
        if "direct" not in self.table.feature_names:
            return {}
        table, forms = self.table, self.table.forms.tokens
        stems = table.stems.encode([list(map(self.analyser.stem, forms))]).ids
        by_form = table.find(phrase_keys(np.arange(len(forms)), 1, BY_FORM)[1, :-1])
        firsts, counts = np.where(by_form[1] > 0, by_form, table.find(phrase_keys(stems, 1, BY_STEM)[1, :-1]))
        probabilities = np.exp(table.features[:, table.feature_names.index("direct")])
        ids, offsets = table.translations
        entries: dict[Pair, float] = {}
        for form, first, count in zip(forms, firsts, counts, strict=True):
            for row in range(first, first + count) if form not in RESERVED and MASK not in form else ():
                words = [table.targets.tokens[word] for word in ids[offsets[row] : offsets[row + 1]]]
                if words and probabilities[row] >= min_probability:
                    word_pair = Pair(_shown(form), _shown(self.language_model.tokeniser.marked(words)))
                    entries[word_pair] = max(entries.get(word_pair, 0), probabilities[row])
        return entries

    def _propose_block(
        self, queries: Sequence[Query], beam: Beam, weights: Mapping[str, float], first: int, past: int
    ) -> list[list[Candidate]]:
        queries, model = queries[first:past], self.language_model
        sources = Sources.of(queries, self.analyser, self.table)
        options = ScoredOptions.of(sources, self.table, model, self._model_ids, self.window, weights)
        found, lengths, chosen = decode(options.lattice, model.ngrams.automaton, beam)
        paths, owners = RaggedIds.from_lengths(chosen, lengths), np.repeat(np.arange(len(queries)), found)
        features = options.path_features(paths, owners, model).round(4).tolist()
        names = [*self.table.feature_names, *OPTION_FEATURES, *PATH_FEATURES]
        marked, alignment = self._written(sources, options, chosen)

        wants_capital = [self.capitals.wanted(query.text) for query in queries]
        pools: list[dict[str, Candidate]] = [{} for _ in queries]
        for owner, (start, end), row in zip(
            owners.tolist(), pairwise(paths.offsets.tolist()), features, strict=True
        ):
            text = model.tokeniser.join(filter(None, marked[start:end]))
            # A term comes out as the glossary writes it.
            if wants_capital[owner] and not text.startswith(
                tuple(term.target for term in queries[owner].terms)
            ):
                text = capitalised(text)
            if text not in pools[owner]:
                pools[owner][text] = Candidate(text, dict(zip(names, row, strict=True)), alignment[start:end])
        return [list(pool.values()) for pool in pools]

    def _written(
        self, sources: Sources, options: ScoredOptions, chosen: Ints
    ) -> tuple[list[str], list[Pair]]:
        """For each chosen option: its output with glue marks, and its piece of the alignment."""
        used, which = np.unique(chosen, return_inverse=True)
        spans = options.lattice.options[used]
        written = [token.written for token in sources.tokens]
        outputs, pieces = [], []
        spell, listed, row_text = self.analyser.tokeniser.marked, len(self.table.features), self._row_text
        for row, start, end in zip(
            *(a.tolist() for a in (options.rows[used], spans["start"], spans["end"])), strict=True
        ):
            literal = row - listed
            marked, finished = row_text(row) if literal < 0 else (options.literals[literal].text, "")
            if literal >= 0 or MASK in marked:
                for form, original in sources.tokens[start:end]:
                    marked = marked.replace(form.strip(GLUE), original, 1) if MASK in form else marked
                finished = self.language_model.tokeniser.join([marked])
            outputs.append(marked)
            pieces.append(Pair(spell(written[start:end]), finished))
        order = which.tolist()
        return [outputs[index] for index in order], [pieces[index] for index in order]

    @cached_property
    def _row_text(self) -> Callable[[int], tuple[str, str]]:
        """With glue marks, and without."""
        (ids, offsets), tokeniser = self.table.translations, self.language_model.tokeniser

        @lru_cache(1 << 16)
        def row_text(row: int) -> tuple[str, str]:
            forms = [
                self.table.targets.tokens[word] for word in ids[offsets[row] : offsets[row + 1]].tolist()
            ]
            return tokeniser.marked(forms), tokeniser.join(forms)

        return row_text

    @cached_property
    def _model_ids(self) -> Ints:
        return self.language_model.ids([self.table.targets.tokens]).ids


def _shown(marked: str) -> str:
    return marked.replace(f" {GLUE}", "").replace(f"{GLUE} ", "").replace(GLUE, "").replace(SPACE, " ")
