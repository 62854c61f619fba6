"""`fewpair update`."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from fewpair.cli import flags
from fewpair.cli.console import tell
from fewpair.cli.train import dev_text
from fewpair.common.errors import InputError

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
        Files, Option(metavar="FILE", help="For a classifier: examples of new classes. Repeatable.")
    ] = None,
    threads: flags.Threads = None,
    encoding: flags.Encoding = None,
    columns: flags.Columns = None,
) -> None:
    """Give a finished model new pairs, a new language model or new classes, without its old data."""
    import fewpair
    from fewpair import store
    from fewpair.common.compute import using_threads
    from fewpair.corpus import ReadOptions, sources
    from fewpair.translation import update as changes
    from fewpair.translation.inputs import Inputs
    from fewpair.translation.translator import Translator

    if not (pairs or target_text or language_model or labelled):
        raise InputError(
            "There is nothing to update with. Give --pairs, --target-text, --language-model or --labelled."
        )
    if target_text and language_model:
        raise InputError("Give --target-text or --language-model, not both.")
    loaded: Any = fewpair.load(model)
    if not isinstance(loaded, Translator):
        if not labelled or pairs or target_text or language_model:
            raise InputError(f"{model} is a classifier, which takes only --labelled FILE.")
        with store.claim(output), using_threads(threads):
            update_classifier(loaded.model_, labelled, ReadOptions(encoding, columns), output)
        return
    if labelled:
        raise InputError(f"{model} is a translator, and --labelled is for a classifier.")
    with store.claim(output), using_threads(threads):
        read_options = ReadOptions(encoding, columns, loaded.source_lang, loaded.target_lang)
        inputs = Inputs.read(read_options, pairs, target_text=target_text)
        before = loaded.record["dev"]
        if inputs.target_text:
            loaded = changes.use_text(loaded, inputs.target_text)
        change: dict[str, Any] = dict(inputs.accounts)
        if language_model and _is_arpa(Path(language_model)):
            loaded = changes.use_arpa(loaded, language_model, sources.load(language_model, encoding).lines)
            change["language_model"] = Path(language_model).name
        elif language_model:
            loaded = changes.use_pretrained(loaded, language_model)
            change["pretrained"] = loaded.record["pretrained"]
        if inputs.pairs:
            loaded = changes.add_pairs(loaded, inputs.pairs)
        loaded.record = loaded.record | {"updates": [*loaded.record.get("updates", ()), change]}
        loaded.save(output)
    tell(f"Saved {output}.")
    if inputs.pairs:
        tell(f"  Took in {len(inputs.pairs):,} pairs.")
    if loaded.record["dev"] is not before:
        tell(f"  With the new language model: {dev_text(loaded.record['dev'])}, from {before['score']:.1f}.")


def _is_arpa(path: Path) -> bool:
    """A mistyped file's name must not be looked up on Hugging Face."""
    return not path.is_dir() and (path.exists() or bool({".arpa", ".lm", ".gz", ".txt"} & set(path.suffixes)))


if TYPE_CHECKING:
    from fewpair.classification.model import ClassifierModel
    from fewpair.corpus import ReadOptions


def update_classifier(
    model: "ClassifierModel", labelled: Sequence[Path], read_options: "ReadOptions", output: Path
) -> None:
    from fewpair.classification.extend import add_classes
    from fewpair.corpus import read_labelled

    rows = read_labelled([row for path in labelled for row in read_labelled(path, read_options).items]).items
    updated = add_classes(model, rows)
    updated.save(output)
    added = ", ".join(updated.labels[len(model.labels) :])
    tell(f"Saved {output}.\n  Added {added}, from {len(rows):,} texts.")
