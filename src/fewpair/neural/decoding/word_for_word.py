"""What is kept of a word table: each word's likeliest counterpart. Nothing here needs PyTorch."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial

from fewpair.common.compute import Floats
from fewpair.common.types import Mark, Query
from fewpair.scoring.protocols import Candidate
from fewpair.text.edits import linked
from fewpair.text.tokens.casing import Capitals, capitalised
from fewpair.text.tokens.tokeniser import GLUE, MASK, Token, Tokeniser

FEATURE = "word_table"
MIN_CERTAIN = -0.7  # The log-probability below which a word is marked as a guess: about a half.


@dataclass(eq=False)
class WordForWord:
    """A word that the table lacks is copied."""

    source_tokeniser: Tokeniser
    target_tokeniser: Tokeniser
    capitals: Capitals
    sources: list[str]
    targets: list[str]
    scores: Floats
    """The log-probability of each target, given its source."""

    def __post_init__(self) -> None:
        if not len(self.sources) == len(self.targets) == len(self.scores):
            raise ValueError("a word table's columns differ in length")

    def propose(
        self, queries: Sequence[Query], count: int, weights: Mapping[str, float]
    ) -> list[list[Candidate]]:
        return [[self._candidate(query.text)] for query in queries]

    def translate(self, texts: Sequence[str]) -> list[str]:
        return [self._candidate(text).text for text in texts]

    @cached_property
    def _entries(self) -> dict[str, tuple[str, float]]:
        return {
            source: (target, score)
            for source, target, score in zip(self.sources, self.targets, self.scores.tolist(), strict=True)
            if MASK not in source + target
        }

    def _candidate(self, text: str) -> Candidate:
        forms, pieces, total = [], [], 0.0
        for token in self.source_tokeniser.cut(text):
            form, score = self._entries.get(token.form) or (_as_written(token), 0.0)
            mark: Mark | None = "guessed" if score < MIN_CERTAIN else None
            forms.append(form)
            written = self.target_tokeniser.join([form])
            pieces.append((token.written, written, mark if token.form in self._entries else "copied"))
            total += score
        output = self.target_tokeniser.join(forms)
        output = capitalised(output) if self.capitals.wanted(text) else output
        return Candidate(output, {FEATURE: total}, partial(linked, text, output, pieces))


def _as_written(token: Token) -> str:
    before, after = (GLUE if is_glued else "" for is_glued in (token.form[0] == GLUE, token.form[-1] == GLUE))
    return before + token.written + after
