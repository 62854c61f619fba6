"""The only classes that a model folder can hold. A manifest names a kind, never an import path."""

from importlib import import_module
from typing import Any

from fewpair.errors import require_extra
from fewpair.store import kinds_classifier, kinds_neural

# Classes are named, not imported, so that opening a count-based model never loads PyTorch.
KINDS = {
    "vocabulary": "text.vocabulary.Vocabulary",
    "ngram": "models.ngram.NgramModel",
    **kinds_classifier.KINDS,
    **kinds_neural.KINDS,
}
_KIND_OF_CLASS = {f"fewpair.{path}": kind for kind, path in KINDS.items()}


def kind_of(part: object) -> str:
    return _KIND_OF_CLASS[f"{type(part).__module__}.{type(part).__name__}"]


def class_of(kind: str) -> Any:
    module, _, name = KINDS[kind].rpartition(".")
    try:
        return getattr(import_module(f"fewpair.{module}"), name)
    except ModuleNotFoundError:
        require_extra("neural", "torch", "This model")
        raise
