"""`fewpair curve`."""

import json
from collections.abc import Iterator
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from fewpair.cli import flags
from fewpair.cli.output import write_lines, writing
from fewpair.common.errors import InputError

if TYPE_CHECKING:
    from fewpair.evaluation.curve import Curve

Files = list[Path] | None


def curve(
    labelled: Annotated[
        Path | None, Argument(metavar="[LABELLED]", help="For a classifier: texts with labels.")
    ] = None,
    unlabelled: Annotated[Files, Option(metavar="FILE", help="Its unlabelled text. Repeatable.")] = None,
    pairs: Annotated[Files, Option(metavar="FILE", help="For a translator: pairs. Repeatable.")] = None,
    source_text: Annotated[
        Files, Option(metavar="FILE", help="Its unpaired source text. Repeatable.")
    ] = None,
    target_text: Annotated[
        Files, Option(metavar="FILE", help="Its unpaired target text. Repeatable.")
    ] = None,
    test: Annotated[
        Path | None, Option(metavar="FILE", help="What to score on. Else a fifth is held out.")
    ] = None,
    sizes: Annotated[
        str, Option(metavar="N,N", help="Numbers of labels or pairs. Else four, up to all.")
    ] = "",
    draws: Annotated[
        int | None, Option(min=1, metavar="N", help="Samples of each size: 3 of labels, 1 of pairs.")
    ] = None,
    method: Annotated[
        str | None, Option(metavar="NAME", help="Else auto for labels, counts for pairs.")
    ] = None,
    prior: Annotated[str | None, Option(metavar="NAME", help="For a classifier: learn or balanced.")] = None,
    plot: Annotated[Path | None, Option(metavar="OUT", help="Draw the curve, as PNG, SVG or PDF.")] = None,
    as_json: flags.Json = False,
    seed: Annotated[int, Option(min=0, metavar="N", help="For all random choices.")] = 0,
    threads: flags.Threads = None,
    encoding: flags.Encoding = None,
    columns: flags.Columns = None,
) -> None:
    """Show quality against the number of labels or pairs, with and without the unpaired text."""
    if bool(labelled) == bool(pairs):
        raise InputError("Give either a file of labelled texts, or --pairs FILE.")
    if (source_text or target_text) if labelled else (unlabelled or prior):
        raise InputError(
            "--unlabelled and --prior go with labelled texts; --source-text and --target-text with --pairs."
        )
    if not all(each.strip().isdecimal() for each in sizes.split(",") if sizes):
        raise InputError(f"--sizes takes whole numbers, such as 20,100,500, not '{sizes}'.")

    import fewpair
    from fewpair.classification.options import ClassifierOptions
    from fewpair.common.compute import using_threads
    from fewpair.common.settings import fill
    from fewpair.corpus import ReadOptions, read_labelled, read_references, read_text
    from fewpair.evaluation import curve_plot
    from fewpair.evaluation.curve_subjects import Plan, classifier_curve, translator_curve
    from fewpair.translation.inputs import Inputs

    if plot:
        curve_plot.check_plot(plot)
    read_options = ReadOptions(encoding, columns)
    plan = Plan([int(each) for each in sizes.split(",") if sizes], draws or (3 if labelled else 1), seed)
    with using_threads(threads):
        if labelled:
            options = fill(ClassifierOptions, {"method": method or "auto", "prior": prior or "learn"})
            pool = [
                text for path in unlabelled or () for text in read_text(path, ReadOptions(encoding)).items
            ]
            held_out = read_labelled(test, read_options).items if test else []
            found = classifier_curve(
                read_labelled(labelled, read_options).items, pool, held_out, options, plan
            )
        else:
            inputs = Inputs.read(read_options, pairs, source_text=source_text, target_text=target_text)
            references = (
                read_references(test, ReadOptions(encoding, columns, *inputs.languages)).items if test else []
            )
            train = partial(fewpair.train, method=method or "counts")
            found = translator_curve(
                inputs.pairs, (inputs.source_text, inputs.target_text), references, train, plan
            )
    with writing(None) as stream:
        fields = asdict(found) | {"findings": list(found.findings())}
        write_lines(stream, [json.dumps(fields)] if as_json else _table(found))
    if plot:
        curve_plot.plot(found, plot)


def _table(curve: "Curve") -> Iterator[str]:
    def cell(mean: float | None, deviation: float | None) -> str:
        return "" if mean is None else f"{mean:.1f}" + f" ± {deviation:.1f}" * (curve.draws > 1)

    has_text = curve.points[0].with_text is not None
    yield f"{curve.metric} on {curve.test_size:,} texts" + f", mean of {curve.draws} draws" * (
        curve.draws > 1
    )
    yield f"{curve.unit:>8} {'alone':>13}" + f" {'with unpaired text':>20}" * has_text
    for point in curve.points:
        alone, with_text = (
            cell(point.alone, point.alone_deviation),
            cell(point.with_text, point.with_text_deviation),
        )
        yield f"{point.size:>8,} {alone:>13} {with_text:>20}".rstrip()
    yield ""
    yield from curve.findings()
