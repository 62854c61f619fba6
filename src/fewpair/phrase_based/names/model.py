"""Recognises new names in a source, and spells each in the target language."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from itertools import repeat
from typing import Any, Protocol

from fewpair.common.compute import CACHED_WORDS
from fewpair.text.tokens.casing import Truecaser
from fewpair.text.tokens.tokeniser import GLUE, Token

_EDGE = Token("", "")


class Speller(Protocol):
    def spell(self, names: Sequence[str]) -> list[str]: ...


@dataclass(eq=False)
class Names:
    """A logistic regression tells names from other words that the pairs lack, such as German nouns."""

    known: list[str]
    """Lower-cased words that the pairs or a word list hold."""
    weights: dict[str, float]
    spellings: dict[str, str]
    """The translations of the names that were found in the pairs."""
    source_cases: Truecaser
    target_cases: Truecaser
    patterns: dict[str, str]
    """Features of a word's uses in the unpaired text, such as its usual neighbours, one on each line."""
    caseless: bool
    """The source has no capitals, so that any new word may be a name."""
    transliterator: Speller | None = None
    """Without one, names are copied."""

    def find(self, words: Sequence[Token]) -> list[int]:
        """The places of the new names."""
        found: list[int] = []
        for at, word in enumerate(words):
            if not (self.caseless or word.written[:1].isupper()):  # Spares most words the tests below.
                continue
            after_name = bool(found) and found[-1] == at - 1
            if (after_name or word.written.lower() not in self._known) and self.may_be_name(word):
                weights = (self._weight(*group) for group in self._groups(words, at, after_name))
                if word.written in self.spellings or sum(weights) > 0:
                    found.append(at)
        return found

    def spell(self, names: Sequence[str]) -> dict[str, str]:
        new = [name for name in dict.fromkeys(names) if name not in self.spellings]
        spelled = self.transliterator.spell(new) if self.transliterator else new
        seen = {name: self.spellings[name] for name in names if name in self.spellings}
        return seen | dict(zip(new, spelled, strict=True))

    def knowing(self, sources: Iterable[Sequence[Token]]) -> "Names":
        """After more pairs. A word that they hold twice is no longer new."""
        uses = Counter(word.written.lower() for words in sources for word in words)
        repeated = [word for word, count in uses.items() if count > 1]
        return replace(self, known=list(dict.fromkeys(self.known + repeated)))

    def may_be_name(self, word: Token) -> bool:
        initial = word.written[:1]
        return (initial.isupper() or (self.caseless and initial.isalpha())) and word.form[0].isalpha()

    def features(self, words: Sequence[Token], at: int, after_name: bool) -> Iterator[str]:
        for features, *arguments in self._groups(words, at, after_name):
            yield from features(self, *arguments)

    @staticmethod
    def _groups(words: Sequence[Token], at: int, after_name: bool) -> list[tuple[Any, ...]]:
        """The features of the word and of each neighbour, as functions with their arguments."""
        before, after = words[at - 1] if at else _EDGE, words[at + 1] if at + 1 < len(words) else _EDGE
        is_inner = before.written[:1].isalnum() or before.written == ","
        return [
            (Names._of_word, words[at].written, is_inner, after_name),
            (Names._of_neighbour, "before", before),
            (Names._of_neighbour, "after", after),
        ]

    @cached_property
    def _weight(self) -> Callable[..., float]:
        """Of a group of features. Words and their neighbours come again and again."""
        return lru_cache(CACHED_WORDS)(
            lambda features, *given: sum(map(self.weights.get, features(self, *given), repeat(0)))
        )

    def _of_word(self, word: str, is_inner: bool, after_name: bool) -> list[str]:
        return [
            "any",
            *self.patterns.get(word, "unseen").split("\n"),
            f"inner={is_inner}",
            f"source={usual_case(self.source_cases, word)}, inner={is_inner}",
            f"target={usual_case(self.target_cases, word)}",
            f"after name={after_name}, known={word.lower() in self._known}",
            f"ending={word[-2:]}",
            f"ending={word[-3:]}",
            f"last part={self._is_noun_like(word)}",
            f"length={min(len(word) // 3, 4)}",
            f"capitals={word.isupper()}, hyphen={'-' in word}",
        ]

    def _of_neighbour(self, side: str, word: Token) -> list[str]:
        return [
            f"{side}={word.form.strip(GLUE)}",
            f"{side} capital={word.form[:1].isupper()}, new={word.written.lower() not in self._known}",
            f"{side} in target={usual_case(self.target_cases, word.written)}",
            *([f"before ending={word.written[-2:]}"] if side == "before" else []),
        ]

    def _is_noun_like(self, word: str) -> bool:
        """Whether it ends in a known word, as a compound does."""
        return not self._known.isdisjoint([word[at:].lower() for at in range(3, len(word) - 3)])

    @cached_property
    def _known(self) -> frozenset[str]:
        return frozenset(self.known)


def usual_case(cases: Truecaser, word: str) -> str:
    forms = cases.forms.get(word.lower())
    if forms is None:
        return "unseen"
    return "lower" if forms[0].islower() else "mixed" if any(map(str.islower, forms)) else "upper"
