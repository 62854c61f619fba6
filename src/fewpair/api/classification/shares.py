"""`fewpair.shares`."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import compress
from typing import TYPE_CHECKING

import numpy as np

from fewpair.api.classification.classify_file import classifier_model
from fewpair.classification.held_out import HeldOutPredictions
from fewpair.classification.model import ClassifierModel
from fewpair.classification.survey.estimate import Estimate
from fewpair.classification.survey.result import Shares as Shares
from fewpair.classification.survey.shares import Quantifier, Texts
from fewpair.classification.survey.subjects import NewSubject, Reservoir, new_subjects
from fewpair.common.compute import Ints
from fewpair.common.errors import InputError
from fewpair.common.files import PathLike, writing
from fewpair.common.progress import log
from fewpair.corpus import ReadOptions, check_output
from fewpair.corpus.answers.groups import Answers, read_answers
from fewpair.corpus.answers.labels import label_key
from fewpair.corpus.output import write_table
from fewpair.corpus.reader import Data
from fewpair.corpus.rows import Columns

if TYPE_CHECKING:
    from fewpair.classification.estimator import Classifier

MAX_GROUPS = 400
SAMPLE = "The labelled texts are a random sample of these texts, not chosen by a person or a model."
CHOSEN = "The labelled texts are no random sample, but the model errs on them as it does on texts like them."
LABEL_SHIFT = "The labelled texts of each class are typical of that class in these texts."
GROUPS = "The texts of a class look alike in every group."


def shares(
    model: "PathLike | Classifier",
    file: Data,
    *,
    by: str | Sequence[object] | None = None,
    against: Data | None = None,
    output: PathLike | None = None,
    report: PathLike | None = None,
    overwrite: bool = False,
    encoding: str | None = None,
    columns: Columns | None = None,
) -> Shares:
    """Estimate how common each class is in a file, with 95% intervals that allow for the model's errors.

    Args:
        model: A classifier, or its folder.
        file: The texts: a file, "-" for standard input, a pandas table or a list.
        by: Also give the shares in groups: a column's name or number, a list of such, or each text's group.
            "date:week" and "date:month" group dates, and "region,wave" crosses two columns.
        against: Earlier texts. Each class's change since those gets an interval too.
        output: A table to write the figures to: .csv, .xlsx or .jsonl.
        report: An HTML page to write, with charts and example texts.
        overwrite: Replace an `output` that exists.
        encoding: The files' encoding, if it is not found.
        columns: A table's column of texts, by name or number.
    """
    tables = [".csv", ".tsv", ".xlsx", ".jsonl", ".json", ".txt"]
    check_output(output, file, against, endings=tables, overwrite=overwrite)
    check_output(report, file, against, endings=[".html", ".htm"])
    if output and str(output) == str(report):
        raise InputError(f"The table and the report cannot both be {output}. Name two files.")
    classifier, read_options = classifier_model(model), ReadOptions(encoding, columns)
    held_out, answers = _held_out(classifier), read_answers(file, read_options, by)
    quantifier = Quantifier(held_out, classifier.multi_label, answers.texts)
    texts, subjects, estimates = _estimated(classifier, quantifier, answers)
    earlier, before = None, {}
    if against is not None:
        earlier = read_answers(against, read_options, None if "" in answers.groups else by)
        found = _estimated(classifier, quantifier, earlier)[2]
        before = {(way, label_key(value or "")): each for (way, value), each in found.items()}

    def described(way: str | None, value: str | None) -> Shares:
        estimate, labels = estimates[way, value], classifier.labels
        rival = before.get((way, label_key(value or "")))
        changes = dict(zip(labels, estimate.since(rival), strict=True)) if rival else {}
        found = dict(zip(labels, estimate.with_intervals(), strict=True))
        return Shares(
            estimate.texts, found, changes=changes, by=way or "", value=value, new_share=estimate.new_share
        )

    whole, *groups = (described(*key) for key in estimates)
    is_sample = texts.are_training and quantifier.sampling == "random"
    first = CHOSEN if quantifier.sampling == "chosen" else SAMPLE if is_sample else LABEL_SHIFT
    result = replace(
        whole,
        groups={each.title if len(answers.groups) > 1 else str(each.value): each for each in groups},
        assumptions=[first, *([GROUPS] if groups else [])],
        warnings=list(map(str, subjects)),
        new_subjects=[each.theme for each in subjects],
        few_labels=list(compress(classifier.labels, held_out.truth.sum(axis=0) < 3)),
    )
    for warning in result.warnings:
        log.warning("%s", warning)
    if output:
        rows = result.rows()
        cells = ([row.get(name, "") for name in rows[0]] for row in rows)
        rounded = ([round(each, 4) if isinstance(each, float) else each for each in row] for row in cells)
        write_table(list(rows[0]), rounded, output, like=".csv")
    if report:
        from fewpair.evaluation.report.shares import shares_page

        page = shares_page(result, answers, texts, earlier)
        with writing(report) as stream:
            stream.write(page.encode(errors="replace"))
    return result


def _held_out(model: ClassifierModel) -> HeldOutPredictions:
    if model.held_out is None or len(model.held_out.counts) < len(model.labels):
        raise InputError(
            "This model's errors are not known, because it got new classes from an update. "
            "Train it again on all the labels."
        )
    if len(model.held_out.truth) < 10:
        raise InputError("It takes 10 labels or more to know the model's errors. Label more texts.")
    return model.held_out


def _estimated(
    model: ClassifierModel, quantifier: Quantifier, answers: Answers
) -> tuple[Texts, list[NewSubject], dict[tuple[str | None, str | None], Estimate]]:
    """The estimates are those of the whole file, and then of each way of grouping and value."""
    groupings = {way: _members(values, way) for way, values in answers.groups.items()}
    subjects = new_subjects(model, Reservoir(answers.texts, size=len(answers.texts)))
    texts = Texts.of(model, answers.texts, frozenset().union(*(each.texts for each in subjects)))
    found = quantifier.estimates(texts, [list(each.values()) for each in groupings.values()])
    keys = [(None, None), *((way, value) for way, members in groupings.items() for value in members)]
    return texts, subjects, dict(zip(keys, found, strict=True))


def _members(values: list[str], way: str) -> dict[str, Ints]:
    """The rows that have each value, in an order where 2 comes before 10."""
    if len(counts := Counter(values)) > MAX_GROUPS:
        raise InputError(
            f"--by {way} makes {len(counts):,} groups, of at most {MAX_GROUPS}. Choose a coarser column."
        )
    column = np.array(values, object)
    ordered = sorted(
        counts, key=lambda each: (not each, re.sub(r"\d+", lambda found: found[0].zfill(20), each.casefold()))
    )
    return {value: np.flatnonzero(column == value) for value in ordered}
