"""`fewpair.sync`. A run with nothing to do loads no model, and none of the code that translates."""

from collections import Counter
from contextlib import nullcontext, suppress
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

from fewpair.common.errors import InputError, ModelError
from fewpair.common.files import PathLike
from fewpair.common.progress import amount, listed, log
from fewpair.common.types import Pair
from fewpair.corpus import check_output
from fewpair.corpus.drafts import add_drafts
from fewpair.project.lesson import Lesson
from fewpair.project.project import DEFAULT_NAME, Project
from fewpair.project.record import Record
from fewpair.project.settings import Language
from fewpair.project.states import TargetFile

if TYPE_CHECKING:
    from fewpair.api.translation.drafting import Drafter
    from fewpair.translation.translator import Translator

GROWTH_TO_RETRAIN = 1.25  # An update adds phrases. It leaves the language model and the weights as they are.


@dataclass(frozen=True)
class SyncedLanguage:
    """How many of a language's entries are in each state."""

    done: int
    drafted: int
    stale: int
    left: int
    stale_keys: list[str]
    """People's translations whose source has changed, or which are marked for review."""


@dataclass
class Synced:
    """What `sync` found. Printing it gives the table."""

    languages: dict[str, SyncedLanguage] = field(default_factory=dict)
    changed: list[str] = field(default_factory=list)
    """The files that were changed, or with `check` would be."""

    def __str__(self) -> str:
        rows = [("Language", "Done", "Drafted", "Stale", "Left")]
        for code, each in self.languages.items():
            rows.append((code, f"{each.done:,}", f"{each.drafted:,}", f"{each.stale:,}", f"{each.left:,}"))
        width = max(len(row[0]) for row in rows)
        return "\n".join(
            f"{name:<{width}}" + "".join(f"{cell:>9}" for cell in cells) for name, *cells in rows
        )


def sync(
    project: PathLike | Project = DEFAULT_NAME,
    *,
    check: bool = False,
    min_confidence: float | None = None,
    threads: int | None = None,
    encoding: str | None = None,
) -> Synced:
    """Bring a project's translations up to date: learn from people's work, and draft what is missing.

    A person's text is never replaced, and a draft is never learned from.

    Args:
        project: The project's file, or its folder.
        check: Change nothing. The result's `changed` then lists the files that a run would change.
        min_confidence: Leave an entry empty if its draft's confidence, from 0 to 1, is below this. It
            overrides the project's own setting.
        threads: How many cores to use. The default is all.
        encoding: That of the files that are not in Unicode. It overrides the project's own setting.
    """
    if min_confidence is not None and not 0 <= min_confidence <= 1:
        raise InputError(f"--min-confidence must be from 0 to 1, such as 0.5, not {min_confidence:g}.")
    project, result = project if isinstance(project, Project) else Project(project, encoding), Synced()
    languages = [
        each if min_confidence is None else replace(each, min_confidence=min_confidence)
        for each in project.settings.targets.values()
    ]
    with nullcontext(Record.read(project.record_path)) if check else project.locked() as record:
        # Every file is read before any is written, so that a damaged one stops the run at once.
        for run in [_Run(project, language, record) for language in languages]:
            changes = run.changes()
            if changes and not check:
                changes = run.carry_out(threads)
            elif not check and run.model_is_behind():
                run.learn(threads)
            result.changed += [name for name in changes if name not in result.changed]
            result.languages[run.language.code] = run.summary(check)
    return result


def current_model(project: Project, language: str) -> "Translator | None":
    """A model that has learned all that people have written, or None if they have written nothing."""
    with project.locked() as record:
        return _Run(project, project.language(language), record).learn(None)


def terms_of(project: Project, language: str, model: "Translator") -> list[Pair]:
    """The terms that drafts in a language must use."""
    from fewpair.api.translation.drafting import glossary_for

    its = project.language(language)
    paths: list[Any]
    paths, ends = [*its.data["glossary"]] or [None], (project.settings.source, its.path)
    return [term for path in paths for term in glossary_for(model.forward, path, its.read_options, [], ends)]


class _Run:
    """That of one language."""

    def __init__(self, project: Project, language: Language, record: Record) -> None:
        self.project, self.language, self.record = project, language, record
        self.folder = project.model_folder(language.code)
        self.files = project.files(language.code, record)
        self.lesson = Lesson.of(language, self.files)
        self.fingerprint = self.lesson.fingerprint(language.min_confidence)

    def changes(self) -> list[str]:
        files = [file for file in self.files if self._due(file) or file.tidied() is not file.target]
        has_news = files or any(file.notes != file.recorded for file in self.files)
        return [*(str(file.path) for file in files), str(self.project.record_path)] if has_news else []

    def model_is_behind(self) -> bool:
        learned = Lesson.learned_by(self.folder)
        return bool(learned and (self.lesson.pairs(learned) or self.lesson.files != learned.files))

    def carry_out(self, threads: int | None) -> list[str]:
        from fewpair.api.translation.drafting import Drafter
        from fewpair.common.compute import using_threads

        for name in self.changes():
            check_output(name, self.project.settings.path, self.language.data)
        model, changed = self.learn(threads), []
        terms = terms_of(self.project, self.language.code, model) if model else []
        drafter = Drafter.of(model, terms, self.language.min_confidence) if model else None
        if not drafter:
            log.warning(
                "%s: there is no translation to learn from. Translate some entries, or name pairs in %s.",
                *(self.language.code, self.project.settings.path),
            )
        # Learning takes time, in which someone may have saved a file.
        with using_threads(threads):
            for file in self.project.files(self.language.code, self.record):
                saved = file.target.saved
                self._write(file, drafter)
                changed += [str(file.path)] if file.target.saved != saved else []
        self.files = self.project.files(self.language.code, self.record)
        return [*changed, str(self.project.record_path)]

    def learn(self, threads: int | None) -> "Translator | None":
        """Update the model, or train it where an update will not do."""
        from fewpair.api.load import as_translator
        from fewpair.api.translation.train import train
        from fewpair.api.translation.update import update
        from fewpair.translation.update import forgetting

        lesson, learned, model = self.lesson, Lesson.learned_by(self.folder), None
        code, data = self.language.code, {role: paths or None for role, paths in self.language.data.items()}
        shared: dict[str, Any] = {"threads": threads, "encoding": self.language.read_options.encoding}
        if not lesson.targets:
            return None
        news = {role for role, each in lesson.files.items() if not learned or learned.files.get(role) != each}
        if (
            learned
            and news <= {"glossary", "lexicon"}
            and len(lesson.targets) <= GROWTH_TO_RETRAIN * learned.trained_on
        ):
            with suppress(ModelError):
                model = as_translator(self.folder, "Delete it.")
        if learned and model:
            # Whoever deletes a translation does not want it back as a draft.
            deleted = learned.targets.keys() - lesson.targets.keys()
            deleted &= {text for file in self.files for text in file.untranslated()}
            pairs, words = lesson.pairs(learned), data["lexicon"] if "lexicon" in news else None
            if deleted or "lexicon" in news:
                model = forgetting(model, deleted, "lexicon" in news)
            if pairs or words:
                new = [amount(len(pairs), "new pair")] * bool(pairs) + ["the word list"] * bool(words)
                log.info("%s: learning %s.", code, " and ".join(new))
                model = as_translator(update(model, pairs=pairs or None, lexicon=words, **shared), "")
            kept = {source: its for source, its in learned.targets.items() if source not in deleted}
            lesson = Lesson(kept | lesson.targets, lesson.files, learned.trained_on)
            if deleted or pairs or "lexicon" in news:
                model.save(self.folder)
        else:
            log.info("%s: training on %s.", code, amount(len(lesson.pairs()), "pair"))
            model = train(
                lesson.pairs(),
                source_text=data["source_text"],
                target_text=data["target_text"],
                lexicon=data["lexicon"],
                source_lang=self.project.settings.source_lang,
                target_lang=code,
                method="counts",
                **shared,
            )
            model.save(self.folder)
            lesson = replace(lesson, trained_on=len(lesson.targets))
        lesson.mark_learned_by(self.folder)
        return model

    def summary(self, check: bool) -> SyncedLanguage:
        states = [(file, key, file.state(key)) for file in self.files for key in file.sources]
        counts = Counter(state for _, _, state in states)
        is_named = len(self.files) == 1 or self.files[0].target.format == "usfm"
        stale = [
            key if is_named else f"{file.name}: {key}" for file, key, state in states if state == "stale"
        ]
        if check and (due := sum(len(self._due(file)) for file in self.files)):
            log.info("%s: %s to draft.", self.language.code, f"{due:,}")
        if stale:
            log.info("%s: kept, but stale: %s.", self.language.code, listed(stale))
        return SyncedLanguage(counts["done"], counts["drafted"], counts["stale"], counts["left"], stale)

    def _due(self, file: TargetFile) -> list[str]:
        books, keys = self.language.books, file.due(self.fingerprint)
        if books is None or file.target.format != "usfm":
            return keys
        return [key for key in keys if key[:3] in books or key in file.outdated]

    def _write(self, file: TargetFile, drafter: "Drafter | None") -> None:
        """In an order that is safe wherever a run is killed: no draft is in a file before it is on record."""
        keys, target = self._due(file), file.tidied()
        if target is not file.target and target.present:
            file.target = file.target.saved_as(target.present, file.path)
        if not keys:
            self.record.keep(self.language.code, file.name, file.notes)
            return
        target = file.target
        if carried := file.predecessors(keys):
            blanks = target.blanks(carried)
            merged = target.merged(blanks, [carried[key] for key in blanks.owners])
            file.notes, target = (
                file.noted(list(carried), merged, "stale", self.fingerprint),
                replace(target, present=merged.parsed),
            )
            keys = [key for key in keys if key not in carried]
        if drafter:
            merged, _, _, verses = drafter.fill(target, keys)
        else:
            blanks, verses = target.blanks(keys), []
            merged = target.merged(blanks, [None] * len(blanks.owners))
        self.record.keep(self.language.code, file.name, file.noted(keys, merged, "draft", self.fingerprint))
        if merged.added or carried or target.is_catalogue:
            file.path.parent.mkdir(parents=True, exist_ok=True)
            if verses:
                add_drafts(file.path, verses)
            file.target = file.target.saved_as(merged.parsed, file.path)
        if merged.added:
            log.info("%s: wrote %s.", file.path, amount(len(merged.added), "draft"))
        if merged.failed:
            log.warning(
                "%s: left out %s, whose drafts broke a placeholder or markup.",
                file.path,
                listed(merged.failed),
            )
