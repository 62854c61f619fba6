"""What `fewpair update` does when the model is a classifier."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from fewpair.cli.console import tell

if TYPE_CHECKING:
    from fewpair.classifier import ClassifierModel
    from fewpair.corpus import Reading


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
