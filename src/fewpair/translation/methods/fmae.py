"""`--method fmae`: a feature matching auto-encoder, from two or more texts, from pairs, or from both."""

from collections.abc import Iterator
from contextlib import AbstractContextManager
from copy import deepcopy
from typing import Any

from fewpair.common.errors import InputError
from fewpair.neural.models.configs import TransformerConfig
from fewpair.neural.training.loop import seeded
from fewpair.neural.training.unpaired.denoising import denoising
from fewpair.neural.training.unpaired.feature_matching import FeatureMatching
from fewpair.neural.training.unpaired.free_run import Relaxation
from fewpair.translation.job import Job, Outcome
from fewpair.translation.methods.mappings import warm_start
from fewpair.translation.methods.mappings.trainer import UnsupervisedTrainer, unsupervised_training

ATTENTION_TEMPERATURE = 0.1
AS_PUBLISHED = {"optimiser": "adam", "learning_rate": 0.001, "weight_decay": 0.0}
AFTER_A_WARM_START = {"learning_rate": 0.0007, "warmup": 20, "check_every": 50}  # benchmarks.fmae
TITLE = "a feature matching auto-encoder"


def run(job: Job) -> Iterator[Outcome]:
    with matching_training(job) as trainer:
        chosen, tried = train(job, trainer)
        yield trainer.outcome(chosen, tried=tried)


def matching_training(job: Job) -> AbstractContextManager[UnsupervisedTrainer]:
    options = job.options.matching
    temperature = None if "plain-attention" in options.additions else ATTENTION_TEMPERATURE
    shares = "sharing" in options.additions
    as_published = "optimiser" not in options.additions
    return unsupervised_training(
        job, TransformerConfig, as_published, two_tables=not shares, attention_temperature=temperature
    )


def train(
    job: Job, trainer: UnsupervisedTrainer, by_counts: Outcome | None = None
) -> tuple[str, dict[str, float]]:
    """Returns what the mappings then are, and the score of each stage."""
    options, mappings, scores = job.options.matching, trainer.mappings, trainer.scores
    if max(options.layers) > mappings.config.layers:
        raise InputError(
            f"Option 'matching.layers' goes up to {mappings.config.layers}, the number of layers."
        )
    schedule: dict[str, Any] = {} if "optimiser" in options.additions else dict(AS_PUBLISHED)
    is_warm = (
        "counts" in options.additions
        and trainer.has_text
        and warm_start.start_from_counts(job, trainer, by_counts)
    )
    warm = deepcopy(mappings.state_dict())

    relaxation = Relaxation(options.temperature, options.outputs == "gumbel", options.outputs != "soft")
    with seeded(job.options.seed):
        matching = FeatureMatching(trainer.free_run(relaxation), options)
    # Denoising only gives the mappings a start, which they may have had.
    helping = [denoising(mappings)] if "denoising" in options.additions and not is_warm else []
    schedule |= AFTER_A_WARM_START if is_warm else {}
    trainer.learn([*matching.objectives(), *helping], [matching.critics], **schedule)

    tried = {name: round(100 * score, 2) for name, score in scores.items()}
    if not is_warm:
        return TITLE, tried
    if scores[warm_start.NAME] > scores[job.options.method]:
        mappings.load_state_dict(warm)
        return "a network taught by counts, which feature matching did not improve", tried
    return f"{TITLE}, started from counts", tried
