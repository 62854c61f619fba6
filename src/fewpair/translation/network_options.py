"""The `[network]` table of options. Nothing here needs PyTorch."""

from dataclasses import dataclass, fields
from typing import Any, Literal, TypeVar

from fewpair.common.settings import require_positive
from fewpair.neural.models.configs import Precision, TransformerConfig, require_share
from fewpair.neural.training.options import Schedule

Config = TypeVar("Config")


@dataclass(frozen=True)
class NetworkOptions:
    """None is chosen from the method and the data."""

    vocabulary: int | None = None
    longest: int = 256

    width: int | None = None
    layers: int | None = None
    heads: int | None = None
    expansion: int | None = None
    attention: bool | None = None
    copy: bool | None = None

    dropout: float | None = None
    word_dropout: float | None = None
    label_smoothing: float = 0.1
    batch_tokens: int = 1500
    accumulate: int = 1
    optimiser: Literal["adam", "muon"] | None = None
    learning_rate: float | None = None
    warmup: int | None = None
    weight_decay: float | None = None
    clip: float | None = None
    average: float | None = None
    check_every: int | None = None
    patience: int | None = None

    precision: Literal["auto"] | Precision = "auto"
    quick_channel: bool = True
    beam: int = 5
    k1: int = 20
    k2: int = 10

    def __post_init__(self) -> None:
        require_positive(self, "vocabulary", "longest", "batch_tokens", "beam", "k1", "k2")
        require_share(self, "label_smoothing")
        # A mistake is better found now than after minutes of work.
        self.fill(Schedule)
        self.fill(TransformerConfig, heads=1, width=2 * (self.heads or 1))

    def fill(self, schema: type[Config], **defaults: Any) -> Config:
        """Build a config or a schedule from the options that are set, then `defaults`, then its own."""
        names = {each.name for each in fields(schema)}  # type: ignore[arg-type]
        given = {name: value for name, value in vars(self).items() if name in names and value is not None}
        return schema(**defaults | given)
