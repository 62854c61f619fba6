"""`fewpair train-classifier`."""

import shlex
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

import fewpair
from fewpair.cli import flags
from fewpair.cli.console import tell, tell_saved

if TYPE_CHECKING:
    from fewpair.classification.scores import ClassResult, HeldOut, Record

METHODS = (
    "auto, naive-bayes, linear, kneser-ney, gaussian, "
    "generative-lstm, independent-lstm or discriminative-lstm."
)
SHOWN_CLASSES, TABULATED_CLASSES = 6, 20
MIN_GAIN = 1.5
MIN_FOR_FAMILIARITY = 19  # With fewer, no rank is as low as the default false-alarm rate.


def train_classifier(
    output: flags.OutputModel,
    labelled: Annotated[
        str | None,
        Argument(
            metavar="LABELLED", help="A table of text and label. Rows may lack a label.", show_default=False
        ),
    ] = None,
    unlabelled: Annotated[
        flags.Files, Option(metavar="FILE", help="Texts of the same classes. Repeatable.")
    ] = None,
    dev: Annotated[
        Path | None, Option(metavar="FILE", help="Labelled texts to tune on. Else it cross-validates.")
    ] = None,
    method: Annotated[str, Option(metavar="NAME", help=METHODS)] = "auto",
    prior: Annotated[
        str,
        Option(metavar="NAME", help="How common the classes are: learn, balanced, sample or A=0.7,B=0.3."),
    ] = "learn",
    multi_label: Annotated[bool, Option("--multi-label", help="A text may have several labels.")] = False,
    classes: Annotated[
        Path | None, Option(metavar="FILE", help="A codebook: each class's name and description.")
    ] = None,
    new_classes: Annotated[
        list[str] | None, Option("--new-class", metavar="NAME", help="A class with no examples. Repeatable.")
    ] = None,
    vectors: Annotated[
        Path | None, Option(metavar="FILE", help="Word vectors for --new-class. Else they are learned.")
    ] = None,
    pretrained: Annotated[
        str | None, Option(metavar="NAME", help="A sentence encoder: a Hugging Face name, or a folder.")
    ] = None,
    steps: Annotated[
        int | None, Option(metavar="N", help="A limit on each stage of an LSTM's training.")
    ] = None,
    device: Annotated[str, Option(metavar="NAME", help="For a network: auto, cpu, cuda...")] = "auto",
    seed: flags.Seed = 0,
    overwrite: flags.Overwrite = False,
    threads: flags.Threads = None,
    encoding: flags.Encoding = None,
    columns: flags.Columns = None,
) -> None:
    """Train a classifier from a few labelled texts and plenty of unlabelled ones."""
    model = fewpair.train_classifier(**flags.passed(locals()))
    _tell_summary(model.model_.record, output)


def _tell_summary(record: "Record", folder: Path) -> None:
    held_out = record["held_out"]
    rows = [
        ("Texts", f"{record['labelled']:,} labelled, {record['unlabelled']:,} unlabelled"),
        (f"{len(record['prior'])} classes", _kind_of_shares(record) + _shares(record["prior"])),
        ("Method", f"{record['method']}: {_shares(record['members'])}"),
    ]
    if held_out["texts"]:
        rows += _scores(held_out, record["options"]["multi_label"])
        rows += (("Note", note) for note in _about_classes(record))
    else:
        rows.append(("Note", "No class has a label to spare, so accuracy and calibration are unchecked."))
    if record["familiarity_reference"] < MIN_FOR_FAMILIARITY:
        rows.append(("Note", "With so few texts, only one without any known word is called unfamiliar."))
    rows.append(("Next", f"fewpair classify {shlex.quote(str(folder))} FILE"))
    tell_saved(folder, record["seconds"], rows)
    if classes := held_out.get("classes"):
        tell("\n".join(_class_table(classes)))


def _kind_of_shares(record: "Record") -> str:
    prior = record["options"]["prior"]
    if prior not in ("learn", "sample"):
        return "shares as given: "
    if not record["labelled"]:
        return "shares taken to be equal: "
    is_estimated = prior == "learn" and record["unlabelled"] and not record["options"]["multi_label"]
    return "estimated shares: " if is_estimated else "shares of the labels: "


def _about_classes(record: "Record") -> Iterator[str]:
    """The classes that have too few labels to be checked, and those whose labels belie their shares."""
    counts, checked = record["label_counts"], record["held_out"]["classes"]
    for count, has in enumerate(("No label", "Only one label")):
        if names := [name for name in counts if counts[name] == count and not checked[name]["texts"]]:
            yield f"{has}, so not in these scores: {_some(names)}. Label a few texts of each."
    if far := [
        f"{name} ({record['prior'][name]:.0%} against {counts[name] / record['labelled']:.0%})"
        for name in record["far_from_labels"]
    ]:
        yield (
            f"Estimated far from their share of the labels: {_some(far)}. "
            "If the labels are a random sample of these texts, train with --prior sample."
        )


def _scores(held_out: "HeldOut", multi_label: bool) -> Iterator[tuple[str, str]]:
    intervals, commonest = held_out["intervals"], held_out["commonest_class"]

    def line(name: str, value: float | None, of_commonest: float) -> str:
        low, high = intervals[name]
        guessing = f"always guessing the commonest class gives {of_commonest:.0f}"
        return f"about {value:.0f} ({low:.0f} to {high:.0f}); {guessing}"

    yield "Held out", f"{held_out['texts']:,} labels, with 95% intervals"
    yield "Macro F1", line("macro_f1", held_out["macro_f1"], commonest["macro_f1"])
    if multi_label:
        yield "Micro F1", line("micro_f1", held_out["micro_f1"], commonest["micro_f1"])
    else:  # With one label a text, micro F1 is accuracy.
        yield "Accuracy", line("accuracy", held_out["accuracy"], commonest["micro_f1"])
        if (alone := held_out.get("accuracy_without_unlabelled")) is not None:
            yield "Labels alone", f"an accuracy of about {alone:.0f}"
    if (gain := held_out.get("gain_from_doubling")) is not None:
        outlook = f"up to about {gain:.0f} points of macro F1" if gain >= MIN_GAIN else "little"
        yield "More labels", f"twice as many may add {outlook}; fewpair curve measures it"
    if intervals["macro_f1"][0] <= commonest["macro_f1"]:
        yield "Note", "The model is not clearly better than always guessing the commonest class."


def _class_table(classes: dict[str, "ClassResult"]) -> Iterator[str]:
    """Of many classes, those with the lowest recall."""
    shown = sorted(classes, key=lambda label: classes[label]["recall"] or 0)[:TABULATED_CLASSES]
    width = max(map(len, [*shown, "Class"]))

    def cell(result: "ClassResult", name: str, value: float | None) -> str:
        return (
            "  -" if value is None else "{:3.0f} ({:.0f} to {:.0f})".format(value, *result["intervals"][name])
        )

    yield f"\n  {'Class':<{width}}  Held out  {'Recall':<16}  Precision"
    for label, each in classes.items():
        if label in shown:
            recall, precision = (
                cell(each, "recall", each["recall"]),
                cell(each, "precision", each["precision"]),
            )
            yield f"  {label:<{width}}  {each['texts']:8,}  {recall:<16}  {precision}"
    if len(shown) < len(classes):
        yield f"  These are the weakest of {len(classes)}. For all, run fewpair inspect MODEL --json."


def _shares(shares: dict[str, float]) -> str:
    names = sorted(shares, key=shares.__getitem__, reverse=True)
    return _some([f"{name} {shares[name]:.0%}" for name in names])


def _some(items: list[str]) -> str:
    more = f" and {len(items) - SHOWN_CLASSES} more" if len(items) > SHOWN_CLASSES else ""
    return ", ".join(items[:SHOWN_CLASSES]) + more
