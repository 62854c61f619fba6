"""The registry of `--method`: where each method's recipe is, and what it needs."""

from importlib import import_module
from typing import NamedTuple

from fewpair.common.errors import InputError, require_extra
from fewpair.translation.training.job import Recipe
from fewpair.translation.training.options import Options


class Method(NamedTuple):
    module: str
    """In this package. It is imported only when it is used, since most need PyTorch."""
    function: str = "run"
    is_neural: bool = True
    needs_pairs: bool = False


METHODS = {
    "auto": Method("auto", is_neural=False),
    "counts": Method("counts", is_neural=False),
    "transformer": Method("neural.supervised", "run_transformer", needs_pairs=True),
    "noisy-channel": Method("neural.noisy_channel", needs_pairs=True),
    "lstm": Method("neural.supervised", "run_lstm", needs_pairs=True),
    "ssnt": Method("neural.ssnt", needs_pairs=True),
    "fmae": Method("neural.fmae"),
    "denoising": Method("neural.rivals", "run_denoising"),
    "latent": Method("neural.rivals", "run_latent"),
    "latent-matching": Method("neural.rivals", "run_latent_matching"),
    "cross-aligned": Method("neural.rivals", "run_cross_aligned"),
}


def recipe_for(name: str) -> Recipe:
    if name not in METHODS:
        raise InputError(f"There is no method '{name}'. Choose from {', '.join(METHODS)}.")
    method = METHODS[name]
    if method.is_neural:
        require_extra("neural", "torch", f"--method {name}")
    recipe: Recipe = getattr(import_module(f"{__name__}.{method.module}"), method.function)
    return recipe


def check_data(
    options: Options, has_pairs: bool, domains: int, has_lexicon: bool, has_parallel: bool
) -> None:
    needs_pairs = METHODS[options.method].needs_pairs
    if domains > 2 and (needs_pairs or options.pretrained):
        raise InputError("Three or more domains need --method auto or fmae, without --pretrained.")
    if has_parallel and (
        METHODS[options.method].is_neural or options.steps or options.pretrained or options.llm
    ):
        raise InputError("--parallel is for counts. Leave out --method, --steps, --pretrained and --llm.")
    if has_lexicon and (METHODS[options.method].is_neural or not has_pairs):
        raise InputError("--lexicon needs some pairs, and --method auto or counts. Else give it as --pairs.")
    if needs_pairs and not has_pairs:
        raise InputError(f"--method {options.method} needs pairs. Give --pairs FILE or --pair-files SRC TGT.")
