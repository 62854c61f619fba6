"""What reviews of translations and of labels share: decisions, their undoing, and the model they teach."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path
from threading import RLock
from typing import TYPE_CHECKING, Any, Generic, Self, TypeVar

from fewpair.common.errors import InputError
from fewpair.common.files import Output, PathLike
from fewpair.common.progress import amount, log
from fewpair.corpus import Document, Table, check_output
from fewpair.corpus.tables.columns import column_to_answer
from fewpair.corpus.tables.roles import Role, role_of
from fewpair.reviewing.store import Decision, Key, Status, Store, keys_of

if TYPE_CHECKING:
    from fewpair.classification.estimator import Classifier
    from fewpair.translation.translator import Translator

Model = TypeVar("Model", bound="Translator | Classifier | None")

KEPT_MODELS = 20  # Undoing more steps than this replays the confirmed answers.


class ConflictError(InputError):
    """Someone else has changed the review since the caller last saw it."""


@dataclass(frozen=True)
class Progress:
    total: int
    confirmed: int
    last_decision: int
    """The version of the latest decision, which `undo` takes back unless it is given another, or 0."""
    notices: list[str]
    """What the user should know about, such as a change to the file."""


class Review(ABC, Generic[Model]):
    """A review in progress, made by `fewpair.review`. Threads may share it.

    A segment is named by its position in the file, from 0. Each change gives it a new `version`. A caller
    that passes the version it saw gets a `ConflictError` in place of overwriting another's change.
    The methods that change a segment return its new version.
    """

    def __init__(
        self, model: Model, file: Path, document: Document, store: Store, kind: str, parts: Sequence[str] = ()
    ) -> None:
        """`parts` are a project's languages, the one under review first."""
        if (stored := store.setting("kind")) not in (None, kind):
            raise InputError(
                f"{store.path} is a review of {stored}, not {kind}. Name a new file with --store."
            )
        parts = parts or _titles_of(document)
        self.file, self.store, self.token = file, store, store.setting("token") or ""
        self.part = parts[0] if parts else ""
        """The table's column, or the project's language, that is under review."""
        self.size = len(document.texts)
        """The number of positions, blank ones too."""
        self.fingerprint = sha256("\0".join(document.texts).encode()).hexdigest()
        """It changes when the file's texts do."""
        self._document, self._texts, self._file_state = document, document.texts, _state_of(file)
        self._lock = RLock()
        self._keys = keys_of(self._texts, self._names_of(document))
        self._positions = {key: position for position, key in self._keys.items()}
        store.set("kind", kind)
        store.attach(self._positions, self.part, parts[1:])
        self._original, self._notices = model, list[str]()
        self._models_before: dict[int, Model] = {}
        self._adopt(store.decisions())
        self._compare_with_last_time()
        self.model = self._replayed(self._history)
        """The model with all that has been confirmed. Each confirmation makes a new object."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Release the store. All changes are in it already."""
        with self._lock:
            self.store.close()

    def progress(self) -> Progress:
        """How far the review has come."""
        with self._lock:
            confirmed, notices = self._count_confirmed(), list(self._notices)
            last = max((each.version for each in self._history if _is_decision(each)), default=0)
        if _state_of(self.file) != self._file_state:
            notices.append(
                f"{self.file.name} has changed on disk. This review and its exports still use the earlier "
                "text. Run the command again to take up the change; your work will be kept."
            )
        return Progress(len(self._keys), confirmed, last, notices)

    def source(self, position: int) -> str | None:
        """The file's text at a position, if it has one."""
        return self._keys[position].source if position in self._keys else None

    def key_at(self, position: int) -> Key:
        """What names a segment even after the file has changed."""
        if position not in self._keys:
            raise InputError(f"{self.file.name} has no segment at position {position}.")
        return self._keys[position]

    def position_of(self, key: Key) -> int | None:
        """The inverse of `key_at`. It is None if the file no longer has that segment."""
        return self._positions.get(key)

    def export_model(self, folder: PathLike) -> None:
        """Save the model in a folder that is new or empty. It holds all that it has learned from."""
        if Path(folder).is_dir() and any(Path(folder).iterdir()):
            raise InputError(f"{folder} is not empty. Name a new folder, so that the first model stays.")
        with self._lock:
            if self.model is None:
                raise InputError("There is no model yet. Label texts of two classes first.")
            self.model.save(folder)

    def undo(self, version: int | None = None) -> int | None:
        """Take back a decision, and what the model learned from it. Typed text stays, unconfirmed.

        Args:
            version: The version that the decision returned. The default is the latest decision.

        Returns:
            The position of the segment, or None if the file has no such segment.
        """
        with self._lock:
            decisions = {each.version: each for each in self._history if _is_decision(each)}
            if not (undone := decisions.get(max(decisions, default=0) if version is None else version)):
                raise InputError("There is nothing to undo.")
            later = [each for each in decisions.values() if each.version > undone.version]
            if any(each.key == undone.key or undone.status == "renamed" for each in later):
                raise ConflictError("That decision was changed since, in another tab, and is not undone.")
            rest = [each for each in self._history if each is not undone]
            is_kept = undone.version in self._models_before and not later
            model = self._models_before[undone.version] if is_kept else self._replayed(rest)
            was_typed = isinstance(undone.answer, str) and undone.answer != undone.proposal
            if self._current.get(undone.key) is undone and undone.status == "confirmed" and was_typed:
                rest.append(self.store.add(undone._replace(status="edited"), replacing=undone))
            else:
                self.store.remove(undone)
            self._models_before = {n: each for n, each in self._models_before.items() if n < undone.version}
            self.model = model
            self._adopt(rest)
            return self._positions.get(undone.key)

    @abstractmethod
    def _replayed(self, history: Sequence[Decision]) -> Model:
        """The first model, taught all that is confirmed in a history."""

    @abstractmethod
    def _taught(self, decision: Decision) -> Model:
        """The present model, taught one more confirmed answer."""

    def _names_of(self, document: Document) -> Sequence[str]:
        return document.keys if document.has_keys else _ids_in(document)

    def _adopt(self, history: list[Decision]) -> None:
        self._history = history
        self._current = {each.key: each for each in history if each.status != "rival"}

    def _checked(self, output: Output) -> Output:
        check_output(output, self.file, self.store.path)
        return output

    def _state(self, position: int) -> Decision:
        key = self.key_at(position)
        return self._current.get(key) or Decision(0, key, "draft", None, None)

    def _confirmed(self) -> list[Decision]:
        found = (each for each in self._current.values() if each.status == "confirmed")
        return sorted(found, key=lambda each: each.version)

    def _count_confirmed(self) -> int:
        return sum(each.key in self._positions for each in self._confirmed())

    def _decide(
        self, before: Decision, status: Status, answer: Any, proposal: Any, version: int | None
    ) -> int:
        """Give a segment, whose state is `before`, a new one."""
        if (before.status, before.answer) == (status, answer):
            return before.version  # A request is sent again when its reply was lost.
        if version not in (None, before.version) and before.answer not in (None, answer):
            raise ConflictError("This segment was changed in another tab.")
        # Typing leaves one row, not one for each pause. Text that is discarded stays, for `undo`.
        replaced = before if before.status == "edited" and status != "draft" else None
        return self._record(Decision(0, before.key, status, answer, proposal), replaced)

    def _record(self, decision: Decision, replaced: Decision | None = None) -> int:
        """The model learns before the store is written, so a failure of either changes nothing."""
        model = self.model
        if decision.status == "confirmed":
            model = self._taught(decision)
        elif decision.status == "renamed" or (
            _is_decision(decision) and decision.key in lessons(self._history)
        ):
            model = self._replayed([*self._history, decision])
        decision = self.store.add(decision, replaced)
        if _is_decision(decision):
            self._models_before[decision.version] = self.model
            if len(self._models_before) > KEPT_MODELS:
                del self._models_before[min(self._models_before)]
        self.model = model
        self._adopt([*(each for each in self._history if each is not replaced), decision])
        return decision.version

    def _forget(self, decision: Decision) -> None:
        """Remove a row that has taught the model nothing."""
        self.store.remove(decision)
        self._adopt([each for each in self._history if each is not decision])

    def _notify(self, notice: str) -> None:
        log.warning(notice)
        if notice not in self._notices:
            self._notices.append(notice)

    def _compare_with_last_time(self) -> None:
        setting = f"fingerprint{self.part}"
        if self.store.setting(setting) not in (None, self.fingerprint):
            self._notify(f"{self.file.name} has changed since the last review. Your work is kept.")
        names = {key.name for key in self._positions} - {""}
        gone = self._current.keys() - self._positions.keys()
        if lost := [key for key in gone if key.occurrence >= 0 and key.name not in names]:
            self._notify(
                f"The file no longer offers {amount(len(lost), 'segment')} that you worked on. "
                "What you confirmed still teaches the model, and is exported with the other confirmed work."
            )
        self.store.set(setting, self.fingerprint)


def lessons(history: Iterable[Decision]) -> dict[Key, Decision]:
    """Each segment's confirmed answer, oldest first. Typing over one does not take it back."""
    found: dict[Key, Decision] = {}
    for decision in filter(_is_decision, history):
        found.pop(decision.key, None)
        if decision.status == "confirmed":
            found[decision.key] = decision
    return found


def _titles_of(document: Document) -> list[str]:
    """If it is a table, the titles of its columns, the one under review first."""
    if not isinstance(document, Table):
        return []
    layout = next(each for each in document.layouts if each.body)
    column = column_to_answer(layout, document.read_options)
    return [layout.title_of(each) for each in sorted(range(layout.width), key=lambda each: each != column)]


def as_text(text: object) -> str:
    """Refuse what no file can hold."""
    if not isinstance(text, str):
        raise InputError(f"Expected a string, not {text!r:.40}.")
    if found := re.search("[\0\ud800-\udfff]", text):
        raise InputError(f"The text holds U+{ord(found[0]):04X}, which is no character. Delete it.")
    return text


def _ids_in(document: Document) -> list[str]:
    """A table's first column, if it names the rows. Numbers do not, since they shift when a row is added."""
    if not isinstance(document, Table) or any(
        role_of(each.names[0]) is not Role.ASIDE for each in document.layouts
    ):
        return []
    ids = ["".join(each.grid.rows[index][:1]).strip() for each in document.layouts for index in each.body]
    return [] if any(map(str.isdecimal, ids)) else ids


def _is_decision(row: Decision) -> bool:
    return row.status not in ("edited", "rival")


def _state_of(file: Path) -> tuple[int, int] | None:
    with suppress(OSError):
        status = file.stat()
        return status.st_size, status.st_mtime_ns
    return None
