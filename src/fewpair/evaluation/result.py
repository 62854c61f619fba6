"""The scores of a model on a test, as an object, as JSON and as plain text."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from typing import TYPE_CHECKING, Any

from fewpair.evaluation.comparison import Difference

if TYPE_CHECKING:
    from fewpair.evaluation.classification import Report

# Each metric's title, unit and meaning.
METRICS = {
    "bleu": ("BLEU", "of 100", "Overlap with the reference in runs of words. Higher is better."),
    "chrf": ("chrF", "of 100", "Overlap with the reference in runs of characters. Higher is better."),
    "rouge1": ("ROUGE-1", "of 100", "Overlap in single words. Higher is better."),
    "rouge2": ("ROUGE-2", "of 100", "Overlap in pairs of words. Higher is better."),
    "rougeL": ("ROUGE-L", "of 100", "The longest sequence of words in common. Higher is better."),
    "accuracy": ("Accuracy", "% of lines", "The share that is exactly right."),
    "unseen_accuracy": ("Accuracy, unseen", "% of lines", "Exactly right, among sources not trained on."),
    "cer": ("Character errors", "% of characters", "Edits that would give the reference. Lower is better."),
    "word_accuracy": ("Words right", "% of words", "Words of the reference that are in the same place."),
    "excess_words": ("Excess words", "% of words", "Frequent words used over twice as often as is due."),
    "new_names_right": ("New names right", "% of new names", "Names that the pairs lack, written well."),
    "new_names_copied": ("New names copied", "% of new names", "Copied, where the reference changes them."),
    "new_names_wrong": ("New names wrong", "% of new names", "Turned into another word, or lost."),
    "macro_f1": ("Macro F1", "of 100", "The mean of the classes' F1, so a rare class counts as much as any."),
    "micro_f1": ("Micro F1", "of 100", "F1 over all the labels at once, so common classes count more."),
    "calibration_error": ("Calibration error", "points", "The mean gap between confidence and accuracy."),
    "log_loss": ("Log loss", "nats", "How surprised the model is by the right labels. Lower is better."),
    "unfamiliar": ("Unfamiliar", "% of lines", "They are unlike the training texts. About 5 is usual."),
}


@dataclass(frozen=True)
class Evaluation:
    """The result of `fewpair.evaluate`. `result["chrf"]` is one score, and `print(result)` shows them all."""

    lines: int
    scores: dict[str, float]
    """Each metric's value. All but the log loss run from 0 to 100."""
    intervals: dict[str, tuple[float, float]]
    """95% confidence intervals."""
    against: dict[str, Difference]
    """Each metric's difference from that of the other model, if one was given."""
    signatures: dict[str, str] = field(default_factory=dict)
    """How sacreBLEU computed its metrics."""
    details: "Report | None" = None
    """A classifier's `classes`, `confusions` and `calibration`."""

    def __getitem__(self, metric: str) -> float:
        return self.scores[metric]

    def __str__(self) -> str:
        return "\n".join(self.table("the other model"))

    def as_json(self) -> dict[str, Any]:
        """The object that `fewpair evaluate --json` prints."""
        fields = {"lines": self.lines, **self.scores, "intervals": self.intervals}
        fields |= asdict(self.details) if self.details else {"signatures": self.signatures}
        if self.against:
            fields["against"] = {name: asdict(each) for name, each in self.against.items()}
        return fields

    def table(self, rival: str) -> Iterator[str]:
        """The lines that `fewpair evaluate` prints. `rival` names the other model."""
        for name, value in self.scores.items():
            figure = f"{value:5.3f}" if name == "log_loss" else f"{value:5.1f}"
            bounds = "(95%: {:.1f} to {:.1f})".format(*self.intervals[name]) if name in self.intervals else ""
            yield f"{METRICS[name][0]:<17} {figure}  {bounds:<22} {self.signatures.get(name, '')}".rstrip()
        if self.details:
            yield from _classes_table(self.details)
        if self.against:
            yield from ("", f"Against {rival}")
        for name, each in self.against.items():
            bounds = f"(95%: {each.low:+.1f} to {each.high:+.1f})"
            test = f"p = {each.p_value:.3f}  {each.verdict}"
            yield f"{METRICS[name][0]:<17} {each.value:+5.1f}  {bounds:<22} from {each.rival:5.1f}  {test}"


def _classes_table(report: "Report") -> Iterator[str]:
    width = max(map(len, [*report.classes, "Class"]))
    yield from ("", f"{'Class':<{width}}  Precision  Recall     F1   Texts")
    for label, each in report.classes.items():
        yield f"{label:<{width}}  {each.precision:9.1f}  {each.recall:6.1f}  {each.f1:5.1f}  {each.texts:6,}"
    if report.confusions:
        yield from ("", "Commonest confusions")
        for confusion in report.confusions[:10]:
            yield f"{confusion.texts:6,}  {confusion.label} taken for {confusion.predicted}"
    yield from ("", "Confidence  Accuracy   Texts")
    for row in report.calibration:
        yield f"{row.confidence:10.1f}  {row.accuracy:8.1f}  {row.texts:6,}"
