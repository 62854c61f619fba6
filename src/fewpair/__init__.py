"""Learn to translate, rewrite and classify text from a few examples and plenty of unpaired text.

These names are the public interface. Each is imported on first use, so that the command line starts at once.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from fewpair.common.errors import FewpairError, InputError, ModelError

if TYPE_CHECKING:
    from fewpair.api.classification.classify_file import ClassifiedFile, classify_file
    from fewpair.api.classification.shares import Shares, shares
    from fewpair.api.classification.themes import Themes, themes
    from fewpair.api.classification.train_classifier import train_classifier
    from fewpair.api.curve import curve
    from fewpair.api.evaluate import evaluate
    from fewpair.api.export import export
    from fewpair.api.inspect import Inspection, inspect
    from fewpair.api.load import load
    from fewpair.api.review import review
    from fewpair.api.suggest import suggest, suggest_chapters, suggest_words
    from fewpair.api.translation.check import check
    from fewpair.api.translation.sync import Synced, sync
    from fewpair.api.translation.train import train
    from fewpair.api.translation.translate_file import TranslatedFile, translate_file
    from fewpair.api.translation.update import update
    from fewpair.classification.estimator import Classifier
    from fewpair.classification.model import Classification
    from fewpair.evaluation.curve import Curve
    from fewpair.evaluation.result import Evaluation
    from fewpair.project.project import Project
    from fewpair.server.app import create_app as create_app
    from fewpair.translation.checking.check import CheckedPair
    from fewpair.translation.result import Translation
    from fewpair.translation.translator import Translator

__all__ = [
    "CheckedPair",
    "Classification",
    "ClassifiedFile",
    "Classifier",
    "Curve",
    "Evaluation",
    "FewpairError",
    "InputError",
    "Inspection",
    "ModelError",
    "Project",
    "Shares",
    "Synced",
    "Themes",
    "TranslatedFile",
    "Translation",
    "Translator",
    "check",
    "classify_file",
    "curve",
    "evaluate",
    "export",
    "inspect",
    "load",
    "review",
    "shares",
    "suggest",
    "suggest_chapters",
    "suggest_words",
    "sync",
    "themes",
    "train",
    "train_classifier",
    "translate_file",
    "update",
]  # `create_app` is left out, since it needs the server extra.

_HOMES = {
    "CheckedPair": "translation.checking.check",
    "Classification": "classification.model",
    "ClassifiedFile": "api.classification.classify_file",
    "Classifier": "classification.estimator",
    "Curve": "evaluation.curve",
    "Evaluation": "evaluation.result",
    "Inspection": "api.inspect",
    "Project": "project.project",
    "Synced": "api.translation.sync",
    "Shares": "api.classification.shares",
    "Themes": "api.classification.themes",
    "TranslatedFile": "api.translation.translate_file",
    "Translation": "translation.result",
    "Translator": "translation.translator",
    "check": "api.translation.check",
    "classify_file": "api.classification.classify_file",
    "create_app": "server.app",
    "curve": "api.curve",
    "evaluate": "api.evaluate",
    "export": "api.export",
    "inspect": "api.inspect",
    "load": "api.load",
    "shares": "api.classification.shares",
    "review": "api.review",
    "suggest": "api.suggest",
    "suggest_chapters": "api.suggest",
    "suggest_words": "api.suggest",
    "sync": "api.translation.sync",
    "themes": "api.classification.themes",
    "train": "api.translation.train",
    "train_classifier": "api.classification.train_classifier",
    "translate_file": "api.translation.translate_file",
    "update": "api.translation.update",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'fewpair' has no attribute '{name}'")
    return getattr(import_module(f"fewpair.{_HOMES[name]}"), name)
