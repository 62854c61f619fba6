"""The count-based summariser: it keeps the most salient runs of words, and offers several lengths."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import compress

import numpy as np

from fewpair.common.compute import Floats
from fewpair.common.mapped import blocks
from fewpair.common.types import Link, Pair, Query
from fewpair.phrase_based.summary.salience import Salience
from fewpair.scoring.protocols import Candidate, block_size
from fewpair.text.edits import located
from fewpair.text.tokens.casing import Capitals, capitalised
from fewpair.text.tokens.tokeniser import GLUE, Token, Tokeniser

# A selection pays a price for each token and a cost for each run of tokens. There is one for each of these.
PRICES, RUN_COSTS = (grid.ravel() for grid in np.meshgrid(np.linspace(0.05, 0.7, 14), [0.15, 0.4, 0.8]))


@dataclass(eq=False)
class Extractor:
    tokeniser: Tokeniser
    salience: Salience
    capitals: Capitals

    def propose(
        self, queries: Sequence[Query], count: int, weights: Mapping[str, float]
    ) -> list[list[Candidate]]:
        pools = []
        for texts in blocks((query.text for query in queries), block_size(queries)):
            cut = [self.tokeniser.cut(text) for text in texts]
            probabilities = np.split(
                self.salience.probabilities(cut), np.cumsum([len(tokens) for tokens in cut])[:-1]
            )
            pools += [
                self._best(*each, count, weights) for each in zip(texts, cut, probabilities, strict=True)
            ]
        return pools

    def with_pairs(self, pairs: Sequence[Pair]) -> "Extractor":
        from fewpair.phrase_based.summary.training import learn_salience  # It brings in scikit-learn.

        return replace(self, salience=learn_salience(pairs, self.tokeniser, self.salience.traits))

    def _best(
        self,
        text: str,
        tokens: Sequence[Token],
        probabilities: Floats,
        count: int,
        weights: Mapping[str, float],
    ) -> list[Candidate]:
        kept = np.unique(_selections(probabilities), axis=0)
        kept = kept[kept.any(axis=1)] if kept.any() else np.ones((1, len(tokens)), bool)
        lengths = kept.sum(axis=1)
        features = {
            "overlap": 200 * (kept @ probabilities) / (lengths + probabilities.sum() + 1e-9),  # Expected F1.
            "salience": kept @ probabilities,
            "length": lengths,
            "runs": (np.diff(kept.astype(int), prepend=0) > 0).sum(axis=1),
        }
        totals = np.sum([weights.get(name, 0.0) * values for name, values in features.items()], axis=0)
        return [
            self._candidate(
                text, tokens, kept[row], {name: float(values[row]) for name, values in features.items()}
            )
            for row in np.argsort(-totals, kind="stable")[:count]
        ]

    def _candidate(
        self, text: str, tokens: Sequence[Token], kept: np.ndarray, scores: dict[str, float]
    ) -> Candidate:
        chosen = [
            token if keeps_next else Token(token.form.rstrip(GLUE), token.written)
            for token, keeps, keeps_next in zip(tokens, kept, [*kept[1:], False], strict=True)
            if keeps
        ]
        summary = self.tokeniser.join(form.replace(form.strip(GLUE), written) for form, written in chosen)
        summary = capitalised(summary) if self.capitals.wanted(text) else summary
        return Candidate(summary, scores, partial(_links, text, tokens, kept, summary))


def _links(text: str, tokens: Sequence[Token], kept: np.ndarray, summary: str) -> list[Link]:
    written = [token.written for token in tokens]
    return list(map(Link, compress(located(text, written), kept), located(summary, compress(written, kept))))


def _selections(probabilities: Floats) -> np.ndarray:
    """[setting, token]: the selection with the most salience less its prices and costs, by Viterbi."""
    # How much better it is to have kept each token than not.
    lead = np.empty((len(probabilities), len(PRICES)))
    ahead = -RUN_COSTS
    for at, probability in enumerate(probabilities):
        lead[at] = ahead + probability - PRICES
        ahead = np.clip(lead[at], -RUN_COSTS, 0)
    kept, keeps_next = np.empty(lead.shape, bool), np.zeros(len(PRICES), bool)
    for at in reversed(range(len(probabilities))):
        kept[at] = keeps_next = lead[at] > -RUN_COSTS * keeps_next
    return kept.T
