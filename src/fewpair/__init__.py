"""Learn to translate, rewrite and classify text from a few examples and plenty of unpaired text.

These names are the public interface. Each is imported on first use, so that the command line starts at once.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from fewpair.errors import FewpairError, InputError, ModelError

if TYPE_CHECKING:
    from fewpair.api import load, train
    from fewpair.classifier import Classification
    from fewpair.estimator import Classifier
    from fewpair.translation import Translation
    from fewpair.translator import Translator

__all__ = [
    "Classification",
    "Classifier",
    "FewpairError",
    "InputError",
    "ModelError",
    "Translation",
    "Translator",
    "load",
    "train",
]

_HOMES = {
    "Classification": "classifier",
    "Classifier": "estimator",
    "Translation": "translation",
    "Translator": "translator",
    "load": "api",
    "train": "api",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'fewpair' has no attribute '{name}'")
    return getattr(import_module(f"fewpair.{_HOMES[name]}"), name)
