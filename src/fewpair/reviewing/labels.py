"""The review of a classifier's labels."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import islice, takewhile
from pathlib import Path
from random import Random
from typing import TYPE_CHECKING, cast

from fewpair.classification.estimator import Classifier
from fewpair.classification.tools.suggest import to_label
from fewpair.common.errors import InputError
from fewpair.common.files import Output
from fewpair.common.progress import amount
from fewpair.corpus import Document, Table
from fewpair.corpus.answers.labelled import labels_in
from fewpair.corpus.answers.labels import label_cell, label_key
from fewpair.corpus.output import write_table
from fewpair.reviewing.sample import Estimates, estimate
from fewpair.reviewing.session import Review, as_text, lessons
from fewpair.reviewing.sheet import write_labels
from fewpair.reviewing.store import Decision, Key, Status, Store, keys_of

if TYPE_CHECKING:
    from fewpair.classification.survey.keywords import Theme

RANDOM_EVERY = 3  # One text in so many is drawn at random, for the estimates.
POOL_SIZE = 500  # The open texts that `suggest` chooses among.


@dataclass(frozen=True)
class Item:
    position: int
    source: str
    labels: list[str]
    """The user's labels, or else the model's."""
    status: Status
    version: int
    probabilities: dict[str, float]
    unfamiliar: bool
    repeats: int
    """How many rows have this text. One decision serves all of them."""


class LabelReview(Review[Classifier | None]):
    """Texts come one at a time, chosen by a model that has learned each confirmed label.

    The labels that the file has already count as confirmed. Without a model, texts come at random, and one
    is trained as soon as two classes have examples.
    """

    def __init__(
        self, model: Classifier | None, file: Path, document: Document, store: Store, multi_label: bool
    ) -> None:
        self.multi_label = multi_label
        self._trained_classes = model.model_.labels if model else []
        # Texts that differ only in case, spacing or the last mark are the same answer.
        self._plain = {text: label_key(text).rstrip(".! ") or text for text in document.texts}
        self._repeats = Counter(map(self._plain.__getitem__, document.texts))
        self._given = self._labels_in(document) if isinstance(document, Table) else []
        kind = "sets of labels" if multi_label else "labels"
        super().__init__(model, file, document, store, kind)
        self._random_order = Random(0).sample(list(self._keys), len(self._keys))
        self._report_disagreements()

    @property
    def classes(self) -> list[str]:
        """The model's classes, and then the new ones in the order in which they came."""
        with self._lock:
            trained = _renamed(self._trained_classes, _renamings(self._history))
            used = (label for each in self._current.values() for label in each.answer or ())
            return list(dict.fromkeys([*trained, *used]))

    def item(self, position: int) -> Item:
        """One text, with the model's present opinion of it."""
        with self._lock:
            return self._items([position])[0]

    def next_item(self) -> Item | None:
        """The text to label next: mostly the one that would teach most, and now and then a random one."""
        with self._lock:
            remaining = [each for each in self._random_order if self._state(each).status == "draft"]
            if not remaining:
                return None
            turn = len(self._current) - len(self._given)
            if self._original is None or self.model is None or turn % RANDOM_EVERY == 0:
                return self.item(remaining[0])
            drawn = Random(turn).sample(remaining, min(POOL_SIZE, len(remaining)))
            pool = {self._texts[position]: position for position in drawn}
            chosen = to_label(self.model.model_, list(pool), 1)
            return self.item(pool[chosen[0]] if chosen else drawn[0])

    def recent(self, count: int = 10, *, search: str = "") -> list[Item]:
        """The texts that are labelled or skipped, the latest first.

        Args:
            count: The most texts to return.
            search: Keep those that have this in their text or their labels, or "skipped".
        """
        with self._lock:
            found = (
                self._positions[each.key]
                for each in sorted(self._current.values(), key=lambda each: -each.version)
                if each.key in self._positions
                and label_key(search) in label_key(" ".join([each.key.source, *_shown(each)]))
            )
            return self._items(list(islice(found, max(count, 0))))

    def confirm(self, position: int, labels: str | Sequence[str], version: int | None = None) -> int:
        """Keep the label or labels of a text, and teach them to the model. A new name makes a new class."""
        with self._lock:
            answer = sorted(self._spelled([labels] if isinstance(labels, str) else labels))
            if len(answer) != 1 and not self.multi_label:
                raise InputError("Each text of this review gets exactly one label.")
            # The score counts the model's first guess, made before it was told any answer.
            before, guess = self._state(position), None
            if before.status == "confirmed":
                guess = before.proposal
            elif self.model and not self.model.model_.knows([before.key.source])[0]:
                guess = self.item(position).labels
            return self._decide(before, "confirmed", answer, guess, version)

    def skip(self, position: int, version: int | None = None) -> int:
        """Leave a text to the model, and do not offer it again. One that has a label keeps it."""
        with self._lock:
            before = self._state(position)
            if before.status == "confirmed":
                return before.version
            return self._decide(before, "skipped", None, None, version)

    def rename(self, old: str, new: str | None) -> int:
        """Rename a class in all labels and in the model. The result is a version for `undo`.

        Args:
            old: The class.
            new: Its new name. If another class has that, the two are merged. None removes the class, and
                the texts that had no other label are open again.
        """
        with self._lock:
            if old not in self.classes:
                raise InputError(f"There is no class named {old!r}.")
            name = None if new is None else self._spelled([new], besides=old)[0]
            return self._record(Decision(0, Key(old, -1), "renamed", name, None))

    def themes(self) -> "list[Theme]":
        """If the review began with no codes: subjects of the texts that no class is named after yet."""
        themes = self._themes if self._original is None and not self._given else []
        with self._lock:
            used = {label for each in self._history if each.status == "confirmed" for label in each.answer}
            return [theme for theme in themes if theme.name not in {*used, *self.classes}]

    def estimates(self) -> Estimates:
        """The model's accuracy and the shares of the classes, from a random sample of the file."""
        with self._lock:
            keys = {each.key for each in self._given}
            states = list(map(self._state, self._random_order))
            given = [each for each in states if each.key in keys and each.status == "confirmed"]
            rest = (each for each in states if each.key not in keys or each.status != "confirmed")
            decided = takewhile(lambda each: each.status != "draft", rest)
            sample = [each for each in decided if each.status == "confirmed"]
            return estimate(sample, self.classes, given, len(states))

    def export_file(self, output: Output) -> None:
        """Write the file with people's labels, the latest model's elsewhere, and which are confirmed."""
        with self._lock:
            states, classes = {position: self._state(position) for position in self._keys}, self.classes
            results = self.model.model_.classify(self._texts) if self.model else []
        confirmed = {at: each.answer for at, each in states.items() if each.status == "confirmed"}
        labels = {at: each.chosen for at, each in enumerate(results) if not each.is_blank} | confirmed
        cells = {at: label_cell(each, classes, self.multi_label) for at, each in labels.items()}
        given = {self._positions[each.key]: each.answer for each in self._given}
        kept = {at for at, each in given.items() if confirmed.get(at) == each}
        write_labels(self._document, self._trained_classes, cells, confirmed, kept, self._checked(output))

    def export_confirmed(self, output: Output) -> None:
        """Write the confirmed texts with their labels, as a table in the format that the name asks for."""
        with self._lock:
            classes = self.classes
            rows = [
                (each.key.source, label_cell(each.answer, classes, self.multi_label))
                for each in self._confirmed()
            ]
        write_table(["text", "label"], rows, self._checked(output))

    @cached_property
    def _themes(self) -> "list[Theme]":
        from fewpair.classification.survey.themes import find_themes

        with suppress(InputError):  # There are too few texts.
            return find_themes([key.source for key in self._positions])
        return []

    def _names_of(self, document: Document) -> Sequence[str]:
        """A label belongs to a text, whichever row holds it."""
        return ()

    def _labels_in(self, table: Table) -> list[Decision]:
        """People's earlier labels, as decisions that came before all others."""
        spelling = {label_key(label): label for label in self._trained_classes}
        given, decisions = labels_in(table, self._trained_classes, self.multi_label), []
        for position, key in keys_of(table.texts).items():
            if (labels := given[position]) is None:
                continue
            if len(labels) != 1 and not self.multi_label:
                raise InputError(
                    f"{table.name}, {table.keys[position]}: this text does not have exactly one label. "
                    "Review it with --multi-label, or with a model that was trained so."
                )
            answer = sorted({spelling.setdefault(label_key(label), label) for label in labels})
            decisions.append(Decision(0, key, "confirmed", answer, None))
        return decisions

    def _report_disagreements(self) -> None:
        """Only a text that was open when it was confirmed has a proposal, so the file's label came later."""
        ours, names = [self._current.get(each.key, each) for each in self._given], _renamings(self._history)
        rows = [
            self._positions[given.key]
            for given, own in zip(self._given, ours, strict=True)
            if own.proposal is not None and own.answer != sorted(_renamed(given.answer, names))
        ]
        if rows:
            self._notify(
                f"In {amount(len(rows), 'row')}, the file has another label than you gave here, first in "
                f"{self._document.keys[rows[0]]}. Exports have yours."
            )

    def _adopt(self, history: list[Decision]) -> None:
        self._history = history
        latest = {each.key: each for each in self._renamed_history(history)}
        self._current = {key: each for key, each in latest.items() if each.status != "draft"}
        in_order = sorted(self._current.values(), key=lambda each: (each.status == "confirmed", each.version))
        self._by_text = {self._plain.get(each.key.source): each for each in in_order}

    def _renamed_history(self, history: Sequence[Decision]) -> list[Decision]:
        """The decisions on texts, with their classes as they were named last."""
        found, names = [], dict[str, str | None]()
        for each in reversed([*self._given, *history]):
            if each.status == "renamed":
                names[each.key.source] = names.get(each.answer, each.answer)
                continue
            if names and each.answer:
                answer = sorted(_renamed(each.answer, names))
                guess = each.proposal and _renamed(each.proposal, names)
                each = Decision(each.version, each.key, "confirmed" if answer else "draft", answer, guess)
            found.append(each)
        return found[::-1]

    def _state(self, position: int) -> Decision:
        """A text without a decision of its own has that of the same answer in another row."""
        key = self.key_at(position)
        if own := self._current.get(key):
            return own
        same = self._by_text.get(self._plain[key.source])
        return Decision(0, key, *(same[2:] if same else ("draft", None, None)))

    def _count_confirmed(self) -> int:
        return sum(self._state(position).status == "confirmed" for position in self._keys)

    def _items(self, positions: Sequence[int]) -> list[Item]:
        states, items = list(map(self._state, positions)), []
        results = self.model.model_.classify([each.key.source for each in states]) if self.model else []
        for index, (version, key, status, answer, _) in enumerate(states):
            result = results[index] if results else None
            labels = answer if status == "confirmed" else result.chosen if result else []
            opinion = (result.probabilities, result.unfamiliar) if result else ({}, False)
            repeats = self._repeats[self._plain[key.source]]
            items.append(
                Item(positions[index], key.source, labels, cast(Status, status), version, *opinion, repeats)
            )
        return items

    def _spelled(self, names: Iterable[str], besides: str = "") -> list[str]:
        """A name that differs from a class's only in case or spacing is that class."""
        spelling = {label_key(label): label for label in self.classes if label != besides}
        names = [" ".join(as_text(name).split()) for name in names]
        if not all(names):
            raise InputError("A class needs a name.")
        return list(dict.fromkeys(spelling.setdefault(label_key(name), name) for name in names))

    def _replayed(self, history: Sequence[Decision]) -> Classifier | None:
        learned = list(lessons(self._renamed_history(history)).values())
        names = {old: new for old, new in _renamings(history).items() if old in self._trained_classes}
        if self._original is None or len(_renamed(self._trained_classes, names)) < 2:
            if len({label for each in learned for label in each.answer}) < 2:
                return None
            rest = sorted(set(self._texts) - {each.key.source for each in learned} - {""})
            unlabelled = Random(0).sample(rest, min(len(rest), 4 * POOL_SIZE))
            return Classifier(multi_label=self.multi_label).fit(*self._examples(learned), unlabelled)
        model = self._original.renamed(names) if names else self._original
        # The model may have been trained on this very sheet.
        is_known = model.model_.knows([each.key.source for each in learned])
        learned = [each for each, known in zip(learned, is_known, strict=True) if each.version or not known]
        return model.update(*self._examples(learned)) if learned else model

    def _taught(self, decision: Decision) -> Classifier | None:
        """A model of the review's own is trained afresh each time that the labels have doubled."""
        if self.model is None or (self._original is None and (len(self._current) + 1).bit_count() == 1):
            return self._replayed([*self._history, decision])
        return self.model.update(*self._examples([decision]))

    def _examples(self, decisions: Sequence[Decision]) -> tuple[list[str], list[object]]:
        labels = [each.answer if self.multi_label else each.answer[0] for each in decisions]
        return [each.key.source for each in decisions], labels


def _renamings(history: Sequence[Decision]) -> dict[str, str | None]:
    """What each name of the beginning has become."""
    names: dict[str, str | None] = {}
    for each in reversed(history):
        if each.status == "renamed":
            names[each.key.source] = names.get(each.answer, each.answer)
    return names


def _renamed(labels: Iterable[str], names: Mapping[str, str | None]) -> list[str]:
    return list(dict.fromkeys(filter(None, (names.get(label, label) for label in labels))))


def _shown(decision: Decision) -> list[str]:
    return ["skipped"] if decision.status == "skipped" else decision.answer or ["no label"]
