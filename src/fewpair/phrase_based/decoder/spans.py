"""Collects every way to translate each span of some sources: from the table, by copying, or by a term."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import regex

from fewpair.common.compute import Floats, Ints, ranges
from fewpair.common.types import Query
from fewpair.phrase_based.table import BY_FORM, BY_STEM, PhraseTable, phrase_keys
from fewpair.text.analyser import Analyser
from fewpair.text.tokeniser import GLUE, MASK, SPACE, TERM, Token, Tokeniser
from fewpair.text.vocabulary import UNKNOWN, RaggedIds

_WALL = regex.compile(rf'{MASK}tag|^{GLUE}?[\p{{Ps}}\p{{Pe}}"“”«»]')


class Literal(NamedTuple):
    """An output that is not in the table."""

    text: str
    """With glue marks."""
    forms: list[str]
    """For the language model."""


@dataclass(frozen=True)
class Sources:
    """Sources end to end. Positions count from the first token of the first."""

    tokens: list[Token]
    forms: RaggedIds
    stems: Ints
    terms: dict[int, str]
    """What must come out, by position."""

    @classmethod
    def of(cls, queries: Sequence[Query], analyser: Analyser, table: PhraseTable) -> "Sources":
        tokens: list[Token] = []
        terms: dict[int, str] = {}
        lengths = []
        for query in queries:
            cut = (
                _cut_around_terms(query, analyser, terms, len(tokens))
                if query.terms
                else analyser.cut(query.text)
            )
            tokens += cut
            lengths.append(len(cut))
        forms = [token.form for token in tokens]
        ids = RaggedIds.from_lengths(table.forms.encode([forms]).ids, np.array(lengths))
        return cls(tokens, ids, table.stems.encode([list(map(analyser.stem, forms))]).ids, terms)


class TranslationOptions(NamedTuple):
    starts: Ints
    ends: Ints
    rows: Ints
    """A row of the table, or, counting on from its last, one of the literals."""
    literals: list[Literal]


def collect_options(sources: Sources, table: PhraseTable, tokeniser: Tokeniser) -> TranslationOptions:
    size = len(sources.tokens)
    first, count = table.find(phrase_keys(sources.forms.ids, table.longest, BY_FORM)[1:, :size])
    first_by_stem, count_by_stem = table.find(phrase_keys(sources.stems, table.longest, BY_STEM)[1:, :size])
    first, count = np.where(count > 0, first, first_by_stem), np.where(count > 0, count, count_by_stem)
    lengths, starts = np.indices(first.shape)
    ends = starts + lengths + 1
    count[ends > np.repeat(sources.forms.offsets[1:], sources.forms.lengths)] = 0

    literals = {
        at: _copy(sources, at, tokeniser) for at in _to_copy(sources, table, first[0], count[0]).tolist()
    }
    for at, target in sources.terms.items():
        literals[at] = Literal(sources.tokens[at].form.replace(TERM, target), tokeniser.forms(target))
    copied = np.array(list(literals), np.int64)
    first, count = first.ravel(), count.ravel()
    return TranslationOptions(
        np.concatenate([np.repeat(starts, count), copied]),
        np.concatenate([np.repeat(ends, count), copied + 1]),
        np.concatenate([ranges(first, count), len(table.features) + np.arange(len(copied))]),
        list(literals.values()),
    )


def reach(sources: Sources, window: int) -> Ints:
    """See `Lattice.reach`. Nothing moves across a tag, a bracket or a quote, so these keep their words."""
    limits = np.repeat(sources.forms.offsets[1:], sources.forms.lengths)
    positions = np.arange(len(limits))
    wall_forms = set(filter(_WALL.search, {form for form, _ in sources.tokens}))
    walls = [at for at, (form, _) in enumerate(sources.tokens) if form in wall_forms]
    next_wall = np.array([*walls, len(limits)])[np.searchsorted(walls, positions)]
    return np.min([positions + window, limits, next_wall], axis=0)  # type: ignore[no-any-return]


def orientations(sources: Sources, table: PhraseTable) -> Floats:
    known = sources.forms.ids != UNKNOWN
    return table.orientations[np.where(known, sources.forms.ids, len(table.forms) + sources.stems)]


def _to_copy(sources: Sources, table: PhraseTable, first: Ints, count: Ints) -> Ints:
    """Tokens that the pairs have seldom or never shown may be names."""
    rare, induced = (table.features[first, table.feature_names.index(name)] for name in ("rare", "induced"))
    return np.flatnonzero((count == 0) | (rare + induced > 0.5))


def _copy(sources: Sources, at: int, tokeniser: Tokeniser) -> Literal:
    form, written = sources.tokens[at]
    bare = form.strip(GLUE)
    if not tokeniser.spaced:
        follows_unknown = (
            at > 0 and sources.stems[at - 1] == UNKNOWN and sources.tokens[at - 1].form.isalnum()
        )
        is_word = len(written) > 1 and form.isalnum() and at not in sources.forms.offsets
        return Literal(
            (SPACE if follows_unknown and is_word else "") + (bare if MASK in form else written), [bare]
        )
    if MASK in form or not written.isalpha():
        return Literal(form, [form])
    # A name keeps the capital that it was written with.
    return Literal(form.replace(bare, written), tokeniser.forms(written))


def _cut_around_terms(query: Query, analyser: Analyser, terms: dict[int, str], offset: int) -> list[Token]:
    text, done = "", 0
    for term in query.terms:
        text += query.text[done : term.start].replace(TERM, "") + TERM
        done = term.end
    tokens = analyser.cut(text + query.text[done:].replace(TERM, ""))
    places = [at for at, token in enumerate(tokens) if TERM in token.form]
    for at, term in zip(places, query.terms, strict=False):
        terms[offset + at] = term.target
        tokens[at] = Token(tokens[at].form, query.text[term.start : term.end])
    return tokens
