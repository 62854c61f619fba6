"""`fewpair.Classifier`: the classifier as a scikit-learn estimator."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.utils.validation import check_is_fitted

from fewpair.classification.model import FALSE_ALARMS, Classification, ClassifierModel
from fewpair.common.compute import Floats
from fewpair.common.errors import InputError
from fewpair.common.files import PathLike
from fewpair.corpus import Labelled, merge_labels, read_text


class Classifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Learns to label texts from a few examples a class, and from unlabelled text. See docs/classify.md.

    Args:
        method: The kind of model. "auto" weighs several by cross-validation.
        prior: "learn" finds out how common each class is, and "balanced" takes all to be equally common.
        new_classes: The names of classes that have no examples.
        vectors: A file of word vectors for those names.
        pretrained: A sentence encoder, by its Hugging Face name or its folder.
        steps: A limit on each stage of an LSTM's training.
        device: Where an LSTM or an encoder runs during training.
        seed: The same seed and data give the same model.
    """

    def __init__(
        self,
        method: str = "auto",
        *,
        prior: str = "learn",
        new_classes: Sequence[str] = (),
        vectors: PathLike | None = None,
        pretrained: PathLike | None = None,
        steps: int | None = None,
        device: str = "auto",
        seed: int = 0,
    ) -> None:
        self.method = method
        self.prior = prior
        self.new_classes = new_classes
        self.vectors = vectors
        self.pretrained = pretrained
        self.steps = steps
        self.device = device
        self.seed = seed

    def fit(
        self,
        X: Iterable[str],
        y: Iterable[Any],
        unlabelled: Iterable[str] | PathLike | None = None,
        dev: tuple[Iterable[str], Iterable[Any]] | None = None,
    ) -> Self:
        """Train on labelled texts.

        Args:
            X: The texts.
            y: A label for each text: a string or a number.
            unlabelled: More texts of the same classes, or the path of a file that holds them.
            dev: Texts and their labels, which take the place of cross-validation.
        """
        from fewpair.classification.options import ClassifierOptions
        from fewpair.classification.train import train_classifier
        from fewpair.common.settings import fill

        options = fill(ClassifierOptions, self.get_params())
        examples, values = _examples(X, y)
        if not (unlabelled is None or isinstance(unlabelled, str | os.PathLike)):
            unlabelled = _texts(unlabelled) or None
        pool = [] if unlabelled is None else read_text(unlabelled).items
        model = train_classifier(examples, options, pool, [] if dev is None else _examples(*dev)[0])
        return self._adopt(model, values)

    def update(self, X: Iterable[str], y: Iterable[Any]) -> "Classifier":
        """A copy that also knows the new classes in `y`. The odds between old classes do not change."""
        from fewpair.classification.extend import add_classes

        examples, values = _examples(X, y)
        copy: Classifier = clone(self)
        return copy._adopt(add_classes(self._fitted, examples), values)

    def predict(self, X: Iterable[str]) -> np.ndarray:
        """The likeliest label of each text."""
        best = self.predict_proba(X).argmax(axis=1)
        return np.asarray(self.classes_[best])

    def predict_proba(self, X: Iterable[str]) -> Floats:
        """Calibrated probabilities, with a column for each of `classes_`."""
        return self._fitted.probabilities(_texts(X))[:, self._columns]

    def classify(
        self, texts: Iterable[str], *, false_alarms: float = FALSE_ALARMS, explain: bool = False
    ) -> list[Classification]:
        """Labels with probabilities, familiarity and, if asked, the words behind them.

        Args:
            texts: The texts to label.
            false_alarms: The share of texts like the training data that may be called unfamiliar.
            explain: Name the words that favour each label over the runner-up.
        """
        results = self._fitted.classify(_texts(texts), false_alarms=false_alarms, explain=explain)
        values = self._fitted.record.get("label_values")
        return [_with_values(each, values) for each in results] if values else results

    def save(self, folder: PathLike) -> None:
        """Write the model to a folder, which `fewpair.load` opens."""
        self._fitted.save(folder)

    def describe(self) -> dict[str, Any]:
        """What `fewpair inspect` shows."""
        return self._fitted.describe()

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.two_d_array = True, False
        return tags

    @property
    def _fitted(self) -> ClassifierModel:
        check_is_fitted(self)
        return self.model_

    def _adopt(self, model: ClassifierModel, values: dict[str, Any]) -> Self:
        """A model's labels are strings, and `values` maps them to any numbers that they stand for."""
        values = values | model.record.pop("label_values", {})
        if values.keys() >= set(model.labels):
            model.record["label_values"] = values
        else:
            values = {}  # One array cannot hold both numbers and strings.
        classes = np.array([values.get(label, label) for label in model.labels])
        self.model_, self._columns = model, np.argsort(classes)
        self.classes_: np.ndarray = classes[self._columns]
        return self


def as_estimator(model: ClassifierModel) -> Classifier:
    return Classifier(model.record["method"], seed=model.record["seed"], **model.record["options"])._adopt(
        model, {}
    )


def _texts(texts: Any) -> list[str]:
    if isinstance(texts, str):
        raise InputError("Expected a list of texts, not one string. Put it in square brackets.")
    if len(getattr(texts, "shape", ())) == 2:
        if texts.shape[1] != 1:
            raise InputError(f"Expected one column of texts, not {texts.shape[1]} of features.")
        texts = np.asarray(texts)[:, 0]
    texts = list(texts)
    for index, text in enumerate(texts):
        if not isinstance(text, str):
            raise InputError(f"The text at index {index} is {text!r:.40}, not a string.")
    return list(texts)


def _examples(X: Iterable[str], y: Iterable[Any]) -> tuple[list[Labelled], dict[str, Any]]:
    texts = _texts(X)
    if not isinstance(y, Iterable) or isinstance(y, str):
        raise InputError("Expected a list of labels, one for each text.")
    labels = [each.item() if isinstance(each, np.generic) else each for each in y]
    if len(texts) != len(labels):
        raise InputError(f"There are {len(texts)} texts and {len(labels)} labels. They must be equally many.")
    for index, (text, label) in enumerate(zip(texts, labels, strict=True)):
        if not text.strip():
            raise InputError(f"The text at index {index} is empty. Remove it, with its label.")
        if not isinstance(label, str | int | float) or label != label or not str(label).strip():
            raise InputError(
                f"The text at index {index} has no usable label ({label!r:.40}). "
                "Give it one string or number, or pass it in 'unlabelled'."
            )
    values = {str(label): label for label in labels if not isinstance(label, str)}
    return list(map(Labelled, texts, merge_labels(list(map(str, labels))))), values


def _with_values(result: Classification, values: dict[str, Any]) -> Classification:
    why = result.explanation
    return replace(
        result,
        label=values.get(result.label, result.label),
        probabilities={values.get(label, label): each for label, each in result.probabilities.items()},
        explanation=why and why._replace(against=values.get(why.against, why.against)),
    )
