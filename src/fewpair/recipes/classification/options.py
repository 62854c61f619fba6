"""Every option for training a classifier."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from fewpair.errors import InputError
from fewpair.settings import require_positive


@dataclass(frozen=True)
class ClassifierOptions:
    method: str = "auto"
    prior: Literal["learn", "balanced"] = "learn"
    new_classes: list[str] = field(default_factory=list)
    """Names of classes that have no examples."""
    vectors: Path | None = None
    """Word vectors for those names. Without a file they are learned from the texts."""
    steps: int | None = None
    """A limit on the updates of each stage of an LSTM's training."""
    device: str = "auto"
    seed: int = 0

    def __post_init__(self) -> None:
        require_positive(self, "steps")
        if self.seed < 0:
            raise InputError(f"Option 'seed' must be 0 or more, not {self.seed}.")
        if self.vectors is not None and not self.new_classes:
            raise InputError(
                "Word vectors serve only to find a class without examples. Add --new-class NAME."
            )
