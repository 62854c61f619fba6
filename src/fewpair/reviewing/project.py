"""The review of one language of a `sync` project, whose confirmed entries go back into its files."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from fewpair.common.errors import InputError
from fewpair.common.files import Output
from fewpair.common.types import Pair
from fewpair.corpus import Document
from fewpair.corpus.rows import clean
from fewpair.project.project import Project, ProjectEntry
from fewpair.reviewing.store import Decision, Store
from fewpair.reviewing.translations import TranslationReview
from fewpair.translation.translator import Translator

ORDER = "stale", "drafted", "left", "done"


@dataclass
class _Sources(Document):
    names: list[str]

    @property
    def keys(self) -> list[str]:
        return self.names

    @property
    def has_keys(self) -> bool:
        return True


class ProjectReview(TranslationReview):
    """It offers the stale entries, then the drafted ones, and then those that are empty."""

    def __init__(
        self,
        model: Translator,
        project: Project,
        language: str,
        store: Store,
        glossary: Sequence[Pair],
        parallel: Mapping[str, Mapping[str, str]],
    ) -> None:
        """`parallel` has each parallel text's translation of each source."""
        self._project, self._language, entries = project, language, project.entries(language)
        self._in_files = {(entry.file, entry.key): entry for entry in entries}
        store.part = language
        unfinished = self._forget_written(store)
        offered = [
            each for each in entries if each.state != "done" or unfinished & {*self._entry_names(each)}
        ]
        if not offered:
            raise InputError(f"Every entry of {language} is done. There is nothing to review.")
        offered.sort(key=lambda entry: ORDER.index(entry.state))
        self._places = [(entry, number) for entry in offered for number in range(len(entry.sources))]
        document = _Sources(
            project.settings.path.name,
            [text for entry in offered for text in entry.sources],
            [name for entry in offered for name in self._entry_names(entry)],
        )
        parts = [language, *project.languages]
        plain = [entry.document.segments[entry.start + number].plain for entry, number in self._places]
        beside = {
            name: {key: its.get(source, "") for key, source in zip(document.keys, plain, strict=True)}
            for name, its in parallel.items()
        }
        held = {
            position: _text_of(entry, number)
            for position, (entry, number) in enumerate(self._places)
            if entry.state in ("stale", "done")
        }
        super().__init__(model, project.settings.path, document, store, False, glossary, parts, beside, held)
        stale = (key for position, key in self._keys.items() if self._places[position][0].state == "stale")
        self._earlier_sources = dict.fromkeys(stale, "") | self._earlier_sources
        self.after_confirming()

    def write_back(self) -> None:
        """Write the entries whose texts are all confirmed into the project's files. Closing does so too.

        What someone has written into such an entry meanwhile stays, and becomes one of the `rivals`.
        """
        with self._lock:
            if not (pending := self._unwritten()):
                return
            now = {(entry.file, entry.key): entry for entry in self._project.entries(self._language)}
            for name, states in list(pending.items()):
                entry, seen = now.get(name), self._in_files[name]
                if entry is None or entry.sources != seen.sources:
                    del pending[name]
                    self._notify(
                        f"The source of {seen.key} has changed, so it is not written. Run this again."
                    )
                elif entry.state in ("done", "stale") and entry.texts not in (seen.texts, _answers(states)):
                    del pending[name]
                    self._in_files[name] = entry
                    for number, state in enumerate(states):
                        self._record(state._replace(status="rival", answer=_text_of(entry, number)))
                    self._notify(f"Someone has changed {entry.key} in its file. Choose the text to keep.")
            self._project.confirm(
                self._language, {name: _answers(states) for name, states in pending.items()}
            )
            for name, states in pending.items():
                self._in_files[name] = replace(now[name], texts=_answers(states), state="done")

    def after_confirming(self) -> None:
        """Internal: as `write_back`, but a failure becomes a notice."""
        try:
            self.write_back()
        except InputError as error:
            self._notify(f"Your work is kept, but is not yet in the project's files. {error}")
        super().after_confirming()

    def close(self) -> None:
        """Write what is confirmed into the project's files, and release the store."""
        with self._lock:
            try:
                self.write_back()
                self._forget_written(self.store)
            finally:
                super().close()

    def export_file(self, output: Output) -> None:
        """A project has no one file to export."""
        raise InputError("What you confirm goes straight into the project's files.")

    def _unwritten(self) -> dict[tuple[str, str], list[Decision]]:
        found, disputed = {}, {each.key for each in self._rivals}
        for position in (self._positions[key] for key in self._current if key in self._positions):
            entry, number = self._places[position]
            states = [self._state(position - number + each) for each in range(len(entry.sources))]
            is_ready = all(each.status == "confirmed" and each.key not in disputed for each in states)
            written = self._in_files[entry.file, entry.key]
            if is_ready and (written.state, written.texts) != ("done", _answers(states)):
                found[entry.file, entry.key] = states
        return found

    def _forget_written(self, store: Store) -> set[str]:
        """Once an entry is written, only its file counts. Gives the names that have unfinished work."""
        history = store.decisions()
        latest = {each.key.name: each for each in history}
        done = {
            name
            for each in self._in_files.values()
            if each.state == "done"
            for name in self._entry_names(each)
        }
        unfinished = {name for name, each in latest.items() if each.status in ("edited", "rival")}
        store.remove(*(each for each in history if each.key.name in done - unfinished))
        return unfinished

    def _entry_names(self, entry: ProjectEntry) -> list[str]:
        name = f"{entry.key} in {entry.file}"
        return [name, *(f"{name} ({number})" for number in range(2, len(entry.sources) + 1))]

    def _place_of(self, position: int) -> tuple[Document, int]:
        entry, number = self._places[position]
        return entry.document, entry.start + number


def _answers(states: Sequence[Decision]) -> list[str]:
    return [clean(each.answer) for each in states]


def _text_of(entry: ProjectEntry, number: int) -> str:
    """If the translation is cut up otherwise than its source, all of it goes with the first part."""
    if len(entry.texts) == len(entry.sources):
        return entry.texts[number]
    return "" if number else " ".join(entry.texts)
