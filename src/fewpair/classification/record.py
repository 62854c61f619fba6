"""How a classifier was trained. It is stored with the model, and `fewpair inspect` shows it."""

from typing import Any, NotRequired, TypedDict

Interval = tuple[float, float]


class ClassResult(TypedDict):
    texts: int
    predicted: int
    precision: float | None
    recall: float | None
    intervals: dict[str, Interval]


class HeldOut(TypedDict):
    """Scores on labels that were held out, with 95% intervals. They run from 0 to 100."""

    texts: int
    accuracy: float | None
    """With several labels a text, it is the mean overlap of the predicted and the true ones."""
    accuracy_without_unlabelled: NotRequired[float | None]
    macro_f1: NotRequired[float]
    micro_f1: NotRequired[float]
    intervals: NotRequired[dict[str, Interval]]
    commonest_class: NotRequired[dict[str, float]]
    """The scores of always guessing the commonest class."""
    classes: NotRequired[dict[str, ClassResult]]
    gain_from_doubling: NotRequired[float]
    """How much macro F1 a simple model gained from the second half of the labels."""


class Record(TypedDict):
    method: str
    seed: int
    options: dict[str, Any]
    members: dict[str, float]
    """Each member's part in the decision."""
    prior: dict[str, float]
    labelled: int
    label_counts: NotRequired[dict[str, int]]
    """How many of the labelled texts have each class."""
    unlabelled: int
    held_out: HeldOut
    familiarity_reference: int
    never_predicted: NotRequired[list[str]]
    """The classes that no held-out or unlabelled text was given."""
    far_from_labels: NotRequired[list[str]]
    """The classes whose estimated share a random sample could hardly have missed so widely."""
    seconds: NotRequired[float]
    data: NotRequired[dict[str, Any]]
    """For each role, the name, size and fingerprint of each file."""
    label_values: NotRequired[dict[str, Any]]
    """The numbers that the labels stand for, if they were given as numbers."""
    label_order: NotRequired[list[str]]
    """The columns of the indicator matrix that gave the labels, if one did."""
    updates: NotRequired[list[dict[str, Any]]]
