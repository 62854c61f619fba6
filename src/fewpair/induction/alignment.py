"""Word alignment: two HMMs, one each way, trained to agree (Liang et al. 2006).

With few pairs most words are seen once, and plain EM lets them claim whatever is near. So words are cut
to their stems, a pair does not count as evidence for itself, and spelling and the dictionary give a prior.
"""

from typing import NamedTuple

import numpy as np
from rapidfuzz.distance import Indel
from rapidfuzz.process import cpdist

from fewpair.compute import Floats, Ints
from fewpair.induction.bitext import Bitext
from fewpair.induction.hmm import BAND, posteriors
from fewpair.knobs import K
from fewpair.models.dictionary import Dictionary
from fewpair.text.spelling import plain_spelling
from fewpair.text.vocabulary import Vocabulary

PREFIX = 5


class Links(NamedTuple):
    """Positions in `Bitext.source.ids` and `Bitext.target.ids`, sorted by the first."""

    source: Ints
    target: Ints


class _Side(NamedTuple):
    position: Ints
    """Of each cell."""
    word: Ints
    """Of each position."""


def align(bitext: Bitext, dictionary: Dictionary) -> Links:
    prefixes = [[plain_spelling(token)[: K("prefix", 5)] for token in bitext.targets.tokens]]
    prefix_of = Vocabulary.of(prefixes).encode(prefixes).ids
    rows, columns = bitext.cells
    source = _Side(rows, bitext.stem_of[bitext.source.ids])
    target = _Side(columns, prefix_of[bitext.target.ids])
    _, couple = np.unique(
        (source.word[rows].astype(np.int64) << 32) + target.word[columns], return_inverse=True
    )
    prior = _prior(bitext, dictionary)

    offsets = np.arange(-BAND, BAND + 1)
    jumps = [np.append(np.exp(-0.5 * np.abs(offsets - 1)), 0.02)] * 2
    lengths = bitext.source.lengths, bitext.target.lengths
    agreed = _near_diagonal(bitext)
    for step in range(K("iters", 10)):
        evidence = np.bincount(couple, agreed)[couple] - K("loo", 0.8) * agreed + prior
        chances = []
        for way, (given, emitted) in enumerate([(target, source), (source, target)]):
            emissions, nulls = _emissions(evidence, agreed, given, emitted)
            if step < K("ibm", 3):  # Let the words settle before their neighbours have a say.
                weighted = emissions * _near_diagonal(bitext)
                chance = weighted / (np.bincount(emitted.position, weighted) + nulls)[emitted.position]
            else:
                chance, counts = posteriors(emissions, nulls, *lengths, jumps[way], bool(way))
                jumps[way] = (counts + 0.01) / counts.sum()
            chances.append(chance)
        agreed = (chances[0] * chances[1]) ** K("power", 1.0)
    linked = (chances[0] + chances[1]) / 2 > K("link", 0.35)
    return Links(rows[linked], columns[linked])


def _emissions(evidence: Floats, agreed: Floats, given: _Side, emitted: _Side) -> tuple[Floats, Floats]:
    """p(emitted word | given word) for each cell, and p(emitted word, no link) for each position."""
    own = np.bincount(given.position, agreed)
    totals = np.bincount(given.word, own)[given.word] - K("loo", 0.8) * own
    frequency = np.bincount(emitted.word) / len(emitted.word)
    alpha = K("alpha", 0.5)
    guess = alpha * frequency[emitted.word][emitted.position]
    emissions = (evidence + guess) / (totals[given.position] + alpha)
    unlinked = np.bincount(emitted.word, np.maximum(1 - np.bincount(emitted.position, agreed), 0.01))
    return emissions, K("null", 0.15) * (unlinked / unlinked.sum())[emitted.word]


def _near_diagonal(bitext: Bitext) -> Floats:
    """A first guess at each cell's chance, which falls off with the distance from the diagonal."""
    rows, columns = bitext.cells
    places = [
        (np.arange(len(side.ids)) - np.repeat(side.offsets[:-1], side.lengths) + 0.5)
        / np.repeat(side.lengths, side.lengths)
        for side in (bitext.source, bitext.target)
    ]
    nearness = np.exp(-K("diag", 3.0) * np.abs(places[0][rows] - places[1][columns]))
    return nearness / np.bincount(rows, nearness)[rows]  # type: ignore[no-any-return]


def _prior(bitext: Bitext, dictionary: Dictionary) -> Floats:
    """Imagined counts for each cell."""
    rows, columns = bitext.cells
    width = len(bitext.targets)
    keys = bitext.source.ids[rows].astype(np.int64) * width + bitext.target.ids[columns]
    couples, couple = np.unique(keys, return_inverse=True)
    spellings = [
        np.array([plain_spelling(token) for token in vocabulary.tokens], object)[ids]
        for vocabulary, ids in zip((bitext.forms, bitext.targets), np.divmod(couples, width), strict=True)
    ]
    likeness = cpdist(*spellings, scorer=Indel.normalized_similarity, score_cutoff=0.55)
    counts = K("spell", 1.0) * likeness.astype(float) ** 4
    entries = bitext.forms.encode([dictionary.sources]).ids.astype(np.int64) * width
    entries += bitext.targets.encode([dictionary.targets]).ids
    _, seen, listed = np.intersect1d(couples, entries, return_indices=True)
    counts[seen] += K("dictprior", 2.0) * dictionary.chances[listed]
    return counts[couple]  # type: ignore[no-any-return]
