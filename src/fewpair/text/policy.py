"""How text is handled around a model. It is learned from the pairs, since jobs differ: a summary drops
numbers and reads a paragraph whole, and a cipher replaces numbers."""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise

import regex

from fewpair.common.mapped import evenly
from fewpair.common.types import Pair, Range, Term
from fewpair.text.protected import KINDS, Span, find_spans
from fewpair.text.segmenting.sentences import split_long, split_sentences

MIN_SHARE_COPIED = 0.6
MIN_SHARE_REWRITTEN = 0.02
MAX_NUMBERS_A_PAIR = 0.8
PRIOR_COUNT = 10  # Imagined spans of each kind, which decide where the pairs say little.
MAX_SENTENCE_WORDS, MIN_PARAGRAPH_WORDS = 60, 200
LETTERS_A_WORD = 20  # A bound, for text that has no spaces to cut at.
# These separate the summary benchmark (sentence compression) from the translation and spelling benchmarks.
MAX_SUMMARY_LENGTH, MIN_SUMMARY_OVERLAP = 0.7, 0.25
_AFTER_LINE_BREAK = re.compile(r"(?<=\n)")


@dataclass
class Policy:
    copy: list[str]
    """The kinds of protected span that come out once each, unchanged."""
    split_sentences: bool
    longest: int
    """Longer sentences are cut into pieces of this many words."""
    restores_end_mark: bool = False
    """An output has a closing mark, or none, as the targets of such sources have."""

    def __post_init__(self) -> None:
        if self.longest < 1:
            raise ValueError("the longest sentence has no words")

    @classmethod
    def learn(cls, pairs: Sequence[Pair]) -> "Policy":
        pairs = evenly(pairs)
        shortens = summarises(pairs)
        seen: Counter[str] = Counter()
        copied: Counter[str] = Counter()
        for source, target in pairs:
            for span in find_spans(source):
                if span.text.isprintable():  # Each language sets its own direction marks.
                    seen[span.kind] += 1
                    copied[span.kind] += span.text in target
        prior = 0 if shortens else PRIOR_COUNT  # Only a summary drops things by default.
        shares = {kind: (copied[kind] + prior) / (seen[kind] + PRIOR_COUNT) for kind in KINDS}
        copy = [kind for kind in KINDS if shares[kind] >= MIN_SHARE_COPIED]
        if not shortens:
            copy = [kind for kind in copy if kind != "code"] + ([] if rewrites_code(pairs) else ["code"])
        longest = max((len(source.split()) for source, _ in pairs), default=0)
        longest = max(2 * longest, MIN_PARAGRAPH_WORDS) if shortens else MAX_SENTENCE_WORDS
        return cls(copy, not shortens, longest, restores_end_mark=not shortens)

    @property
    def is_prose(self) -> bool:
        """Layout and punctuation carry over, as they do not in a summary or a cipher."""
        return self.split_sentences or {"tag", "placeholder", "number"} <= set(self.copy)

    def split(self, text: str) -> list[str]:
        """Sentences that concatenate to `text`."""
        return [text[start:end] for start, end in self.cut(text, find_spans(text, self.copy))]

    def cut(self, text: str, spans: Sequence[Span], cell_ends: Sequence[int] = ()) -> list[Range]:
        """The offsets of the sentences, and of the pieces of long ones. No cut falls inside a span."""
        most = LETTERS_A_WORD * self.longest
        lengths = [
            len(piece)
            for start, end in pairwise([0, *cell_ends, len(text)])
            for line in _AFTER_LINE_BREAK.split(text[start:end])
            for sentence in (split_sentences(line) if self.split_sentences else [line])
            for clause in split_long(sentence, self.longest)
            for piece in _cut(clause, most)
        ]
        starts, cuts = [span.start for span in spans], [0]
        for cut in accumulate(lengths):
            span = spans[index - 1] if (index := bisect_left(starts, cut)) else None
            if span is None or span.end <= cut:
                cuts.append(cut)
            elif span.end - cuts[-1] > most:  # Or a row of tags would never be cut.
                cuts.append(span.end)
        return [(start, end) for start, end in pairwise(cuts) if start < end]


@dataclass(frozen=True)
class SpelledNumbers:
    """Where the pairs write numbers as words, a model can spell only those that it has seen."""

    known: frozenset[str]

    @classmethod
    def learn(cls, pairs: Sequence[Pair]) -> "SpelledNumbers | None":
        """None if numbers are the job itself, or if the pairs turn them into other digits."""
        found = [(span.text, target) for source, target in pairs for span in find_spans(source, ["number"])]
        rewritten = sum(number not in target and any(map(str.isdigit, target)) for number, target in found)
        if not found or len(found) > MAX_NUMBERS_A_PAIR * len(pairs):
            return None
        if rewritten > (1 - MIN_SHARE_COPIED) * len(found):
            return None
        whole = Counter(number for number, _ in found if number.isdigit())
        parts = Counter(
            part for number, _ in found if not number.isdigit() for part in re.split(r"\D", number)
        )
        return cls(frozenset(number for number, count in whole.items() if count > max(1, parts[number])))

    def unknown(self, spans: Iterable[Span]) -> list[Term]:
        numbers = (span for span in spans if span.kind == "number" and span.text not in self.known)
        return [Term(span.start, span.end, span.text) for span in numbers]


def rewrites_code(pairs: Sequence[Pair]) -> bool:
    """What looks like code may be a side's own words, as the gloss "be.big" is."""
    are_copied = [
        span.text.partition("=")[0] in other  # The value of "--file=NAME" is often translated.
        for pair in pairs
        for text, other in (pair, pair[::-1])
        for span in find_spans(text, ["code"])
    ]
    is_often = are_copied.count(False) > MIN_SHARE_REWRITTEN * len(pairs) + 1
    return is_often and sum(are_copied) < MIN_SHARE_COPIED * len(are_copied)


def _cut(text: str, size: int) -> list[str]:
    """Never before a vowel sign or an accent."""
    return [text] if len(text) <= size else regex.findall(rf"(?s).{{1,{size}}}\p{{M}}{{0,9}}", text)


def summarises(pairs: Sequence[Pair]) -> bool:
    """Outputs are much shorter than their inputs, and in the same language."""
    pairs = evenly(pairs)
    sources = [source.lower().split() for source, _ in pairs]
    targets = [target.lower().split() for _, target in pairs]
    shared = sum(len(set(source) & set(target)) for source, target in zip(sources, targets, strict=True))
    length = sum(map(len, targets))
    return length < MAX_SUMMARY_LENGTH * sum(map(len, sources)) and shared > MIN_SUMMARY_OVERLAP * length
