"""Labels that came after training, as a linear model that adds to a finished model's logits."""

from dataclasses import dataclass

import numpy as np
from scipy.special import logit

from fewpair.classification.decision import DecisionRule
from fewpair.classification.features.documents import Documents
from fewpair.classification.scorers.linear import LinearScorer
from fewpair.common.compute import Floats
from fewpair.corpus.rows import clean

CERTAINTY = 0.99
"""How far a corrected text itself moves to the labels that it was given."""


@dataclass(eq=False)
class Corrections:
    scorer: LinearScorer
    bias: Floats
    classes: dict[str, list[int]]
    """The classes of each corrected text, oldest first."""

    def __post_init__(self) -> None:
        given = {each for classes in self.classes.values() for each in classes}
        if self.scorer.class_count != len(self.bias) or not given <= set(range(len(self.bias))):
            raise ValueError("the corrections do not fit together")

    def apply(self, documents: Documents, probabilities: Floats, rule: DecisionRule) -> Floats:
        logits = starting_logits(probabilities, len(self.bias), rule.multi_label)
        corrected = rule.probabilities(logits + self.scorer.scores(documents) + self.bias)
        for row, text in enumerate(documents.texts):
            if (classes := self.classes.get(clean(text))) is not None:
                corrected[row] *= 1 - CERTAINTY
                corrected[row, classes] += CERTAINTY
        return corrected


def starting_logits(probabilities: Floats, class_count: int, multi_label: bool) -> Floats:
    """The logits of a finished model, with zeros for the classes that it lacks."""
    logits = logit(probabilities.clip(1e-9, 1 - 1e-9)) if multi_label else np.log(probabilities + 1e-300)
    return np.pad(logits, [(0, 0), (0, class_count - logits.shape[1])])
