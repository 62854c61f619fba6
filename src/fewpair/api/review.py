"""`fewpair.review`."""

from pathlib import Path
from typing import TYPE_CHECKING

from fewpair.api.load import as_model, name_of
from fewpair.api.review_translations import TranslationReview
from fewpair.common.errors import InputError
from fewpair.common.files import PathLike
from fewpair.corpus import ReadOptions, open_document
from fewpair.corpus.documents import Segmented, Table
from fewpair.reviewing.store import Store
from fewpair.translation.translator import Translator

if TYPE_CHECKING:
    from fewpair.api.review_labels import LabelReview
    from fewpair.classification.estimator import Classifier


def review(
    model: "PathLike | Translator | Classifier",
    file: PathLike,
    *,
    store: PathLike | None = None,
    reverse: bool = False,
    encoding: str | None = None,
    columns: str | None = None,
    format: str | None = None,
) -> "TranslationReview | LabelReview":
    """Start or resume the review of a file. Neither the file nor the model is ever changed.

    Close the result when you are done, or use it in a `with` statement.

    Args:
        model: A translator or a classifier, or its folder.
        file: Any file that `translate_file` or `classify_file` reads.
        store: The SQLite file that keeps the work. By default it is FILE.review.sqlite.
        reverse: Translate from the target language to the source language.
        encoding: The file's encoding, if it is not found.
        columns: A table's column to review, by name or number.
        format: The file's format, such as "usfm", if it is not found.

    Raises:
        InputError: The file cannot be read, or the store is in use or belongs to another kind of review.
    """
    path = Path(file)
    if not path.is_file():
        raise InputError(f"There is no file named {file}. A review needs a file that it can come back to.")
    store_path = Path(store or f"{path}.review.sqlite")
    if store_path.resolve() == path.resolve():
        raise InputError(f"The work would replace the input, {path}. Name another file after --store.")
    loaded = as_model(model)
    if isinstance(loaded, Translator):
        loaded.translate([], reverse=reverse)  # A model without that direction says so here.
        source, target = loaded.source_lang, loaded.target_lang
        if reverse:
            source, target = target, source
        document = open_document(path, ReadOptions(encoding, columns, source, target, format)).whole()
    elif reverse:
        raise InputError(f"{name_of(model)} is a classifier, which has no reverse. Leave out --reverse.")
    else:
        document = open_document(path, ReadOptions(encoding, columns, format=format), segmented=False)
        if isinstance(document, Segmented):
            raise InputError(f"{path} is a file to translate. Give lines of text, or a table.")
        document = document if isinstance(document, Table) else document.whole()
    if not any(text.strip() for text in document.texts):
        raise InputError(f"{path} has no text to review.")
    opened = Store(store_path)
    try:
        if isinstance(loaded, Translator):
            return TranslationReview(loaded, path, document, opened, reverse)
        from fewpair.api.review_labels import LabelReview

        return LabelReview(loaded, path, document, opened)
    except BaseException:
        opened.close()
        raise
