"""Learns from the linked words of the pairs how far a guess at an unseen word can be trusted."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
from rapidfuzz.distance import Indel

from fewpair.common.mapped import evenly
from fewpair.common.types import Pair
from fewpair.phrase_based.alignment.bitext import Bitext, Links
from fewpair.phrase_based.guessing.guesser import Change, Guesser, neighbours
from fewpair.phrase_based.names.spelling import WEIGHTS, letter_system
from fewpair.scoring.system import System
from fewpair.text.spelling import capitalises_nouns, is_name

MIN_LINK, ALIKE, PRIOR_COUNT = 0.6, 0.65, 3
MIN_WORDS, MAX_WORDS, MAX_TRIED, LONGEST_MORPHEME, MIN_SHARE_GUESSED = 200, 10_000, 300, 7, 0.1


def learn_guesser(bitext: Bitext, links: Links, vocabulary: Sequence[str]) -> Guesser:
    """`vocabulary` has the words of all the target text."""
    translations: defaultdict[str, Counter[str]] = defaultdict(Counter)
    is_sure = links.probability > MIN_LINK
    ends = (
        bitext.source.ids[links.source[is_sure]].tolist(),
        bitext.target.ids[links.target[is_sure]].tolist(),
    )
    for ours, theirs in zip(*ends, strict=True):
        if _is_word(source := bitext.forms.tokens[ours]) and _is_word(
            target := bitext.targets.tokens[theirs]
        ):
            translations[source.lower()][target.lower()] += 1
    uses, forms = bitext.source.counts(len(bitext.forms)), bitext.forms.tokens
    capitalised, words = uses[list(map(is_name, forms))], uses[[each[0].isalpha() for each in forms]]
    nouns = capitalises_nouns(capitalised.sum(), words.sum())
    guesser = Guesser(_reliability(translations), capitalises_nouns=nouns)
    if not bitext.of_words or len(translations) < MIN_WORDS:
        return guesser

    # Words that are seen once stand in for unseen ones, and the letter model is first learned without them.
    pairs = list(evenly([Pair(word, each) for word, its in translations.items() for each in its], MAX_WORDS))
    tried = dict(evenly([pair for pair in pairs if translations[pair.source].total() == 1][::3], MAX_TRIED))
    targets, unseen = evenly(list(filter(_is_word, vocabulary)), 5 * MAX_WORDS), set(tried.values())
    guesser.letters = _letters(
        [each for each in pairs if each.source not in tried], [w for w in targets if w not in unseen]
    )
    if len(found := guesser.respelled(tried)) >= MIN_WORDS // 10:
        evidence = np.array([each.evidence for each in found.values()])
        near = [
            Indel.normalized_similarity(next(iter(its.shares)), tried[word]) for word, its in found.items()
        ]
        guesser.slopes = np.linalg.solve(evidence.T @ evidence + 0.1 * np.eye(4), evidence.T @ near).tolist()
        if len(guesser.likely_spellings(tried)) >= MIN_SHARE_GUESSED * len(tried):
            return replace(guesser, letters=_letters(pairs, targets))
    return replace(guesser, letters=None, slopes=[])


def _reliability(translations: Mapping[str, Counter[str]]) -> dict[str, float]:
    """Each pair of endings counts once for its shape, and is drawn towards that."""
    known, outcomes, changes = sorted(translations), defaultdict(list), {}
    usual = {word: [each for each, _ in its.most_common(3)] for word, its in translations.items()}
    for word in known:
        for other in filter(word.__lt__, neighbours(word, known)):
            change = Change.of(word, other)
            alike = max(Indel.normalized_similarity(a, b) for a in usual[word] for b in usual[other])
            outcomes[change.endings].append(alike >= ALIKE)
            changes[change.endings] = change
    by_shape: defaultdict[str, list[float]] = defaultdict(list)
    priors = {each.shape: each.prior for each in changes.values()}
    for endings, its in outcomes.items():
        by_shape[changes[endings].shape].append(sum(its) / len(its))
    shapes = {shape: _smoothed(its, priors[shape]) for shape, its in by_shape.items()}
    found = shapes | {
        key: _smoothed(its, shapes[changes[key].shape]) for key, its in outcomes.items() if len(its) > 1
    }
    # Where links are often wrong, even the forms of one word seem to differ.
    closest = [each for key, its in outcomes.items() if changes[key].shape >= "6" for each in its]
    return {key: round(share / _smoothed(closest, 1), 3) for key, share in found.items()}


def _smoothed(outcomes: Sequence[float], prior: float) -> float:
    return (sum(outcomes) + PRIOR_COUNT * prior) / (len(outcomes) + PRIOR_COUNT)


def _letters(pairs: Sequence[Pair], targets: Sequence[str]) -> System:
    return System(
        letter_system(pairs, targets, LONGEST_MORPHEME).proposers, weights=WEIGHTS | {"length": 0.4}
    )


def _is_word(form: str) -> bool:
    return len(form) > 2 and form[0].isalpha()
