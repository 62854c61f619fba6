"""Collects every way to translate each span of some sources: from the table, by copying, or as is fixed."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import regex

from fewpair.common.compute import Floats, Ints, ranges
from fewpair.phrase_based.decoder.sources import Sources
from fewpair.phrase_based.table import BY_FORM, BY_STEM, PhraseTable, phrase_keys
from fewpair.text.tokeniser import GLUE, MASK, SPACE, Tokeniser
from fewpair.text.vocabulary import UNKNOWN

_WALL = regex.compile(rf'{MASK}tag|^{GLUE}?[\p{{Ps}}\p{{Pe}}"“”«»:;：；*§/\p{{Sm}}]|^\p{{Pd}}+$')
_COPIED = {"copied": 1.0}


class Literal(NamedTuple):
    """An option that is not in the table."""

    start: int
    end: int
    pieces: Sequence[str]
    """What it writes, with glue marks."""
    links: Sequence[int]
    """For each piece, a bit for each source token that it is linked to."""
    forms: Sequence[str]
    """For the language model."""
    features: Mapping[str, float]


class TranslationOptions(NamedTuple):
    """The table's options come first, and then the literals."""

    starts: Ints
    ends: Ints
    rows: Ints
    literals: list[Literal]


def collect_options(sources: Sources, table: PhraseTable, tokeniser: Tokeniser) -> TranslationOptions:
    size = len(sources.tokens)
    first, count = table.find(phrase_keys(sources.forms.ids, table.longest, BY_FORM)[1:, :size])
    first_by_stem, count_by_stem = table.find(phrase_keys(sources.stems, table.longest, BY_STEM)[1:, :size])
    first, count = np.where(count > 0, first, first_by_stem), np.where(count > 0, count, count_by_stem)
    lengths, starts = np.indices(first.shape)
    ends = starts + lengths + 1
    count[ends > np.repeat(sources.forms.offsets[1:], sources.forms.lengths)] = 0
    copied = _to_copy(sources, table, first[0], count[0]).tolist()
    literals = [_copy(sources, at, tokeniser) for at in copied]
    first, count = first.ravel(), count.ravel()
    return TranslationOptions(
        np.repeat(starts, count), np.repeat(ends, count), ranges(first, count), literals
    )


def reach(sources: Sources, window: int) -> Ints:
    """See `Lattice.reach`. Nothing moves across a tag, a bracket, a quote, a colon or a sign."""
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
    """A guess, or what the pairs have shown only once, must beat copying."""
    rare, induced = (table.features[first, table.feature_names.index(name)] for name in ("rare", "induced"))
    return np.flatnonzero((count == 0) | (rare + induced > 0.5) | sources.is_guessed)


def _copy(sources: Sources, at: int, tokeniser: Tokeniser) -> Literal:
    form, written = sources.tokens[at]
    bare, fixed = form.strip(GLUE), sources.fixed.get(int(sources.word_of[at]))
    if fixed is not None:
        text, forms = form.replace(bare, fixed), tokeniser.forms(fixed)
    elif not tokeniser.spaced:
        follows_unknown = (
            at > 0 and sources.stems[at - 1] == UNKNOWN and sources.tokens[at - 1].form.isalnum()
        )
        is_word = len(written) > 1 and form.isalnum() and at not in sources.forms.offsets
        text, forms = (
            (SPACE if follows_unknown and is_word else "") + (bare if MASK in form else written),
            [bare],
        )
    elif MASK in form or not written.isalpha():
        text, forms = form, [form]
    else:  # A name keeps the capital that it was written with.
        text, forms = form.replace(bare, written), tokeniser.forms(written)
    return Literal(at, at + 1, (text,), (1,), forms, _COPIED)
