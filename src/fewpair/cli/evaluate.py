"""`fewpair evaluate`."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, NamedTuple

from typer import Argument, Option

from fewpair.cli import flags
from fewpair.cli.console import tell
from fewpair.cli.output import write_lines, writing
from fewpair.common.errors import InputError

if TYPE_CHECKING:
    from fewpair.classification.model import ClassifierModel
    from fewpair.corpus import ReadOptions
    from fewpair.evaluation.report import Page
    from fewpair.translation.translator import Translator


class _Result(NamedTuple):
    fields: dict[str, Any]
    table: list[str]
    page: "Page"


def evaluate(
    model: flags.Model,
    test: Annotated[Path, Argument(metavar="TEST", help="Sources with references, or labelled texts.")],
    against: Annotated[
        Path | None, Option(metavar="MODEL", help="Compare with this model, and test the difference.")
    ] = None,
    report: Annotated[Path | None, Option(metavar="OUT.html", help="Also write a page of details.")] = None,
    reverse: flags.Reverse = False,
    as_json: flags.Json = False,
    threads: flags.Threads = None,
    encoding: flags.Encoding = None,
    columns: flags.Columns = None,
) -> None:
    """Score a model on a test file, with 95% confidence intervals."""
    import fewpair
    from fewpair.common.compute import using_threads
    from fewpair.corpus import ReadOptions
    from fewpair.evaluation.tables import comparison_table
    from fewpair.translation.translator import Translator

    if report and report.resolve() == test.resolve():
        raise InputError(f"The report would replace the test, {test}. Name another file after --report.")
    folders = [model, against] if against else [model]
    models: list[Any] = list(map(fewpair.load, folders))
    if len(set(map(type, models))) > 1:
        raise InputError(
            f"Of {model} and {against}, one translates and one classifies. Compare two of a kind."
        )
    # The report is opened first, so that a bad path shows before the work.
    with using_threads(threads), writing(report) as page:
        if isinstance(models[0], Translator):
            read_options = ReadOptions(encoding, columns, models[0].source_lang, models[0].target_lang)
            result = _of_translators(models, test, read_options, reverse)
        elif reverse:
            raise InputError(f"{model} is a classifier, which has no reverse. Leave out --reverse.")
        else:
            result = _of_classifiers([each.model_ for each in models], test, ReadOptions(encoding, columns))
        if against:
            differences = result.page.differences
            result.fields["against"] = {name: asdict(each) for name, each in differences.items()}
            result.table.extend(["", f"Against {against}", *comparison_table(differences)])
        if report:
            page.write(result.page.html(folders, test).encode(errors="replace"))
    with writing(None) as stream:
        write_lines(stream, [json.dumps(result.fields)] if as_json else result.table)
    if report:
        tell(f"Wrote {report}.")


def _of_translators(
    models: "list[Translator]", test: Path, read_options: "ReadOptions", reverse: bool
) -> _Result:
    from fewpair.corpus import read_references
    from fewpair.evaluation.report.translator import TranslatorPage
    from fewpair.evaluation.tables import translator_table
    from fewpair.evaluation.translation import Trial

    rows = read_references(str(test), read_options).items
    page = TranslatorPage(*(Trial.run(each, rows, reverse) for each in models))
    scores = page.trial.scores
    fields = {
        "lines": len(rows),
        **{name: each.value for name, each in scores.items()},
        "intervals": {name: [each.low, each.high] for name, each in scores.items()},
        "signatures": {name: each.signature for name, each in scores.items() if each.signature},
    }
    return _Result(fields, list(translator_table(scores)), page)


def _of_classifiers(models: "list[ClassifierModel]", test: Path, read_options: "ReadOptions") -> _Result:
    from fewpair.corpus import read_labelled
    from fewpair.evaluation.report.classifier import ClassifierPage
    from fewpair.evaluation.tables import classifier_table

    page = ClassifierPage(read_labelled(test, read_options).items, *models)
    return _Result(asdict(page.report), list(classifier_table(page.report)), page)
