"""`fewpair update`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from fewpair.cli import flags
from fewpair.cli.console import tell
from fewpair.cli.train import dev_text
from fewpair.common.progress import amount

Files = list[Path] | None


def update(
    model: flags.Model,
    output: flags.OutputModel,
    pairs: Annotated[Files, Option(metavar="FILE", help="Corrections or new pairs. Repeatable.")] = None,
    target_text: Annotated[
        Files, Option(metavar="FILE", help="Text for a new language model. Repeatable.")
    ] = None,
    language_model: Annotated[
        str | None, Option(metavar="ARPA|NAME", help="An ARPA file, or a Hugging Face name or folder.")
    ] = None,
    labelled: Annotated[
        Files, Option(metavar="FILE", help="For a classifier: labels of old or new classes. Repeatable.")
    ] = None,
    threads: flags.Threads = None,
    encoding: flags.Encoding = None,
    columns: flags.Columns = None,
) -> None:
    """Give a finished model new pairs, a new language model or new classes, without its old data."""
    import fewpair

    loaded = fewpair.load(model)
    old = loaded.describe()
    new = fewpair.update(
        loaded,
        pairs=pairs or None,
        target_text=target_text or None,
        language_model=language_model,
        labelled=labelled or None,
        output=output,
        threads=threads,
        encoding=encoding,
        columns=columns,
    ).describe()
    tell(f"Saved {output}.")
    if added := [label for label in new.get("labels", ()) if label not in old["labels"]]:
        tell(f"  Added {', '.join(added)}.")
    if pairs:
        used = sum(each["used"] for each in new["updates"][-1]["pairs"])
        tell(f"  Took in {amount(used, 'pair')}.")
    if new.get("dev") is not old.get("dev"):
        tell(f"  With the new language model: {dev_text(new['dev'])}, from {old['dev']['score']:.1f}.")
