"""What `fewpair evaluate` and `fewpair update` do when the model is a classifier."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

from fewpair.cli.console import tell

if TYPE_CHECKING:
    from fewpair.classifier import ClassifierModel
    from fewpair.corpus import Reading
    from fewpair.evaluation.classification import Report

SHOWN_CONFUSIONS = 10


def evaluate_classifier(model: "ClassifierModel", test: Path, reading: "Reading", as_json: bool) -> list[str]:
    """The lines to print."""
    from fewpair.corpus import read_labelled
    from fewpair.evaluation.classification import evaluate

    report = evaluate(model, read_labelled(test, reading).items)
    return [json.dumps(asdict(report))] if as_json else list(_table(report))


def update_classifier(
    model: "ClassifierModel", labelled: Sequence[Path], reading: "Reading", output: Path
) -> None:
    from fewpair.corpus import read_labelled
    from fewpair.recipes.classification.extend import add_classes

    rows = read_labelled([row for path in labelled for row in read_labelled(path, reading).items]).items
    updated = add_classes(model, rows)
    updated.save(output)
    added = ", ".join(updated.labels[len(model.labels) :])
    tell(f"Saved {output}.\n  Added {added}, from {len(rows):,} texts.")


def _table(report: "Report") -> Iterator[str]:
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
