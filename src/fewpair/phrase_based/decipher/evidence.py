"""Given a rough key, finds what each enciphered word may stand for, and the evidence for each guess."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import sparse
from sklearn.preprocessing import normalize

from fewpair.common.compute import Floats, Ints, compiled, map_blocks
from fewpair.ngram.kneser_ney import estimate_ngrams
from fewpair.ngram.model import Automaton, NgramModel, advance
from fewpair.phrase_based.decipher.seed import UNMATCHED
from fewpair.phrase_based.lexicon.contexts import Contexts, across, condensed, dot_products
from fewpair.phrase_based.lexicon.similarity import Sparse, cosines, distinct_pairs, neighbours
from fewpair.text.tokens.vocabulary import END, UNKNOWN, RaggedIds, Vocabulary

ORDER = 3
BY_ROLE, BY_COMPANY = 14, 24  # Guesses for each word.
ROLE_SHARPNESS = 20.0  # Nats for a whole unit of cosine, to set against the evidence of the counts.
BAND_STEP, BAND_WEIGHT = 0.5, 0.5
MAX_USES = 20


@dataclass(frozen=True)
class Text:
    vocabulary: Vocabulary
    sentences: RaggedIds

    @cached_property
    def contexts(self) -> Contexts:
        return Contexts.of(self.vocabulary, self.sentences)

    @cached_property
    def ids(self) -> Ints:
        """Of the rows of `contexts`."""
        return self.vocabulary.encode([self.contexts.words]).ids

    @cached_property
    def ngrams(self) -> NgramModel:
        return estimate_ngrams(self.sentences, len(self.vocabulary), ORDER)

    def alike_in(self, other: "Text") -> Ints:
        """The key that changes nothing."""
        return other.contexts.rows_of(self.contexts.words)

    def deciphered(self, key: Ints, plain: "Text") -> RaggedIds:
        table = np.full(len(self.vocabulary), UNKNOWN, np.int32)
        table[self.ids] = np.where(key == UNMATCHED, UNKNOWN, plain.ids[key])
        return RaggedIds(table[self.sentences.ids], self.sentences.offsets)


class Guesses(NamedTuple):
    """Rows of the two texts' contexts, sorted by the cipher's, with a row of evidence for each."""

    sources: Ints
    targets: Ints
    evidence: Floats


def guess(cipher: Text, plain: Text, key: Ints, also: Sequence[Ints]) -> Guesses:
    """`also` holds keys whose entries must be among the guesses."""
    source, target = cipher.contexts, plain.contexts
    known = np.flatnonzero(key != UNMATCHED)
    bridge = sparse.csr_array((np.ones(len(known), "f4"), (known, key[known])), (len(key), len(target.words)))
    views = [across(*both, bridge) for both in zip(_views(source), _views(target), strict=True)]
    contexts = [normalize(sparse.hstack(side).tocsr()) for side in zip(*views, strict=True)]
    roles = _shared_roles(*contexts)
    contexts = [sparse.hstack(each).tocsr() for each in zip(contexts, _bands(source, target), strict=True)]
    near = neighbours(contexts[0], contexts[1], BY_COMPANY)
    extra = [np.where(each == UNMATCHED, near.best[:, -1], each) for each in also]
    offers = np.column_stack([_nearest_in_role(source, target, *roles), near.best, *extra])
    sources, targets = distinct_pairs(offers)

    similarity = [
        dot_products(*roles, sources, targets),
        cosines(contexts[0], contexts[1], sources, targets),
        _fluency(cipher, plain, key, sources, targets),
    ]
    firsts = np.flatnonzero(np.diff(sources, prepend=-1))
    evidence = [
        *similarity,
        *(each - np.maximum.reduceat(each, firsts)[sources] for each in similarity),
        *(cosines(left, right, sources, targets) for left, right in views),
        similarity[1] - near.right_scores[targets, -1],
        similarity[1] - near.right_scores.mean(axis=1)[targets],
        _count_similarity(source, target, sources, targets),
        np.log(source.counts[sources]),
        np.log(target.counts[targets]),
    ]
    return Guesses(sources, targets, np.array(evidence, np.float32).T)


def _views(side: Contexts) -> list[Sparse]:
    return [side.following, side.following.T, side.nearby]


def _bands(source: Contexts, target: Contexts) -> list[Sparse]:
    """More columns, by which two words are the more alike the nearer their frequencies are."""
    smaller = min(source.counts.sum(), target.counts.sum())
    bands = []
    for side in source, target:
        levels = np.log(side.counts * smaller / side.counts.sum() + 3)
        gaps = levels[:, None] - np.arange(0, np.log(smaller) + 1, BAND_STEP)
        bands.append(BAND_WEIGHT * normalize(sparse.csr_array(np.maximum(1 - np.abs(gaps), 0).astype("f4"))))
    return bands


def _shared_roles(left: Sparse, right: Sparse) -> tuple[Floats, Floats]:
    """Dense vectors, in which two rare words can be alike without having any one neighbour in common."""
    roles = condensed(sparse.vstack([left, right]))
    return roles[: left.shape[0]], roles[left.shape[0] :]


def _count_similarity(source: Contexts, target: Contexts, sources: Ints, targets: Ints) -> Floats:
    """About the log-likelihood that two counts come from one rate."""
    rates, plain_rates = (side.counts / side.counts.sum() for side in (source, target))
    noise = 1 / source.counts.sum() + 1 / target.counts.sum()
    gap = np.sqrt(rates / noise).astype("f4")[sources] - np.sqrt(plain_rates / noise).astype("f4")[targets]
    return -2 * gap**2  # type: ignore[no-any-return]


def _nearest_in_role(source: Contexts, target: Contexts, left: Floats, right: Floats) -> Ints:
    count = min(BY_ROLE, len(right))

    def work(first: int, past: int) -> Ints:
        counts = _count_similarity(source, target, np.arange(first, past)[:, None], np.arange(len(right)))
        scores = ROLE_SHARPNESS * left[first:past] @ right.T + counts
        return np.argpartition(scores, -count)[:, -count:].copy()

    return np.concatenate(map_blocks(work, len(left), 500))


def _fluency(cipher: Text, plain: Text, key: Ints, sources: Ints, targets: Ints) -> Floats:
    """How much better than by its frequency each guess fits the places of its word, for each place."""
    text, offsets = cipher.deciphered(key, plain)
    places = np.argsort(cipher.sentences.ids, kind="stable")
    firsts = np.searchsorted(cipher.sentences.ids[places], np.arange(len(cipher.vocabulary) + 1))
    owners = cipher.sentences.owners
    words = cipher.ids[sources]
    uses = np.minimum(firsts[words + 1] - firsts[words], MAX_USES)
    totals = _fit_in_places(
        plain.ngrams.automaton, text, offsets, owners, places, firsts[words], uses, plain.ids[targets]
    )
    frequency = np.log(plain.contexts.counts / plain.contexts.counts.sum())[targets]
    return totals / np.maximum(uses, 1) - frequency  # type: ignore[no-any-return]


@compiled
def _fit_in_places(
    model: Automaton,
    text: Ints,
    offsets: Ints,
    owners: Ints,
    places: Ints,
    firsts: Ints,
    uses: Ints,
    words: Ints,
) -> Floats:
    """Σ log p(word, what follows | what precedes) / p(what follows | nothing), over each word's places."""
    states, arcs, start = model
    totals = np.zeros(len(words))
    for index in range(len(words)):
        for place in places[firsts[index] : firsts[index] + uses[index]]:
            begin, end = offsets[owners[place]], offsets[owners[place] + 1]
            state, alone = start if place - begin < ORDER - 1 else 0, 0
            for at in range(max(begin, place - ORDER + 1), min(place + ORDER, end + 1)):
                word = words[index] if at == place else text[at] if at < end else END
                score, state = advance(states, arcs, state, word)
                totals[index] += score if at >= place else 0
                if at > place:
                    score, alone = advance(states, arcs, alone, word)
                    totals[index] -= score
    return totals
