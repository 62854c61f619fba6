"""Aligns one new pair with a model that is already trained, in a millisecond or two."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from fewpair.common.compute import Floats
from fewpair.phrase_based.alignment.hmm import both_ways, first_jumps
from fewpair.text.spelling import SIMILAR, is_punctuation, name_similarity, prefix_of
from fewpair.text.tokens.tokeniser import GLUE, MASK

# These were set by correcting the dev files of bible-en-wal and news-de-en, line by line.
OTHER_FORM = 0.5
NEW_WORD, NEW_SENSE, UNTYPED, STRAY = 0.1, 0.05, 0.005, 5e-5
NULL, FUNCTION_WORD = 0.0005, 0.01  # A word of this frequency has often no source.
JUMPS = first_jumps(0.02) ** 0.6  # Flatter, since no EM will learn how these languages jump.


class PairAlignment(NamedTuple):
    probabilities: Floats
    """[source token, target token]: of a link."""
    known: Floats
    """The same shape: how likely the model already held the one to be a translation of the other."""


def align_pair(
    source: Sequence[str],
    translations: Sequence[Mapping[str, float]],
    target: Sequence[str],
    frequencies: Floats,
    is_prefix: bool = False,
) -> PairAlignment:
    """`translations` are those of each source form, where "" is none. `frequencies` are of the target's."""
    known = np.array([_evidence(each, target) for each in translations])
    similarity = name_similarity(source, target, crossed=True)
    is_long = np.array([len(form) > 3 and MASK not in form for form in source])
    is_same = [[form.strip(GLUE) == word.strip(GLUE) for word in target] for form in source]
    known = np.maximum(known, np.where(is_long[:, None] & (similarity > SIMILAR), similarity**4, is_same))

    # Words that nothing explains are drawn to each other, and common ones least.
    best = np.array([max(each.values(), default=1.0) for each in translations])
    explains = np.minimum(known / best[:, None], 1)
    source_is_free = (1 - explains.max(axis=1)) ** 2
    target_is_free = (1 - explains.max(axis=0)) ** 2 / (1 + (frequencies / FUNCTION_WORD) ** 2)
    novelty = np.array([NEW_SENSE if each else NEW_WORD for each in translations])
    is_word = [[not is_punctuation(form) and MASK not in form for form in side] for side in (source, target)]
    are_words = np.outer(is_word[0], is_word[1])
    emissions = known + are_words * np.outer(novelty * source_is_free, target_is_free) + STRAY

    # Words that are still to be typed may come from anywhere.
    untyped = max(len(source) - len(target), 0) + 1 if is_prefix else 0
    emissions = np.pad(emissions, ((0, 0), (0, untyped)), constant_values=UNTYPED)
    unsourced = np.pad(frequencies**2 / (frequencies + FUNCTION_WORD), (0, untyped))
    dropped = np.array([0.1 * each.get("", 0.0) for each in translations])
    by_source, by_target = both_ways(emissions, NULL + dropped, NULL + unsourced, JUMPS)
    return PairAlignment(((by_source + by_target) / 2)[:, : len(target)], known)


def _evidence(translations: Mapping[str, float], target: Sequence[str]) -> list[float]:
    by_prefix: dict[str, float] = {}
    for form, probability in translations.items():
        by_prefix[prefix_of(form)] = by_prefix.get(prefix_of(form), 0.0) + OTHER_FORM * probability
    return [
        min(max(translations.get(form, 0.0), by_prefix.get(prefix_of(form), 0.0)), 1.0) for form in target
    ]
