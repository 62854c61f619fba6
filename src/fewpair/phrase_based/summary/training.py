"""Learns which words summaries keep, from pairs and from how the two unpaired texts differ."""

from collections import Counter
from collections.abc import Sequence
from difflib import SequenceMatcher
from itertools import chain, pairwise
from math import log

import numpy as np
from scipy.optimize import minimize

from fewpair.common.compute import Floats, serial_blas
from fewpair.common.mapped import LARGE_SAMPLE, evenly
from fewpair.common.types import Pair
from fewpair.phrase_based.lexicon.contexts import Contexts
from fewpair.phrase_based.summary.salience import (
    BEFORE,
    CLOSING,
    DROPPED,
    KEPT,
    MOVES,
    OPENING,
    Salience,
    WordTraits,
    move_probabilities,
)
from fewpair.text.spelling import STEM, prefix_of
from fewpair.text.tokens.tokeniser import GLUE, Token, Tokeniser
from fewpair.text.tokens.vocabulary import Vocabulary

COMMON_WORDS = 80
CLASSES = 16
PENALTY = 20.0
# A feature's weight for a move is the sum of one for keeping the token, one for changing state, and its own.
_TYING = np.vstack([MOVES[:, 1] == KEPT, MOVES[:, 0] != MOVES[:, 1], 0.7 * np.eye(len(MOVES))])


def learn_traits(
    tokeniser: Tokeniser, pairs: Sequence[Pair], source_text: Sequence[str], target_text: Sequence[str]
) -> WordTraits:
    """Appeal is counted on unpaired text alone. From the pairs it would give their answers away."""
    texts = evenly(source_text, LARGE_SAMPLE), evenly(target_text, LARGE_SAMPLE)
    paired, sources, targets = (
        [[form.strip(GLUE).lower() for form in tokeniser.forms(line)] for line in lines]
        for lines in ([source for source, _ in pairs], *texts)
    )
    contexts = Contexts.of(*Vocabulary.learn(paired + sources + targets))
    classes = contexts.classes(CLASSES)
    common = Counter(chain.from_iterable(paired + sources)).most_common(COMMON_WORDS)
    return WordTraits(
        [word for word, _ in common], classes, _appeal(sources, targets) if sources and targets else {}
    )


def _appeal(sources: Sequence[list[str]], targets: Sequence[list[str]]) -> dict[str, int]:
    source, target = (
        Counter(unit for line in text for unit in (*line, *map(" ".join, pairwise(line))))
        for text in (sources, targets)
    )
    rate = target.total() / source.total()
    appeal = {
        unit: round(3 * log((target[unit] + 3 * rate) / (rate * (count + 3))))
        for unit, count in source.items()
        if count > 3 or " " not in unit
    }
    worded = [words for line in targets if (words := [word for word in line if word[:1].isalnum()])]
    edges = Counter(edge for words in worded for edge in (f"{OPENING} {words[0]}", f"{words[-1]} {CLOSING}"))
    for word, count in target.items():
        if count > 2 and " " not in word:
            for edge in (f"{OPENING} {word}", f"{word} {CLOSING}"):
                appeal[edge] = round(2 * log((edges[edge] + 0.3) / (count + 3)))
    return appeal


def learn_salience(pairs: Sequence[Pair], tokeniser: Tokeniser, traits: WordTraits) -> Salience:
    sources = [tokeniser.cut(source) for source, _ in pairs]
    moves = np.concatenate(
        [_moves(tokens, tokeniser.cut(pair.target)) for tokens, pair in zip(sources, pairs, strict=True)]
    )
    vocabulary, features = Vocabulary.learn(each for tokens in sources for each in traits.features(tokens))
    table = features.matrix(len(vocabulary))
    useful = np.flatnonzero(np.bincount(features.ids) > 2)
    table, offsets = table[:, useful], np.cumsum([0, *map(len, sources)])
    observed = np.eye(len(MOVES))[moves]

    def loss(flat: Floats) -> tuple[float, Floats]:
        scores = table @ (flat.reshape(-1, len(_TYING)) @ _TYING)
        expected, log_total = move_probabilities(scores, offsets)
        gradient = (table.T @ (expected - observed)) @ _TYING.T
        value = log_total - (scores * observed).sum() + PENALTY * flat @ flat
        return value, gradient.ravel() + 2 * PENALTY * flat

    with serial_blas():
        best = minimize(
            loss, np.zeros(len(useful) * len(_TYING)), jac=True, method="L-BFGS-B", options={"maxiter": 100}
        )
    kept = Vocabulary.of([[vocabulary.tokens[feature] for feature in useful]])
    weights = np.zeros((len(kept), len(MOVES)), np.float32)
    weights[len(kept) - len(useful) :] = best.x.reshape(-1, len(_TYING)) @ _TYING
    return Salience(traits, kept, weights)


def _moves(source: Sequence[Token], target: Sequence[Token]) -> list[int]:
    """The kept tokens are the runs that the summary shares with its source, longest first."""
    stems = ([prefix_of(token.written, STEM) for token in tokens] for tokens in (source, target))
    blocks = SequenceMatcher(None, next(stems), next(stems), autojunk=False).get_matching_blocks()
    kept = {at for block in blocks for at in range(block.a, block.a + block.size)}
    state, moves = BEFORE, []
    for at in range(len(source)):
        previous, state = state, KEPT if at in kept else BEFORE if state == BEFORE else DROPPED
        moves.append(MOVES.tolist().index([previous, state]))
    return moves
