"""`fewpair.review`."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from fewpair.api.load import as_model, name_of
from fewpair.common.errors import InputError
from fewpair.common.files import PathLike
from fewpair.corpus import ReadOptions, check_output, open_document
from fewpair.corpus.aligned.parallel import Parallel, beside_document
from fewpair.corpus.documents import Catalogue, Segmented, Table, check_language
from fewpair.corpus.languages import languages_in_name
from fewpair.reviewing.store import Store
from fewpair.reviewing.translations import TranslationReview
from fewpair.translation.translator import Translator

if TYPE_CHECKING:
    from fewpair.classification.estimator import Classifier
    from fewpair.reviewing.labels import LabelReview


def review(
    model: "PathLike | Translator | Classifier | None",
    file: PathLike,
    *,
    store: PathLike | None = None,
    parallel: Parallel | None = None,
    reverse: bool = False,
    multi_label: bool = False,
    target: str | None = None,
    encoding: str | None = None,
    columns: str | None = None,
    format: str | None = None,
) -> "TranslationReview | LabelReview":
    """Start or resume the review of a file. Only a project's files are ever changed.

    Close the result when you are done, or use it in a `with` statement.

    Args:
        model: A translator or a classifier, or its folder. With None, texts are labelled from scratch.
        file: Any file that `translate_file` or `classify_file` reads, or with no model a `fewpair.toml`.
        store: The SQLite file that keeps the work. By default it is FILE.review.sqlite.
        parallel: The file in other languages or versions, by name. Each is shown beside the source, and the
            drafts use those that the model was trained with.
        reverse: Translate from the target language to the source language.
        multi_label: Without a model: a text may get any number of labels.
        target: For a project: the language to review, if it has several.
        encoding: The file's encoding, if it is not found.
        columns: A table's column to review, by name or number, and after it that of its labels.
        format: The file's format, such as "usfm", if it is not found.

    Raises:
        InputError: The file cannot be read, or the store is in use or belongs to another kind of review.
    """
    path = Path(file)
    if not path.is_file():
        raise InputError(f"There is no file named {file}. A review needs a file that it can come back to.")
    store_path = Path(store or f"{path}.review.sqlite")
    check_output(store_path, path)
    loaded = None if model is None else as_model(model)
    if parallel and not isinstance(loaded, Translator):
        raise InputError("--parallel is for a translator's drafts. Name a translator, or leave it out.")
    if model is None and path.suffix == ".toml":
        return _of_project(path, store_path, target)
    if target is not None:
        raise InputError("--to names a language of a project. For a model's other direction, pass --reverse.")
    if multi_label and loaded is not None:
        raise InputError(f"{name_of(model)} decides how many labels a text gets. Leave out --multi-label.")
    if isinstance(loaded, Translator):
        loaded.translate([], reverse=reverse)  # A model without that direction says so here.
        source, target = loaded.source_lang, loaded.target_lang
        if reverse:
            source, target = target, source
        document = open_document(path, ReadOptions(encoding, columns, source, target, format))
        # The parallel texts of a table go with all its rows, and not only with those that are left to fill.
        whole = document
        document, held = document.reopened() if isinstance(document, Catalogue) else (document.whole(), {})
        others = beside_document(
            whole if isinstance(whole, Table) else document, parallel or {}, ReadOptions(encoding)
        )
        named = languages_in_name(Path(name_of(model)).name)[:: -1 if reverse else 1]
        check_language(document, source or named[0], target or named[1])
    elif reverse:
        raise InputError("Labels have no reverse. Leave out --reverse, or name a translator.")
    else:
        document = open_document(path, ReadOptions(encoding, columns, format=format), segmented=False)
        if isinstance(document, Segmented):
            raise InputError(
                f"{path} is a file to translate. Name a translator for it, or label lines or a table."
            )
        document = document if isinstance(document, Table) else document.whole()
    if not any(text.strip() for text in document.texts):
        raise InputError(f"{path} has no text to review.")
    with _opened(store_path) as opened:
        if isinstance(loaded, Translator):
            return TranslationReview(loaded, path, document, opened, reverse, parallel=others, held=held)
        from fewpair.reviewing.labels import LabelReview  # scikit-learn is slow to import.

        multi_label |= loaded.model_.multi_label if loaded else opened.setting("kind") == "sets of labels"
        return LabelReview(loaded, path, document, opened, multi_label)


def _of_project(path: Path, store: Path, language: str | None) -> TranslationReview:
    from fewpair.api.translation.sync import current_model, terms_of
    from fewpair.project.project import Project
    from fewpair.reviewing.project import ProjectReview

    project = Project(path)
    if language is None and len(project.languages) > 1:
        raise InputError(f"Name the language to review after --to: {', '.join(project.languages)}.")
    language = language or project.languages[0]
    model, parallel = current_model(project, language)
    with _opened(store) as opened:
        return ProjectReview(model, project, language, opened, terms_of(project, language, model), parallel)


@contextmanager
def _opened(path: Path) -> Iterator[Store]:
    """A store that stays open, unless its review cannot start."""
    store = Store(path)
    try:
        yield store
    except BaseException:
        store.close()
        raise
