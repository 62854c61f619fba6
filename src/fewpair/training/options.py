"""How a network is trained, and where."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from fewpair.models.neural.configs import require_share
from fewpair.settings import require_positive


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
    average: float = 0.1
    """The weights that are judged and kept are a running average over about this share of the steps."""
    check_every: int = 200
    """Steps between two checks, each with a line in the log and a checkpoint."""
    patience: int = 6
    """Stop after this many checks without a better score."""

    def __post_init__(self) -> None:
        require_positive(self, "learning_rate", "warmup", "clip", "check_every", "patience")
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
