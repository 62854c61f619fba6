"""Induces a dictionary from two unpaired texts, starting from the words that the pairs teach.

Words that translate each other keep company with words that translate each other. That, spelling and
frequency are the clues; a classifier, trained on the known words, learns what each is worth for these two
languages. Its surest finds join the known words for the next round.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from rapidfuzz.distance import Indel, JaroWinkler
from rapidfuzz.process import cpdist
from scipy import sparse
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import normalize, scale

from fewpair.compute import Floats, Ints
from fewpair.induction.alignment import Links
from fewpair.induction.bitext import Bitext
from fewpair.induction.contexts import Contexts, association
from fewpair.induction.similarity import Sparse, cosines, neighbours
from fewpair.knobs import K
from fewpair.models.dictionary import Dictionary
from fewpair.progress import task
from fewpair.text.spelling import plain_spelling
from fewpair.text.tokeniser import MASK
from fewpair.text.vocabulary import RESERVED, START, Vocabulary

FEWEST_KNOWN_WORDS = 30


class _Couples(NamedTuple):
    """Candidate entries, sorted by source."""

    source: Ints
    target: Ints


def induce_dictionary(
    source: Contexts, target: Contexts, bitext: Bitext, links: Links, stem: Callable[[str], str], rounds: int
) -> Dictionary:
    linked, occurrences = _known_words(source, target, bitext, links)
    if np.count_nonzero(linked.sum(axis=1)) < FEWEST_KNOWN_WORDS:
        return Dictionary()
    stems = [[stem(word) for word in source.words]]
    family = Vocabulary.of(stems).encode(stems).ids
    families = sparse.csr_array((np.ones(len(family), "f4"), (family, np.arange(len(family)))))
    spellings = [np.array([plain_spelling(word) for word in side.words], object) for side in (source, target)]
    look_alike = _look_alike(*spellings)
    roles = source.roles(K("dims", 100)), target.roles(K("dims", 100))

    guessed = sparse.csr_array(linked.shape, dtype="f4")
    with task("Inducing a dictionary", rounds) as advance:
        for _ in range(K("rounds", rounds)):
            bridge = _bridge(linked, occurrences, guessed)
            couples, clues = _context_clues(source, target, bridge, families, family, look_alike)
            clues += _role_clues(*roles, bridge, couples)
            clues += _spelling_clues(*spellings, couples)
            chances = _judge(source, target, clues, couples, linked, occurrences)
            guessed = sparse.csr_array((chances.astype("f4"), couples), shape=linked.shape)
            advance(1)

    is_word = [
        np.array([word not in RESERVED and MASK not in word for word in side.words])
        for side in (source, target)
    ]
    kept = (chances > K("keep", 0.03)) & is_word[0][couples.source] & is_word[1][couples.target]
    return Dictionary(
        [source.words[word] for word in couples.source[kept]],
        [target.words[word] for word in couples.target[kept]],
        chances[kept].astype(np.float32),
    )


def _known_words(source: Contexts, target: Contexts, bitext: Bitext, links: Links) -> tuple[Sparse, Floats]:
    """How often each two words are linked, and how often the pairs have each source word."""

    def ranks(contexts: Contexts, vocabulary: Vocabulary) -> Ints:
        rank = {word: index for index, word in enumerate(contexts.words)}
        return np.array([rank.get(token, -1) for token in vocabulary.tokens])

    source_rank, target_rank = ranks(source, bitext.forms), ranks(target, bitext.targets)
    forms = source_rank[np.append(bitext.source.ids, [START] * 10)]
    rows = np.append(forms[links.source], forms[-10:])
    columns = target_rank[np.append(bitext.target.ids[links.target], [START] * 10)]
    kept = (rows >= 0) & (columns >= 0)
    shape = len(source.words), len(target.words)
    linked = sparse.csr_array((np.ones(kept.sum(), "f4"), (rows[kept], columns[kept])), shape=shape)
    return linked, np.bincount(forms[forms >= 0], minlength=shape[0]).astype(float)


def _bridge(linked: Sparse, occurrences: Floats, guessed: Sparse) -> Sparse:
    """p(target word | source word), where it is sure enough to carry contexts across."""
    bridge = (sparse.diags_array(1 / (occurrences + 1)) @ (linked + guessed)).tocsr().astype("f4")
    bridge.data[bridge.data < K("bridge", 0.2)] = 0
    bridge.eliminate_zeros()
    return bridge


def _look_alike(source: np.ndarray, target: np.ndarray) -> Ints:
    vectoriser = TfidfVectorizer(analyzer="char_wb", ngram_range=(3, 3), dtype=np.float32, lowercase=False)
    grams = vectoriser.fit_transform([*source, *target])
    return neighbours(grams[: len(source)], grams[len(source) :], 4).best


def _context_clues(
    source: Contexts, target: Contexts, bridge: Sparse, families: Sparse, family: Ints, look_alike: Ints
) -> tuple[_Couples, list[Floats]]:
    reached = sparse.diags_array((bridge.sum(axis=0) > 0).astype("f4"))

    def view(left: Sparse, right: Sparse) -> tuple[Sparse, Sparse]:
        return association(left @ bridge), association(right @ reached)

    topic = view(source.nearby, target.nearby)
    sides = view(source.following, target.following), view(source.following.T, target.following.T)
    order = [normalize(sparse.hstack(both).tocsr()) for both in zip(*sides, strict=True)]
    pooled = association(families @ source.nearby @ bridge)
    near = neighbours(*topic, K("cands", 15))
    near_pooled = neighbours(pooled, topic[1], K("cands2", 6))

    width = len(target.words)
    offers = np.hstack([near.best, near_pooled.best[family], look_alike])
    couples = _Couples(*np.divmod(np.unique(np.arange(len(offers))[:, None] * width + offers), width))
    likeness = cosines(*topic, *couples)
    pooled_likeness = cosines(pooled, topic[1], family[couples.source], couples.target)
    return couples, [
        likeness,
        pooled_likeness,
        cosines(*order, *couples),
        near.left_scores.mean(axis=1)[couples.source],
        near.right_scores.mean(axis=1)[couples.target],
        near.right_scores[:, -1][couples.target],
        near_pooled.right_scores[:, -1][couples.target],
    ]


def _role_clues(source: Floats, target: Floats, bridge: Sparse, couples: _Couples) -> list[Floats]:
    """Likeness after a ridge regression from one language's vectors to the other's."""
    weights = bridge.sum(axis=1)
    gram = (source.T * weights) @ source + K("ridge", 3.0) * np.eye(source.shape[1])
    mapped = normalize(source @ np.linalg.solve(gram, source.T @ (bridge @ target))).astype("f4")
    blocks = np.array_split(np.arange(len(couples.source)), 20)
    return [
        np.concatenate([(mapped[couples.source[b]] * target[couples.target[b]]).sum(axis=1) for b in blocks])
    ]


def _spelling_clues(source: np.ndarray, target: np.ndarray, couples: _Couples) -> list[Floats]:
    words = source[couples.source], target[couples.target]
    common = cpdist(*words, scorer=Indel.normalized_similarity)
    opening = cpdist(*words, scorer=JaroWinkler.normalized_similarity)
    length = np.minimum(np.array([len(word) for word in source]), 8)[couples.source] / 8
    return [common, np.maximum(common - 0.5, 0) * length, np.maximum(opening - 0.7, 0), common == 1]


def _judge(
    source: Contexts,
    target: Contexts,
    clues: list[Floats],
    couples: _Couples,
    linked: Sparse,
    occurrences: Floats,
) -> Floats:
    """The probability of each couple."""
    source_rate, target_rate = (np.log(side.counts / side.counts.sum()) for side in (source, target))
    gap = target_rate[couples.target] - source_rate[couples.source]
    frequency = np.log(source.counts)[couples.source]
    firsts = np.flatnonzero(np.diff(couples.source, prepend=-1))

    def behind_rivals(values: Floats) -> list[Floats]:
        column = np.full(len(target.words), -np.inf)
        np.maximum.at(column, couples.target, values)
        return [values - np.maximum.reduceat(values, firsts)[couples.source], values - column[couples.target]]

    features = [
        *clues,
        np.maximum(gap, 0),
        np.minimum(gap, 0),
        frequency,
        np.log(target.counts)[couples.target],
    ]
    features += [behind for clue in clues[:3] for behind in behind_rivals(clue)[:1]]
    features += [clue * frequency for clue in clues[:3]]
    share = linked[couples.source, couples.target] / np.maximum(occurrences[couples.source], 1)
    known = (linked.sum(axis=1) > 0)[couples.source]
    if (share[known] > 0.25).sum() < 10 or (share[known] > 0.25).all():
        return np.zeros(len(share))
    for _ in range(2):  # The second pass knows how each couple stands against its rivals.
        table = scale(np.column_stack(features))
        model = LogisticRegression(solver="newton-cholesky", C=K("C", 1.0), tol=1e-3).fit(
            table[known], share[known] > 0.25
        )
        scores = model.decision_function(table)
        features += [np.maximum(behind, -4) for behind in behind_rivals(scores)]
    return 1 / (1 + np.exp(-scores))  # type: ignore[no-any-return]
