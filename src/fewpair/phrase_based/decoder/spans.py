"""Collects every way to translate each span of some sources: from the table, by copying, or as is fixed."""

from math import log
from typing import NamedTuple

import numpy as np
import regex

from fewpair.common.compute import Floats, Ints, ranges
from fewpair.phrase_based.decoder.phrases import ExtraOption
from fewpair.phrase_based.decoder.scores import COPIED, LETTERS_A_WORD, RESPELLED
from fewpair.phrase_based.decoder.sources import Sources
from fewpair.phrase_based.guessing.guesser import Guesser
from fewpair.phrase_based.table import BY_FORM, BY_STEM, PhraseTable, phrase_keys
from fewpair.text.tokens.tokeniser import GLUE, MASK, SPACE, Tokeniser
from fewpair.text.tokens.vocabulary import UNKNOWN

_WALL = regex.compile(rf'{MASK}tag|^{GLUE}?[\p{{Ps}}\p{{Pe}}"“”«»:;：；*§/\p{{Sm}}]|^\p{{Pd}}+$')
EVEN_ODDS = 0.6  # A spelling that is expected to be so near is as good as a known word with the same stem.


class TranslationOptions(NamedTuple):
    """Those of the table, and the extra ones."""

    starts: Ints
    ends: Ints
    phrases: Ints
    """Places in `rows`."""
    rows: Ints
    """Each row of the table once, however often it is found."""
    extras: list[ExtraOption]

    def places(self) -> Ints:
        """Rows of start, end and phrase, sorted by span. Extra options count on from the last of `rows`."""
        extras = [(each.start, each.end, phrase) for phrase, each in enumerate(self.extras, len(self.rows))]
        places = np.vstack([np.column_stack(self[:3]), np.array(extras, np.int64).reshape(-1, 3)])
        return places.take(np.argsort((places[:, 0] << 32) + places[:, 1], kind="stable"), axis=0)


def collect_options(
    sources: Sources, table: PhraseTable, tokeniser: Tokeniser, guesser: Guesser
) -> TranslationOptions:
    """A phrase is looked up by its forms, and else by its stems."""
    size = len(sources.tokens)
    first, count = table.find(phrase_keys(sources.forms.ids, table.longest, BY_FORM)[1:, :size])
    first_by_stem, count_by_stem = table.find(phrase_keys(sources.stems, table.longest, BY_STEM)[1:, :size])
    first, count = np.where(count > 0, first, first_by_stem), np.where(count > 0, count, count_by_stem)
    doubtful = _to_copy(sources, table, first[0], count[0]).tolist()
    extras = _respellings(sources, doubtful, tokeniser, guesser) if guesser.letters else []
    respelled = {each.start for each in extras}
    extras += [_copy(sources, at, tokeniser) for at in doubtful if at not in respelled]
    starts, lengths = np.nonzero(count.T)
    fits = starts + lengths < np.repeat(sources.forms.offsets[1:], sources.forms.lengths)[starts]
    starts, lengths = starts[fits], lengths[fits]
    first, count = first[lengths, starts], count[lengths, starts]
    distinct, examples, which = np.unique(first, return_index=True, return_inverse=True)
    sizes = count[examples]
    phrases = ranges((np.cumsum(sizes) - sizes)[which], count)
    return TranslationOptions(
        np.repeat(starts, count),
        np.repeat(starts + lengths + 1, count),
        phrases,
        ranges(distinct, sizes),
        extras,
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
    rare, induced = table.column("rare")[first], table.column("induced")[first]
    return np.flatnonzero((count == 0) | (rare + induced > 0.5) | sources.is_guessed)


def _respellings(
    sources: Sources, places: list[int], tokeniser: Tokeniser, guesser: Guesser
) -> list[ExtraOption]:
    """The letter model's words compete with the table's, and the language model chooses among them."""
    words = {
        at: form
        for at in places
        if len(form := sources.tokens[at].form) > 2
        and form[0].isalpha()
        and sources.word_of[at] not in sources.fixed
    }
    found, options = guesser.likely_spellings(map(str.lower, words.values())), []
    for at, form in words.items():
        shares, expected = found.get(form.lower(), ({}, 0.0))
        for text, share in shares.items():
            written = text.capitalize() if form[0].isupper() else text
            if tokeniser.truecaser:  # The source's capital may be that of a noun.
                written = tokeniser.truecaser.usual(written, True)
            scores = {
                "direct": log(share * expected),
                "word_channel": log(share),
                "consensus": expected * len(text) / LETTERS_A_WORD,
            }
            options.append(
                ExtraOption(
                    at,
                    at + 1,
                    (written,),
                    (1,),
                    tokeniser.forms(written),
                    scores | {RESPELLED.name: 10 * (expected - EVEN_ODDS)},
                )
            )
    return options


def _copy(sources: Sources, at: int, tokeniser: Tokeniser) -> ExtraOption:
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
    return ExtraOption(at, at + 1, (text,), (1,), forms, {COPIED.name: 1.0})
