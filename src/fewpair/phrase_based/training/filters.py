"""Finds the phrase pairs that agree with an alignment, but would add or lose meaning."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from fewpair.common.compute import GOLDEN, Floats, Ints, pair_numbers, ranges
from fewpair.phrase_based.alignment.bitext import Bitext
from fewpair.text.spelling import is_name, is_punctuation
from fewpair.text.tokens.tokeniser import GLUE
from fewpair.text.tokens.vocabulary import RaggedIds, Vocabulary

MAX_LOOSE_TOKENS = 2  # Unlinked target tokens that a phrase may take in on each side.
# These were set on the dev files of the captions and the five real sets.
MAX_SURPRISE = 2.5  # Nats. No phrase adds or drops a word that is so nearly always linked, as a negation is,
MIN_IDIOM_SHARE = 0.4  # unless so many of its source's uses are translated that way.
MIN_SHARE_CALLED_FOR, MIN_LIFT, PRIOR_USES = 0.6, 3, 5  # For a source word to call for a target word.
MIN_SHARE_OF_CAPITALS = 0.9  # Of a source word's uses, for it to be a name.
MIN_NAMING_SHARE = 0.3  # Of another word's uses, for a name to be its translation.


class Tokens(NamedTuple):
    """Those of the pairs and of the dictionary, end to end, with the two ends of each link."""

    forms: Ints
    targets: Ints
    at_source: Ints
    at_target: Ints
    lost: Floats
    invented: Floats
    """How surprising it is that each source token, and each target token, has no link."""
    is_loose: Floats
    """Whether each target token has none."""


class PhrasePairs(NamedTuple):
    bitext: Bitext
    tokens: Tokens
    spans: Ints
    """Rows of source start and end, and target start and end."""
    extracted: int
    """So many come from the alignment. Each of the rest is a single link."""
    sources: Ints
    targets: Ints
    all_sources: Ints
    """These three are hashes: of each row's two sides, and of every run of source tokens."""


def _adds_or_drops(found: PhrasePairs) -> np.ndarray:
    """A word that nearly always has a link has none here, and this is not its source's usual translation."""
    start, end, left, right = found.spans.T
    lost, invented = found.tokens.lost > MAX_SURPRISE, found.tokens.invented > MAX_SURPRISE
    keys = found.sources * GOLDEN + found.targets
    _, phrase_pair, together = np.unique(keys, return_inverse=True, return_counts=True)
    distinct, uses = np.unique(found.all_sources, return_counts=True)
    needed = np.maximum(2, MIN_IDIOM_SHARE * uses[np.searchsorted(distinct, found.sources)])
    is_surprising = sums(lost, start, end) + sums(invented, left, right) > 0
    return is_surprising & (together[phrase_pair] < needed)  # type: ignore[no-any-return]


def _callers(bitext: Bitext, is_loose: Floats) -> Ints:
    """For each target word without a link: the source position that calls for it, or -1.

    In "cannot open" and "kann nicht geöffnet", "nicht" has no link. But most pairs with "cannot" have it, and
    far fewer of the others, so it must not become part of the translation of "open".
    """
    source, target = RaggedIds(bitext.stem_of[bitext.source.ids], bitext.source.offsets), bitext.target
    has_stem, has_word = source.matrix(len(bitext.stems)).sign(), target.matrix(len(bitext.targets)).sign()
    loose = np.flatnonzero(is_loose[: len(target.ids)] * ~are(is_punctuation, bitext.targets)[target.ids])
    callers = np.full(len(target.ids), -1)
    if len(loose):
        pair = np.searchsorted(target.offsets, loose, side="right") - 1
        at_source = ranges(source.offsets[pair], source.lengths[pair])
        at_target = np.repeat(loose, source.lengths[pair])
        stems, words = source.ids[at_source], target.ids[at_target]
        shares = (has_stem.T @ has_word).tocsr()
        shares.data /= np.repeat(has_stem.sum(axis=0) + PRIOR_USES, np.diff(shares.indptr))
        needed = np.maximum(MIN_SHARE_CALLED_FOR, MIN_LIFT * has_word.sum(axis=0) / target.size)
        shares.data[shares.data < needed[shares.indices]] = 0
        shares.eliminate_zeros()  # Few are left, and so they are found quickly.
        share = shares[stems, words]
        calls = np.flatnonzero(share)
        strongest_last = calls[np.argsort(share[calls], kind="stable")]
        callers[at_target[strongest_last]] = at_source[strongest_last]
    return callers


def _borrows(found: PhrasePairs) -> np.ndarray:
    """A word at the edge of a phrase pair is called for from outside it."""
    start, end, left, right = found.spans.T
    callers, borrows = _callers(found.bitext, found.tokens.is_loose), np.zeros(len(start), bool)
    for step in range(MAX_LOOSE_TOKENS):
        for at in left + step, right - 1 - step:
            caller = callers[at.clip(0, len(callers) - 1)]
            borrows |= (left <= at) & (at < right) & (caller >= 0) & ((caller < start) | (caller >= end))
    borrows[found.extracted :] = False
    return borrows


def _adds_name(found: PhrasePairs) -> np.ndarray:
    """A phrase pair has a name that no source word accounts for.

    Translators write "Jesus" for "he", but in another book "he" is someone else. A target word counts as a
    name if it is mostly linked with one, so this works in a script without capitals too.
    """
    bitext, (forms, targets, at_source, at_target, *_) = found.bitext, found.tokens
    stems, is_capital = bitext.stem_of[forms], are(is_name, bitext.forms)[forms]
    of_source, of_target, in_pairs = stems[at_source], targets[at_target], at_source < len(bitext.source.ids)
    uses = np.bincount(stems[: len(bitext.source.ids)], minlength=len(bitext.stems))
    is_from_name = (
        np.bincount(stems, is_capital)[of_source] > MIN_SHARE_OF_CAPITALS * np.bincount(stems)[of_source]
    )
    is_to_name = 2 * np.bincount(of_target, is_from_name & in_pairs) > np.bincount(of_target, in_pairs)
    is_to_name = is_to_name[of_target] & are(_may_be_name, bitext.targets)[of_target]
    word_pair = pair_numbers(of_source, of_target)
    is_usual = np.bincount(word_pair, in_pairs)[word_pair] >= np.maximum(
        2, MIN_NAMING_SHARE * uses[of_source]
    )
    is_listed = in_pairs & (at_source >= bitext.first_listed)

    added = are(is_name, bitext.targets)[targets]
    added[at_target] = True
    added[at_target[~is_to_name | is_capital[at_source] | is_from_name | is_usual | is_listed]] = False
    return sums(added, found.spans[:, 2], found.spans[:, 3]) > 0


def _may_be_name(form: str) -> bool:
    initial = form.strip(GLUE)[:1]
    return initial.isalpha() and not initial.islower()


def are(kind: Callable[[str], bool], vocabulary: Vocabulary) -> np.ndarray:
    return np.array(list(map(kind, vocabulary.tokens)))


def sums(values: np.ndarray, starts: Ints, ends: Ints) -> Floats:
    """The sum of the values in each range."""
    before: Floats = np.concatenate([[0], np.cumsum(values)])
    return before[ends] - before[starts]


# benchmarks/repairs.py switches each of these off.
PHRASE_FILTERS = {
    "added or dropped word": _adds_or_drops,
    "borrowed word": _borrows,
    "added name": _adds_name,
}
