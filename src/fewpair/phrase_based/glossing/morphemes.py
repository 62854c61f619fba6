"""Glosses a word that the pairs lack, by cutting it into morphemes that they have.

Training finds the letters that each part of a gloss stands for, as in tq/RL + ama/rest + pe/COS. A new word
is cut into the sequence of such units that an n-gram model likes best (Bisani and Ney 2008).
"""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from fewpair.common.mapped import evenly
from fewpair.common.types import Pair
from fewpair.ngram.kneser_ney import estimate_ngrams
from fewpair.ngram.model import NgramModel, advance
from fewpair.text.tokens.vocabulary import END, RESERVED, UNKNOWN, Vocabulary
from fewpair.text.words import LONGEST_WORD

# Set on the dev file of gloss-ntu.
ROUNDS, ORDER = 5, 3
NO_LETTERS, LETTER = 0.02, 0.08
UNKNOWN_LETTER, MIN_STEM = -2.0, 2
NAME = 4.0  # In favour of copying a whole word that is capitalised inside a sentence.
LONGEST_MORPHEME, MAX_WORDS = 16, 20_000
_PART = re.compile(r"[-=]?[^-=]+")
_BOUNDARIES = "-="


class Analysis(NamedTuple):
    score: float
    gloss: str


@dataclass(eq=False)
class Segmenter:
    units: Vocabulary
    """Each is a morpheme's letters, a space, and its gloss with the boundary before it."""
    ngrams: NgramModel

    @classmethod
    def learn(cls, glossed: Sequence[Pair]) -> "Segmenter":
        """From distinct words, each with a gloss."""
        words = [(_letters(word), _parts(gloss)) for word, gloss in evenly(glossed, MAX_WORDS)]
        words = [(letters, parts) for letters, parts in words if parts and 0 < len(letters) <= LONGEST_WORD]
        units, sequences = Vocabulary.learn(map(_units, _cut_all(words)))
        return cls(units, estimate_ngrams(sequences, len(units), ORDER))

    def analyse(self, word: str, is_name: bool = False) -> Analysis:
        """A stem that is no known morpheme stands for itself."""
        if not any(map(str.isalpha, word)):
            return Analysis(0.0, word)
        letters, automaton = _letters(word), self.ngrams.automaton
        if not 0 < len(letters) <= LONGEST_WORD:
            return Analysis(UNKNOWN_LETTER * LONGEST_WORD, word)
        tables = automaton.states, automaton.arcs
        best: list[dict[int, Analysis]] = [{automaton.start: Analysis(0, "")}, *({} for _ in letters)]
        for start in range(len(letters)):
            for end, unit, gloss, cost in self._morphemes(letters, start):
                whole_name = is_name and unit == UNKNOWN and end - start == len(letters)
                bonus = NAME if whole_name else 0
                for state, before in best[start].items():
                    score, after = advance(*tables, state, unit)
                    found = Analysis(before.score + score + cost + bonus, before.gloss + gloss)
                    best[end][after] = max(found, best[end].get(after, found))
        score, gloss = max(
            (each.score + advance(*tables, state, END)[0], each.gloss) for state, each in best[-1].items()
        )
        return Analysis(score, word if gloss[1:] == letters else gloss[1:])

    def _morphemes(self, letters: str, start: int) -> Iterator[tuple[int, int, str, float]]:
        """The end, the unit, the gloss and the further cost of each that may begin at `start`."""
        for end in range(start + 1, len(letters) + 1):
            for unit, gloss in self._by_letters.get(letters[start:end], ()):
                yield end, unit, gloss, 0.0
            if end - start >= min(MIN_STEM, len(letters)):
                yield end, UNKNOWN, f"-{letters[start:end]}", UNKNOWN_LETTER * (end - start)

    @cached_property
    def _by_letters(self) -> dict[str, list[tuple[int, str]]]:
        found = defaultdict(list)
        for unit, token in enumerate(self.units.tokens[len(RESERVED) :], len(RESERVED)):
            letters, _, gloss = token.partition(" ")
            found[letters].append((unit, gloss))
        return dict(found)


def _letters(word: str) -> str:
    return "".join(char for char in word.lower() if char not in _BOUNDARIES)


def _parts(gloss: str) -> list[str]:
    return _PART.findall(f"-{gloss}")


def _units(cut: Sequence[tuple[str, str]]) -> list[str]:
    """A part of the gloss that has no letters joins its neighbour."""
    units: list[str] = []
    waiting = ""
    for letters, part in cut:
        if letters:
            units.append(f"{letters} {waiting}{part}")
            waiting = ""
        elif units:
            units[-1] += part
        else:
            waiting += part
    return units


def _cut_all(words: Sequence[tuple[str, list[str]]]) -> list[list[tuple[str, str]]]:
    """Each word in turn takes its likeliest cut, given those of all the others.

    At first a part of a gloss is credited with every run of letters of the words that it occurs in.
    """
    cuts = [[(run, part) for part in parts for run in _runs(letters, parts)] for letters, parts in words]
    counts = Counter(unit for cut in cuts for unit in cut)
    for step in range(ROUNDS):
        latest = []
        for (letters, parts), cut in zip(words, cuts, strict=True):
            counts.subtract(cut)
            latest.append(_best_cut(letters, parts, counts))
            counts.update(latest[-1] if step else cut)
        cuts = latest
        counts = Counter(unit for cut in cuts for unit in cut)
    return cuts


def _runs(letters: str, parts: Sequence[str]) -> set[str]:
    if len(parts) == 1:
        return {letters}
    size = len(letters)
    return {
        letters[at:end] for at in range(size) for end in range(at + 1, min(at + LONGEST_MORPHEME, size) + 1)
    }


def _best_cut(letters: str, parts: Sequence[str], counts: Counter[tuple[str, str]]) -> list[tuple[str, str]]:
    """p(letters | part) is smoothed with a model that draws letters at random."""
    best: dict[int, tuple[float, list[tuple[str, str]]]] = {0: (0.0, [])}
    for number, part in enumerate(parts, 1):
        reached: dict[int, tuple[float, list[tuple[str, str]]]] = {}
        for start, (before, cut) in best.items():
            for end in range(len(letters) if number == len(parts) else start, len(letters) + 1):
                unit = letters[start:end], part
                at_random = LETTER ** (end - start) if end > start else NO_LETTERS
                score = before + math.log(counts.get(unit, 0) + at_random)
                if end not in reached or score > reached[end][0]:
                    reached[end] = score, [*cut, unit]
        best = reached
    return best[len(letters)][1]
