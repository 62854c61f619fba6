"""How a network is trained, and where."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal

from fewpair.common.errors import InputError
from fewpair.common.settings import require_positive
from fewpair.neural.models.configs import require_share


@dataclass(frozen=True)
class Schedule:
    """Nothing here depends on the length of the run, so a finished run can be resumed and made longer."""

    optimiser: Literal["adam", "muon"] = "adam"
    """Muon takes the linear layers, and leaves the rest to AdamW."""
    learning_rate: float = 0.004
    """The peak, reached after `warmup` steps. It then falls as the inverse square root of the step."""
    warmup: int = 300
    decays: bool = True
    """If false, the rate stays at its peak."""
    weight_decay: float = 0.05
    clip: float = 1.0
    """The largest norm of a gradient."""
    accumulate: int = 1
    """The batches of a step, in each process."""
    average: float = 0.1
    """The weights that are judged and kept are a running average over about this share of the steps."""
    check_every: int = 200
    """Steps between two checks, each with a line in the log and a checkpoint."""
    patience: int = 6
    """Stop after this many checks without a better score."""
    min_gain: float = 0.0
    """A score that is better by less has its weights kept, but does not prolong the run."""

    def __post_init__(self) -> None:
        require_positive(self, "learning_rate", "warmup", "clip", "accumulate", "check_every", "patience")
        require_share(self, "average", "weight_decay")

    def rate(self, step: int) -> float:
        return self.learning_rate * min(step / self.warmup, (self.warmup / step) ** 0.5 if self.decays else 1)


@dataclass(frozen=True)
class Setup:
    """What all the networks of one run have in common."""

    seed: int = 0
    device: str = "cpu"
    folder: Path | None = None
    """Where checkpoints and the log go. Without it nothing is written."""
    resume: bool = False
    fingerprint: str = ""
    """Stands for the data and the settings. A checkpoint with another fingerprint is not resumed."""
    plan: dict[str, Any] = field(default_factory=dict)
    """What the run began with, such as its subwords. Checkpoints hold it, for later releases."""


Addition = Literal[
    "token-critic",
    "plain-attention",
    "copying-start",
    "slow-body",
    "weak-reconstruction",
    "entropy",
    "growth",
    "sharing",
    "optimiser",
    "denoising",
    "back-translation",
    "counts",
]
ALWAYS: list[Addition] = ["token-critic", "plain-attention"]
WITHOUT_PAIRS: list[Addition] = [
    *ALWAYS,
    "copying-start",
    "slow-body",
    "weak-reconstruction",
    "entropy",
    "growth",
]
WITH_PAIRS: list[Addition] = [*ALWAYS, "sharing", "optimiser", "denoising", "back-translation"]
TableCritic = Literal["bigrams", "cooccurrence", "windows", "attention"]
Outputs = Literal["soft", "gumbel", "greedy"]


@dataclass(frozen=True)
class MatchingOptions:
    """The `[matching]` table sets feature matching auto-encoders and their rivals."""

    additions: list[Addition] | None = None
    """What is added to the method as published. The default depends on whether there are pairs."""
    penalty: float = 1.0
    """The weight λ of the feature matching penalty, or of a rival method's own second term."""
    supervised: float = 1.0
    """The weight of the likelihood of the pairs."""
    layers: list[int] = field(default_factory=lambda: [0])
    """The layers that are matched. 0 is the embedding layer, and n sets the encoder's n-th layer against the
    decoder's n-th from the end. Hidden layers turn `token-critic` off."""
    critic_layers: int = 1
    """How many layers the published critic has."""
    critic_clip: float = 1.5
    """The critic's weights stay within this value over the width. From about 2.5, the penalty swamps the
    reconstruction."""
    outputs: Outputs = "gumbel"
    """What a free-running decoder reads back: a mixture of embeddings, or that of a drawn or the best
    token."""
    temperature: float = 1.0
    """The temperature of the softmax behind `outputs`."""
    doubling: int = 500
    """With `growth`, the vocabulary doubles at this step, at twice this step, and so on."""
    body_pace: float = 0.01
    """With `slow-body`, the learning rate of all but the embeddings, as a share of theirs. 0 freezes them."""
    warm_share: float | None = None
    """The share of the time in which the network first learns from the counts. By default it is 0, a start
    from random weights, or 0.7 if `additions` holds `counts`."""
    mapping: Literal["auto", "table", "transformer", "both"] = "auto"
    """The kind of mapping, or `both` in turn. `auto` is `transformer`."""
    words: int = 1000
    """The size of the last word table. A step with a fixed penalty costs its cube, and a checkpoint its
    square."""
    table_critics: list[TableCritic] | None = None
    """The word tables' penalties, which are summed. At most one of `windows` and `attention` can be given.
    The default is `bigrams`, and with pairs also `cooccurrence`."""
    table_loss: Literal["logistic", "wasserstein"] = "logistic"
    """The loss of a word table's learned critic. `wasserstein` also clips its weights, by `critic_clip`."""
    identity: float = 0.0
    """The weight on the share of tokens that a mapping changes. Set it for a change of style, where most
    words should stay."""

    def __post_init__(self) -> None:
        require_positive(self, "critic_layers", "critic_clip", "temperature", "words", "doubling")
        if self.warm_share is not None:
            require_share(self, "warm_share")
        if {"windows", "attention"} <= set(self.table_critics or ()):
            raise InputError("Option 'matching.table_critics' can hold 'windows' or 'attention', not both.")
        if (
            not self.layers
            or min(self.penalty, self.supervised, self.identity, self.body_pace, *self.layers) < 0
        ):
            raise InputError(
                "Under [matching], no weight or layer can be negative, and 'layers' cannot be empty."
            )
        if self.has("token-critic") and self.layers != [0]:
            raise InputError(
                "The addition 'token-critic' cannot match hidden layers. Leave out one or the other."
            )

    def settled(self, has_pairs: bool) -> "MatchingOptions":
        """With the defaults that depend on the data filled in."""
        share = self.warm_share
        if share is None:
            share = 0.7 if "counts" in (self.additions or ()) else 0.0
        usual = WITH_PAIRS if has_pairs or share or self.mapping == "both" else WITHOUT_PAIRS
        usual = [each for each in usual if each != "token-critic" or self.layers == [0]]
        return replace(self, additions=usual if self.additions is None else self.additions, warm_share=share)

    def has(self, addition: Addition) -> bool:
        return addition in (self.additions or ())
