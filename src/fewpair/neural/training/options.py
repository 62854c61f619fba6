"""How a network is trained, and where."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, get_args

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
        return self.learning_rate * min(step / self.warmup, float((self.warmup / step) ** 0.5))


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
    subwords: bytes = b""
    """The SentencePiece model, which a checkpoint keeps so that its weights stay with their tokens."""


Addition = Literal["sharing", "optimiser", "plain-attention", "denoising", "counts"]
TableCritic = Literal["bigrams", "cooccurrence", "windows", "attention"]
Outputs = Literal["soft", "gumbel", "greedy"]


@dataclass(frozen=True)
class MatchingOptions:
    """The `[matching]` table sets feature matching auto-encoders and their rivals."""

    additions: list[Addition] = field(default_factory=lambda: list(get_args(Addition)))
    """What is added to the method as published. By default all five are."""
    penalty: float = 1.0
    """The weight λ of the feature matching penalty, or of a rival method's own second term."""
    supervised: float = 1.0
    """The weight of the likelihood of the pairs."""
    layers: list[int] = field(default_factory=lambda: [0])
    """The layers that are matched. 0 is the embedding layer, and n sets the encoder's n-th layer against the
    decoder's n-th from the end."""
    critic_layers: int = 1
    """How many layers a critic has."""
    critic_clip: float = 1.5
    """The critic's weights stay within this value over the width. From about 2.5, the penalty swamps the
    reconstruction."""
    outputs: Outputs = "gumbel"
    """What a free-running decoder reads back: a mixture of embeddings, or that of a drawn or the best
    token."""
    temperature: float = 1.0
    """The temperature of the softmax behind `outputs`."""
    warm_share: float = 0.7
    """The share of the time in which the network learns from the counts. 0 starts from random weights."""
    mapping: Literal["auto", "table", "transformer", "both"] = "auto"
    """The kind of mapping, or `both` in turn. `auto` is `both` if `warm_share` is 0, there is unpaired text
    and `additions` is not empty. Otherwise it is `transformer`."""
    words: int = 1000
    """The size of the last word table. A step with a fixed penalty costs its cube, and a checkpoint its
    square."""
    table_critics: list[TableCritic] | None = None
    """The word tables' penalties, which are summed. At most one of `windows` and `attention` can be given.
    The default is `bigrams`, and with pairs also `cooccurrence`."""
    table_loss: Literal["logistic", "wasserstein"] = "logistic"
    """The loss of a word table's learned critic. `wasserstein` also clips its weights, by `critic_clip`."""
    identity: float = 0.0
    """The weight on the share of tokens that a table changes. Set it for a change of style, where most words
    should stay."""

    def __post_init__(self) -> None:
        require_positive(self, "critic_layers", "critic_clip", "temperature", "words")
        require_share(self, "warm_share")
        if {"windows", "attention"} <= set(self.table_critics or ()):
            raise InputError("Option 'matching.table_critics' can hold 'windows' or 'attention', not both.")
        if not self.layers or min(self.penalty, self.supervised, self.identity, *self.layers) < 0:
            raise InputError(
                "Under [matching], no weight or layer can be negative, and 'layers' cannot be empty."
            )
