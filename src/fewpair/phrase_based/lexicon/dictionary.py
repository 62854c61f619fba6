"""Likely translations of single words, found without pairs."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from fewpair.common.compute import Floats


@dataclass(eq=False)
class Dictionary:
    """Entry n says that the form `sources[n]` means `targets[n]` with probability `probabilities[n]`."""

    sources: list[str] = field(default_factory=list)
    targets: list[str] = field(default_factory=list)
    probabilities: Floats = field(default_factory=lambda: np.zeros(0, np.float32))

    @classmethod
    def of(cls, entries: Mapping[tuple[str, str], float]) -> "Dictionary":
        sources, targets = [source for source, _ in entries], [target for _, target in entries]
        return cls(sources, targets, np.array(list(entries.values()), np.float32))

    def entries(self) -> dict[tuple[str, str], float]:
        return dict(
            zip(zip(self.sources, self.targets, strict=True), self.probabilities.tolist(), strict=True)
        )

    def take(self, which: Sequence[int]) -> "Dictionary":
        sources, targets = ([side[index] for index in which] for side in (self.sources, self.targets))
        return Dictionary(sources, targets, self.probabilities[list(which)])
