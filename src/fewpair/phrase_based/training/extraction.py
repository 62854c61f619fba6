"""Finds the phrase pairs that agree with a word alignment (Koehn et al. 2003), with their lexical weights."""

from typing import NamedTuple

import numpy as np

from fewpair.common.compute import Floats, Ints, compiled, pair_numbers
from fewpair.phrase_based.alignment.bitext import Bitext, Links
from fewpair.phrase_based.lexicon.dictionary import Dictionary
from fewpair.phrase_based.table import BY_FORM, BY_STEM, LONGEST_PHRASE, phrase_keys
from fewpair.phrase_based.training import filters
from fewpair.phrase_based.training.filters import MAX_LOOSE_TOKENS, sums
from fewpair.text.protected import KINDS
from fewpair.text.spelling import is_punctuation, prefix_of
from fewpair.text.tokens.tokeniser import GLUE, MASK
from fewpair.text.tokens.vocabulary import Vocabulary, numbered


def extract_spans(source_offsets: Ints, target_offsets: Ints, links: Links, longest: int) -> Ints:
    """Rows of source start and end, and target start and end. An unlinked token has an empty target."""
    source_reach = _reach(source_offsets[-1], links.source, links.target)
    target_reach = _reach(target_offsets[-1], links.target, links.source)
    return _extract(source_offsets, target_offsets, source_reach, target_reach, longest)


def _reach(size: int, here: Ints, there: Ints) -> Ints:
    """The first linked position on the other side, and one past the last. Without links it is empty."""
    reach = np.tile(np.array([1 << 40, 0]), (size, 1))
    np.minimum.at(reach[:, 0], here, there)
    np.maximum.at(reach[:, 1], here, there + 1)
    return reach


@compiled
def _extract(sources: Ints, targets: Ints, source_reach: Ints, target_reach: Ints, longest: int) -> Ints:
    spans = [(0, 0, 0, 0)]  # Numba cannot make an array of an empty list of tuples.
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
    return np.array(spans)[1:]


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
    """The dictionary's probability, or 0 for an occurrence in the pairs."""
    word_scores: dict[str, Floats]
    target_ids: Ints
    source_span: Ints
    """Its start and end among the source tokens."""
    is_listed: np.ndarray
    """Whether it comes from a word list."""
    is_punctuation: np.ndarray
    """Whether its source is only punctuation, and its target is not."""
    first_link: Ints
    link_bits: Ints
    """For each of `target_ids`: its first linked source position, and a bit for each link from there on."""


def find_occurrences(bitext: Bitext, links: Links, dictionary: Dictionary, longest: int) -> PhraseOccurrences:
    """The dictionary is appended to the text, as pairs of one word each.

    Between whole words, no phrase adds or drops a word that carries meaning.
    """
    forms = np.concatenate([bitext.source.ids, bitext.forms.encode([dictionary.sources]).ids])
    targets = np.concatenate([bitext.target.ids, bitext.targets.encode([dictionary.targets]).ids])
    stems, entries = bitext.stem_of[forms], np.arange(len(dictionary.sources))
    at_source = np.concatenate([links.source, len(bitext.source.ids) + entries])
    at_target = np.concatenate([links.target, len(bitext.target.ids) + entries])
    strength = np.concatenate([np.ones(len(links.source)), dictionary.probabilities])
    target_stems = numbered(map(prefix_of, bitext.targets.tokens))[targets]
    direct, loose_target = _lexical_weights(stems, targets, at_source, at_target, strength)
    stem_direct, _ = _lexical_weights(stems, target_stems, at_source, at_target, strength)
    channel, loose_source = _lexical_weights(targets, stems, at_target, at_source, strength)
    lost, invented = _surprise(stems, loose_source), _surprise(targets, loose_target)

    extracted = extract_spans(bitext.source.offsets, bitext.target.offsets, links, longest)
    spans = np.concatenate([extracted, np.column_stack([at_source, at_source + 1, at_target, at_target + 1])])
    weight = np.concatenate(
        [np.ones(len(extracted)), np.full(len(links.source), LONE_LINK), dictionary.probabilities]
    )
    guess = np.concatenate([np.zeros(len(spans) - len(entries)), dictionary.probabilities])
    start, end, left, right = spans.T
    stem_keys = phrase_keys(stems, longest, BY_STEM)
    by_stems = stem_keys[end - start, start]
    by_target = phrase_keys(targets, longest + 1, BY_FORM)[right - left, left]
    # A mask takes its text from the source, so both sides need the same masks.
    source_masks, target_masks = _mask_codes(bitext.forms)[forms], _mask_codes(bitext.targets)[targets]
    fits = sums(source_masks, start, end) == sums(target_masks, left, right)
    if bitext.of_words:
        tokens = filters.Tokens(forms, targets, at_source, at_target, lost, invented, loose_target)
        found = filters.PhrasePairs(bitext, tokens, spans, len(extracted), by_stems, by_target, stem_keys)
        for is_unsafe in filters.PHRASE_FILTERS.values():
            fits &= ~is_unsafe(found)
    start, end, left, right = spans[fits].T

    first_link, link_bits = np.full(len(targets), len(forms)), np.zeros(len(targets), np.int64)
    np.minimum.at(first_link, at_target, at_source)
    np.bitwise_or.at(link_bits, at_target, 1 << np.minimum(at_source - first_link[at_target], LONGEST_PHRASE))
    source_words = sums(~filters.are(is_punctuation, bitext.forms)[forms], start, end)
    target_words = sums(~filters.are(is_punctuation, bitext.targets)[targets], left, right)
    return PhraseOccurrences(
        forms=phrase_keys(forms, longest, BY_FORM)[end - start, start],
        stems=by_stems[fits],
        target=by_target[fits],
        target_span=spans[fits, 2:],
        weight=weight[fits],
        guess=guess[fits],
        word_scores={
            "word_direct": sums(direct, left, right),
            "stem_direct": sums(stem_direct, left, right),
            "word_channel": sums(channel, start, end),
            "unlinked_source": sums(loose_source, start, end),
            "unlinked_target": sums(loose_target, left, right),
            "lost": sums(lost, start, end),
            "invented": sums(invented, left, right),
        },
        target_ids=targets,
        source_span=spans[fits, :2],
        is_listed=(bitext.first_listed <= start) & (start < len(bitext.source.ids)),
        is_punctuation=(source_words == 0) & (target_words > 0),
        first_link=first_link,
        link_bits=link_bits,
    )


def _surprise(words: Ints, is_loose: Floats) -> Floats:
    """For each token without a link: -log of how often its word has none elsewhere."""
    share = (np.bincount(words, is_loose)[words] - is_loose + 0.2) / np.bincount(words)[words].clip(1.2)
    return -np.log(share) * is_loose  # type: ignore[no-any-return]


def _lexical_weights(
    given: Ints, emitted: Ints, given_at: Ints, emitted_at: Ints, strength: Floats
) -> tuple[Floats, Floats]:
    """For each emitted token: its log-probability given those linked to it, and 1 if there are none."""
    word_pair = pair_numbers(given[given_at], emitted[emitted_at])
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
