"""How text is handled around a model. It is learned from the pairs, since jobs differ: a summary drops
numbers and reads a paragraph whole, and a cipher replaces numbers."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from fewpair.common.types import Pair
from fewpair.text.protected import KINDS, find_spans
from fewpair.text.sentences import split_long, split_sentences

SAMPLE = 5000
MIN_SHARE_COPIED = 0.6
MIN_SHARE_REWRITTEN = 0.02
PRIOR_COUNT = 10  # Imagined spans of each kind, which decide where the pairs say little.
MAX_SENTENCE_WORDS, MIN_PARAGRAPH_WORDS = 60, 200
LETTERS_A_WORD = 20  # A bound, for text that has no spaces to cut at.
# These part the summary benchmark (sentence compression) from the translation and spelling benchmarks.
MAX_SUMMARY_LENGTH, MIN_SUMMARY_OVERLAP = 0.7, 0.25
_AFTER_LINE_BREAK = re.compile(r"(?<=\n)")


@dataclass
class Policy:
    copy: list[str]
    """The kinds of protected span that come out once each, unchanged."""
    split_sentences: bool
    longest: int
    """Longer sentences are cut into pieces of this many words."""

    def __post_init__(self) -> None:
        if self.longest < 1:
            raise ValueError("the longest sentence has no words")

    @classmethod
    def learn(cls, pairs: Sequence[Pair]) -> "Policy":
        pairs = pairs[:SAMPLE]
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
            copy = [kind for kind in copy if kind != "code"] + ([] if _rewrites_code(pairs) else ["code"])
        longest = max((len(source.split()) for source, _ in pairs), default=0)
        return cls(
            copy, not shortens, max(2 * longest, MIN_PARAGRAPH_WORDS) if shortens else MAX_SENTENCE_WORDS
        )

    def split(self, text: str) -> list[str]:
        """Pieces that concatenate to `text`. No cut falls inside a protected span."""
        pieces = [
            piece
            for line in _AFTER_LINE_BREAK.split(text)
            for sentence in (split_sentences(line) if self.split_sentences else [line])
            for clause in split_long(sentence, self.longest)
            for piece in _cut(clause, LETTERS_A_WORD * self.longest)
        ]
        if len(pieces) < 2:
            return [text]
        inside = {at for span in find_spans(text, self.copy) for at in range(span.start + 1, span.end)}
        merged, done = [""], 0
        for piece in pieces:
            if merged[-1] and done not in inside:
                merged.append("")
            merged[-1] += piece
            done += len(piece)
        return merged


def _rewrites_code(pairs: Sequence[Pair]) -> bool:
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
    return [text[start : start + size] for start in range(0, len(text), size)]


def summarises(pairs: Sequence[Pair]) -> bool:
    """Outputs are much shorter than their inputs, and in the same language."""
    pairs = pairs[:SAMPLE]
    sources = [source.lower().split() for source, _ in pairs]
    targets = [target.lower().split() for _, target in pairs]
    shared = sum(len(set(source) & set(target)) for source, target in zip(sources, targets, strict=True))
    length = sum(map(len, targets))
    return length < MAX_SUMMARY_LENGTH * sum(map(len, sources)) and shared > MIN_SUMMARY_OVERLAP * length
