"""The shape of each kind of network. Nothing here needs PyTorch."""

from dataclasses import dataclass
from typing import Literal

from fewpair.common.errors import InputError
from fewpair.common.settings import require_positive

MAX_LAYERS = 100

Precision = Literal["float32", "int8"]


@dataclass(frozen=True)
class NetworkConfig:
    width: int = 128
    layers: int = 1
    dropout: float = 0.3
    word_dropout: float = 0.1
    """The share of input tokens that are blanked in training."""

    def __post_init__(self) -> None:
        require_positive(self, "width", "layers")
        require_share(self, "dropout", "word_dropout")
        if self.layers > MAX_LAYERS or self.width % 2:
            raise InputError(f"Option 'layers' must be at most {MAX_LAYERS}, and 'width' must be even.")


@dataclass(frozen=True)
class LanguageModelConfig(NetworkConfig):
    pass


@dataclass(frozen=True)
class LstmConfig(NetworkConfig):
    attention: bool = True
    copy: bool = False
    """Whether the network can also point at a source token and copy it."""


@dataclass(frozen=True)
class SsntConfig(NetworkConfig):
    bidirectional: bool = True
    """A channel must not be, or it could not score a prefix."""
    copy: bool = False


@dataclass(frozen=True)
class GruConfig(NetworkConfig):
    pass


@dataclass(frozen=True)
class TransformerConfig(NetworkConfig):
    layers: int = 2
    """In the encoder, and again in the decoder."""
    heads: int = 4
    expansion: int = 4
    """The feed-forward layers are this many times as wide as the rest."""
    positions: int = 256
    copy: bool = False
    two_tables: bool = False
    """The source has an embedding layer of its own."""
    attention_temperature: float | None = None
    """If set, attention is divided by it, and in training first gets Gumbel noise."""

    def __post_init__(self) -> None:
        super().__post_init__()
        require_positive(self, "heads", "expansion", "positions", "attention_temperature")
        if self.width % self.heads:
            raise InputError(f"Option 'width', {self.width}, must be a multiple of 'heads', {self.heads}.")


@dataclass(frozen=True)
class CopyingConfig(TransformerConfig):
    pass


def require_share(options: object, *names: str) -> None:
    """For a `__post_init__`: each named field is at least 0 and below 1."""
    for name in names:
        if not 0 <= (value := getattr(options, name)) < 1:
            raise InputError(f"Option '{name}' must be at least 0 and below 1, not {value}.")
