"""`fewpair.evaluate`."""

import os
from collections.abc import Iterable, Sequence
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

from fewpair.api.load import as_model, name_of
from fewpair.common.compute import using_threads
from fewpair.common.errors import InputError
from fewpair.common.files import PathLike, writing
from fewpair.corpus import ReadOptions, Referenced, Rows, check_output, read_aligned, read_references
from fewpair.corpus.aligned.parallel import Parallel, beside_rows
from fewpair.corpus.answers.labelled import read_examples
from fewpair.evaluation.report.page import Page
from fewpair.evaluation.report.translator import TranslatorPage
from fewpair.evaluation.result import METRICS, Evaluation
from fewpair.evaluation.translation import Trial
from fewpair.translation.translator import Translator

if TYPE_CHECKING:
    from fewpair.classification.estimator import Classifier


def evaluate(
    model: "PathLike | Translator | Classifier",
    test: PathLike | Iterable[Sequence[str]],
    target: PathLike | None = None,
    *,
    parallel: Parallel | None = None,
    against: "PathLike | Translator | Classifier | None" = None,
    report: PathLike | None = None,
    reverse: bool = False,
    llm: str | None = None,
    device: str | None = None,
    threads: int | None = None,
    encoding: str | None = None,
    columns: str | None = None,
) -> Evaluation:
    """Score a translator or a classifier, with 95% confidence intervals.

    Args:
        model: A model, or its folder.
        test: A file or rows in memory, each a source with its references, or a text with its label.
        target: A file or folder that translates the file or folder `test`. They are paired as in training.
        parallel: For any of the model's parallel texts, by name: the test's sources in that language.
        against: Another model of the same kind. The differences from it are tested for significance.
        report: Where to write an HTML page of details.
        reverse: Translate each first reference back, and score it against the source.
        llm: The address of the chat server for `model`, if it was trained with one. The sources are sent.
        device: Where the pretrained parts of `model` run, such as "cuda".
        threads: How many cores to use. The default is all.
        encoding: The file's encoding, if it is not found.
        columns: The columns to read, such as "de,en" or "2,3", if they are not found.
    """
    check_output(report, test, target, parallel, endings=[".html", ".htm"])
    given = [model] if against is None else [model, against]
    models: list[Any] = [as_model(each) for each in given]
    if len({isinstance(each, Translator) for each in models}) > 1:
        raise InputError(f"{name_of(model)} and its rival differ: one translates and one classifies.")
    # The report is opened first, so that a bad path shows before the work.
    with writing(report) if report else nullcontext() as stream, using_threads(threads):
        if isinstance(models[0], Translator):
            read_options = ReadOptions(encoding, columns, models[0].source_lang, models[0].target_lang)
            models[0].translate([], reverse=reverse, device=device)  # It stays there.
            rows = (
                read_references(test, read_options) if target is None else _paired(test, target, read_options)
            )
            main = None if target is None else cast(PathLike, test)
            beside = {
                name: beside_rows(rows, data, read_options, main) for name, data in (parallel or {}).items()
            }
            result, page = _of_translators(models, rows, reverse, llm, beside)
        elif target is not None or parallel:
            raise InputError(f"{name_of(model)} is a classifier. Give it one file, of labelled texts.")
        elif llm or device:
            raise InputError(f"{name_of(model)} is a classifier. --llm and --device are for translators.")
        elif reverse:
            raise InputError(f"{name_of(model)} is a classifier, which has no reverse. Leave out --reverse.")
        else:
            result, page = _of_classifiers(models, test, ReadOptions(encoding, columns))
        if stream:
            names = [_name(each, "model") + (" in reverse" if reverse else "") for each in given]
            html = page.html(names, _name(test, "the test"))
            stream.write(html.encode(errors="replace"))
    return result


def _paired(source: Any, target: PathLike, read_options: ReadOptions) -> Rows[Referenced]:
    rows: Rows[Any] = read_aligned(source, target, read_options)
    return replace(rows, items=[Referenced(text, (reference,)) for text, reference in rows.items])


def _of_translators(
    models: list[Translator],
    test: Rows[Referenced],
    reverse: bool,
    llm: str | None,
    parallel: dict[str, list[str]],
) -> tuple[Evaluation, Page]:
    rows = test.items
    known = {name: texts for name, texts in parallel.items() if name in models[-1].parallel}
    rival = Trial.run(models[1], rows, reverse, None, known) if len(models) > 1 else None
    page = TranslatorPage(replace(Trial.run(models[0], rows, reverse, llm, parallel), keys=test.keys), rival)
    scores = page.trial.scores.items()
    values = {name: each.value for name, each in scores}
    intervals = {name: (each.low, each.high) for name, each in scores}
    signatures = {name: each.signature for name, each in scores if each.signature}
    return Evaluation(len(rows), values, intervals, page.differences, signatures), page


def _of_classifiers(
    models: "list[Classifier]", test: PathLike | Iterable[Any], read_options: ReadOptions
) -> tuple[Evaluation, Page]:
    from fewpair.evaluation.report.classifier import ClassifierPage  # scikit-learn is slow to import.

    if len({each.model_.multi_label for each in models}) > 1:
        raise InputError("Only one of the two models is multi-label, so they cannot be compared.")
    model = models[0].model_
    rows = read_examples(test, read_options, model.multi_label, model.labels).require_labels()
    page = ClassifierPage(rows, *(each.model_ for each in models))
    found = page.report
    values = {name: getattr(found, name) for name in METRICS if getattr(found, name, None) is not None}
    return Evaluation(found.lines, values, found.intervals, page.differences, details=found), page


def _name(data: object, default: str) -> str:
    """A report is shared, and its maker's folders are private."""
    return Path(data).resolve().name if isinstance(data, str | os.PathLike) else default
