"""Linear models over TF-IDF weights."""

from dataclasses import dataclass

import numpy as np

from fewpair.classification.features.columns import Features
from fewpair.classification.features.documents import Documents
from fewpair.common.compute import Floats


@dataclass(eq=False)
class LinearScorer:
    """A weight for each feature and class. Naive Bayes and the linear models all take this form."""

    features: Features
    weights: Floats
    """[features, C]."""

    def __post_init__(self) -> None:
        self.weights = np.ascontiguousarray(self.weights, np.float32)
        if self.weights.ndim != 2 or len(self.weights) != len(self.features):
            raise ValueError("the weights do not fit the features")

    @property
    def class_count(self) -> int:
        return int(self.weights.shape[1])

    def scores(self, documents: Documents) -> Floats:
        return self.features.product(documents, self.weights)

    def word_scores(self, documents: Documents) -> Floats:
        return np.asarray(self.features.shares(documents).astype(np.float32) @ self.weights)
