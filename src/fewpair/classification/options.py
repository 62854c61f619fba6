"""Every option for training a classifier."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from fewpair.common.errors import InputError
from fewpair.common.settings import fill, require_positive
from fewpair.corpus.answers.labelled import read_codebook

PRIORS = ("learn", "balanced", "sample")
LINEAR_METHODS = ("auto", "naive-bayes", "linear", "gaussian")
"""These take several labels a text, and weights."""


@dataclass(frozen=True)
class ClassifierOptions:
    method: str = "auto"
    prior: str | dict[str, float] = "learn"
    """One of PRIORS, or each class's share, as a mapping or as "A=0.7,B=0.3"."""
    multi_label: bool = False
    classes: dict[str, str] = field(default_factory=dict)
    """A description of each class, by its name."""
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
        if self.vectors is not None and not (self.new_classes or self.classes):
            raise InputError(
                "Word vectors serve only to find a class without examples. Add --new-class NAME."
            )
        if self.multi_label and self.method not in LINEAR_METHODS:
            raise InputError(f"--multi-label goes with the methods {', '.join(LINEAR_METHODS)}.")
        if self.multi_label and self.prior not in ("learn", "sample"):
            raise InputError(
                "With --multi-label, the labels' own frequencies are the prior. Leave --prior out."
            )
        if not all(0 < share < math.inf for share in self.given_shares().values()):
            raise InputError("Each share in --prior must be above zero.")

    @classmethod
    def of(cls, values: Mapping[str, Any], encoding: str | None = None) -> "ClassifierOptions":
        """From keywords, among which the codebook may be a file, or a list of names."""
        values = dict(values)
        if (codebook := values.pop("classes", None)) is not None:
            is_list = isinstance(codebook, list | tuple | np.ndarray)
            values["classes"] = read_codebook(dict.fromkeys(codebook) if is_list else codebook, encoding)
        if isinstance(shares := values.get("prior"), Mapping):
            values["prior"] = {str(label): share for label, share in shares.items()}
        return fill(cls, values)

    def given_shares(self) -> dict[str, float]:
        if isinstance(self.prior, dict):
            return self.prior
        if self.prior in PRIORS:
            return {}
        entry = r"\s*([^=]+?)\s*=\s*(\d+\.?\d*|\.\d+)\s*%?\s*(?:,|$)"
        if not re.fullmatch(f"(?:{entry})+", self.prior):
            raise InputError(
                f"Option 'prior' cannot be {self.prior!r}. "
                f"Give {', '.join(PRIORS)}, or shares such as A=0.7,B=0.3."
            )
        return {name: float(share) for name, share in re.findall(entry, self.prior)}
