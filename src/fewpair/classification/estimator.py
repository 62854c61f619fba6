"""`fewpair.Classifier`: the classifier as a scikit-learn estimator."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import compress
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.utils.validation import check_is_fitted

from fewpair.classification.model import FALSE_ALARMS, Classification, ClassifierModel
from fewpair.classification.options import ClassifierOptions
from fewpair.classification.targets import Targets, as_texts, read_targets, read_weights
from fewpair.common.compute import Floats
from fewpair.common.errors import InputError
from fewpair.common.files import PathLike
from fewpair.common.progress import log
from fewpair.corpus import read_text
from fewpair.corpus.answers.labels import labels_of, spelled_as
from fewpair.corpus.rows import clean


class Classifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Learns to label texts from a few examples a class, and from unlabelled text.

    Args:
        method: The kind of model. "auto" weighs several by cross-validation.
        prior: How common each class is. "learn" finds out, "balanced" takes all to be equally common,
            "sample" takes the labels for a random sample, and a mapping gives each class's share.
        multi_label: A text may have any number of labels. An indicator matrix as `y` implies it.
        classes: A codebook: a mapping from each class's name to its description, or a file of those, or a
            list of names. A label such as -1 or "NA" is a class only if it stands here.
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
        prior: str | Mapping[str, float] = "learn",
        multi_label: bool = False,
        classes: Mapping[Any, str] | Sequence[Any] | PathLike | None = None,
        new_classes: Sequence[str] = (),
        vectors: PathLike | None = None,
        pretrained: PathLike | None = None,
        steps: int | None = None,
        device: str = "auto",
        seed: int = 0,
    ) -> None:
        self.method = method
        self.prior = prior
        self.multi_label = multi_label
        self.classes = classes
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
        sample_weight: Iterable[float] | None = None,
    ) -> Self:
        """Train on labelled texts.

        Args:
            X: The texts. A row whose text is missing or empty is left out.
            y: A label for each text: a string or a number. For several labels a text, it is an indicator
                matrix with a column for each label, or with `multi_label` a list of labels for each text.
                A text whose label is None, NaN, "", -1 or "NA" is unlabelled text.
            unlabelled: More texts of the same classes, or the path of a file that holds them.
            dev: Texts and their labels, which take the place of cross-validation.
            sample_weight: How much each labelled text counts, relative to the others. A row of weight 0 is
                left out.
        """
        from fewpair.classification.training.train import train_classifier

        options, texts = ClassifierOptions.of(self.get_params()), as_texts(X)
        targets = read_targets(y, self.multi_label, options.classes)
        examples, weights = targets.examples(texts), read_weights(sample_weight, len(texts))
        # The codebook may say 1 where a column with a NaN has 1.0.
        spelling = {
            str(int(value)): label
            for label, value in targets.values.items()
            if isinstance(value, float) and value.is_integer()
        }
        classes = {spelling.get(name, name): text for name, text in options.classes.items()}
        options = replace(options, multi_label=targets.multi_label, classes=classes)
        if targets.values and options.new_classes:
            log.warning(
                "The labels are numbers and a new class has a name, so all classes become strings. Tools "
                "that number the labels, such as cross_val_predict, cannot be used with new_classes."
            )
        pool = [
            text
            for text, labels, weight in zip(texts, targets.labels, weights, strict=True)
            if labels is None and weight
        ]
        if unlabelled is not None:
            is_file = isinstance(unlabelled, str | os.PathLike)
            pool += read_text(unlabelled).items if is_file else as_texts(unlabelled)
        held_out = (
            read_targets(dev[1], targets.multi_label, classes).examples(as_texts(dev[0])) if dev else {}
        )
        rows = [index for index in examples if weights[index]]
        model = train_classifier(
            [examples[index] for index in rows],
            options,
            [clean(text) for text in pool if text.strip()],
            list(held_out.values()),
            weights[rows] if rows else None,
        )
        if targets.columns:
            model.record["label_order"] = targets.columns
        return self._adopt(model, targets.values)

    def update(self, X: Iterable[str], y: Iterable[Any]) -> "Classifier":
        """A copy that has also learned these labels, of old or new classes. It needs no old data.

        Args:
            X: The texts. One that was given to an earlier update loses its earlier label.
            y: Their labels, as for `fit`. The later a label comes, the more it weighs. Unlabelled rows are
                passed over.
        """
        from fewpair.classification.training.update import update

        targets = self._targets(y)
        if targets.multi_label and not self._fitted.multi_label:
            raise InputError("This model gives one label a text. Train a new one with multi_label=True.")
        copy: Classifier = clone(self)
        return copy._adopt(update(self._fitted, list(targets.examples(as_texts(X)).values())), targets.values)

    def renamed(self, names: Mapping[Any, Any]) -> "Classifier":
        """A copy in which some classes have other names.

        Args:
            names: The new name of each class that changes. Classes that end with the same name are merged.
                One whose new name is None is never predicted again.
        """
        from fewpair.classification.training.update import renamed

        strings = {str(old): None if new is None else str(new) for old, new in names.items()}
        values = {str(new): new for new in names.values() if isinstance(new, int | float)}
        return as_estimator(renamed(self._fitted, strings), values)

    def predict(self, X: Iterable[str]) -> np.ndarray:
        """The label of each text, or for a multi-label model an indicator matrix over `classes_`."""
        probabilities = self._fitted.reported(as_texts(X))
        if self._fitted.multi_label:
            return self._in_order(self._fitted.rule.choose(probabilities)).astype(int)
        return np.asarray(self.classes_[self._in_order(probabilities).argmax(axis=1)])

    def predict_proba(self, X: Iterable[str]) -> Floats:
        """Calibrated probabilities, a column for each of `classes_`. A missing text gets their shares."""
        return self._in_order(self._fitted.reported(as_texts(X)))

    def score(
        self, X: Iterable[str], y: Iterable[Any], sample_weight: Iterable[float] | None = None
    ) -> float:
        """The share of the labelled texts that get exactly their labels, from 0 to 1."""
        model, texts = self._fitted, as_texts(X)
        examples, weights = self._targets(y).examples(texts), read_weights(sample_weight, len(texts))
        if not weights[list(examples)].any():
            raise InputError("There are no labelled texts to score.")
        truth = spelled_as(model.labels, list(examples.values()))
        chosen = model.rule.leading(model.reported([row.text for row in truth]))
        is_right = [
            set(labels_of(row)) == set(compress(model.labels, flags))
            for row, flags in zip(truth, chosen, strict=True)
        ]
        return float(np.average(is_right, weights=weights[list(examples)]))

    def classify(
        self,
        texts: Iterable[str],
        *,
        false_alarms: float = FALSE_ALARMS,
        explain: bool = False,
        precision: float | None = None,
    ) -> list[Classification]:
        """Labels with probabilities, familiarity and, if asked, the words behind them.

        Args:
            texts: The texts to label.
            false_alarms: The share of texts like the training data that may be called unfamiliar.
            explain: Name the words that favour each label over the runner-up.
            precision: The share of the answers that must be right, such as 0.9. A text that cannot be
                answered that surely gets a `reason`, and its `label` is only a guess.
        """
        results = self._fitted.classify(
            as_texts(texts), false_alarms=false_alarms, explain=explain, precision=precision
        )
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
        tags.classifier_tags.multi_label = True
        return tags

    @property
    def _fitted(self) -> ClassifierModel:
        check_is_fitted(self)
        return self.model_

    def _targets(self, y: Any) -> Targets:
        """Labels for the fitted model, spelled as it spells them."""
        model = self._fitted
        targets = read_targets(y, model.multi_label, model.labels)
        if targets.columns and targets.values:  # The columns of a bare matrix are those of `predict`.
            return targets.renamed(list(map(str, self.classes_)))
        known = {value: label for label, value in model.record.get("label_values", {}).items()}
        spelling = {label: known.get(value, label) for label, value in targets.values.items()}  # 1.0 is 1.
        return replace(
            targets, labels=[row and [spelling.get(each, each) for each in row] for row in targets.labels]
        )

    def _adopt(self, model: ClassifierModel, values: dict[str, Any]) -> Self:
        """A model's labels are strings, and `values` maps them to any numbers that they stand for."""
        values = values | model.record.pop("label_values", {})
        if values.keys() >= set(model.labels):
            model.record["label_values"] = values
        else:
            values = {}  # One array cannot hold both numbers and strings.
        if order := model.record.get("label_order"):
            order = [*order, *(label for label in model.labels if label not in order)]
        else:
            order = sorted(model.labels, key=lambda label: values.get(label, label))
        number = {label: index for index, label in enumerate(model.labels)}
        self.model_, self._columns = model, [number.get(label, -1) for label in order]
        self.classes_: np.ndarray = np.array([values.get(label, label) for label in order])
        return self

    def _in_order(self, columns: np.ndarray) -> np.ndarray:
        """A column of an indicator matrix that had no example is never predicted."""
        return np.pad(columns, [(0, 0), (0, 1)])[:, self._columns]


def as_estimator(model: ClassifierModel, values: dict[str, Any] | None = None) -> Classifier:
    estimator = Classifier(model.record["method"], seed=model.record["seed"], **model.record["options"])
    return estimator._adopt(model, values or {})


def _with_values(result: Classification, values: dict[str, Any]) -> Classification:
    why = result.explanation
    return replace(
        result,
        label=values.get(result.label, result.label),
        probabilities={values.get(label, label): each for label, each in result.probabilities.items()},
        labels=result.labels and [values.get(label, label) for label in result.labels],
        explanation=why and why._replace(against=values.get(why.against, why.against)),
    )
