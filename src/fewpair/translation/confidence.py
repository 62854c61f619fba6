"""How far to trust a translation, from each part's score and from p(x), calibrated on held-out pairs."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from fewpair.common.compute import Floats
from fewpair.ngram.language_model import LanguageModel
from fewpair.scoring.protocols import Candidate

FALSE_ALARM_RATE = 0.02
RIDGE = 30.0


class Trust(NamedTuple):
    confidence: Floats
    familiarity: Floats


@dataclass(eq=False)
class Confidence:
    """A ridge regression from scores per source token to the quality of one output."""

    source_model: LanguageModel
    names: list[str]
    slopes: Floats
    intercept: float
    least_familiarity: float
    """Inputs like the held-out ones fall below this at the false alarm rate."""

    def __post_init__(self) -> None:
        if self.slopes.shape != (len(self.names) + 2,):
            raise ValueError("the confidence model's arrays do not fit together")

    @classmethod
    def fit(
        cls,
        source_model: LanguageModel,
        sources: Sequence[str],
        outputs: Sequence[Candidate],
        quality: Floats,
    ) -> "Confidence":
        names = list(outputs[0].scores)
        evidence = _evidence(source_model, names, sources, outputs)
        scale = np.maximum(evidence.std(axis=0), 0.05)
        standard = (evidence - evidence.mean(axis=0)) / scale
        penalty = RIDGE * np.eye(standard.shape[1])
        slopes = np.linalg.solve(standard.T @ standard + penalty, standard.T @ quality) / scale
        intercept = float(quality.mean() - evidence.mean(axis=0) @ slopes)
        least = float(np.quantile(evidence[:, 0], FALSE_ALARM_RATE, method="lower"))
        return cls(source_model, names, slopes, intercept, least)

    def judge(self, sources: Sequence[str], outputs: Sequence[Candidate]) -> Trust:
        evidence = _evidence(self.source_model, self.names, sources, outputs)
        familiarity = evidence[:, 0]
        expected = np.clip(evidence @ self.slopes + self.intercept, 0.01, 1)
        # The regression has seen no unfamiliar input, so its word counts for less and less there.
        return Trust(expected * np.exp(np.minimum(familiarity - self.least_familiarity, 0)), familiarity)


def _evidence(
    source_model: LanguageModel, names: Sequence[str], sources: Sequence[str], outputs: Sequence[Candidate]
) -> Floats:
    familiarity, lengths = source_model.familiarity(sources)
    scores = np.array([[each.scores.get(name, 0.0) for name in names] for each in outputs])
    return np.column_stack(
        [familiarity, np.log(lengths), np.nan_to_num(scores, neginf=-1e4) / lengths[:, None]]
    )
