"""`fewpair update`."""

from typing import Annotated

from typer import Option

import fewpair
from fewpair.cli import flags
from fewpair.cli.console import tell
from fewpair.cli.flags import Files
from fewpair.cli.translation.train import dev_text
from fewpair.common.progress import amount


def update(
    model: flags.Model,
    output: flags.OutputModel,
    pairs: Annotated[Files, Option(metavar="FILE", help="Corrections or new pairs. Repeatable.")] = None,
    pair_files: flags.PairFiles = None,
    lexicon: Annotated[
        Files, Option(metavar="FILE", help="A word list, such as that of suggest --words. Repeatable.")
    ] = None,
    target_text: Annotated[
        Files, Option(metavar="FILE", help="Text for a new language model. Repeatable.")
    ] = None,
    language_model: Annotated[
        str | None, Option(metavar="ARPA|NAME", help="An ARPA file, or a Hugging Face name or folder.")
    ] = None,
    labelled: Annotated[
        Files, Option(metavar="FILE", help="For a classifier: labels of old or new classes. Repeatable.")
    ] = None,
    overwrite: flags.Overwrite = False,
    threads: flags.Threads = None,
    encoding: flags.Encoding = None,
    columns: flags.Columns = None,
) -> None:
    """Give a finished model new pairs or words, a new language model or new classes, without its old data."""
    new = fewpair.update(**flags.passed(locals(), pair_files=flags.in_twos(pair_files))).describe()
    change = new["updates"][-1]
    tell(f"Saved {output}.")
    if change.get("added"):
        tell(f"  Added {', '.join(change['added'])}.")
    for role, unit in ("pairs", "pair"), ("lexicon", "word"):
        if role in change:
            tell(f"  Took in {amount(sum(each['used'] for each in change[role]), unit)}.")
    if "dev_score_before" in change:
        tell(f"  With the new language model: {dev_text(new['dev'])}, from {change['dev_score_before']:.1f}.")
