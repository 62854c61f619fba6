"""The recipe of each `--method`."""

from collections.abc import Callable
from importlib import import_module

from fewpair.classification.training.stacking import Validated
from fewpair.classification.training.task import Task
from fewpair.common.errors import InputError, require_extra

Recipe = Callable[[Task], Validated]

MODULES = {
    "auto": "counts",
    "naive-bayes": "counts",
    "linear": "counts",
    "kneser-ney": "counts",
    "gaussian": "gaussian",
    "generative-lstm": "lstm",
    "independent-lstm": "lstm",
    "discriminative-lstm": "lstm",
}


def is_neural(method: str) -> bool:
    return MODULES[method] == "lstm"


def recipe_for(method: str) -> Recipe:
    if method not in MODULES:
        raise InputError(f"There is no method '{method}' for a classifier. Choose from {', '.join(MODULES)}.")
    if is_neural(method):
        require_extra("neural", "torch", f"--method {method}")
    module = import_module(f"fewpair.classification.methods.{MODULES[method]}")
    recipe: Recipe = getattr(module, method.replace("-", "_"))
    return recipe
