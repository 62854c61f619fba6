"""The result of `fewpair.shares`, as text, as JSON and as a table."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from typing import TYPE_CHECKING, Any

from fewpair.classification.survey.estimate import Change, Share
from fewpair.classification.survey.keywords import Theme

if TYPE_CHECKING:
    import pandas

NEW = "(new subject)"


@dataclass(frozen=True)
class Shares:
    """The result of `fewpair.shares`. `result["billing"].share` is one class's share, from 0 to 1."""

    texts: int
    shares: dict[str, Share]
    groups: dict[str, "Shares"] = field(default_factory=dict)
    """By their values, such as "North". With several ways of grouping, by their titles: "region: North"."""
    assumptions: list[str] = field(default_factory=list)
    """What must be true for the intervals to hold."""
    warnings: list[str] = field(default_factory=list)
    changes: dict[str, Change] = field(default_factory=dict)
    """Each class's change since the file of `against`."""
    new_subjects: list[Theme] = field(default_factory=list)
    """Clusters of texts that are unlike those of training."""
    few_labels: list[str] = field(default_factory=list)
    """The classes that have too few labels to show how well the model recognises them."""
    by: str = ""
    """Of a group, the column that it comes from."""
    value: str | None = None
    """Of a group, its value there."""
    new_share: float = 0.0
    """The share of the texts that are on those new subjects, and so count in no class."""

    def __getitem__(self, label: str) -> Share:
        return self.shares[label]

    @property
    def title(self) -> str:
        """The name of the group, or "All"."""
        return "All" if self.value is None else ": ".join(filter(None, [self.by, self.value or "(blank)"]))

    def __str__(self) -> str:
        tables = (line for each in (self, *self.groups.values()) for line in each._table(self.few_labels))
        return "\n".join([*tables, *(f"Assumed: {each}" for each in self.assumptions)])

    def to_dict(self) -> dict[str, Any]:
        """The object that `fewpair shares --json` prints."""
        fields, of_groups = asdict(self), ("texts", "shares", "changes", "new_share", "by", "value")
        groups = {name: {key: each[key] for key in of_groups} for name, each in fields["groups"].items()}
        del fields["by"], fields["value"]
        return fields | {"groups": groups}

    def rows(self) -> list[dict[str, Any]]:
        """The table that `fewpair shares -o` writes: a row for each class, in all texts and in each group."""
        rows = []
        for part in self, *self.groups.values():
            group = "All" if part.value is None else part.value
            place = {"by": part.by, "group": group, "texts": part.texts}
            for label, share in part.shares.items():
                row = place | {"class": label, **asdict(share)}
                if change := part.changes.get(label):
                    row |= {"before": change.before, "change": change.change}
                    row |= {"change_low": change.low, "change_high": change.high, "verdict": change.verdict}
                rows.append(row)
            if part.new_share:
                rows.append(place | {"class": NEW, "share": part.new_share})
        return rows

    def to_pandas(self) -> "pandas.DataFrame":
        """Those rows as a DataFrame. It needs pandas."""
        import pandas

        return pandas.DataFrame(self.rows())

    def _table(self, few_labels: list[str]) -> Iterator[str]:
        width = max(map(len, [*self.shares, NEW if self.new_share else ""]))
        yield f"{self.title}: {self.texts:,} texts"
        for label, each in self.shares.items():
            line = f"  {label:<{width}}  {each.share:6.1%}  {f'(95%: {each.low:.1%} to {each.high:.1%})':23}"
            if change := self.changes.get(label):
                interval = f"({100 * change.low:+z.1f} to {100 * change.high:+z.1f})"
                line += f"{100 * change.change:+z5.1f} points {interval:17} {change.verdict:17}"
            yield (line + " few labels" * (label in few_labels)).rstrip()
        if self.new_share:
            yield f"  {NEW:<{width}}  {self.new_share:6.1%}"
        yield ""
