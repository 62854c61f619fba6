"""How a translator was trained. The keys are saved with it, and `fewpair inspect --json` shows them."""

from typing import Any, NotRequired, TypedDict

from fewpair.scoring.overlap import MetricName
from fewpair.text.tokens.tokeniser import Unit


class FileAccount(TypedDict):
    name: str
    used: int
    dropped: dict[str, int]
    """The number of rows for each reason."""
    fingerprint: str


class Estimate(TypedDict):
    score: float
    pairs: int
    chrf: NotRequired[float]


class DevScore(Estimate):
    metric: MetricName
    reason: NotRequired[str]
    """Why tuning used this metric: a clause that follows "because"."""
    twins: NotRequired[int]
    """How many dev sources are nearly the same as one that was trained on."""
    without_twins: NotRequired[Estimate]
    less_familiar: NotRequired[Estimate]
    """On the quarter of the dev pairs whose words and word pairs were seen least in training."""


class SourceWorth(TypedDict):
    name: str | None
    """That of a parallel text, or None for the main source."""
    pairs: int
    alone: float
    """The chrF of its own drafts of the dev pairs."""
    adds: NotRequired[float]
    """The chrF that the mixed drafts lose without it."""


class NetworkTraining(TypedDict):
    steps: int
    """The updates of the network that trained longest."""
    resumed_from_step: int | None
    processes: int
    device: NotRequired[str]
    networks: NotRequired[dict[str, Any]]
    back_translated: NotRequired[list[int]]


class Record(TypedDict, total=False):
    """Each stage of training fills in the keys that it knows."""

    method: str
    options: dict[str, Any]
    source_lang: str | None
    target_lang: str | None
    domains: list[str]
    data: dict[str, list[FileAccount]]
    """The files of each role, such as "pairs" or "target_text"."""
    parted: int
    """The number of pairs that `paired_share` turned into unpaired text."""
    misaligned: list[str]
    """The sources of the pairs whose sides probably do not belong together."""
    updates: list[dict[str, Any]]
    """What each later update was given."""

    chosen: str
    """The system that was kept, in words for the summary."""
    reverse_chosen: str
    units: tuple[Unit, Unit]
    relation: str
    """Only in a model without pairs: what its two texts are to each other."""
    pretrained: str
    training: NetworkTraining
    seconds: float
    notes: list[str]

    dev: DevScore | None
    reverse_dev: DevScore | None
    dev_held_out: bool
    sources: list[SourceWorth]
    """With parallel texts: all sources, the best first."""
    mixed: float
    """The chrF of the dev pairs' drafts from all of them."""
    dev_score_without_unpaired: float | None
    tried: dict[str, float]
    """The score of each system that was compared."""
    reverse_tried: dict[str, float]
    checks: dict[str, float]
    """Measures from 0 to 1 that need no references."""
