"""How the target language is punctuated. Each rule is read off the pairs when an output first needs it."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import regex

from fewpair.common.types import Pair
from fewpair.text.policy import PRIOR_COUNT, Policy
from fewpair.text.protected import TAG
from fewpair.text.restoring.pairs import Marks, brackets_in, quotes_in
from fewpair.text.scripts import SENTENCE_MARKS
from fewpair.text.tokens.casing import IN_CAPITALS, Truecaser, opening
from fewpair.text.words import LETTERS

MIN_SHARE = 0.25  # Of the chances for it, for a way of writing to be a convention.
CLOSERS = r"""[\p{Pe}\p{Pf}\p{Pi}"'\s\0]*"""
_TAG = regex.compile(TAG)
END = regex.compile(rf"(?r)(?P<mark>[{SENTENCE_MARKS}…]++){CLOSERS}")
ODD_SPACING = re.compile(r" [,.;:!?](?![.\d\0()-])|[,;](?=[^\W\d])")


@dataclass(eq=False)
class Conventions:
    pairs: Sequence[Pair]
    policy: Policy
    source_cases: Truecaser

    def closing_mark(self, mark: str) -> str | None:
        """What the targets end in where their sources end in `mark`, which may be "". None if unknown."""
        if not self.policy.restores_end_mark:
            return None
        if mark in self._ends:
            return self._ends[mark].most_common(1)[0][0]
        ends: Counter[str] = sum((each for source, each in self._ends.items() if source), Counter())
        return mark if 2 * ends[""] < ends.total() else None

    @cached_property
    def _ends(self) -> dict[str, Counter[str]]:
        ends: defaultdict[str, Counter[str]] = defaultdict(Counter)
        for source, target in self.pairs:
            wanted, found = END.match(source), END.match(target)
            if wanted or source[-1:].isalnum():
                ends[wanted["mark"] if wanted else ""][found["mark"] if found else ""] += 1
        return dict(ends)

    def avoids(self, spacing: str) -> bool:
        """Whether the targets space the mark otherwise than a match of `ODD_SPACING`. French has " ?"."""
        found, marks = self._spacings
        return found[spacing] < MIN_SHARE * marks[spacing.strip()]

    @cached_property
    def _spacings(self) -> tuple[Counter[str], Counter[str]]:
        text = "\n".join(target for _, target in self.pairs)
        return Counter(ODD_SPACING.findall(text)), Counter(text)

    @cached_property
    def carries(self) -> dict[Callable[[str], Marks], bool]:
        """Whether targets have quotes, and brackets, where their sources do."""
        carried: dict[Callable[[str], Marks], bool] = {}
        for marks_in in quotes_in, brackets_in:
            has = [
                bool(marks_in(target).certain) for source, target in self.pairs if marks_in(source).certain
            ]
            carried[marks_in] = sum(has) + PRIOR_COUNT >= MIN_SHARE * (len(has) + PRIOR_COUNT)
        return carried

    @cached_property
    def quotes(self) -> list[tuple[str, str]]:
        """The targets' opening and closing quotes, commonest first."""
        found = (quotes_in(_TAG.sub("", target)) for _, target in self.pairs)
        styles = Counter((first.char, last.char) for marks in found for first, last in marks.pairs)
        return [style for style, count in styles.most_common() if count >= MIN_SHARE * styles.total()]

    @cached_property
    def sources_open_with_capitals(self) -> bool:
        """Then a source that does not continues a sentence."""
        return 2 * sum(opening(source) == "upper" for source, _ in self.pairs) > len(self.pairs)

    @cached_property
    def source_capitals(self) -> set[str]:
        """The words that some source has in capitals."""
        return {word for source, _ in self.pairs for word in IN_CAPITALS.findall(source)}

    @cached_property
    def usual_forms(self) -> dict[str, str]:
        """For a target word in capitals, its commonest other form inside a sentence."""
        words = Counter(word for _, target in self.pairs for word in LETTERS.findall(target)[1:])
        return {word.upper(): word for word, _ in reversed(words.most_common()) if not word.isupper()}

    @cached_property
    def has_dotless_i(self) -> bool:
        """In Turkish and its kin, the capital of i is İ."""
        return 10 * sum("ı" in target for _, target in self.pairs) > len(self.pairs)
