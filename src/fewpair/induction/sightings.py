"""Lists each phrase pair as often as it is found: in the aligned pairs, or as an entry of the dictionary."""

from typing import NamedTuple

import numpy as np

from fewpair.compute import Floats, Ints
from fewpair.induction.alignment import Links
from fewpair.induction.bitext import Bitext
from fewpair.induction.extraction import extract_spans
from fewpair.models.dictionary import Dictionary
from fewpair.models.phrase_table import BY_FORM, BY_STEM, phrase_keys
from fewpair.text.protected import KINDS
from fewpair.text.tokeniser import GLUE, MASK
from fewpair.text.vocabulary import Vocabulary

LONE_LINK = 0.1  # A link counts a little by itself, so that a word seen only in a phrase has a translation.


class Sightings(NamedTuple):
    forms: Ints
    stems: Ints
    target: Ints
    """These three are hashes."""
    target_span: Ints
    """Its start and end in `target_ids`."""
    weight: Floats
    guess: Floats
    """The dictionary's probability, or 0 for a sighting in the pairs."""
    word_scores: dict[str, Floats]
    target_ids: Ints


def sight_phrases(bitext: Bitext, links: Links, dictionary: Dictionary, longest: int) -> Sightings:
    """The dictionary is appended to the text, as pairs of one word each."""
    forms = np.concatenate([bitext.source.ids, bitext.forms.encode([dictionary.sources]).ids])
    targets = np.concatenate([bitext.target.ids, bitext.targets.encode([dictionary.targets]).ids])
    stems, entries = bitext.stem_of[forms], np.arange(len(dictionary.sources))
    at_source = np.concatenate([links.source, len(bitext.source.ids) + entries])
    at_target = np.concatenate([links.target, len(bitext.target.ids) + entries])
    strength = np.concatenate([np.ones(len(links.source)), dictionary.chances])
    direct, loose_target = _lexical_weights(stems, targets, at_source, at_target, strength)
    channel, loose_source = _lexical_weights(targets, stems, at_target, at_source, strength)

    extracted = extract_spans(bitext, links, longest)
    spans = np.concatenate([extracted, np.column_stack([at_source, at_source + 1, at_target, at_target + 1])])
    weight = np.concatenate(
        [np.ones(len(extracted)), LONE_LINK * np.ones(len(links.source)), dictionary.chances]
    )
    guess = np.concatenate([np.zeros(len(spans) - len(entries)), dictionary.chances])

    # A mask takes its text from the source, so both sides need the same masks.
    source_masks = _sums(_mask_codes(bitext.forms)[forms], spans[:, 0], spans[:, 1])
    fits = source_masks == _sums(_mask_codes(bitext.targets)[targets], spans[:, 2], spans[:, 3])
    start, end, left, right = spans[fits].T
    return Sightings(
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
    _, couple = np.unique((given[given_at].astype(np.int64) << 32) + emitted[emitted_at], return_inverse=True)
    totals = np.bincount(given[given_at], strength) + 1
    chance = np.bincount(couple, strength)[couple] / totals[given[given_at]]
    degree = np.bincount(emitted_at, minlength=len(emitted))
    loose = (degree == 0).astype(float)
    from_nothing = np.bincount(emitted, loose)[emitted] / (loose.sum() + 1)
    mean = np.bincount(emitted_at, chance, len(emitted)) / np.maximum(degree, 1)
    return np.log(np.where(loose, from_nothing, mean)), loose


def _mask_codes(vocabulary: Vocabulary) -> Ints:
    """Sums of these are equal only for equally many masks of each kind."""
    codes = {f"{MASK}{kind}{MASK}": 64**index for index, kind in enumerate(KINDS)}
    return np.array([codes.get(token.strip(GLUE), 0) for token in vocabulary.tokens])


def _sums(values: Floats | Ints, starts: Ints, ends: Ints) -> Floats:
    before: Floats = np.concatenate([[0], np.cumsum(values)])
    return before[ends] - before[starts]
