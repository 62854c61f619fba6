"""`fewpair.sync`. A run with nothing to do loads no model, and none of the code that translates."""

from collections import Counter
from contextlib import nullcontext, suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

from fewpair.common.errors import InputError, ModelError
from fewpair.common.files import PathLike
from fewpair.common.progress import amount, listed, log
from fewpair.common.types import Pair
from fewpair.corpus import check_output
from fewpair.corpus.aligned.drafts import add_drafts
from fewpair.project.lesson import Lesson
from fewpair.project.project import DEFAULT_NAME, Project
from fewpair.project.record import Record
from fewpair.project.settings import Language
from fewpair.project.states import TargetFile

if TYPE_CHECKING:
    from fewpair.api.translation.drafting import Drafter
    from fewpair.translation.translator import Translator

GROWTH_TO_RETRAIN = 1.25  # An update adds phrases. It leaves the language model and the weights as they are.
MAX_OTHER_TARGETS = 3  # As a parallel text, each costs about a third of a training.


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
        for run in _runs(project, languages, record).values():
            changes = run.changes()
            if changes and not check:
                changes = run.carry_out(threads)
            elif not check and run.model_is_behind():
                run.learn(threads)
            result.changed += [name for name in changes if name not in result.changed]
            result.languages[run.language.code] = run.summary(check)
    return result


def current_model(project: Project, language: str) -> "tuple[Translator, dict[str, dict[str, str]]]":
    """A model that has learned all that people have written, and its parallel texts by each source."""
    with project.locked() as record:
        run = _runs(project, list(project.settings.targets.values()), record)[project.language(language).code]
        if (model := run.learn(None)) is None:
            raise InputError(f"{language} has no translation to learn from. Translate some entries first.")
        return model, {name: run.parallel.get(name, {}) for name in model.parallel}


def terms_of(project: Project, language: str, model: "Translator") -> list[Pair]:
    """The terms that drafts in a language must use."""
    from fewpair.api.translation.drafting import glossary_for

    its = project.language(language)
    paths: list[Any]
    paths, ends = [*its.data["glossary"]] or [None], (project.settings.source, its.path)
    return [term for path in paths for term in glossary_for(model.forward, path, its.read_options, [], ends)]


def _runs(project: Project, languages: list[Language], record: Record) -> dict[str, "_Run"]:
    runs: dict[str, _Run] = {}
    for language in languages:
        runs[language.code] = _Run(project, language, record, runs)
    return runs


class _Run:
    """That of one language."""

    def __init__(self, project: Project, language: Language, record: Record, runs: dict[str, "_Run"]) -> None:
        self.project, self.language, self.record, self.runs = project, language, record, runs
        self.folder = project.model_folder(language.code)
        self.files = project.files(language, record)
        self.lesson = Lesson.of(language, self.files)
        self.fingerprint = self.lesson.fingerprint(language.min_confidence)

    @cached_property
    def by_source(self) -> dict[str, str]:
        return _by_source(self.files)

    @cached_property
    def parallel(self) -> dict[str, dict[str, str]]:
        """What the project's parallel texts, and people in its other languages, have for each source."""
        named = {
            each.code: _by_source(self.project.files(each, self.record)) for each in self.language.parallel
        }
        for each in (each for each in self.language.parallel if not named[each.code]):
            raise InputError(f"{each.path} has none of the source's texts. Check that it is the same work.")
        return named | {code: run.by_source for code, run in self.runs.items() if run is not self}

    def changes(self) -> list[str]:
        files = [file for file in self.files if self._due(file) or file.tidied() is not file.target]
        has_news = files or any(file.notes != file.recorded for file in self.files)
        return [*(str(file.path) for file in files), str(self.project.record_path)] if has_news else []

    def model_is_behind(self) -> bool:
        learned = Lesson.learned_by(self.folder)
        return bool(learned and (self.lesson.pairs(learned) or self.lesson.changed_since(learned)))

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
            for file in self.project.files(self.language, self.record):
                saved = file.target.saved
                self._write(file, drafter, model.parallel if model else [])
                changed += [str(file.path)] if file.target.saved != saved else []
        self.files = self.project.files(self.language, self.record)
        return [*changed, str(self.project.record_path)]

    def learn(self, threads: int | None) -> "Translator | None":
        """Update the model, or train it where an update will not do."""
        from fewpair.api.load import as_translator

        if not self.lesson.targets:
            return None
        lacking = {text for file in self.files for text in file.untranslated()}
        learned, gains = Lesson.learned_by(self.folder), self._gains(lacking)
        settings = {"threads": threads, "encoding": self.language.read_options.encoding}
        if learned and self.lesson.changed_since(learned) <= {"glossary", "lexicon"}:
            # A language that has what is to be drafted counts as growth too.
            unused = [gain for code, gain in gains.items() if code not in learned.offered]
            if len(self.lesson.targets) + max(unused, default=0) <= GROWTH_TO_RETRAIN * learned.trained_on:
                with suppress(ModelError):
                    return self._updated(as_translator(self.folder, "Delete it."), learned, lacking, settings)
        return self._trained([*(each.code for each in self.language.parallel), *gains], settings)

    def _gains(self, lacking: set[str]) -> dict[str, int]:
        """For the other targets that are furthest ahead, how many of the `lacking` texts they have."""
        sources = self.lesson.targets.keys()
        gains = Counter[str]()
        for code, run in self.runs.items() if lacking else ():
            if run is not self and 2 * len(run.by_source.keys() & sources) >= len(sources):
                gains[code] = len(run.by_source.keys() & lacking)
        return dict((+gains).most_common(MAX_OTHER_TARGETS))

    def _trained(self, parallel: list[str], settings: dict[str, Any]) -> "Translator":
        from fewpair.api.translation.train import train

        pairs, (source_lang, code) = self.lesson.pairs(), self.language.read_options.languages
        beside = f", with {', '.join(parallel)} beside the source" if parallel else ""
        log.info("%s: training on %s%s.", code, amount(len(pairs), "pair"), beside)
        settings |= {
            role: self.language.data[role] or None for role in ("source_text", "target_text", "lexicon")
        }
        texts: Any = {name: [self.parallel[name].get(pair.source) for pair in pairs] for name in parallel}
        model = train(
            pairs, parallel=texts, source_lang=source_lang, target_lang=code, method="counts", **settings
        )
        model.save(self.folder)
        replace(self.lesson, trained_on=len(self.lesson.targets), offered=parallel).mark_learned_by(
            self.folder
        )
        return model

    def _updated(
        self, model: "Translator", learned: Lesson, lacking: set[str], settings: dict[str, Any]
    ) -> "Translator":
        from fewpair.api.load import as_translator
        from fewpair.api.translation.update import update
        from fewpair.translation.update import forgetting

        pairs, has_new_words = self.lesson.pairs(learned), "lexicon" in self.lesson.changed_since(learned)
        words = self.language.data["lexicon"] if has_new_words else []
        # Whoever deletes a translation does not want it back as a draft.
        deleted = (learned.targets.keys() - self.lesson.targets.keys()) & lacking
        if deleted or has_new_words:
            model = forgetting(model, deleted, has_new_words)
        if new := [amount(len(pairs), "new pair")] * bool(pairs) + ["the word list"] * bool(words):
            log.info("%s: learning %s.", self.language.code, " and ".join(new))
            model = as_translator(update(model, pairs=pairs or None, lexicon=words or None, **settings), "")
        if deleted or pairs or has_new_words:
            model.save(self.folder)
        kept = {source: its for source, its in learned.targets.items() if source not in deleted}
        replace(learned, targets=kept | self.lesson.targets, files=self.lesson.files).mark_learned_by(
            self.folder
        )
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

    def _write(self, file: TargetFile, drafter: "Drafter | None", parallel: list[str]) -> None:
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
            file.notes = file.noted(list(carried), merged, "stale", self.fingerprint)
            target = replace(target, present=merged.parsed)
            keys = [key for key in keys if key not in carried]
        blanks = target.blanks(keys)
        if drafter:
            sources = list(zip(blanks.document.keys, blanks.document.segments, strict=True))
            beside = {
                name: {key: self.parallel.get(name, {}).get(each.plain, "") for key, each in sources}
                for name in parallel
            }
            merged, _, _, verses = replace(drafter, parallel=beside).fill(target, keys)
        else:
            merged, verses = target.merged(blanks, [None] * len(blanks.owners)), []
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


def _by_source(files: list[TargetFile]) -> dict[str, str]:
    return {source: text for file in files for source, text in file.by_source().items()}
