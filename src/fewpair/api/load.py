"""`fewpair.load`, and how the other functions take a model: as a folder, or as an object."""

import os
from typing import TYPE_CHECKING

from fewpair import store
from fewpair.common.errors import InputError, ModelError
from fewpair.common.files import PathLike
from fewpair.translation.translator import Translator

if TYPE_CHECKING:
    from fewpair.classification.estimator import Classifier


def load(folder: PathLike) -> "Translator | Classifier":
    """Open a saved model.

    Args:
        folder: A folder that training or `save` has written.

    Raises:
        ModelError: The folder holds no model, or a damaged one, or one from a later release.
    """
    model = store.load(folder)
    if isinstance(model, Translator):
        return model
    from fewpair.classification.estimator import as_estimator
    from fewpair.classification.model import ClassifierModel

    if not isinstance(model, ClassifierModel):
        raise ModelError(f"The model in {folder} is damaged (it holds only a part). Copy it again.")
    return as_estimator(model)


def as_model(model: "PathLike | Translator | Classifier") -> "Translator | Classifier":
    return load(model) if isinstance(model, str | os.PathLike) else model


def as_translator(model: "PathLike | Translator | Classifier", advice: str) -> Translator:
    loaded = as_model(model)
    if not isinstance(loaded, Translator):
        raise InputError(f"{name_of(model)} is a classifier. {advice}")
    return loaded


def name_of(model: object) -> str:
    """For messages."""
    return os.fspath(model) if isinstance(model, str | os.PathLike) else "The model"
