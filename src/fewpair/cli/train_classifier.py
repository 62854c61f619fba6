"""`fewpair train-classifier`."""

import shlex
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from fewpair.classification.record import Record
from fewpair.cli import flags
from fewpair.cli.console import tell

METHODS = (
    "auto, naive-bayes, linear, kneser-ney, gaussian, "
    "generative-lstm, independent-lstm or discriminative-lstm."
)
SHOWN_CLASSES = 6
MIN_FOR_FAMILIARITY = 19  # With fewer, no rank is as low as the default false-alarm rate.


def train_classifier(
    labelled: Annotated[
        str, Argument(metavar="LABELLED", help="A table of text and label, or fastText's __label__ lines.")
    ],
    output: flags.OutputModel,
    unlabelled: Annotated[
        list[Path] | None, Option(metavar="FILE", help="Texts of the same classes. Repeatable.")
    ] = None,
    dev: Annotated[
        Path | None, Option(metavar="FILE", help="Labelled texts to tune on. Else it cross-validates.")
    ] = None,
    method: Annotated[str, Option(metavar="NAME", help=METHODS)] = "auto",
    prior: Annotated[
        str, Option(metavar="NAME", help="learn, or balanced if the classes are equally common.")
    ] = "learn",
    new_class: Annotated[
        list[str] | None, Option(metavar="NAME", help="A class with no examples. Repeatable.")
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
    seed: Annotated[int, Option(metavar="N", help="For all random choices.")] = 0,
    threads: flags.Threads = None,
    encoding: flags.Encoding = None,
    columns: flags.Columns = None,
) -> None:
    """Train a classifier from a few labelled texts and plenty of unlabelled ones."""
    from fewpair.api import train_classifier as api

    model = api.train_classifier(
        labelled,
        unlabelled=unlabelled,
        dev=dev,
        output=output,
        threads=threads,
        encoding=encoding,
        columns=columns,
        method=method,
        prior=prior,
        new_classes=new_class or [],
        vectors=vectors,
        pretrained=pretrained,
        steps=steps,
        device=device,
        seed=seed,
    )
    _tell_summary(model.model_.record, output)


def _tell_summary(record: Record, folder: Path) -> None:
    held_out = record["held_out"]
    rows = [
        ("Texts", f"{record['labelled']:,} labelled, {record['unlabelled']:,} unlabelled"),
        (f"{len(record['prior'])} classes", _shares(record["prior"])),
        ("Method", f"{record['method']}: {_shares(record['members'])}"),
    ]
    if held_out["texts"]:
        rows.append(
            ("Accuracy", f"about {held_out['accuracy']:.0f}%, on {held_out['texts']:,} held-out labels")
        )
        if (alone := held_out["accuracy_without_unlabelled"]) is not None:
            rows.append(("Labels alone", f"about {alone:.0f}%"))
    else:
        rows.append(("Note", "No class has a label to spare, so accuracy and calibration are unchecked."))
    if record["familiarity_reference"] < MIN_FOR_FAMILIARITY:
        rows.append(("Note", "With so few texts, only one without any known word is called unfamiliar."))
    rows.append(("Next", f"fewpair classify {shlex.quote(str(folder))} FILE"))
    tell(f"\nSaved {folder} after {record['seconds']:.0f} seconds.")
    for title, text in rows:
        tell(f"  {title:<14} {text}")


def _shares(shares: dict[str, float]) -> str:
    names = sorted(shares, key=shares.__getitem__, reverse=True)
    shown = ", ".join(f"{name} {shares[name]:.0%}" for name in names[:SHOWN_CLASSES])
    return f"{shown}, ..." if len(names) > SHOWN_CLASSES else shown
