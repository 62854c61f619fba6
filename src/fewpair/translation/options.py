"""Every option for training a translator. Keywords, flags and the TOML file all fill these classes."""

from dataclasses import dataclass, field
from typing import Literal

from fewpair.common.errors import InputError
from fewpair.common.settings import require_positive
from fewpair.neural.training.options import MatchingOptions
from fewpair.phrase_based.decoder.proposer import WIDEST_BEAM
from fewpair.phrase_based.decoder.stack import WIDEST_WINDOW
from fewpair.phrase_based.table import LONGEST_PHRASE
from fewpair.scoring.overlap import MetricName
from fewpair.text.protected import KINDS
from fewpair.translation.network_options import NetworkOptions


@dataclass(frozen=True)
class CountsOptions:
    """The `[counts]` table. None is chosen from the unit."""

    order: int | None = None
    """Of the language model."""
    longest_phrase: int | None = None
    window: int | None = None
    """How far past the first untranslated token the search may reach. 0 keeps the source's order."""
    beam: int = 12
    induction_rounds: int = 2
    """Of growing a dictionary from the two unpaired texts. 0 turns it off."""
    most_characters: int = 200_000_000
    """Of each unpaired text. More is sampled."""

    def __post_init__(self) -> None:
        require_positive(self, "most_characters")
        limits = {
            "order": (2, 12),
            "longest_phrase": (1, LONGEST_PHRASE),
            "window": (0, WIDEST_WINDOW),
            "beam": (1, WIDEST_BEAM),
            "induction_rounds": (0, 20),
        }
        for name, (least, most) in limits.items():
            if (value := getattr(self, name)) is not None and not least <= value <= most:
                raise InputError(f"Option 'counts.{name}' must be from {least} to {most}, not {value}.")


@dataclass(frozen=True)
class Options:
    method: str = "auto"
    unit: Literal["auto", "word", "subword", "char"] = "auto"
    metric: Literal["auto"] | MetricName = "auto"
    """What tuning and selection go by."""
    relation: Literal["auto", "cipher", "style", "languages"] = "auto"
    """Without pairs: what the two texts are to each other."""
    paired_share: float | None = None
    """For studies: only this share of the pairs stay pairs, and the rest become unpaired text."""
    source_lang: str | None = None
    target_lang: str | None = None
    copy: list[str] | None = None
    """The kinds of span that must come out unchanged. None learns them from the pairs."""
    split_sentences: bool | None = None
    pretrained: str | None = None
    """A translation model, a language model or a multilingual encoder: a Hugging Face name, or a folder."""
    fine_tune: bool = True
    """Whether a pretrained translation model learns from the pairs."""
    lora_rank: int = 16
    """The rank of the LoRA matrices that fine-tuning learns. 0 trains all weights."""
    source_tag: str | None = None
    target_tag: str | None = None
    """A pretrained translation model's own tags for the two languages, such as "lug_Latn"."""
    llm: str | None = None
    """The address of a server with the OpenAI chat interface. It is never saved."""
    llm_model: str | None = None
    """The name of the model on that server."""
    vectors: str | None = None
    """A GloVe or fastText text file, for the embeddings of networks to start from."""
    minutes: float | None = None
    steps: int | None = None
    seed: int = 0
    threads: int | None = None
    device: str = "auto"
    resume: bool = False
    counts: CountsOptions = field(default_factory=CountsOptions)
    network: NetworkOptions = field(default_factory=NetworkOptions)
    matching: MatchingOptions = field(default_factory=MatchingOptions)

    def __post_init__(self) -> None:
        require_positive(self, "minutes", "steps", "threads")
        if self.minutes is not None and self.steps is not None:
            raise InputError("Give --minutes or --steps, not both.")
        if self.paired_share is not None and not 0 <= self.paired_share <= 1:
            raise InputError(f"Option 'paired_share' must be from 0 to 1, not {self.paired_share}.")
        has_network = self.method != "counts" and (self.method != "auto" or self.minutes or self.steps)
        if self.vectors and not has_network:
            raise InputError("--vectors are for a network. Add --minutes, or choose a neural --method.")
        for name in "seed", "lora_rank":
            if getattr(self, name) < 0:
                raise InputError(f"Option '{name}' must be 0 or more, not {getattr(self, name)}.")
        for kind in self.copy or ():
            if kind not in KINDS:
                raise InputError(f"Option 'copy' cannot hold '{kind}'. Choose from {', '.join(KINDS)}.")
