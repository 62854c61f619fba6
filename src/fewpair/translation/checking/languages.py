"""Each side's negations, number words and names, which are learned through the other side.

`seeds.toml` has the negations and numbers of some widely used languages. One such side is enough.
"""

import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import Any

import numpy as np
import regex

from fewpair.common.compute import Floats
from fewpair.phrase_based.word_aligner import WordAligner
from fewpair.scoring.coverage import incidence
from fewpair.text.tokens.vocabulary import Vocabulary
from fewpair.text.words import Words

DENIES, HEDGES = 0.6, 0.3
"""The least chance, given a negation or a hedge, that a translation has a negation."""
MAX_CAPITALISED = 0.22  # Of the words. German, which capitalises nouns, has 0.3.
_SEEDED_VALUES = [*range(1, 21), *range(30, 101, 10), 1000, 10**6, *range(200, 1000, 100)]
_INSIDE_SENTENCE = regex.compile(r"(?<=[\p{L}\p{M}\d][,;]?[ -]\(?)")


@dataclass(eq=False)
class Language:
    """Words are keys of `Words`."""

    negations: dict[str, float]
    """Runs of letters, in which < and > are a word's edges. Each has the chance of a negated translation."""
    numbers: dict[str, int]
    is_name: dict[str, bool]
    capitalises_nouns: bool

    def negations_in(self, words: Words) -> dict[int, float]:
        """The position of each word that denies or hedges, with that chance."""
        whole = "".join(f"<{key}>" for key in words.keys)
        cues = sorted((chance, cue) for cue, chance in self.negations.items() if cue in whole)
        return {at: chance for chance, cue in cues for at, key in enumerate(words.keys) if cue in f"<{key}>"}

    def numbers_in(self, words: Words) -> dict[int, int | str]:
        """The position of each number in words or digits, with its value."""
        return {
            at: self.numbers[key] for at, key in enumerate(words.keys) if key in self.numbers
        } | digits_in(words)

    def names_in(self, words: Words) -> list[int]:
        """A new word is a name if it is capitalised inside a sentence."""
        return [
            at
            for at, key in enumerate(words.keys)
            if not words.text[words.spans[at][0]].islower()
            and self.is_name.get(key, not self.capitalises_nouns and _is_marked(words, at))
        ]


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
        self.words, self.has_word = words.tokens, incidence(found, len(words))
        commonest = {self.words[each] for each in np.argsort(-self.has_word.sum(0))[:60]}
        shares = [np.mean([word in commonest for word in each["common"].split()]) for each in _seeds()]
        self.seeds = _seeds()[np.argmax(shares)] if max(shares) > 0.5 else {}
        self.seeded = {
            f"<{word}>".replace("<*", "").replace("*>", ""): chance
            for kind, chance in (("negations", 0.95), ("hedges", 0.5))
            for word in self.seeds.get(kind, "").split()
        }
        self.runs, in_words = Vocabulary.learn(_runs(word) for word in self.words)
        self.has_run = (self.has_word @ incidence(in_words, len(self.runs))).sign().tocsc()
        marked = ({each.keys[at] for at in range(len(each.keys)) if _is_marked(each, at)} for each in texts)
        lower = (
            {key for key, (start, _) in zip(each.keys, each.spans, strict=True) if each.text[start].islower()}
            for each in texts
        )
        self.is_marked, self.is_lower = (
            incidence(words.encode(list(map(list, x))), len(words)) for x in (marked, lower)
        )


def learn_languages(sides: Sequence[Texts], is_kept: Floats, aligner: WordAligner) -> list[Language]:
    """From the pairs at which `is_kept` is 1. The aligner has learned from those alone."""
    cues = [side.seeded for side in sides]
    for _ in range(2):  # What one side has learned then tells the other which pairs deny.
        is_negated = [_is_negated(side, own | side.seeded) for side, own in zip(sides, cues, strict=True)]
        cues = [_negations(side, is_kept, other) for side, other in zip(sides, is_negated[::-1], strict=True)]
    numbers = [
        {
            form: value
            for forms, value in zip(side.seeds.get("numbers", "").split(), _SEEDED_VALUES, strict=False)
            for form in forms.split("/")
            if form != "-"
        }
        for side in sides
    ]
    names, nouns = zip(*(_names(side, is_kept) for side in sides), strict=True)
    languages = []
    for side, translations in enumerate(_usual_translations(aligner)):
        values = {
            word: value
            for word, theirs in translations.items()
            if word.isalpha() and (value := numbers[1 - side].get(theirs)) and not numbers[side]
        }
        is_name = names[side] | {
            word: True
            for word, theirs in translations.items()
            if names[1 - side].get(theirs) and word not in names[side]
        }
        languages.append(Language(cues[side], values | numbers[side], is_name, nouns[side]))
    return languages


def _negations(texts: Texts, is_kept: Floats, is_negated: Floats) -> dict[str, float]:
    """A decision list: the seeds, and then the runs of letters that best foretell the negations left."""
    cues: dict[str, float] = {}
    left, has = is_kept.copy(), texts.has_run

    def add(cue: str, prior: float) -> None:
        rows = _rows_with(texts, [cue])
        cues[cue] = round(float((left @ (rows * is_negated) + 2 * prior) / (left @ rows + 2)), 2)
        left[rows] = 0

    for cue, prior in texts.seeded.items():
        add(cue, prior)
        cues[cue] = cues[cue] if prior > DENIES else float(np.clip(cues[cue], HEDGES, prior))
    for least in 0.8, DENIES, HEDGES:
        while 0 < left @ is_negated < left.sum():
            hits, uses, usual = (left * is_negated) @ has, left @ has, left @ is_negated / left.sum()
            runs = np.flatnonzero((hits > 2) & (hits >= least * uses))
            hits, misses, uses = hits[runs], (uses - hits)[runs], uses[runs]
            gains = hits * np.log(hits / uses / usual) + misses * np.log(misses.clip(1) / uses / (1 - usual))
            gains[hits < usual * uses] = 0
            if gains.max(initial=0) < np.log(has.shape[1]):  # Among so many runs, chance would give as much.
                break
            add(texts.runs.tokens[runs[gains.argmax()]], least)
    return {cue: chance for cue, chance in cues.items() if chance >= HEDGES}


def _is_negated(texts: Texts, cues: Mapping[str, float]) -> Floats:
    return np.array(_rows_with(texts, [cue for cue, chance in cues.items() if chance >= DENIES]), float)


def _rows_with(texts: Texts, cues: Sequence[str]) -> Any:
    columns = [texts.runs.ids[cue] for cue in cues if cue in texts.runs.ids]
    return texts.has_run[:, columns].sum(1) > 0


def _names(texts: Texts, is_kept: Floats) -> tuple[dict[str, bool], bool]:
    """A name is capitalised inside a sentence, and seldom in lower case. Also whether nouns are, too."""
    marked, lower = is_kept @ texts.is_marked, is_kept @ texts.is_lower
    nouns = bool(marked.sum() > MAX_CAPITALISED * (marked.sum() + lower.sum()))
    is_known = (lower > 0) | ((marked > 0) & (not nouns))
    return {
        texts.words[word]: bool(marked[word] > 2 * lower[word] and not nouns)
        for word in np.flatnonzero(is_known)
    }, nouns


def _usual_translations(aligner: WordAligner) -> list[dict[str, str]]:
    """For each side, the words that are linked to one and the same word in most of their uses."""
    words, uses = (
        (aligner.sources.tokens, aligner.targets.tokens),
        (aligner.source_counts, aligner.target_counts),
    )
    return [
        {
            words[side][link[side]]: words[1 - side][link[1 - side]]
            for link in aligner.links.T[aligner.link_counts > uses[side][aligner.links[side]] / 2].tolist()
        }
        for side in (0, 1)
    ]


def _is_marked(words: Words, at: int) -> bool:
    start, end = words.spans[at]
    return words.text[start].isupper() and end - start > 1 and bool(_INSIDE_SENTENCE.match(words.text, start))


def _runs(word: str) -> list[str]:
    """The word, and its shorter runs of letters, which may be affixes."""
    marked = f"<{word}>"
    runs = (marked[at : at + size] for size in (3, 4, 5) for at in range(len(marked) - size + 1))
    return list(dict.fromkeys([marked, *runs]))


@cache
def _seeds() -> list[dict[str, str]]:
    return list(tomllib.loads(files(__package__).joinpath("seeds.toml").read_text("utf-8")).values())
