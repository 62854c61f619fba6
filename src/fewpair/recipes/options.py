"""Every option for training a translator. Keywords, flags and the TOML file all fill these classes."""

from dataclasses import dataclass, field
from typing import Literal

from fewpair.errors import InputError
from fewpair.metrics.overlap import MetricName
from fewpair.recipes.network_options import NetworkOptions
from fewpair.settings import require_positive
from fewpair.text.protected import KINDS


@dataclass(frozen=True)
class CountsOptions:
    """The `[counts]` table. None is chosen from the unit."""

    order: int | None = None
    """Of the language model."""
    longest_phrase: int | None = None
    window: int | None = None
    """How far past the first untranslated token the search may reach. 0 keeps the source's order."""
    beam: int = 16
    induction_rounds: int = 3
    """Of growing a dictionary from the two unpaired texts. 0 turns it off."""

    def __post_init__(self) -> None:
        require_positive(self, "order", "longest_phrase", "beam")
        if not 0 <= (self.window or 0) <= 60 or self.induction_rounds < 0:
            raise InputError("Option 'window' must be from 0 to 60, and 'induction_rounds' 0 or more.")


@dataclass(frozen=True)
class Options:
    method: str = "auto"
    unit: Literal["auto", "word", "subword", "char"] = "auto"
    metric: Literal["auto"] | MetricName = "auto"
    """What tuning and selection go by."""
    source_lang: str | None = None
    target_lang: str | None = None
    copy: list[str] | None = None
    """The kinds of span that must come out unchanged. None learns them from the pairs."""
    split_sentences: bool | None = None
    minutes: float | None = None
    steps: int | None = None
    seed: int = 0
    threads: int | None = None
    device: str = "auto"
    resume: bool = False
    counts: CountsOptions = field(default_factory=CountsOptions)
    network: NetworkOptions = field(default_factory=NetworkOptions)

    def __post_init__(self) -> None:
        require_positive(self, "minutes", "steps", "threads")
        if self.minutes is not None and self.steps is not None:
            raise InputError("Give --minutes or --steps, not both.")
        if self.seed < 0:
            raise InputError(f"Option 'seed' must be 0 or more, not {self.seed}.")
        for kind in self.copy or ():
            if kind not in KINDS:
                raise InputError(f"Option 'copy' cannot hold '{kind}'. Choose from {', '.join(KINDS)}.")
