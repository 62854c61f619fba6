"""Recognises new names in a source, and spells each in the target language."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import repeat
from typing import Protocol

from fewpair.text.casing import Truecaser
from fewpair.text.tokeniser import GLUE, Token


class Speller(Protocol):
    def spell(self, names: Sequence[str]) -> list[str]: ...


@dataclass(eq=False)
class Names:
    """A logistic regression tells names from other words that the pairs lack, such as German nouns."""

    known: list[str]
    """Lower-cased words that the pairs or a word list teach."""
    weights: dict[str, float]
    spellings: dict[str, str]
    """The translations of the names that were found in the pairs."""
    source_cases: Truecaser
    target_cases: Truecaser
    habits: dict[str, list[str]]
    """Features of a word's uses in the unpaired text, such as the word that most often stands before it."""
    caseless: bool
    """The source has no capitals, so that any new word may be a name."""
    transliterator: Speller | None = None
    """Without one, names are copied."""

    def find(self, words: Sequence[Token]) -> list[int]:
        """The places of the new names."""
        found: list[int] = []
        for at, word in enumerate(words):
            after_name = bool(found) and found[-1] == at - 1
            if self.may_be_name(word) and (after_name or word.written.lower() not in self._known):
                weights = map(self.weights.get, self.features(words, at, after_name), repeat(0))
                if word.written in self.spellings or sum(weights) > 0:
                    found.append(at)
        return found

    def spell(self, names: Sequence[str]) -> dict[str, str]:
        new = [name for name in dict.fromkeys(names) if name not in self.spellings]
        spelled = self.transliterator.spell(new) if self.transliterator else new
        taught = {name: self.spellings[name] for name in names if name in self.spellings}
        return taught | dict(zip(new, spelled, strict=True))

    def knowing(self, sources: Iterable[Sequence[Token]]) -> "Names":
        """After more pairs. A word that they hold twice is no longer new."""
        uses = Counter(word.written.lower() for words in sources for word in words)
        return replace(
            self,
            known=list(dict.fromkeys([*self.known, *(word for word, count in uses.items() if count > 1)])),
        )

    def may_be_name(self, word: Token) -> bool:
        initial = word.written[:1]
        return (initial.isupper() or (self.caseless and initial.isalpha())) and word.form[0].isalpha()

    def features(self, words: Sequence[Token], at: int, after_name: bool) -> Iterator[str]:
        word = words[at].written
        before, after = (
            words[place] if 0 <= place < len(words) else Token("", "") for place in (at - 1, at + 1)
        )
        is_inner = before.written[:1].isalnum() or before.written == ","
        source_case = usual_case(self.source_cases, word)
        yield "any"
        yield from self.habits.get(word, ["unseen"])
        yield f"inner={is_inner}"
        yield f"source={source_case}, inner={is_inner}"
        yield f"target={usual_case(self.target_cases, word)}"
        yield f"after name={after_name}, known={word.lower() in self._known}"
        yield f"ending={word[-2:]}"
        yield f"ending={word[-3:]}"
        yield f"last part={self._is_noun_like(word)}"
        yield f"length={min(len(word) // 3, 4)}"
        yield f"capitals={word.isupper()}, hyphen={'-' in word}"
        for side, neighbour in ("before", before), ("after", after):
            is_new = neighbour.written.lower() not in self._known
            yield f"{side}={neighbour.form.strip(GLUE)}"
            yield f"{side} capital={neighbour.form[:1].isupper()}, new={is_new}"
            yield f"{side} in target={usual_case(self.target_cases, neighbour.written)}"
        yield f"before ending={before.written[-2:]}"

    def _is_noun_like(self, word: str) -> bool:
        """Whether it ends in a known word, as a compound does."""
        return any(word[at:].lower() in self._known for at in range(3, len(word) - 3))

    @cached_property
    def _known(self) -> frozenset[str]:
        return frozenset(self.known)


def usual_case(cases: Truecaser, word: str) -> str:
    forms = cases.forms.get(word.lower())
    if forms is None:
        return "unseen"
    return "lower" if forms[0].islower() else "mixed" if any(map(str.islower, forms)) else "upper"
