"""Tells the served languages apart by Bayes' rule, with the p(x) that every translator has."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import softmax

from fewpair.common.compute import Floats
from fewpair.ngram.language_model import LanguageModel
from fewpair.server.shelf import Route

NATS_A_BYTE = math.log(26)


@dataclass(eq=False)
class Detector:
    models: dict[str, LanguageModel]

    @classmethod
    def of(cls, routes: Sequence[Route]) -> "Detector":
        return cls({route.source: route.direction.confidence.source_model for route in routes})

    def __call__(self, texts: Sequence[str]) -> list[dict[str, float]]:
        """For each text, the languages with their chances from 0 to 100, likeliest first."""
        probabilities = 100 * softmax(
            [_log_likelihoods(model, texts) for model in self.models.values()], axis=0
        )
        return [
            dict(sorted(zip(self.models, column, strict=True), key=lambda each: -each[1]))
            for column in probabilities.round(1).T.tolist()
        ]


def _log_likelihoods(model: LanguageModel, texts: Sequence[str]) -> Floats:
    """An unknown word must also be spelled, or the model that knows least would win."""
    means, lengths = model.familiarity(texts)
    unknown = (
        "".join(form for form in model.tokeniser.forms(text) if form not in model.vocabulary.ids)
        for text in texts
    )
    spelling: Floats = NATS_A_BYTE * np.array([len(each.encode()) for each in unknown])
    return means * lengths - spelling
