"""Induces a dictionary from two unpaired texts, starting from the words that the pairs link.

Words that translate each other occur near words that translate each other. That, spelling and
frequency are the features; a classifier, trained on the known words, learns what each is worth for these two
languages. Its surest finds join the known words for the next round.
"""

from collections.abc import Callable

import numpy as np
from scipy import sparse
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

from fewpair.common.compute import Floats, serial_blas
from fewpair.common.progress import task
from fewpair.phrase_based.alignment.bitext import Bitext
from fewpair.phrase_based.alignment.corpus import align
from fewpair.phrase_based.lexicon.contexts import Contexts
from fewpair.phrase_based.lexicon.dictionary import Dictionary
from fewpair.phrase_based.lexicon.features import FeatureFinder, PairFeatures
from fewpair.phrase_based.lexicon.similarity import Sparse
from fewpair.text.tokens.tokeniser import MASK
from fewpair.text.tokens.vocabulary import RESERVED, START

MIN_EXAMPLES = 10
MIN_SHARE = 0.25  # Of a word's uses in the pairs, for a link to be an example of a translation.
MIN_BRIDGE = 0.2
MIN_PROBABILITY = 0.03


def induce_dictionary(
    source: Contexts, target: Contexts, bitext: Bitext, stem: Callable[[str], str], rounds: int
) -> Dictionary:
    return grow_dictionary(source, target, *_known_words(source, target, bitext), stem, rounds)


def grow_dictionary(
    source: Contexts, target: Contexts, linked: Sparse, uses: Floats, stem: Callable[[str], str], rounds: int
) -> Dictionary:
    """`linked` counts how often two words were seen to translate each other, of each source word's `uses`."""
    guessed = sparse.csr_array(linked.shape, dtype="f4")
    with task("Inducing a dictionary", rounds + 1) as advance, serial_blas():
        finder = FeatureFinder(source, target, stem)
        advance(1)
        for _ in range(rounds):
            bridge = (sparse.diags_array(1 / (uses + 1)) @ (linked + guessed)).tocsr().astype("f4")
            found = finder.find(bridge.multiply(bridge >= MIN_BRIDGE).tocsr())
            sources, targets = found.word_pairs
            is_right = linked[sources, targets] > MIN_SHARE * uses[sources]
            is_known = (linked.sum(axis=1) > 0)[sources]
            if min(is_right.sum(), (is_known & ~is_right).sum()) < MIN_EXAMPLES:
                return Dictionary()
            probabilities = _judge(source, target, found, is_known, is_right).astype(np.float32)
            guessed = sparse.csr_array((probabilities, found.word_pairs), shape=linked.shape)
            advance(1)
    kept = (probabilities > MIN_PROBABILITY) & _is_word(source)[sources] & _is_word(target)[targets]
    return Dictionary(
        [source.words[word] for word in sources[kept]],
        [target.words[word] for word in targets[kept]],
        probabilities[kept],
    )


def _known_words(source: Contexts, target: Contexts, bitext: Bitext) -> tuple[Sparse, Floats]:
    """How often the pairs link each two words, and how often they use each source word."""
    links = align(bitext, Dictionary())
    edges = np.full(bitext.source.size, START)  # The edge of a sentence translates itself.
    rows, columns = source.rows_of(bitext.forms.tokens), target.rows_of(bitext.targets.tokens)
    left = rows[np.append(bitext.source.ids[links.source], edges)]
    right = columns[np.append(bitext.target.ids[links.target], edges)]
    used = rows[np.append(bitext.source.ids, edges)]
    kept, shape = (left >= 0) & (right >= 0), (len(source.words), len(target.words))
    linked = sparse.csr_array((np.ones(kept.sum(), "f4"), (left[kept], right[kept])), shape=shape)
    return linked, np.bincount(used[used >= 0], minlength=shape[0]).astype(float)


def _judge(
    source: Contexts, target: Contexts, found: PairFeatures, is_known: np.ndarray, is_right: np.ndarray
) -> Floats:
    """The probability of each word pair."""
    sources, targets = found.word_pairs
    firsts = np.flatnonzero(np.diff(sources, prepend=-1))

    def behind_row_best(values: Floats) -> Floats:
        return values - np.maximum.reduceat(values, firsts)[sources]

    def behind_column_best(values: Floats) -> Floats:
        best = np.full(len(target.words), -np.inf, values.dtype)
        np.maximum.at(best, targets, values)
        return values - best[targets]

    def log_odds(features: list[Floats]) -> Floats:
        table = np.array(features, np.float32).T
        table = (table - table.mean(axis=0)) / (table.std(axis=0) + 1e-6)
        model = LogisticRegression(solver="newton-cholesky", tol=1e-3)
        return model.fit(table[is_known].astype(float), is_right[is_known]).decision_function(table)  # type: ignore[no-any-return]

    frequency, target_frequency = np.log(source.counts)[sources], np.log(target.counts)[targets]
    gap = target_frequency - frequency + np.log(source.counts.sum() / target.counts.sum())
    features = [*found.context_similarity, *found.others, frequency, np.maximum(gap, 0), np.minimum(gap, 0)]
    features += [
        each
        for feature in found.context_similarity
        for each in (behind_row_best(feature), feature * frequency)
    ]
    # A second pass knows how each word pair stands against its rivals.
    first = log_odds(features)
    rivals = [np.maximum(behind(first), -4) for behind in (behind_row_best, behind_column_best)]
    return expit(log_odds(features + rivals))  # type: ignore[no-any-return]


def _is_word(contexts: Contexts) -> np.ndarray:
    return np.array([word not in RESERVED and MASK not in word for word in contexts.words])
