"""Learns which source words tend to be translated out of order."""

import numpy as np

from fewpair.common.compute import Floats, Ints
from fewpair.phrase_based.alignment.bitext import Bitext, Links

SMOOTHING = 2.0


def learn_orientations(bitext: Bitext, links: Links) -> Floats:
    """See `PhraseTable.orientations`. A form falls back on its stem, and a stem on all words."""
    visits = links.source[np.lexsort((links.source, links.target))]
    pair = np.searchsorted(bitext.source.offsets, visits, side="right")
    rank = np.searchsorted(np.unique(visits), visits)  # Stepping over unlinked tokens is still in order.
    step = np.diff(rank)
    moves = np.flatnonzero((step != 0) & (np.diff(pair) == 0))
    kind = np.select([step[moves] == 1, step[moves] > 1], [0, 1], 2)

    entering, leaving = bitext.source.ids[visits[moves + 1]], bitext.source.ids[visits[moves]]
    seen = np.eye(3)[kind]
    by_form = np.stack([_pooled(seen, forms, len(bitext.forms)) for forms in (entering, leaving)], axis=1)
    by_stem = _pooled(by_form, bitext.stem_of, len(bitext.stems))
    # Rare words are the best guide to unseen ones.
    overall = _smoothed(
        (by_stem / np.maximum(by_stem.sum(axis=2, keepdims=True), 1)).sum(axis=0), np.full(3, 1 / 3)
    )
    stems = _smoothed(by_stem, overall)
    probabilities: Floats = np.concatenate([_smoothed(by_form, stems[bitext.stem_of]), stems])
    return np.log(probabilities).astype(np.float32)


def _pooled(counts: Floats, group: Ints, size: int) -> Floats:
    pooled = np.zeros((size, *counts.shape[1:]))
    np.add.at(pooled, group, counts)
    return pooled


def _smoothed(counts: Floats, prior: Floats) -> Floats:
    return (counts + SMOOTHING * prior) / (counts.sum(axis=-1, keepdims=True) + SMOOTHING)  # type: ignore[no-any-return]
