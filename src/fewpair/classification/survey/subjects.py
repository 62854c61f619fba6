"""Notices a new subject: many texts that share words which training hardly saw.

A word is new if it is significantly commoner than any shift in the classes' shares could make it. Its texts
then draw in others that a unigram model of them explains better than that of the training text.
"""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import betainc

from fewpair.classification.features.columns import Matrix
from fewpair.classification.features.documents import Documents, look_up
from fewpair.classification.model import ClassifierModel
from fewpair.classification.survey.keywords import Theme, describer, occurrences
from fewpair.common.compute import Floats, Ints
from fewpair.text.tokens.vocabulary import END, UNKNOWN

# Tuned constants, measured by `benchmarks.shares subjects`.
SHIFT = 2.5
"""How many times commoner a word may become merely because its class has grown."""


class NewSubject(NamedTuple):
    theme: Theme
    texts: frozenset[str]
    """Those of the sample that was searched."""

    def __str__(self) -> str:
        theme, examples = self.theme, "; ".join(f'"{text[:120]}"' for text in self.theme.examples)
        return (
            f"About {theme.texts:,} texts ({theme.share:.0%}) are on a subject that is new to the model: "
            f"{', '.join(theme.words)}. Such as {examples}. It has no class for them. "
            "Label some as a class of their own, and train again."
        )


class Reservoir:
    """An even sample of a stream of texts, of bounded size."""

    def __init__(self, texts: Sequence[str] = (), size: int = 5000) -> None:
        self.texts: list[str] = []
        self.count, self._step, self._size = 0, 1, size
        self.add(texts)

    def add(self, texts: Sequence[str]) -> None:
        texts = [text for text in texts if text.strip()]
        self.texts += texts[-self.count % self._step :: self._step]
        self.count += len(texts)
        while len(self.texts) > self._size:
            self.texts, self._step = self.texts[::2], 2 * self._step


def new_subjects(model: ClassifierModel, sample: Reservoir) -> list[NewSubject]:
    """Those that have at least ten different texts and 2% of them all, the clearest first."""
    copies = Counter(sample.texts)
    trained_texts = model.record["labelled"] + model.record["unlabelled"]
    if len(copies) < 10 or not trained_texts:
        return []
    documents = Documents.of(map(model.as_read, copies))
    tokens, written = documents.vocabulary.tokens, list(copies)
    matrix = occurrences(documents, documents.words.ids, len(tokens))
    rates, found = _training_rates(model, tokens, trained_texts), matrix.sum(axis=0)
    is_word = np.array([each[0].isalpha() and len(each.encode()) > 1 for each in tokens])
    is_unusual = is_word & (found > SHIFT * rates * len(copies))
    if model.corrections:  # A subject that an update has labelled is no longer new.
        is_unusual[Documents.of(model.corrections).encoded(documents.vocabulary).ids] = False
    # Of a word's texts in both sets, the number that falls here is binomial.
    chance = SHIFT * len(copies) / (SHIFT * len(copies) + trained_texts)
    p_values = betainc(found.clip(1), rates * trained_texts + 0.5, chance)
    is_rare = rates < max(0.003, 1 / trained_texts)
    is_new = is_unusual & is_rare & (p_values < 0.05 / (1 + (found > 4).sum()))
    subjects, is_free = list[Ints](), np.ones(len(copies), bool)
    for word in sorted(np.flatnonzero(is_new).tolist(), key=p_values.__getitem__):
        seeds = np.flatnonzero(matrix[:, [word]].toarray()[:, 0] * is_free)
        if len(seeds) > found[word] / 2 and len(subjects) < 3:
            rows = _grown(matrix, seeds, rates, is_unusual, is_free)
            if len(rows) >= max(10, 0.02 * len(copies)):
                subjects.append(rows)
                is_free[rows] = False
    if not subjects:
        return []
    describe = describer(documents, np.array([*copies.values()]) * sample.count / copies.total())
    return [NewSubject(describe(rows), frozenset(written[row] for row in rows)) for rows in subjects]


def _training_rates(model: ClassifierModel, tokens: list[str], trained_texts: int) -> Floats:
    """How often each token stood in a text of training, on average."""
    text_model = model.familiarity.text_model
    ids, logs = look_up(tokens, text_model.vocabulary), text_model.background.log_probability
    rates: Floats = (ids != UNKNOWN) * np.exp(logs[1 + ids] - logs[1 + END])
    return rates.clip(0.1 / trained_texts)


def _grown(matrix: Matrix, seeds: Ints, rates: Floats, is_unusual: np.ndarray, is_free: np.ndarray) -> Ints:
    """A text joins only through an unusual word, so that the subject cannot creep into a known class."""
    rows = seeds
    for _ in range(4):
        inside = matrix[rows].sum(axis=0)
        # The subject's words, each seen at least twice, against those of training.
        ratios = np.log(0.3 + 0.7 * (inside - 1).clip(0) / len(rows) / rates)
        odds = matrix @ ratios + np.log(len(rows) / len(is_free))
        has_word = matrix @ (is_unusual & (matrix.sum(axis=0) > 1)).astype(float) > 0
        rows = np.union1d(seeds, np.flatnonzero(is_free & has_word & (odds > 0)))
    return rows
