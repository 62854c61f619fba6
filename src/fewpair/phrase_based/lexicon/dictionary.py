"""Likely translations of single words, found without pairs."""

from dataclasses import dataclass, field

import numpy as np

from fewpair.common.compute import Floats


@dataclass(eq=False)
class Dictionary:
    """Entry n says that the form `sources[n]` means `targets[n]` with probability `probabilities[n]`."""

    sources: list[str] = field(default_factory=list)
    targets: list[str] = field(default_factory=list)
    probabilities: Floats = field(default_factory=lambda: np.zeros(0, np.float32))
