"""`fewpair.classify_file`."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from io import BytesIO
from typing import TYPE_CHECKING

from fewpair.classification.model import FALSE_ALARMS, Classification, ClassifierModel
from fewpair.common.errors import InputError
from fewpair.common.files import Output, PathLike, json_line
from fewpair.common.progress import log
from fewpair.corpus import Catalogue, ReadOptions, open_document
from fewpair.corpus.output import Answer, write_answers
from fewpair.corpus.streams import Input

if TYPE_CHECKING:
    from fewpair.classification.estimator import Classifier


@dataclass
class ClassifiedFile:
    """What `classify_file` did."""

    texts: int = 0
    """How many lines or cells were read."""
    blank: int = 0
    """How many of them were empty, and got no label."""
    content: bytes | None = None
    """The result, if no `output` was given."""


def classify_file(
    model: "PathLike | Classifier",
    file: Input,
    output: Output | None = None,
    *,
    abstain: bool = False,
    false_alarms: float = FALSE_ALARMS,
    explain: bool = False,
    as_json: bool = False,
    device: str | None = None,
    encoding: str | None = None,
    columns: str | None = None,
) -> ClassifiedFile:
    """Label lines of text, or a column of a table.

    Args:
        model: A classifier, or its folder.
        file: A file's name, "-" for standard input, a file's bytes, an open binary file, or a list of lines.
        output: A file's name, whose ending decides the format, "-" for standard output, or an open binary
            file. Without it, the result is returned.
        abstain: Give an unfamiliar text no label.
        false_alarms: The share of texts like the training data that may be called unfamiliar.
        explain: Add the words that favour each label over the runner-up.
        as_json: Write one JSON object for each text.
        device: Where to move the model's LSTMs or encoder, such as "cuda". They start on the CPU.
        encoding: The file's encoding, if it is not found.
        columns: A table's column to classify, by name or number.
    """
    classifier = classifier_model(model)
    if device:
        classifier.move_to(device)
    classifier.classify([], false_alarms=false_alarms)  # A bad rate shows before a pipe's first line.
    document = open_document(file, ReadOptions(encoding, columns), segmented=False)
    if isinstance(document, Catalogue):
        raise InputError(f"{document.name} is a file to translate. Give lines of text, or a table.")
    result, memory = ClassifiedFile(), BytesIO()

    def batches() -> Iterator[list[Answer]]:
        for texts in document.batches():
            results = classifier.classify(texts, false_alarms=false_alarms, explain=explain)
            result.texts += len(results)
            result.blank += sum(each.is_blank for each in results)
            yield [_answer(each, abstain, as_json) for each in results]

    names = ["label", "probability", "familiarity", *(["explanation"] if explain else [])]
    write_answers(document, batches(), names, output or memory, as_json)
    if result.blank:
        log.warning("%s: empty texts got no label (%d of them).", document.name, result.blank)
    result.content = None if output else memory.getvalue()
    return result


def classifier_model(model: object) -> ClassifierModel:
    """A folder is opened without the estimator, since scikit-learn is slow to import."""
    if isinstance(model, str | os.PathLike):
        return ClassifierModel.load(model)
    if not isinstance(inner := getattr(model, "model_", None), ClassifierModel):
        raise InputError("Expected a trained classifier, or its folder.")
    return inner


def _answer(result: Classification, abstain: bool, as_json: bool) -> Answer:
    fields, reason = result.as_json(abstain), ""
    if why := fields.get("explanation"):
        words = ", ".join(f"{word} {weight:+.2f}" for word, weight in why["words"].items())
        reason = f"rather than {why['against']}: {words or 'no word decides'}"
    labels = fields.get("labels", [fields["label"]] if fields["label"] else [])
    shown = [round(result.probabilities[label], 4) for label in labels]
    # A label that holds a comma must not read as two.
    separator = ";" if any("," in label for label in result.probabilities) else ","
    cell = separator.join(labels)
    probability = shown[0] if len(shown) == 1 else separator.join(map(str, shown))
    line = json_line(fields) if as_json else "\t".join(filter(None, [cell, reason]))
    return Answer(
        line, [cell, probability, round(result.familiarity, 4), reason][: 4 if result.explanation else 3]
    )
