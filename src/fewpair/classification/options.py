"""Every option for training a classifier."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from fewpair.common.errors import InputError
from fewpair.common.settings import require_positive


@dataclass(frozen=True)
class ClassifierOptions:
    method: str = "auto"
    prior: Literal["learn", "balanced"] = "learn"
    new_classes: list[str] = field(default_factory=list)
    """Names of classes that have no examples."""
    vectors: Path | None = None
    """Word vectors for those names. Without a file they are learned from the texts."""
    pretrained: str | Path | None = None
    """A sentence encoder, by its Hugging Face name or its folder."""
    steps: int | None = None
    """A limit on the updates of each stage of an LSTM's training."""
    device: str = "auto"
    seed: int = 0

    def __post_init__(self) -> None:
        require_positive(self, "steps")
        if self.seed < 0:
            raise InputError(f"Option 'seed' must be 0 or more, not {self.seed}.")
        if self.pretrained is not None and not str(self.pretrained).strip():
            raise InputError("--pretrained needs a Hugging Face name or a folder.")
        if self.pretrained and self.method not in ("auto", "gaussian"):
            raise InputError(f"--pretrained goes with the methods auto and gaussian, not {self.method}.")
        if self.method == "gaussian" and not self.pretrained:
            raise InputError("--method gaussian needs a sentence encoder. Add --pretrained NAME.")
        if self.pretrained and self.vectors is not None:
            raise InputError("A pretrained encoder knows the names of classes itself. Leave --vectors out.")
        if self.vectors is not None and not self.new_classes:
            raise InputError(
                "Word vectors serve only to find a class without examples. Add --new-class NAME."
            )
