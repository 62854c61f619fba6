"""`fewpair.classify_file`."""

import os
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial
from io import BytesIO
from typing import TYPE_CHECKING

from fewpair.classification.model import FALSE_ALARMS, Classification, ClassifierModel
from fewpair.classification.survey.keywords import Theme
from fewpair.classification.survey.subjects import NewSubject, Reservoir, new_subjects
from fewpair.common.errors import InputError
from fewpair.common.files import Output, PathLike, json_line
from fewpair.common.progress import log
from fewpair.corpus import Catalogue, ReadOptions, check_output, open_document
from fewpair.corpus.answers.labels import label_cell
from fewpair.corpus.guard import is_same_file
from fewpair.corpus.output import Answer, write_answers
from fewpair.corpus.rows import Columns, Value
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
    answered: int = 0
    """How many of them were answered, and not left for a person."""
    new_subjects: list[Theme] = field(default_factory=list)
    """Clusters of texts that are unlike those of training."""
    content: bytes | None = None
    """The result, if no `output` was given."""


def classify_file(
    model: "PathLike | Classifier",
    file: Input,
    output: Output | None = None,
    *,
    precision: float | None = None,
    abstain: bool = False,
    false_alarms: float = FALSE_ALARMS,
    explain: bool = False,
    as_json: bool = False,
    device: str | None = None,
    encoding: str | None = None,
    columns: Columns | None = None,
    overwrite: bool = False,
) -> ClassifiedFile:
    """Label lines of text, or a column of a table.

    Args:
        model: A classifier, or its folder.
        file: A file's name, "-" for standard input, a file's bytes, an open binary file, or a list of lines.
        output: A file's name, whose ending decides the format, "-" for standard output, or an open binary
            file. Without it, the result is returned.
        precision: The share of the given labels that must be right, such as 0.9. A text that cannot be
            answered that surely gets no label, and a reason.
        abstain: Give an unfamiliar text no label.
        false_alarms: The share of texts like the training data that may be called unfamiliar.
        explain: Add the words that favour each label over the runner-up.
        as_json: Write one JSON object for each text.
        device: Where to move the model's LSTMs or encoder, such as "cuda". They start on the CPU.
        encoding: The file's encoding, if it is not found.
        columns: A table's column to classify, by name or number.
        overwrite: Replace an `output` that exists. Without it, only the table that is read may be its own
            output, since it only gains columns.
    """
    classifier = classifier_model(model)
    if device:
        classifier.move_to(device)
    classify = partial(classifier.classify, false_alarms=false_alarms, explain=explain, precision=precision)
    classify([])  # A bad rate shows before a pipe's first line.
    if precision is not None and (shortfall := classifier.calibration.shortfall(precision)):
        log.warning("%s", shortfall)
    check_output(output, overwrite=overwrite or is_same_file(file, output))
    document = open_document(file, ReadOptions(encoding, columns), segmented=False)
    if isinstance(document, Catalogue):
        raise InputError(f"{document.name} is a file to translate. Give lines of text, or a table.")
    result, memory, seen, subjects = ClassifiedFile(), BytesIO(), Reservoir(), list[NewSubject]()
    names = ["label", "probability", "familiarity"]
    names += ["reason"] * (precision is not None) + ["explanation"] * explain
    if looks_ahead := precision is not None and not document.may_wait:  # No promise holds on a new subject.
        document = document.whole()
        subjects = new_subjects(classifier, Reservoir(document.texts, size=len(document.texts)))
    new = {text: f"new subject: {each.theme.name}" for each in subjects for text in each.texts}

    def batches() -> Iterator[list[Answer]]:
        for texts in document.batches():
            results = classify(texts)
            seen.add(texts)
            for text, each in zip(texts, results, strict=True) if precision is not None else ():
                is_refused = abstain and each.unfamiliar
                each.reason = new.get(text) or each.reason or ("unfamiliar" if is_refused else None)
            result.texts += len(results)
            result.blank += sum(each.is_blank for each in results)
            result.answered += sum(each.is_answered(abstain) for each in results)
            yield [_answer(each, names, abstain, as_json) for each in results]

    write_answers(document, batches(), names, output or memory, as_json)
    for subject in subjects if looks_ahead else new_subjects(classifier, seen):
        log.warning("%s: %s", document.name, subject)
        result.new_subjects.append(subject.theme)
    if result.blank:
        log.warning("%s: empty texts got no label (%d of them).", document.name, result.blank)
    if precision is not None or abstain:
        count = result.texts - result.blank
        share = f"{result.answered:,} of {count:,} texts ({result.answered / max(count, 1):.0%})"
        log.info("Answered %s. The others are left blank, for a person.", share)
    result.content = None if output else memory.getvalue()
    return result


def classifier_model(model: object) -> ClassifierModel:
    """A folder is opened without the estimator, since scikit-learn is slow to import."""
    if isinstance(model, str | os.PathLike):
        return ClassifierModel.load(model)
    if not isinstance(inner := getattr(model, "model_", None), ClassifierModel):
        raise InputError("Expected a trained classifier, or its folder.")
    return inner


def _answer(result: Classification, names: list[str], abstain: bool, as_json: bool) -> Answer:
    fields, explanation = result.as_json(abstain), ""
    if why := fields.get("explanation"):
        words = ", ".join(f"{word} {weight:+.2f}" for word, weight in why["words"].items())
        explanation = f"rather than {why['against']}: {words or 'no word decides'}"
    label, shown = "", []
    if result.is_answered(abstain):
        label = label_cell(result.chosen, result.probabilities, multi_label=result.labels is not None)
        shown = [round(result.probabilities[each], 4) for each in result.chosen]
    cells: dict[str, Value] = {
        "label": label,
        "probability": shown[0] if len(shown) == 1 else ",".join(map(str, shown)),
        "familiarity": round(result.familiarity, 4),
        "reason": result.reason or "",
        "explanation": explanation,
    }
    note = result.reason or explanation
    line = json_line(fields) if as_json else f"{label}\t{note}" if note else label
    return Answer(line, [cells[name] for name in names])
