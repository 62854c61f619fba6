"""How a classifier was trained. It is stored with the model, and `fewpair inspect` shows it."""

from typing import Any, NotRequired, TypedDict


class HeldOut(TypedDict):
    """Scores on labels that were held out. They run from 0 to 100."""

    texts: int
    accuracy: float | None
    accuracy_without_unlabelled: NotRequired[float | None]


class Record(TypedDict):
    method: str
    seed: int
    options: dict[str, Any]
    members: dict[str, float]
    """Each member's part in the decision."""
    prior: dict[str, float]
    labelled: int
    unlabelled: int
    held_out: HeldOut
    familiarity_reference: int
    seconds: NotRequired[float]
    data: NotRequired[dict[str, Any]]
    """For each role, the name, size and fingerprint of each file."""
    label_values: NotRequired[dict[str, Any]]
    """The numbers that the labels stand for, if they were given as numbers."""
    updates: NotRequired[list[dict[str, Any]]]
