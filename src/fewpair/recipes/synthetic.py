"""Back-translation: unpaired target text, with sources that a system made up for it."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from fewpair.progress import task
from fewpair.protocols import Pair

LINES_AT_ONCE = 1000


@dataclass
class SyntheticPairs:
    """Goes round and round the text, so that a better system's sources replace those of a worse."""

    targets: Sequence[str]
    sources: list[str] = field(default_factory=list)
    done: int = 0

    def renew(self, translate: Callable[[Sequence[str]], list[str]], lines: int, seconds: float) -> None:
        """Back-translate the next `lines` lines, or as many as `seconds` allow."""
        deadline, left = time.monotonic() + seconds, min(lines, len(self.targets))
        with task("Back-translating", left) as advance:
            while left and time.monotonic() < deadline:
                start = self.done % len(self.targets)
                made = translate(self.targets[start : start + min(left, LINES_AT_ONCE)])
                self.sources[start : start + len(made)] = made
                self.done, left = self.done + len(made), left - len(made)
                advance(len(made))

    def pairs(self) -> list[Pair]:
        return [
            Pair(source, target) for source, target in zip(self.sources, self.targets, strict=False) if source
        ]
