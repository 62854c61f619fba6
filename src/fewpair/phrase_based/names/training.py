"""Finds the names in aligned pairs, and learns from them to recognise and to spell new ones."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.optimize import minimize
from scipy.special import expit

from fewpair.common.compute import Floats
from fewpair.common.types import Pair
from fewpair.phrase_based.names.model import Names, usual_case
from fewpair.phrase_based.names.spelling import learn_transliterator
from fewpair.text.spelling import FAINTLY_SIMILAR, is_name, name_similarity
from fewpair.text.tokens.analyser import Analyser
from fewpair.text.tokens.casing import Truecaser
from fewpair.text.tokens.tokeniser import GLUE, Token, Tokeniser
from fewpair.text.tokens.vocabulary import EncodedText, RaggedIds, Vocabulary

# Set on the dev files of the five real sets.
MIN_SOUND = 0.45
ELSEWHERE_WEIGHT, COUNT_WEIGHT = 0.3, 0.05  # Of a word's uses without the name, and of the log-count with it.
MIN_NAMES = 15
MAX_SHARE_COPIED = 0.5
RARE = 3  # Words that are seen no more often stand in for new ones.
MAX_USES_OF_A_NAME = 200  # In a script without capitals, any word that is no commoner may be a name.
COMMON_WORDS, MIN_SHARE_OF_A_PATTERN = 60, 0.15
COST_OF_A_MISS = 1.3  # Mining misses some names, and translating one does more harm than copying a noun.
MIN_WEIGHT = 0.02
# Where the pairs say little, a capital inside a sentence marks a name.
PRIOR_WEIGHTS = {"any": -1.0, "inner=True": 2.0, "source=upper, inner=False": 2.0, "target=upper": 1.0}

MAX_PAIRS, MAX_TOKENS = 5000, 5_000_000


class LearnedNames(NamedTuple):
    names: Names
    lacks_examples: bool
    """Names change their spelling between these languages, but too few were found to learn how."""


def learn_names(
    pairs: Sequence[Pair],
    lexicon: Sequence[Pair],
    analyser: Analyser,
    tokeniser: Tokeniser,
    source: EncodedText,
    target: EncodedText,
) -> LearnedNames:
    """`tokeniser` cuts the target into whole words, as `target` is cut. Each text opens with the pairs."""
    sources = [analyser.words(text) for text, _ in pairs]
    uses = Counter(word.written.lower() for words in sources for word in words)
    known = [word for word, count in uses.items() if count > 1] + [entry.lower() for entry, _ in lexicon]
    source_cases, target_cases = (each.truecaser or Truecaser({}) for each in (analyser.tokeniser, tokeniser))
    patterns = _patterns(
        source.vocabulary, source.sentences.take(np.arange(len(pairs), source.sentences.size))
    )
    names = Names(known, {}, {}, source_cases, target_cases, patterns, analyser.tokeniser.caseless)
    sources, targets = sources[:MAX_PAIRS], [tokeniser.cut(text) for _, text in pairs[:MAX_PAIRS]]
    spellings, target_counts = _mine(sources, targets, names, tokeniser.caseless), target.counts()

    # Rare words stand in for new ones, so what only the pairs say of them is hidden.
    unseen = replace(
        names,
        known=[word for word, count in uses.items() if count > RARE],
        source_cases=_without(source_cases, source.counts(), sources),
        target_cases=_without(target_cases, target_counts, targets),
    )
    seen_once = {name: spelling for name, spelling in spellings.items() if uses[name.lower()] == 1}
    names = replace(names, weights=_fit(unseen, sources, spellings, uses), spellings=seen_once)

    copied = sum(name == spelling for name, spelling in spellings.items())
    are_respelled = copied < MAX_SHARE_COPIED * len(spellings) or names.caseless != tokeniser.caseless
    if not are_respelled or len(spellings) - copied < MIN_NAMES:
        return LearnedNames(names, lacks_examples=are_respelled)

    def may_be_name(word: str, count: int) -> bool:
        is_capital = is_name(word) and usual_case(target_cases, word) == "upper"
        return count < MAX_USES_OF_A_NAME if tokeniser.caseless else is_capital

    words = ((word, count) for word, count in target_counts.items() if word[0].isalpha() and len(word) > 2)
    transliterator = learn_transliterator(spellings, dict(each for each in words if may_be_name(*each)))
    return LearnedNames(replace(names, transliterator=transliterator), lacks_examples=False)


def _mine(
    sources: Sequence[list[Token]], targets: Sequence[list[Token]], names: Names, is_target_caseless: bool
) -> dict[str, str]:
    """A name's translation sounds like it, and turns up in the same pairs."""
    together: Counter[Pair] = Counter()
    in_targets: Counter[str] = Counter()
    for source, target in zip(sources, targets, strict=True):
        of_source = {
            word.written: None
            for word in source
            if len(word.written) > 1
            and names.may_be_name(word)
            and (names.caseless or usual_case(names.source_cases, word.written) != "lower")
        }
        of_target = {
            word.written: None
            for word in target
            if word.form.strip(GLUE)[:1].isalpha() and (is_target_caseless or word.written[0].isupper())
        }
        in_targets.update(iter(of_target))
        together.update(Pair(name, word) for name in of_source for word in of_target)
    found = list(together)
    similarity = (
        name_similarity([name for name, _ in found], [word for _, word in found]).tolist() if found else []
    )
    evidence = {
        pair: sound
        - ELSEWHERE_WEIGHT * (1 - together[pair] / in_targets[pair.target])
        + COUNT_WEIGHT * np.log(together[pair])
        + (pair.source == pair.target)
        for pair, sound in zip(found, similarity, strict=True)
        if sound >= MIN_SOUND
    }
    spellings: dict[str, str] = {}
    taken = set()
    for name, word in sorted(evidence, key=evidence.__getitem__, reverse=True):
        if evidence[Pair(name, word)] >= FAINTLY_SIMILAR and name not in spellings and word not in taken:
            spellings[name] = word
            taken.add(word)
    return spellings


def _without(cases: Truecaser, counts: Mapping[str, int], sentences: Sequence[list[Token]]) -> Truecaser:
    """As if the text had not held these sentences, as far as its rare words go."""
    left = Counter[str]()
    for word, count in counts.items():
        left[word.lower()] += count
    left.subtract(word.form.lower() for words in sentences for word in words)
    return Truecaser({word: forms for word, forms in cases.forms.items() if left[word] > 0})


def _fit(
    names: Names, sources: Sequence[list[Token]], spellings: Mapping[str, str], uses: Mapping[str, int]
) -> dict[str, float]:
    rows, labels = [list(PRIOR_WEIGHTS)], []
    for words in sources:
        for at, word in enumerate(words):
            after_name = (
                at > 0 and words[at - 1].written in spellings and uses[words[at - 1].written.lower()] <= RARE
            )
            is_rare = uses[word.written.lower()] <= RARE
            if names.may_be_name(word) and (is_rare or after_name):
                rows.append(list(names.features(words, at, after_name)))
                labels.append(word.written in spellings)
    vocabulary, found = Vocabulary.learn(rows)
    table = found.matrix(len(vocabulary))[1:]
    prior = np.array([PRIOR_WEIGHTS.get(feature, 0.0) for feature in vocabulary.tokens])
    is_a_name = np.array(labels, float)
    cost = np.where(is_a_name, COST_OF_A_MISS, 1.0)

    def loss(weights: Floats) -> tuple[float, Floats]:
        scores, away = table @ weights, weights - prior
        total = cost @ (np.logaddexp(0, scores) - is_a_name * scores) + away @ away
        return total, table.T @ (cost * (expit(scores) - is_a_name)) + 2 * away

    best = minimize(loss, prior, jac=True, method="L-BFGS-B").x
    return {
        name: round(weight, 3)
        for name, weight in zip(vocabulary.tokens, best.tolist(), strict=True)
        if abs(weight) > MIN_WEIGHT
    }


def _patterns(vocabulary: Vocabulary, sentences: RaggedIds) -> dict[str, str]:
    """Nouns follow articles, and names follow other names."""
    counts = sentences.counts(len(vocabulary))
    is_capital = np.array(list(map(is_name, vocabulary.tokens)))
    common = np.argsort(-counts, kind="stable")[:COMMON_WORDS]
    kinds = [*(vocabulary.tokens[word] for word in common), "a capital", "a word"]
    kind_of = np.where(is_capital, len(common), len(common) + 1)
    kind_of[common] = np.arange(len(common))
    ids = sentences.ids[:MAX_TOKENS]
    patterns = {
        word: [f"uses={int(np.log2(counts[word]))}"]
        for word in np.flatnonzero(is_capital & (counts > 0)).tolist()
    }
    for side, words, neighbours in ("follows", ids[1:], ids[:-1]), ("precedes", ids[:-1], ids[1:]):
        table = sparse.csr_array(
            (np.ones(len(words)), (words, kind_of[neighbours])), (len(counts), len(kinds))
        )
        table.data /= np.repeat(counts, np.diff(table.indptr))
        usual = table.tocoo()
        kept = is_capital[usual.row] & (usual.data >= MIN_SHARE_OF_A_PATTERN)
        for word, kind, share in zip(
            *(each[kept].tolist() for each in (usual.row, usual.col, usual.data)), strict=True
        ):
            patterns[word].append(f"{side} {kinds[kind]}")
            patterns[word] += [f"mostly {side} {kinds[kind]}"] if share > 0.5 else []
    return {vocabulary.tokens[word]: "\n".join(features) for word, features in patterns.items()}
