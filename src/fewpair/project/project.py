"""A project as programs see it: the entries of each language, and a way to write people's work back."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from filelock import FileLock, Timeout

from fewpair.common.errors import InputError
from fewpair.common.files import PathLike
from fewpair.common.progress import listed
from fewpair.corpus import Segmented, Table, open_document
from fewpair.corpus.aligned.drafts import remove_drafts
from fewpair.corpus.aligned.filling import Target, as_verses
from fewpair.corpus.folders import counterparts
from fewpair.corpus.output import kind_of_output
from fewpair.project.record import Note, Record
from fewpair.project.settings import Language, read_settings
from fewpair.project.states import State, TargetFile

DEFAULT_NAME = "fewpair.toml"


@dataclass(frozen=True)
class ProjectEntry:
    """A key or a verse, in one language."""

    file: str
    """The name of the source's file."""
    key: str
    sources: list[str]
    """Its texts to translate, with tags for their markup. A plural or a verse of poetry has several."""
    texts: list[str]
    """What the translation holds now."""
    state: State
    """"done" by a person, "drafted", "stale" because the source has changed since, or "left" empty."""
    document: Segmented = field(repr=False, compare=False)
    start: int = field(repr=False, compare=False)
    """Internal: where its sources stand, for a review to check a translation before it is written."""


class Project:
    """A source with its translations, as a `fewpair.toml` describes them.

    Args:
        path: The project's file, or the folder that holds its `fewpair.toml`.
        encoding: That of the files that are not in Unicode, in place of the project's own setting.
    """

    def __init__(self, path: PathLike = DEFAULT_NAME, encoding: str | None = None) -> None:
        path = Path(path)
        self.settings = read_settings(path / DEFAULT_NAME if path.is_dir() else path, encoding)
        self.record_path = self.settings.path.with_suffix(".lock")
        self._cache = self.settings.path.with_name(f".{self.settings.path.stem}")

    @property
    def languages(self) -> list[str]:
        """The codes of the targets."""
        return list(self.settings.targets)

    def model_folder(self, language: str) -> Path:
        """Where `sync` keeps the model of a language. It can be made again, and is not committed."""
        return self._cache / self.language(language).code

    def entries(self, language: str) -> list[ProjectEntry]:
        """All entries that have words, in the order of the source."""
        found = []
        for file in self.files(self.language(language), Record.read(self.record_path)):
            blanks = _cleared(file.target, list(file.sources)).blanks(list(file.sources))
            sources = defaultdict(list)
            starts: dict[str, int] = {}
            for index, (key, text) in enumerate(zip(blanks.owners, blanks.document.texts, strict=True)):
                sources[key].append(text)
                starts.setdefault(key, index)
            for key, its in sources.items():
                entry = file.written(key)
                texts = [each.text for each in entry.segments if each.has_words] if entry else []
                if entry and file.target.is_catalogue:
                    texts = entry.text.split("\n") if len(its) > 1 else [entry.text]
                found.append(
                    ProjectEntry(file.name, key, its, texts, file.state(key), blanks.document, starts[key])
                )
        return found

    def confirm(self, language: str, translations: Mapping[tuple[str, str], Sequence[str]]) -> None:
        """Write translations as a person's work, in place of whatever their entries hold.

        Args:
            language: The code of a target.
            translations: By an entry's `file` and `key`, a text for each of its `sources`.
        """
        with self.locked() as record:
            files, changes = {file.name: file for file in self.files(self.language(language), record)}, []
            for name in dict.fromkeys(name for name, _ in translations):
                texts = {key: list(its) for (file, key), its in translations.items() if file == name}
                if unknown := [key for key in texts if name not in files or key not in files[name].sources]:
                    raise InputError(f"The source has no {listed(unknown)} in {name}.")
                target = _cleared(files[name].target, list(texts))
                blanks = target.blanks(texts)
                if uneven := [key for key, its in texts.items() if len(its) != blanks.owners.count(key)]:
                    raise InputError(f"Give one text for each source of {listed(uneven)}.")
                flat = [texts[key].pop(0) for key in blanks.owners]
                merged = target.merged(blanks, flat, confirmed=range(len(flat)))
                if merged.failed:
                    raise InputError(f"The translation of {listed(merged.failed)} is empty, or lacks a tag.")
                changes.append((files[name], merged))
            for file, merged in changes:
                file.path.parent.mkdir(parents=True, exist_ok=True)
                file.target.saved_as(merged.parsed, file.path)
                remove_drafts(file.path, merged.added)
                confirmed = {key: Note(file.sources[key]) for key in merged.added}
                record.keep(language, file.name, file.recorded | confirmed)

    def files(self, language: Language, record: Record) -> list[TargetFile]:
        """Internal: the files of a language, as they are on the disk now."""
        source, translated = self.settings.source, language.path
        places = counterparts(source, translated) if source.is_dir() else {source: translated}
        options, found = language.read_options, {}
        for path, place in places.items():
            document = open_document(path, options)
            if not isinstance(document, Table | Segmented):
                document = as_verses(document, options)
            if target := Target.of(document, place, options.encoding):
                if target.is_catalogue and not target.present:  # The source's own translations are not ours.
                    target = _cleared(target.changed(target.source.text), list(target.source.entries))
                if target.format != "lines" and kind_of_output(document, place, False) != "filled":
                    raise InputError(f"{place} must have the format of {path}. Give it the same ending.")
                found[path.relative_to(source).as_posix() if source.is_dir() else path.name] = place, target
        if not found:
            raise InputError(
                f"{source} has no keys or verses to keep track of. Use fewpair translate for it."
            )
        recorded = {name: notes for (code, name), notes in record.files.items() if code == language.code}
        moved = {
            note.fingerprint: note
            for name, notes in recorded.items()
            for key, note in notes.items()
            if note.kind in ("draft", "stale")
            and not (name in found and key in found[name][1].source.entries)
        }
        return [TargetFile(name, *its, recorded.get(name, {}), moved) for name, its in found.items()]

    @contextmanager
    def locked(self) -> Iterator[Record]:
        """Internal: the record, which no other run can change meanwhile."""
        self._cache.mkdir(exist_ok=True)
        if not (self._cache / ".gitignore").exists():
            (self._cache / ".gitignore").write_text("*\n")
        try:
            lock = FileLock(self._cache / ".lock", timeout=0).acquire()
        except Timeout:
            raise InputError(
                f"Another run is writing to the project {self.settings.path}. Wait for it."
            ) from None
        with lock:
            yield Record.read(self.record_path)

    def language(self, code: str) -> Language:
        """Internal: the settings of a target."""
        if code not in self.settings.targets:
            raise InputError(
                f"{self.settings.path} has no target '{code}'. It has {', '.join(self.languages)}."
            )
        return self.settings.targets[code]


def _cleared(target: Target, keys: list[str]) -> Target:
    """A catalogue offers only its empty entries for translation."""
    if not (target.is_catalogue and target.present):
        return target
    return target.changed(target.present.without([key for key in keys if key in target.present.entries]))
