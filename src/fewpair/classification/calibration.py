"""How far a classifier's confidence can be trusted, judged by labels that it had not seen.

A text is answered at a given precision if held-out texts of at least its confidence reached that precision,
by the lower end of Wilson's interval (selective classification; Geifman and El-Yaniv 2017).
"""

from dataclasses import dataclass, field, replace

import numpy as np
from scipy.special import softmax

from fewpair.classification.decision import Flags
from fewpair.classification.features.documents import Documents
from fewpair.classification.scores import wilson
from fewpair.common.compute import Floats, Ints
from fewpair.common.errors import InputError

MAX_TEMPERATURE = 20.0


@dataclass(eq=False)
class Calibration:
    is_tested: Flags
    """Whether each label has had a held-out text. Nothing is promised for one that has not."""
    outcomes: Floats = field(default_factory=lambda: np.zeros((0, 3)))
    """For each held-out text: the confidence, 1 if the answer was right, and the text's weight."""
    own_keys: Ints = field(default_factory=lambda: np.zeros(0, np.int64))
    """The `Documents.keys` of the unlabelled texts on which the model trained itself."""
    temperature: float = 1.0
    """For those texts. The model is surer of them than of new ones, and hardly more often right."""

    def __post_init__(self) -> None:
        if self.outcomes.shape[1:] != (3,) or not 1 <= self.temperature <= MAX_TEMPERATURE:
            raise ValueError("the classifier's calibration is damaged")

    def tested_on(self, probabilities: Floats, chosen: Flags, truth: Flags, weights: Floats) -> "Calibration":
        """With the outcomes of more held-out texts. An answer is right if every label in it is true."""
        is_tested = self.is_tested | truth.any(axis=0)
        is_right = np.where(chosen.any(axis=1), (chosen <= truth).all(axis=1), ~truth.any(axis=1))
        outcomes = np.stack([confidence(probabilities, chosen), is_right, weights], axis=1)
        outcomes = np.concatenate([self.outcomes, outcomes[(chosen <= is_tested).all(axis=1)]])
        return replace(self, is_tested=is_tested, outcomes=outcomes)

    def with_temperature(self, own: Documents, on_own: Floats, on_new: Floats) -> "Calibration":
        """With the temperature that makes the model as sure of its `own` texts as of new ones."""
        from scipy.optimize import brentq  # Slow to import, and classifying does not need it.

        def excess(temperature: float) -> float:
            return float(_tempered(on_own, temperature).max(axis=1).mean() - on_new.max(axis=1).mean())

        if not (len(on_own) and len(on_new)) or excess(1) <= 0:
            return self
        found = MAX_TEMPERATURE if excess(MAX_TEMPERATURE) > 0 else brentq(excess, 1, MAX_TEMPERATURE)
        return replace(self, own_keys=np.unique(own.keys), temperature=found)

    def temper(self, documents: Documents, probabilities: Floats) -> None:
        """In place. The order of the classes stays as it is."""
        if len(self.own_keys):
            keys = documents.keys
            is_own = self.own_keys.take(np.searchsorted(self.own_keys, keys), mode="clip") == keys
            probabilities[is_own] = _tempered(probabilities[is_own], self.temperature)

    def threshold(self, precision: float) -> float:
        """The least confidence at which `precision` can be promised. It is infinite if there is none."""
        if not 0 < precision < 1:
            raise InputError(f"The precision must lie between 0 and 1, such as 0.9, and not be {precision}.")
        confidences, promises = self._promises()
        least = float(confidences[promises >= precision].min(initial=np.inf))
        return max(least, min(precision, 0.5))  # Sure answers never pay for one that is probably wrong.

    def shortfall(self, precision: float) -> str | None:
        """Why no text can be answered at `precision`, if that is so."""
        if self.threshold(precision) <= 1:
            return None
        best = int(100 * self._promises()[1].max(initial=0))
        advice = f"Ask for {best / 100:g} or less, or label more texts." if best else "Label more texts."
        count = len(self.outcomes)
        return f"{count:,} held-out labels are too few to promise a precision of {precision:g}. {advice}"

    def clearly_beats(self, accuracy: float) -> bool:
        """Whether all its held-out answers together show it to be right more often than that."""
        return bool((self._promises()[1][-1:] > accuracy).any())

    def _promises(self) -> tuple[Floats, Floats]:
        """Each confidence, and a lower bound on the precision of the answers that have at least that."""
        confidences, is_right, weights = self.outcomes[np.argsort(-self.outcomes[:, 0])].T
        is_last = np.diff(confidences, append=-1) < 0
        right, total, squares = np.cumsum([weights * is_right, weights, weights**2], axis=1)[:, is_last]
        bounds = [low for low, _ in map(wilson, right / total, total**2 / squares)]
        return confidences[is_last], np.array(bounds)


def confidence(probabilities: Floats, chosen: Flags) -> Floats:
    """The probability of each answer's least likely label, or without any, that the likeliest is wrong."""
    least = np.where(chosen, probabilities, 1).min(axis=1)
    return np.asarray(np.where(chosen.any(axis=1), least, 1 - probabilities.max(axis=1)))


def _tempered(probabilities: Floats, temperature: float) -> Floats:
    return np.asarray(softmax(np.log(probabilities + np.finfo(float).tiny) / temperature, axis=1))
