"""Finds the phrase pairs that agree with a word alignment (Koehn et al. 2003), with their lexical weights."""

from typing import NamedTuple

import numpy as np

from fewpair.common.compute import Floats, Ints, compiled
from fewpair.phrase_based.alignment import Links
from fewpair.phrase_based.bitext import Bitext
from fewpair.phrase_based.lexicon.dictionary import Dictionary
from fewpair.phrase_based.table import BY_FORM, BY_STEM, phrase_keys
from fewpair.text.protected import KINDS
from fewpair.text.tokeniser import GLUE, MASK
from fewpair.text.vocabulary import Vocabulary

MAX_LOOSE_TOKENS = 2  # Unlinked target tokens that a phrase may take in on each side.


def extract_spans(bitext: Bitext, links: Links, longest: int) -> Ints:
    """Rows of source start and end, and target start and end. An unlinked token has an empty target."""
    source_reach = _reach(len(bitext.source.ids), links.source, links.target)
    target_reach = _reach(len(bitext.target.ids), links.target, links.source)
    return _extract(bitext.source.offsets, bitext.target.offsets, source_reach, target_reach, longest)


def _reach(size: int, here: Ints, there: Ints) -> Ints:
    """The first linked position on the other side, and one past the last. Without links it is empty."""
    reach = np.tile(np.array([1 << 40, 0]), (size, 1))
    np.minimum.at(reach[:, 0], here, there)
    np.maximum.at(reach[:, 1], here, there + 1)
    return reach


@compiled
def _extract(sources: Ints, targets: Ints, source_reach: Ints, target_reach: Ints, longest: int) -> Ints:
    spans = []
    for pair in range(len(sources) - 1):
        for start in range(sources[pair], sources[pair + 1]):
            low, high = source_reach[start, 0], source_reach[start, 1]
            if high == 0:
                spans.append((start, start + 1, 0, 0))
            for end in range(start + 1, min(start + longest, sources[pair + 1]) + 1):
                low, high = min(low, source_reach[end - 1, 0]), max(high, source_reach[end - 1, 1])
                if not 0 < high - low <= longest + 1 or _leaks(target_reach[low:high], start, end):
                    continue
                first, last = low, high
                while first > max(targets[pair], low - MAX_LOOSE_TOKENS) and target_reach[first - 1, 1] == 0:
                    first -= 1
                while last < min(targets[pair + 1], high + MAX_LOOSE_TOKENS) and target_reach[last, 1] == 0:
                    last += 1
                for left in range(first, low + 1):
                    for right in range(high, min(last, left + longest + 1) + 1):
                        spans.append((start, end, left, right))
    return np.array(spans).reshape(-1, 4)


@compiled
def _leaks(reach: Ints, start: int, end: int) -> bool:
    for first, past in reach:  # noqa: SIM110 - Numba has no any() over generators.
        if first < start or past > end:
            return True
    return False


LONE_LINK = 0.1  # A link counts a little by itself, so that a word seen only in a phrase has a translation.


class PhraseOccurrences(NamedTuple):
    forms: Ints
    stems: Ints
    target: Ints
    """These three are hashes."""
    target_span: Ints
    """Its start and end in `target_ids`."""
    weight: Floats
    guess: Floats
    """The dictionary's probability, or 0 for a occurrence in the pairs."""
    word_scores: dict[str, Floats]
    target_ids: Ints


def find_occurrences(bitext: Bitext, links: Links, dictionary: Dictionary, longest: int) -> PhraseOccurrences:
    """The dictionary is appended to the text, as pairs of one word each."""
    forms = np.concatenate([bitext.source.ids, bitext.forms.encode([dictionary.sources]).ids])
    targets = np.concatenate([bitext.target.ids, bitext.targets.encode([dictionary.targets]).ids])
    stems, entries = bitext.stem_of[forms], np.arange(len(dictionary.sources))
    at_source = np.concatenate([links.source, len(bitext.source.ids) + entries])
    at_target = np.concatenate([links.target, len(bitext.target.ids) + entries])
    strength = np.concatenate([np.ones(len(links.source)), dictionary.probabilities])
    direct, loose_target = _lexical_weights(stems, targets, at_source, at_target, strength)
    channel, loose_source = _lexical_weights(targets, stems, at_target, at_source, strength)

    extracted = extract_spans(bitext, links, longest)
    spans = np.concatenate([extracted, np.column_stack([at_source, at_source + 1, at_target, at_target + 1])])
    weight = np.concatenate(
        [np.ones(len(extracted)), LONE_LINK * np.ones(len(links.source)), dictionary.probabilities]
    )
    guess = np.concatenate([np.zeros(len(spans) - len(entries)), dictionary.probabilities])

    # A mask takes its text from the source, so both sides need the same masks.
    source_masks = _sums(_mask_codes(bitext.forms)[forms], spans[:, 0], spans[:, 1])
    fits = source_masks == _sums(_mask_codes(bitext.targets)[targets], spans[:, 2], spans[:, 3])
    start, end, left, right = spans[fits].T
    return PhraseOccurrences(
        phrase_keys(forms, longest, BY_FORM)[end - start, start],
        phrase_keys(stems, longest, BY_STEM)[end - start, start],
        phrase_keys(targets, longest + 1, BY_FORM)[right - left, left],
        spans[fits, 2:],
        weight[fits],
        guess[fits],
        {
            "word_direct": _sums(direct, left, right),
            "word_channel": _sums(channel, start, end),
            "unlinked_source": _sums(loose_source, start, end),
            "unlinked_target": _sums(loose_target, left, right),
        },
        targets,
    )


def _lexical_weights(
    given: Ints, emitted: Ints, given_at: Ints, emitted_at: Ints, strength: Floats
) -> tuple[Floats, Floats]:
    """For each emitted token: its log-probability given those linked to it, and 1 if there are none."""
    _, word_pair = np.unique(
        (given[given_at].astype(np.int64) << 32) + emitted[emitted_at], return_inverse=True
    )
    totals = np.bincount(given[given_at], strength) + 1
    probability = np.bincount(word_pair, strength)[word_pair] / totals[given[given_at]]
    degree = np.bincount(emitted_at, minlength=len(emitted))
    loose = (degree == 0).astype(float)
    from_nothing = np.bincount(emitted, loose)[emitted] / (loose.sum() + 1)
    mean = np.bincount(emitted_at, probability, len(emitted)) / np.maximum(degree, 1)
    return np.log(np.where(loose, from_nothing, mean)), loose


def _mask_codes(vocabulary: Vocabulary) -> Ints:
    """Sums of these are equal only for equally many masks of each kind."""
    codes = {f"{MASK}{kind}{MASK}": 64**index for index, kind in enumerate(KINDS)}
    return np.array([codes.get(token.strip(GLUE), 0) for token in vocabulary.tokens])


def _sums(values: Floats | Ints, starts: Ints, ends: Ints) -> Floats:
    before: Floats = np.concatenate([[0], np.cumsum(values)])
    return before[ends] - before[starts]
