"""Capital letters: taken off where they only mark the start of a sentence, and put back on the output."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import regex

from fewpair.common.types import Pair, Range
from fewpair.text.edits import Edit
from fewpair.text.protected import find_spans
from fewpair.text.words import WORD

MIN_SHARE_OF_A_FORM = 0.1
_OTHER_APOSTROPHE = str.maketrans("'’", "’'")
IN_CAPITALS = regex.compile(r"\p{Lu}(?<!\w.)\p{Lu}++\b")
_FIRST_LETTER = regex.compile(r"""[\s\p{Pi}\p{Pf}\p{Ps}"'¿¡–—]*(?:<[^<>]*>[\s♩-♬]*)*(\p{L})""")


@dataclass(eq=False)
class Truecaser:
    forms: dict[str, list[str]]
    """The usual forms of each lower-cased word, commonest first."""

    @classmethod
    def learn(cls, inner: Mapping[str, int], first: Mapping[str, int]) -> "Truecaser":
        """Learn from counts of words inside lines and at their starts. The starts only break ties."""
        curly, straight = (sum(count for word, count in inner.items() if mark in word) for mark in "’'")
        apostrophes = ("'", "’") if curly > straight else ("’", "'")
        counts: defaultdict[str, Counter[str]] = defaultdict(Counter)
        for written, count in inner.items():
            word = written.replace(*apostrophes)
            counts[word.lower()][word] += count
        openers = (word.replace(*apostrophes) for word in sorted(first, key=first.__getitem__))
        forms = {word.lower(): [word] for word in openers}
        for lower, seen in counts.items():
            least = MIN_SHARE_OF_A_FORM * seen.total()
            ranked = [form for form, _ in seen.most_common()]
            forms[lower] = ranked[:1] + [form for form in ranked[1:] if seen[form] >= least]
        return cls(forms)

    def usual(self, word: str, is_first: bool) -> str:
        forms = self._forms_of(word)
        if forms is None or forms[0] == word:
            return word
        if not is_first:
            for spelling in word, word.translate(_OTHER_APOSTROPHE):
                if spelling in forms:
                    return spelling
        return forms[0]

    def is_shouted(self, text: str) -> bool:
        """Whether a text is in capitals, though some of its words usually are not. "NATO" is not shouted."""
        if not text.isupper():
            return False
        words = WORD.findall(text)
        known = [forms for word in words if len(word) > 1 and (forms := self._forms_of(self._lowered(word)))]
        if len(words) == 1 and known and words[0] in known[0]:
            return False
        return any(not forms[0].isupper() for forms in known)

    def recased(self, shouted: str) -> list[Edit]:
        """The edits that put each word of a text in capitals in its usual case."""
        edits = [
            Edit(word.start(), word.end(), self.usual(self._lowered(word[0]), True))
            for word in WORD.finditer(shouted)
        ]
        if _FIRST_LETTER.match(shouted):
            edits[0] = edits[0]._replace(text=capitalised(edits[0].text))
        return edits

    def stressed(self, text: str) -> list[Range]:
        """Where an ordinary word is in capitals, as in "do NOT run"."""
        return [
            word.span() for word in IN_CAPITALS.finditer(text) if not self.usual(word[0], False).isupper()
        ]

    def _lowered(self, word: str) -> str:
        """Capitals hide the difference of ß and ss, and of Turkish ı and i."""
        spellings = [
            word.lower(),
            word.lower().replace("ss", "ß"),
            word.replace("I", "ı").replace("İ", "i").lower(),
        ]
        return next(filter(self.knows, spellings), spellings[0])

    def knows(self, word: str) -> bool:
        return self._forms_of(word) is not None

    def _forms_of(self, word: str) -> list[str] | None:
        lower = word.lower()
        return self.forms.get(lower) or (
            None if lower.isalpha() else self.forms.get(lower.translate(_OTHER_APOSTROPHE))
        )


@dataclass(eq=False)
class Capitals:
    """Whether an output opens with a capital, for each way in which its source can open."""

    after: dict[str, bool]

    @classmethod
    def learn(cls, pairs: Iterable[Pair]) -> "Capitals":
        seen = Counter((opening(source), opening(target)) for source, target in pairs)
        # Without evidence, the output follows the source.
        seen["upper", "upper"] += 1
        return cls({how: seen[how, "upper"] > seen[how, "lower"] for how in ("upper", "lower", "none")})

    @classmethod
    def learn_unpaired(cls, sources: Sequence[str], targets: Sequence[str]) -> "Capitals":
        """Outputs open as most targets do, unless their source is in lower case and most sources are not."""
        source_does, target_does = (
            sum(opening(line) == "upper" for line in lines[:1000]) > len(lines[:1000]) / 2
            for lines in (sources, targets)
        )
        return cls({"upper": target_does, "lower": target_does and not source_does, "none": target_does})

    def wanted(self, source: str) -> bool:
        return self.after[opening(source)]


def capitalised(text: str) -> str:
    """A word that already holds a capital, such as "iPhone", is left alone, and so is an address or code."""
    at = _first_letter(text)
    if at is None or text[at + 1 : at + 2].isupper():
        return text
    word = text[at:].partition(" ")[0]
    if not word.isalpha() and any(span.start == 0 for span in find_spans(word)):
        return text
    return text[:at] + text[at].title() + text[at + 1 :]


def opening(text: str) -> str:
    """The case of a text's first letter: "upper", "lower" or "none"."""
    at = _first_letter(text)
    letter = "" if at is None else text[at]
    return "upper" if letter.istitle() else "lower" if letter.islower() else "none"


def _first_letter(text: str) -> int | None:
    if text[:1].isalpha():
        return 0
    match = _FIRST_LETTER.match(text)
    return match.start(1) if match else None
