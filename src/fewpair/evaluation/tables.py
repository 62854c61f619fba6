"""Scores as lines of plain text."""

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING

from fewpair.evaluation.comparison import Difference
from fewpair.evaluation.report import TITLES
from fewpair.scoring.metrics import Score

if TYPE_CHECKING:
    from fewpair.evaluation.classification import Report

SHOWN_CONFUSIONS = 10


def translator_table(scores: Mapping[str, Score]) -> Iterator[str]:
    for name, score in scores.items():
        interval = f"(95%: {score.low:.1f} to {score.high:.1f})"
        yield f"{TITLES[name]:<17} {score.value:5.1f}  {interval:<22} {score.signature}".rstrip()


def comparison_table(differences: Mapping[str, Difference]) -> Iterator[str]:
    for name, each in differences.items():
        interval = f"(95%: {each.low:+.1f} to {each.high:+.1f})"
        yield (
            f"{TITLES[name]:<17} {each.value:+5.1f}  {interval:<22} from {each.rival:5.1f}"
            f"  p = {each.p_value:.3f}  {each.verdict}"
        )


def classifier_table(report: "Report") -> Iterator[str]:
    low, high = report.intervals["accuracy"]
    yield f"Accuracy          {report.accuracy:5.1f}  (95%: {low:.1f} to {high:.1f})"
    yield f"Macro F1          {report.macro_f1:5.1f}"
    yield f"Calibration error {report.calibration_error:5.1f}"
    yield f"Log loss          {report.log_loss:5.3f}"
    yield f"Unfamiliar        {report.unfamiliar:5.1f}"
    width = max(map(len, [*report.classes, "Class"]))
    yield from ("", f"{'Class':<{width}}  Precision  Recall     F1   Texts")
    for label, each in report.classes.items():
        yield f"{label:<{width}}  {each.precision:9.1f}  {each.recall:6.1f}  {each.f1:5.1f}  {each.texts:6,}"
    if report.confusions:
        yield from ("", "Commonest confusions")
        for confusion in report.confusions[:SHOWN_CONFUSIONS]:
            yield f"{confusion.texts:6,}  {confusion.label} taken for {confusion.predicted}"
    yield from ("", "Confidence  Accuracy   Texts")
    for row in report.calibration:
        yield f"{row.confidence:10.1f}  {row.accuracy:8.1f}  {row.texts:6,}"
