"""`fewpair demo`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Option

import fewpair
from fewpair.cli.console import show, tell

EXAMPLES = 10


def demo(
    output: Annotated[Path | None, Option("--output", "-o", metavar="MODEL", help="Keep the model.")] = None,
) -> None:
    """Learn English spelling from 500 dictionary entries, with and without unpaired text."""
    from fewpair.scoring.metrics import accuracy, character_error_rate
    from fewpair.translation.demo import demo_data

    data = demo_data()
    tell(
        f"Learning to spell from {len(data.pairs)} entries of the CMU Pronouncing Dictionary, with "
        f"{len(data.spellings):,} other spellings\nand {len(data.pronunciations):,} other pronunciations as "
        "unpaired text, and then without. A first run also compiles its loops."
    )
    unpaired: dict[str, Any] = {"source_text": data.pronunciations, "target_text": data.spellings}
    helped = fewpair.train(data.pairs, dev=data.dev, method="counts", output=output, **unpaired)
    alone = fewpair.train(data.pairs, dev=data.dev, method="counts")

    sounds, words = zip(*data.test, strict=True)
    spelled, pronounced = (
        [[each.text for each in model.translate(texts, reverse=reverse)] for model in (alone, helped)]
        for texts, reverse in ((sounds, False), (words, True))
    )
    rows = [("Pronunciation", "Pairs alone", "With unpaired", "Dictionary")]
    rows += list(zip(sounds, *spelled, words, strict=True))[:EXAMPLES]
    rows += [("", "", "", ""), (f"On {len(words):,} unseen entries", "Pairs alone", "With unpaired", "")]
    for title, outputs, wanted in (("Spelling", spelled, words), ("Pronunciation", pronounced, sounds)):
        for name, metric in (("words right", accuracy), ("character errors", character_error_rate)):
            without, with_text = (f"{metric(each, list(zip(wanted)), 1).value:.1f}%" for each in outputs)
            rows.append((f"{title}, {name}", without, with_text, ""))
    show(["", *(f"{a:<34}{b:<16}{c:<16}{d}".rstrip() for a, b, c, d in rows)])
    if output:
        tell(f"\nNext: echo 'F Y UW P EH R' | fewpair translate {output}")
