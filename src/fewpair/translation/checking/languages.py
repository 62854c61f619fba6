"""Each side's negations, number words and names, which are learned through the other side.

`seeds.toml` has the negations and numbers of some widely used languages. One such side is enough.
"""

import math
import tomllib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache
from importlib.resources import files

import numpy as np

from fewpair.common.compute import CACHED_WORDS, Floats
from fewpair.common.types import Range
from fewpair.phrase_based.word_aligner import WordAligner
from fewpair.text.spelling import capitalises_nouns, marked_names
from fewpair.text.tokens.vocabulary import Vocabulary
from fewpair.text.words import Words

DENIES, FAINT = 0.6, 0.01
"""The least chances that a word negates: to be called a negation, and to be heeded at all."""
RARE = -6.0  # The log-odds that a word negates, before its letters are seen.
_SEEDED_VALUES = [*range(1, 21), *range(30, 101, 10), 1000, 10**6, *range(200, 1000, 100)]


@dataclass(eq=False)
class Language:
    """Words are keys of `Words`."""

    listed: dict[str, float]
    """Runs of letters, in which < and > are a word's edges. Each has the chance that it negates."""
    learned: dict[str, float]
    """Such runs, with their shares of the log-odds of any other word."""
    numbers: dict[str, int]
    is_name: dict[str, bool]
    capitalises_nouns: bool

    def negations_in(self, words: Words) -> dict[int, float]:
        """The position of each word that denies or hedges, with that chance."""
        chances = enumerate(map(self._chance, words.keys))
        return {at: chance for at, chance in chances if chance >= FAINT}

    @cached_property
    def _chance(self) -> Callable[[str], float]:
        @lru_cache(CACHED_WORDS)
        def chance(word: str) -> float:
            runs = _runs(word)
            log_odds = RARE + sum(self.learned.get(run, 0) for run in runs)
            return max(self.listed.get(run, 0) for run in runs) or (1 + math.tanh(log_odds / 2)) / 2

        return chance

    def numbers_in(self, words: Words) -> dict[int, int | str]:
        """The position of each number in words or digits, with its value."""
        return {
            at: self.numbers[key] for at, key in enumerate(words.keys) if key in self.numbers
        } | digits_in(words)

    def names_in(self, words: Words) -> dict[int, bool]:
        """The position of each word that may be a name, and whether it is one for sure.

        A new word is, if it is capitalised inside a sentence.
        """
        marked = {} if self.capitalises_nouns else marked_names(words.text)
        return {
            at: key in self.is_name or start in marked
            for at, (key, (start, _)) in enumerate(zip(words.keys, words.spans, strict=True))
            if self.is_name.get(key, True) and key[0].isalpha() and not words.text[start].islower()
        }

    def has_new_name(self, words: Words) -> bool:
        return any(
            is_sure and words.keys[at] not in self.is_name for at, is_sure in self.names_in(words).items()
        )


def added_negations(languages: Sequence[Language], source: str, draft: str) -> list[Range]:
    """Where a draft denies, if its source does not."""
    words = Words.of(draft)
    found = [words.spans[at] for at, chance in languages[1].negations_in(words).items() if chance >= DENIES]
    chances = languages[0].negations_in(Words.of(source)).values() if found else ()
    return found if max(chances, default=0) < DENIES / 2 else []


def digits_in(words: Words) -> dict[int, int | str]:
    """The position of each number in digits, with its value. One such as 3.5 or 3:16 stays text."""
    return {
        at: int(key) if key.isdecimal() and len(key) < 20 else key
        for at, key in enumerate(words.keys)
        if key[0].isdecimal()
    }


class Texts:
    """One side of the pairs, cut up once, so that a language can be learned from any of its rows."""

    def __init__(self, texts: Sequence[Words]) -> None:
        words, found = Vocabulary.learn(list(dict.fromkeys(each.keys)) for each in texts)
        self.words, self.has_word = words.tokens, found.matrix(len(words))
        commonest = {self.words[each] for each in np.argsort(-self.has_word.sum(0))[:60]}
        shares = [np.mean([word in commonest for word in each["common"].split()]) for each in _seeds()]
        self.seeds = _seeds()[np.argmax(shares)] if max(shares) > 0.5 else {}
        self.listed = {
            f"<{word}>".replace("<*", "").replace("*>", ""): chance
            for kind, chance in (("negations", 0.95), ("hedges", 0.4))
            for word in self.seeds.get(kind, "").split()
        }
        values = zip(self.seeds.get("numbers", "").split(), _SEEDED_VALUES, strict=False)
        self.numbers = {form: value for forms, value in values for form in forms.split("/") if form != "-"}
        self.runs, in_words = Vocabulary.learn(map(_runs, self.words))
        self.in_word = in_words.matrix(len(self.runs))
        chances = np.array([self.listed.get(run, 0) for run in self.runs.tokens])
        self.denies, self.hedges = (self.has_word @ (self.in_word @ (chances > x)) > 0 for x in (DENIES, 0))
        marked = map(_marked_keys, texts)
        lower = (
            {key for key, (start, _) in zip(each.keys, each.spans, strict=True) if each.text[start].islower()}
            for each in texts
        )
        self.is_marked, self.is_lower = (
            words.encode(list(map(list, x))).matrix(len(words)) for x in (marked, lower)
        )


def learn_languages(sides: Sequence[Texts], is_kept: Floats, aligner: WordAligner) -> list[Language]:
    """From the pairs at which `is_kept` is 1. The aligner has learned from those alone."""
    names, nouns = zip(*(_names(side, is_kept) for side in sides), strict=True)
    languages = []
    for side, translations in enumerate(_usual_translations(aligner)):
        own, other = sides[side], sides[1 - side]
        numbers = {
            word: value
            for word, its in translations.items()
            if word.isalpha() and (value := other.numbers.get(its))
        }
        is_name = {word: True for word, its in translations.items() if names[1 - side].get(its)} | names[side]
        negations = _negations(own, other, is_kept)
        languages.append(Language(own.listed, negations, own.numbers or numbers, is_name, nouns[side]))
    return languages


def _negations(texts: Texts, other: Texts, is_kept: Floats) -> dict[str, float]:
    """The weights of runs that best foretell the other side's listed negations, where this side has none.

    Each word negates with a chance that is logistic in its runs, and one such word is enough (a noisy OR).
    """
    from scipy.optimize import minimize
    from scipy.special import expit

    rows = np.flatnonzero(is_kept * ~texts.hedges * (other.denies | ~other.hedges))
    has_word, is_negated = texts.has_word[rows], other.denies[rows]
    runs = np.flatnonzero(is_negated @ has_word @ texts.in_word > 1)
    in_word = texts.in_word[:, runs]

    def loss(weights: Floats) -> tuple[float, Floats]:
        log_odds = RARE + in_word @ weights
        rates = has_word @ np.logaddexp(0, log_odds) + FAINT
        slopes = np.where(is_negated, -1 / np.expm1(rates.clip(max=50)), 1)
        costs = np.where(is_negated, -np.log(-np.expm1(-rates)), rates)
        gradient = (slopes @ has_word * expit(log_odds)) @ in_word
        return costs.sum() + weights @ weights, gradient + 2 * weights

    if not len(runs):
        return {}
    best = minimize(loss, np.zeros(len(runs)), jac=True, method="L-BFGS-B", options={"maxiter": 40})
    weights = zip(runs, best.x.round(1).tolist(), strict=True)
    return {texts.runs.tokens[run]: weight for run, weight in weights if weight}


def _names(texts: Texts, is_kept: Floats) -> tuple[dict[str, bool], bool]:
    """A name is capitalised inside a sentence, and seldom in lower case. Also whether nouns are, too."""
    marked, lower = is_kept @ texts.is_marked, is_kept @ texts.is_lower
    nouns = capitalises_nouns(marked.sum(), marked.sum() + lower.sum())
    is_known = (lower > 0) | ((marked > 0) & (not nouns))
    return {
        texts.words[word]: bool(marked[word] > 5 * lower[word] and not nouns)
        for word in np.flatnonzero(is_known)
    }, nouns


def _usual_translations(aligner: WordAligner) -> list[dict[str, str]]:
    """For each side, the words that are linked to one and the same word in most of their uses."""
    words = aligner.sources.tokens, aligner.targets.tokens
    uses = aligner.source_counts, aligner.target_counts
    return [
        {
            words[side][link[side]]: words[1 - side][link[1 - side]]
            for link in aligner.links.T[aligner.link_counts > uses[side][aligner.links[side]] / 2].tolist()
        }
        for side in (0, 1)
    ]


def _marked_keys(words: Words) -> set[str]:
    marked = marked_names(words.text)
    return {key for key, (start, _) in zip(words.keys, words.spans, strict=True) if start in marked}


@lru_cache(CACHED_WORDS)
def _runs(word: str) -> list[str]:
    """The word, and its shorter runs of letters, which may be affixes."""
    marked = f"<{word}>"
    runs = (marked[at : at + size] for size in (3, 4, 5) for at in range(len(marked) - size + 1))
    return list(dict.fromkeys([marked, *runs]))


@cache
def _seeds() -> list[dict[str, str]]:
    return list(tomllib.loads(files(__package__).joinpath("seeds.toml").read_text("utf-8")).values())
