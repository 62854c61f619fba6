"""The count-based translator: a phrase table and a language model, searched by the stack decoder."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, partial
from itertools import pairwise, repeat
from typing import TYPE_CHECKING

import numpy as np

from fewpair.common.compute import Floats, Ints, map_blocks
from fewpair.common.types import Pair, Query
from fewpair.ngram.language_model import LanguageModel
from fewpair.phrase_based.decoder.lattice import Options
from fewpair.phrase_based.decoder.paths import Batch
from fewpair.phrase_based.decoder.phrases import Parts, Phrases
from fewpair.phrase_based.decoder.scores import (
    COPIED,
    LANGUAGE_MODEL,
    PHRASE_SCORES,
    SCORES,
    WORD_BIAS,
    AutomatonScore,
    HasScore,
    PhraseScore,
    Score,
)
from fewpair.phrase_based.decoder.sources import SourceReader, Sources
from fewpair.phrase_based.decoder.spans import collect_options
from fewpair.phrase_based.decoder.stack import WIDEST_WINDOW, Beam, decode
from fewpair.phrase_based.guessing.guesser import Guesser
from fewpair.phrase_based.lexicon.dictionary import Dictionary
from fewpair.phrase_based.names.model import Names
from fewpair.phrase_based.preordering import Preorderer
from fewpair.phrase_based.table import BY_FORM, BY_STEM, PhraseTable, phrase_keys
from fewpair.scoring.protocols import Candidate, block_size
from fewpair.store.stored import on_demand
from fewpair.text.tokens.analyser import Analyser
from fewpair.text.tokens.casing import Capitals, capitalised
from fewpair.text.tokens.tokeniser import GLUE, MASK, SPACE
from fewpair.text.tokens.vocabulary import RESERVED, RaggedIds

if TYPE_CHECKING:
    from fewpair.phrase_based.adaptation.corrections import Corrections

WIDEST_BEAM = 10_000
WIDTH, WIDTH_FOR_A_CHOICE = 7.0, 10.5  # The second is for candidates that another part will choose among.


@on_demand("dictionary", "back_translated")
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
    preorderer: Preorderer | None = None
    names: Names | None = None
    lexicon: list[list[str]] = field(default_factory=list)
    back_translated: list[list[str]] = field(default_factory=list)
    """These two are in the table as well, and are kept for the same reason."""
    word_biases: dict[str, float] = field(default_factory=dict)
    """What tuning found each word to need, to be used as often as the references use it."""
    corrections: "Corrections | None" = None
    models: list[HasScore] = field(default_factory=list)
    """Parts that each add a score."""
    width: float = WIDTH
    """Of the beam, in nats of the language model."""
    guesser: Guesser = field(default_factory=Guesser)

    def __post_init__(self) -> None:
        if not (0 <= self.window <= WIDEST_WINDOW and 0 < self.beam <= WIDEST_BEAM):
            raise ValueError("the search's window or beam is out of range")

    def propose(
        self, queries: Sequence[Query], count: int, weights: Mapping[str, float]
    ) -> list[list[Candidate]]:
        def block(first: int, past: int) -> list[list[Candidate]]:
            return self.decode(*self._prepare(tuple(queries[first:past])), count, weights)

        return [pool for pools in map_blocks(block, len(queries), block_size(queries)) for pool in pools]

    def remembering(self) -> "PhraseProposer":
        """A copy for tuning, which searches the same sources many times, and prepares them only once."""
        copy = replace(self)
        copy._prepare = cache(self._prepare)  # type: ignore[method-assign]
        return copy

    @property
    def scores(self) -> list[Score]:
        return [*SCORES, *(part.score for part in self.models)]

    @property
    def score_names(self) -> set[str]:
        return {*self.table.feature_names, *(each.name for each in self.scores)}

    def can_write(self, text: str) -> bool:
        model = self.language_model
        return bool(self.corrections) or all(
            map(model.vocabulary.ids.__contains__, model.tokeniser.forms(text))
        )

    @property
    def parts(self) -> Parts:
        return Parts(self.analyser, self.table, self.language_model)

    def read(self, queries: Sequence[Query]) -> Sources:
        corrected = self.corrections or ()
        return SourceReader(
            self.analyser, self.table, self.names, self.guesser, self.preorderer, corrected
        ).read(queries)

    def options(self, sources: Sources, prefix: Sequence[str] = ()) -> Options:
        """`prefix` has the forms that the outputs follow."""
        found = collect_options(sources, self.table, self.language_model.tokeniser, self.guesser)
        scores: list[PhraseScore | AutomatonScore] = [
            *PHRASE_SCORES,
            WORD_BIAS.worked_out_by(self._word_biases),
            LANGUAGE_MODEL,
        ]
        scores += [part.score for part in self.models]
        if self.corrections:
            found = self.corrections.applied_to(found, sources, self.parts)
            scores += self.corrections.scores(found, self.parts)
        phrases = Phrases.of(sources, self.table, self.language_model, found.rows, found.extras, prefix)
        return Options.of(phrases, found.places(), scores, self.window)

    def decode(
        self,
        prepared: Options,
        capitals: Sequence[Callable[[str], bool]],
        count: int,
        weights: Mapping[str, float],
    ) -> list[list[Candidate]]:
        """`capitals` says of each source's outputs if they open with one."""
        batch, paths, owners = self.search(prepared, count, weights)
        steps, ends = paths.ids.tolist(), pairwise(paths.offsets.tolist())
        pools: list[dict[str, Candidate]] = [{} for _ in capitals]
        for owner, (start, end), text, scores in zip(
            owners.tolist(), ends, batch.texts(paths), batch.options.path_scores(paths, owners), strict=True
        ):
            text = capitalised(text) if capitals[owner](text) else text
            if text not in pools[owner]:
                pools[owner][text] = Candidate(
                    text, scores, partial(batch.links, owner, steps[start:end], text)
                )
        return [list(pool.values()) for pool in pools]

    def search(
        self, prepared: Options, count: int, weights: Mapping[str, float]
    ) -> tuple[Batch, RaggedIds, Ints]:
        """The best paths, as options of the batch, and the source of each."""
        options = prepared.weighted(weights)
        beam = Beam(self.beam, self.width * max(float(weights.get(LANGUAGE_MODEL.name, 0)), 0.1), count)
        found, lengths, chosen = decode(options.lattice, options.automata, beam)
        batch = Batch(prepared.phrases.sources, options, self.table, self.language_model.tokeniser)
        return batch, RaggedIds.from_lengths(chosen, lengths), np.repeat(np.arange(len(found)), found)

    def with_pairs(self, pairs: Sequence[Pair]) -> "PhraseProposer":
        from fewpair.phrase_based.adaptation.rebuilding import with_pairs

        return with_pairs(self, pairs)

    def with_correction(self, pair: Pair) -> "PhraseProposer":
        from fewpair.phrase_based.adaptation.corrections import Corrections

        sources, forms = self.read([Query(pair.source)]), self.language_model.tokeniser.forms(pair.target)
        corrections = (self.corrections or Corrections()).with_pair(sources, forms, self.parts)
        return replace(self, corrections=corrections)

    def with_language_model(self, model: LanguageModel) -> "PhraseProposer":
        return replace(self, language_model=model, word_biases={})

    def translations_of(self, word: str) -> list[tuple[str, float]]:
        sources = self.read([Query(word)])
        if not sources.tokens or "direct" not in self.table.feature_names:
            return []
        options = self.options(sources).weighted({"direct": 1.0})
        batch = Batch(sources, options, self.table, self.language_model.tokeniser)
        found: dict[str, float] = {}
        direct = options.column("direct").tolist()
        for option in np.flatnonzero(options.column(COPIED.name) == 0).tolist():
            step = batch.step(option)
            if step.pieces and step.end - step.start == len(sources.tokens):
                found.setdefault(batch.tokeniser.join(step.pieces), float(np.exp(direct[option])))
        return list(found.items())

    def word_translations(self, min_probability: float) -> dict[Pair, float]:
        """p(translation | word) for each source word. A table of style edits has none."""
        if "direct" not in self.table.feature_names:
            return {}
        table, forms = self.table, self.table.forms.tokens
        stems = table.stems.encode([list(map(self.analyser.stem, forms))]).ids
        by_form = table.find(phrase_keys(np.arange(len(forms)), 1, BY_FORM)[1, :-1])
        firsts, counts = np.where(by_form[1] > 0, by_form, table.find(phrase_keys(stems, 1, BY_STEM)[1, :-1]))
        probabilities = np.exp(table.column("direct"))
        ids, offsets = table.translations
        entries: dict[Pair, float] = {}
        for form, first, count in zip(forms, firsts, counts, strict=True):
            for row in range(first, first + count) if form not in RESERVED and MASK not in form else ():
                words = [table.targets.tokens[word] for word in ids[offsets[row] : offsets[row + 1]]]
                if words and probabilities[row] >= min_probability:
                    word_pair = Pair(_shown(form), _shown(self.language_model.tokeniser.marked(words)))
                    entries[word_pair] = max(entries.get(word_pair, 0), probabilities[row])
        return entries

    def _prepare(self, queries: tuple[Query, ...]) -> tuple[Options, list[Callable[[str], bool]]]:
        return self.options(self.read(queries)), list(map(self.wants_capital, queries))

    def wants_capital(self, query: Query) -> Callable[[str], bool]:
        """A term comes out as the glossary writes it."""
        wanted, terms = self.capitals.wanted(query.text), tuple(term.target for term in query.terms)
        return lambda text: wanted and not text.startswith(terms)

    def _word_biases(self, phrases: Phrases) -> Floats:
        biases = phrases.sums(list(map(self.word_biases.get, phrases.forms, repeat(0.0))))
        biases[len(phrases.rows) :] = 0
        return biases


def _shown(marked: str) -> str:
    return marked.replace(f" {GLUE}", "").replace(f"{GLUE} ", "").replace(GLUE, "").replace(SPACE, " ")
