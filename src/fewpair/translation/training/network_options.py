"""The `[network]` table of options. Nothing here needs PyTorch."""

from dataclasses import dataclass, fields
from typing import Any, Literal, TypeVar

from fewpair.common.settings import require_positive
from fewpair.neural.models.configs import Precision, TransformerConfig, require_share
from fewpair.neural.training.options import Schedule

Config = TypeVar("Config")


@dataclass(frozen=True)
class NetworkOptions:
    """The `[network]` table sets networks and their training. A key that a network lacks has no effect."""

    vocabulary: int | None = None
    """How many subwords there are beyond single characters. Both sides share them. By default it is twice the
    square root of the text's bytes, and at most 32,000."""
    longest: int = 256
    """Pairs with more tokens on a side are not trained on. It is also the Transformer's number of
    positions."""

    width: int | None = None
    """The size of embeddings and hidden states. By default it is 128, or 192 in `auto` with 30,000 lines or
    more. In feature matching, its `additions` change this and other defaults."""
    layers: int | None = None
    """How many layers the encoder has, and the decoder again. By default a Transformer has 2, and other
    networks 1."""
    heads: int | None = None
    """How many attention heads a Transformer has. The default is 4."""
    expansion: int | None = None
    """The width of a Transformer's feed-forward layers, as a multiple of `width`. The default is 4."""
    attention: bool | None = None
    """Whether the network of `lstm` has attention. By default it does."""
    copy: bool | None = None
    """Whether the network can point at a source token and copy it. By default it can if over 40% of the
    targets' words occur in their sources."""

    dropout: float | None = None
    """The dropout rate. By default it is 0.3, or 0.1 in feature matching and in `auto` with 30,000 lines or
    more."""
    word_dropout: float | None = None
    """The share of input tokens that are blanked in training. By default it is 0.1, or 0.05 in `auto` with
    30,000 lines or more, or 0 in feature matching."""
    label_smoothing: float = 0.1
    """The amount of label smoothing. It is not applied to `ssnt`, or to networks that copy."""
    batch_tokens: int = 1500
    """How many tokens a batch has on each side, with padding. In feature matching the domains share them."""
    accumulate: int = 1
    """How many batches make a step, in each process. A round of `auto` back-translates more in proportion."""
    optimiser: Literal["adam", "muon"] | None = None
    """Muon takes the linear layers, and leaves the rest to AdamW. By default `auto` and feature matching use
    `muon`, and other methods `adam`."""
    learning_rate: float | None = None
    """The peak learning rate, which then falls as the inverse square root of the step. By default it is
    0.004, or 0.016 in feature matching. Fine-tuning takes 0.001 with LoRA and 0.0005 without."""
    warmup: int | None = None
    """How many steps it takes to reach the peak. By default it is 300, or 50 in feature matching and 30 in
    fine-tuning."""
    weight_decay: float | None = None
    """The weight decay. By default it is 0.05, or 0.01 in fine-tuning."""
    clip: float | None = None
    """The largest norm of a gradient. The default is 1."""
    average: float | None = None
    """The weights that are checked and kept are a running average over about this share of the steps so far.
    The default is 0.1."""
    check_every: int | None = None
    """How many steps lie between two checks on the dev pairs. By default it is three epochs, from 50 to 1,000
    steps. It is 200 in `auto`, where three checks make a round, and 100 in feature matching."""
    patience: int | None = None
    """How many checks without a better score end the training. By default it is 6, or 12 in `auto`, 15 in
    feature matching and 3 in fine-tuning."""

    precision: Literal["auto"] | Precision = "auto"
    """The precision of a finished Transformer. `auto` takes `int8` unless that harms the dev score."""
    quick_channel: bool = True
    """Whether the channel of `noisy-channel` has a single layer."""
    beam: int = 5
    """How many hypotheses beam search keeps."""
    k1: int = 20
    """How many extensions the direct model proposes for each cell of the decoder of `ssnt`."""
    k2: int = 10
    """How many hypotheses each of those cells keeps."""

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
