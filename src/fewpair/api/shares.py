"""`fewpair.shares`."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, field
from typing import TYPE_CHECKING, Any

from fewpair.api.classify_file import classifier_model
from fewpair.classification.features.documents import Documents
from fewpair.classification.shares import Quantifier, Share
from fewpair.common.errors import InputError
from fewpair.common.files import PathLike
from fewpair.common.progress import log
from fewpair.corpus import ReadOptions
from fewpair.corpus.labelled import read_grouped
from fewpair.corpus.reader import Data

if TYPE_CHECKING:
    from fewpair.classification.estimator import Classifier

MIN_HELD_OUT = 10
SAMPLE = "The labelled texts are a random sample of these texts, not chosen by hand or by suggest."
LABEL_SHIFT = "The labelled texts of each class are typical of that class in these texts."
GROUPS = "The texts of a class look alike in every group."


@dataclass(frozen=True)
class Shares:
    """The result of `fewpair.shares`. `result["billing"].share` is one class's share, from 0 to 1."""

    texts: int
    shares: dict[str, Share]
    groups: dict[str, "Shares"] = field(default_factory=dict)
    assumptions: list[str] = field(default_factory=list)
    """What must be true for the intervals to hold."""
    warnings: list[str] = field(default_factory=list)

    def __getitem__(self, label: str) -> Share:
        return self.shares[label]

    def __str__(self) -> str:
        return "\n".join([*self._table("All"), *(f"Assumed: {each}" for each in self.assumptions)])

    def to_dict(self) -> dict[str, Any]:
        """The object that `fewpair shares --json` prints."""
        fields = asdict(self)
        groups = fields["groups"].items()
        return fields | {
            "groups": {name: {key: each[key] for key in ("texts", "shares")} for name, each in groups}
        }

    def _table(self, title: str) -> Iterator[str]:
        width = max(map(len, self.shares))
        yield f"{title}: {self.texts:,} texts"
        for label, each in self.shares.items():
            yield f"  {label:<{width}}  {each.share:6.1%}  (95%: {each.low:.1%} to {each.high:.1%})"
        yield ""
        for name, group in self.groups.items():
            yield from group._table(name or "(blank)")


def shares(
    model: "PathLike | Classifier",
    file: Data,
    *,
    by: str | Sequence[object] | None = None,
    encoding: str | None = None,
    columns: str | None = None,
) -> Shares:
    """Estimate how common each class is, with 95% intervals that allow for the classifier's errors.

    Args:
        model: A classifier, or its folder.
        file: The texts: a file, "-" for standard input, a pandas table or a list.
        by: Also give the shares in each group: a table's column by name or number, or each text's group.
        encoding: The file's encoding, if it is not found.
        columns: A table's column of texts, by name or number.
    """
    classifier = classifier_model(model)
    held_out = classifier.held_out
    if held_out is None or len(held_out.counts) < len(classifier.labels):
        raise InputError(
            "This model's errors are not known, because it is from an earlier release or got new classes "
            "from an update. Train it again on all the labels."
        )
    if len(held_out.truth) < MIN_HELD_OUT:
        raise InputError(
            f"It takes {MIN_HELD_OUT} labels or more to know the model's errors. Label more texts."
        )
    texts, names = zip(*read_grouped(file, ReadOptions(encoding, columns), by), strict=True)
    quantifier = Quantifier(
        held_out, classifier.without_corrections().probabilities(texts), classifier.multi_label
    )
    warnings = list(_warnings(quantifier, texts))
    if classifier.corrections:
        warnings.append("The labels that came by update are not used here. Train again to include them.")
    for warning in warnings:
        log.warning("%s", warning)
    members: dict[str, list[int]] = {}
    for row, name in enumerate(names if by is not None else ()):
        members.setdefault(name, []).append(row)

    def named(found: list[Share]) -> dict[str, Share]:
        return dict(zip(classifier.labels, found, strict=True))

    groups = {
        name: Shares(len(rows), named(quantifier.of_group(rows))) for name, rows in sorted(members.items())
    }
    assumptions = [SAMPLE if quantifier.takes_a_sample else LABEL_SHIFT, *([GROUPS] if groups else [])]
    return Shares(len(texts), named(quantifier.overall()), groups, assumptions, warnings)


def _warnings(quantifier: Quantifier, texts: Sequence[str]) -> Iterator[str]:
    wider = "The shares rest on the classifier alone, so their intervals are wide."
    if quantifier.labels_look_balanced:
        yield f"The labels look balanced, and so are no random sample. {wider}"
    elif quantifier.texts_differ:
        yield f"These texts differ from those of training, so the labels are no sample of them. {wider}"
    if quantifier.labels_look_chosen(Documents.of(texts[:2000]).words.lengths):
        yield (
            "The labelled texts are not typical of the others: they may be suggested or chosen by hand. "
            "The shares may be biased. For figures to report, label a random sample and pass it as --dev."
        )
