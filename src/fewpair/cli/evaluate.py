"""`fewpair evaluate`."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument

from fewpair.cli import flags
from fewpair.cli.for_classifiers import evaluate_classifier
from fewpair.cli.output import write_lines, writing
from fewpair.errors import InputError

if TYPE_CHECKING:
    from fewpair.metrics.reported import Score

TITLES = {
    "bleu": "BLEU",
    "chrf": "chrF",
    "rouge1": "ROUGE-1",
    "rouge2": "ROUGE-2",
    "rougeL": "ROUGE-L",
    "accuracy": "Accuracy",
    "unseen_accuracy": "Accuracy, unseen",
    "cer": "Character errors",
}


def evaluate(
    model: flags.Model,
    test: Annotated[Path, Argument(metavar="TEST", help="Sources with references, or labelled texts.")],
    reverse: flags.Reverse = False,
    as_json: flags.Json = False,
    threads: flags.Threads = None,
    encoding: flags.Encoding = None,
    columns: flags.Columns = None,
) -> None:
    """Score a model on a test file, with 95% confidence intervals."""
    from fewpair import api
    from fewpair.compute import using_threads
    from fewpair.corpus import Reading, read_references
    from fewpair.evaluation import translation
    from fewpair.translator import Translator

    loaded = api.load(model)
    with using_threads(threads), writing(None) as stream:
        if isinstance(loaded, Translator):
            reading = Reading(encoding, columns, loaded.source_lang, loaded.target_lang)
            rows = read_references(str(test), reading).items
            scores = translation.evaluate(loaded, rows, reverse)
            write_lines(stream, [_json(scores, len(rows))] if as_json else _table(scores))
        elif reverse:
            raise InputError(f"{model} is a classifier, which has no reverse. Leave out --reverse.")
        else:
            write_lines(stream, evaluate_classifier(loaded.model_, test, Reading(encoding, columns), as_json))


def _json(scores: "Mapping[str, Score]", size: int) -> str:
    details = {name: asdict(score) for name, score in scores.items()}
    return json.dumps(
        {
            "lines": size,
            **{name: each["value"] for name, each in details.items()},
            "intervals": {name: [each["low"], each["high"]] for name, each in details.items()},
            "signatures": {name: each["signature"] for name, each in details.items() if each["signature"]},
        }
    )


def _table(scores: "Mapping[str, Score]") -> Iterator[str]:
    for name, score in scores.items():
        interval = f"(95%: {score.low:.1f} to {score.high:.1f})"
        yield f"{TITLES[name]:<17} {score.value:5.1f}  {interval:<22} {score.signature}".rstrip()
