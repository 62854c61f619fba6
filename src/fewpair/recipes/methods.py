"""The recipe of each `--method`. A recipe is the function `run` of a module here."""

from importlib import import_module

from fewpair.errors import InputError, require_extra
from fewpair.recipes.job import Recipe

COUNT_BASED = ("auto", "counts")
NEEDING_PAIRS = ("transformer", "noisy-channel", "lstm", "ssnt")
NEURAL = (*NEEDING_PAIRS, "fmae", "denoising", "latent", "latent-matching", "cross-aligned")


def recipe_for(method: str) -> Recipe:
    if method not in COUNT_BASED + NEURAL:
        raise InputError(f"There is no method '{method}'. Choose from {', '.join(COUNT_BASED + NEURAL)}.")
    if method in NEURAL:
        require_extra("neural", "torch", f"--method {method}")
    recipe: Recipe = import_module(f"fewpair.recipes.{method.replace('-', '_')}").run
    return recipe
