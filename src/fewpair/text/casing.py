"""Capital letters: taken off where they only mark the start of a sentence, and put back on the output."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import regex

from fewpair.common.types import Pair

MIN_SHARE_OF_A_FORM = 0.1
_FIRST_LETTER = regex.compile(r"""[\s\p{Pi}\p{Pf}\p{Ps}"'¿¡–—]*(?:<[^<>]*>\s*)*(\p{L})""")


@dataclass(eq=False)
class Truecaser:
    forms: dict[str, list[str]]
    """The usual forms of each lower-cased word, commonest first."""

    @classmethod
    def learn(cls, inner: Mapping[str, int], first: Mapping[str, int]) -> "Truecaser":
        """Learn from counts of words inside lines and at their starts. The starts only break ties."""
        counts: defaultdict[str, Counter[str]] = defaultdict(Counter)
        for word, count in inner.items():
            counts[word.lower()][word] = count
        forms = {word.lower(): [word] for word in sorted(first, key=first.__getitem__)}
        for lower, seen in counts.items():
            least = MIN_SHARE_OF_A_FORM * seen.total()
            ranked = [form for form, _ in seen.most_common()]
            forms[lower] = ranked[:1] + [form for form in ranked[1:] if seen[form] >= least]
        return cls(forms)

    def usual(self, word: str, is_first: bool) -> str:
        forms = self.forms.get(word.lower())
        return word if forms is None or (word in forms and not is_first) else forms[0]


@dataclass(eq=False)
class Capitals:
    """Whether an output opens with a capital, for each way in which its source can open."""

    after: dict[str, bool]

    @classmethod
    def learn(cls, pairs: Iterable[Pair]) -> "Capitals":
        seen = Counter((_opening(source), _opening(target)) for source, target in pairs)
        # Without evidence, the output follows the source.
        seen["upper", "upper"] += 1
        return cls({how: seen[how, "upper"] > seen[how, "lower"] for how in ("upper", "lower", "none")})

    @classmethod
    def learn_unpaired(cls, sources: Sequence[str], targets: Sequence[str]) -> "Capitals":
        """Outputs open as most targets do, unless their source is in lower case against its own habit."""
        source_does, target_does = (
            sum(_opening(line) == "upper" for line in lines[:1000]) > len(lines[:1000]) / 2
            for lines in (sources, targets)
        )
        return cls({"upper": target_does, "lower": target_does and not source_does, "none": target_does})

    def wanted(self, source: str) -> bool:
        return self.after[_opening(source)]


def capitalised(text: str) -> str:
    """A word that already holds a capital, such as "iPhone", is left alone."""
    match = _FIRST_LETTER.match(text)
    if match is None or text[match.end() : match.end() + 1].isupper():
        return text
    at: int = match.start(1)
    return text[:at] + text[at].title() + text[at + 1 :]


def _opening(text: str) -> str:
    match = _FIRST_LETTER.match(text)
    letter = match.group(1) if match else ""
    return "upper" if letter.istitle() else "lower" if letter.islower() else "none"
