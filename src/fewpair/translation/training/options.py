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
from fewpair.translation.training.network_options import NetworkOptions


@dataclass(frozen=True)
class CountsOptions:
    """The `[counts]` table sets the phrase-based system."""

    order: int | None = None
    """The length of the language model's n-grams. By default it is 4, or 7 for letters."""
    longest_phrase: int | None = None
    """The most tokens in a source phrase. By default it is 4, or 6 for letters."""
    window: int | None = None
    """The distortion limit: how far past the first untranslated token the search may reach. 0 keeps the
    source's order. By default it is 5, or 0 for letters."""
    beam: int = 12
    """How many hypotheses each stack keeps. Where word orders differ much, the default is tried against
    24."""
    trials: bool = True
    """Whether units, stems, word order and back-translation are chosen by trials on the dev pairs. Without
    them, the likeliest are taken, and the worth of the unpaired text is not measured."""
    induction_rounds: int = 2
    """How often the dictionary is grown from the two unpaired texts. 0 turns guessing from contexts off."""
    most_characters: int = 200_000_000
    """The most text of each side that counts learn from. A longer text is sampled evenly, with a warning."""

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
    """These keys stand before any table, and apply to the whole run."""

    method: str = "auto"
    """`auto` trains counts, and goes on to a network if `minutes` or `steps` is set. `counts` never does. The
    published neural methods are `transformer`, `noisy-channel`, `lstm`, `ssnt`, `fmae`, `denoising`,
    `latent`, `latent-matching` and `cross-aligned`."""
    unit: Literal["auto", "word", "subword", "char"] = "auto"
    """The tokens that text is cut into. `auto` goes by the look of each side, and in doubt by a short trial
    on the dev pairs."""
    metric: Literal["auto"] | MetricName = "auto"
    """The metric for tuning and selection. `auto` takes chrF wherever BLEU would be near zero, and the
    summary says why."""
    relation: Literal["auto", "cipher", "style", "languages"] = "auto"
    """What the two texts are to each other, when there are no pairs."""
    paired_share: float | None = None
    """For studies: only this share of the pairs stay pairs, and the rest become unpaired text."""
    source_lang: str | None = None
    """The source's language code. It picks a column and names that side of the model. By default it comes
    from the file."""
    target_lang: str | None = None
    """The target's language code, which is used in the same way."""
    copy: list[str] | None = None
    """The kinds of span that must come out unchanged, out of `tag`, `url`, `placeholder`, `emoji`, `number`
    and `code`. By default they are learned from the pairs."""
    split_sentences: bool | None = None
    """Whether a paragraph is translated sentence by sentence. By default the pairs decide."""
    pretrained: str | None = None
    """A translation model, a language model or a multilingual encoder: a Hugging Face name, or a folder."""
    fine_tune: bool = True
    """Whether a pretrained translation model learns from the pairs."""
    lora_rank: int = 16
    """The rank of the LoRA matrices that fine-tuning learns. 0 trains all weights."""
    source_tag: str | None = None
    """A pretrained translation model's own tag for the source language, such as `lug_Latn`. By default it
    follows from `source_lang`."""
    target_tag: str | None = None
    """The same model's tag for the target language."""
    llm: str | None = None
    """The address of a server with the OpenAI chat interface. It is never saved."""
    llm_model: str | None = None
    """The name of the model on that server."""
    vectors: str | None = None
    """A GloVe or fastText text file, for the embeddings of networks to start from."""
    minutes: float | None = None
    """A limit on the wall time of the whole run. Counts leave out optional work to fit it."""
    steps: int | None = None
    """The step at which each network stops. It cannot be combined with `minutes`."""
    seed: int = 0
    """The seed of all random choices."""
    threads: int | None = None
    """How many cores to use. The default is all."""
    device: str = "auto"
    """Where networks are trained: `cpu`, `cuda`, `cuda:1` and so on. `auto` takes a CUDA GPU if there is
    one."""
    resume: bool = False
    """Whether to go on from the checkpoints in the model folder."""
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
