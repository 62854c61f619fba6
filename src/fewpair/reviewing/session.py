"""What reviews of translations and of labels share: decisions, their undoing, and the model they teach."""

from abc import ABC, abstractmethod
from collections import Counter, deque
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path
from threading import RLock
from typing import Any, Generic, Protocol, Self, TypeVar

from fewpair.common.errors import InputError
from fewpair.common.files import Output, PathLike
from fewpair.common.progress import log
from fewpair.corpus import check_output
from fewpair.reviewing.store import Decision, Key, Status, Store


class _Saveable(Protocol):
    def save(self, folder: PathLike) -> None: ...


Model = TypeVar("Model", bound=_Saveable)

KEPT_MODELS = 20  # Undoing more steps than this replays the confirmed answers.


class ConflictError(InputError):
    """Someone else has changed the review since the caller last saw it."""


@dataclass(frozen=True)
class Progress:
    total: int
    confirmed: int
    last_decision: int
    """The version of the decision that `undo` would take back, or 0."""
    notices: list[str]
    """What the user should know about, such as a change to the file."""


class Review(ABC, Generic[Model]):
    """A review in progress, made by `fewpair.review`. Threads may share it.

    A segment is named by its position in the file, from 0. Each change gives it a new `version`. A caller
    that passes the version it saw gets a `ConflictError` in place of overwriting another's change.
    The methods that change a segment return its new version.
    """

    def __init__(self, model: Model, file: Path, sources: Sequence[str], store: Store, kind: str) -> None:
        if (stored := store.setting("kind")) not in (None, kind):
            raise InputError(
                f"{store.path} is a review of {stored}, not {kind}. Name a new file with --store."
            )
        self.file, self.store, self.token = file, store, store.setting("token") or ""
        self._file_state = _state_of(file)
        self._lock = RLock()
        self._keys = _keys_of(sources)
        self._positions = {key: position for position, key in self._keys.items()}
        self._history = {decision.version: decision for decision in store.decisions()}
        self._current = {decision.key: decision for decision in self._history.values()}
        self._notices: list[str] = []
        self._compare_with_last_time(sources)
        store.set("kind", kind)
        self._original = model
        self._earlier_models: deque[Model] = deque(maxlen=KEPT_MODELS)
        self.model = self._replayed(list(self._history.values()))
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
            confirmed = sum(each.key in self._positions for each in self._confirmed())
            last, notices = self._last_decision(), list(self._notices)
        if _state_of(self.file) != self._file_state:
            notices.append(
                f"{self.file.name} has changed on disk. This review and its exports still use the earlier "
                "text. Run the command again to take up the change; your work will be kept."
            )
        return Progress(len(self._keys), confirmed, last.version if last else 0, notices)

    def source(self, position: int) -> str | None:
        """The file's text at a position, if it has one."""
        return self._keys[position].source if position in self._keys else None

    def export_model(self, folder: PathLike) -> None:
        """Save the model with all that it has learned, in a folder that is new or empty."""
        if Path(folder).is_dir() and any(Path(folder).iterdir()):
            raise InputError(f"{folder} is not empty. Name a new folder, so that the first model stays.")
        with self._lock:
            self.model.save(folder)

    def undo(self, version: int | None = None) -> int | None:
        """Take back the last decision, and what the model learned from it. Typed text stays, unconfirmed.

        Args:
            version: The `last_decision` that the caller saw.

        Returns:
            The position of the segment, or None if the file no longer has it.
        """
        with self._lock:
            if not (last := self._last_decision()):
                raise InputError("There is nothing to undo.")
            if version not in (None, last.version):
                raise ConflictError("The last decision was made in another tab. Undo again to take it back.")
            rest = [each for each in self._history.values() if each is not last]
            model = self._earlier_models.pop() if self._earlier_models else self._replayed(rest)
            if self._current[last.key] is last and self._was_typed(last):
                rest.append(self.store.add(last._replace(status="edited"), replacing=last))
            else:
                self.store.remove(last)
            self._history = {each.version: each for each in rest}
            self._current = {each.key: each for each in rest}
            self.model = model
            return self._positions.get(last.key)

    @abstractmethod
    def _taught(self, model: Model, decisions: Sequence[Decision]) -> Model:
        """A new model that has learned these confirmed answers, in order."""

    def _was_typed(self, decision: Decision) -> bool:
        return False

    def _checked(self, output: Output) -> Output:
        check_output(output, self.file, self.store.path)
        return output

    def _key(self, position: int) -> Key:
        if position not in self._keys:
            raise InputError(f"{self.file.name} has no segment at position {position}.")
        return self._keys[position]

    def _state(self, position: int) -> Decision:
        key = self._key(position)
        return self._current.get(key) or Decision(0, key, "draft", None, None)

    def _confirmed(self) -> list[Decision]:
        return sorted(each for each in self._current.values() if each.status == "confirmed")

    def _last_decision(self) -> Decision | None:
        return next((each for each in reversed(self._history.values()) if each.status != "edited"), None)

    def _decide(self, position: int, status: Status, answer: Any, proposal: Any, version: int | None) -> int:
        """The model learns before the store is written, so a failure of either changes nothing."""
        before = self._state(position)
        if (before.status, before.answer) == (status, answer):
            return before.version  # A request is sent again when its reply was lost.
        if version not in (None, before.version):
            raise ConflictError("This segment was changed in another tab.")
        decision, model = Decision(0, before.key, status, answer, proposal), self.model
        if status == "confirmed":
            model = self._taught(model, [decision])
        elif status != "edited" and before.key in _lessons(list(self._history.values())):
            model = self._replayed([*self._history.values(), decision])
        # Typing leaves one row, not one for each pause. Text that is discarded stays, for `undo`.
        replaced = before if before.status == "edited" and status != "draft" else None
        decision = self.store.add(decision, replaced)
        if replaced:
            del self._history[replaced.version]
        self._history[decision.version] = self._current[decision.key] = decision
        if status != "edited":
            self._earlier_models.append(self.model)
        self.model = model
        return decision.version

    def _replayed(self, history: Sequence[Decision]) -> Model:
        lessons = list(_lessons(history).values())
        return self._taught(self._original, lessons) if lessons else self._original

    def _notify(self, notice: str) -> None:
        log.warning(notice)
        if notice not in self._notices:
            self._notices.append(notice)

    def _compare_with_last_time(self, sources: Sequence[str]) -> None:
        fingerprint = sha256("\0".join(sources).encode()).hexdigest()
        if self.store.setting("fingerprint") not in (None, fingerprint):
            self._notify(
                f"{self.file.name} has changed since the last review. "
                "Your work is kept on the segments whose text is the same."
            )
        if lost := sum(key not in self._positions for key in self._current):
            self._notify(
                f"Segments that you worked on are no longer in the file ({lost:,} of them). "
                "Those that you confirmed still teach the model, and are exported with the others."
            )
        self.store.set("fingerprint", fingerprint)


def _lessons(history: Sequence[Decision]) -> dict[Key, Decision]:
    """Each segment's confirmed answer, oldest first. Typing over one does not take it back."""
    lessons: dict[Key, Decision] = {}
    for decision in history:
        if decision.status != "edited":
            lessons.pop(decision.key, None)
        if decision.status == "confirmed":
            lessons[decision.key] = decision
    return lessons


def _keys_of(sources: Sequence[str]) -> dict[int, Key]:
    """Blank segments need no review."""
    keys, seen = {}, Counter[str]()
    for position, source in enumerate(sources):
        if source.strip():
            keys[position] = Key(source, seen[source])
            seen[source] += 1
    return keys


def _state_of(file: Path) -> tuple[int, int] | None:
    with suppress(OSError):
        status = file.stat()
        return status.st_size, status.st_mtime_ns
    return None
