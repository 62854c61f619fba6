"""The review of a classifier's labels."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path
from random import Random

from fewpair.api.suggest import suggest
from fewpair.classification.estimator import Classifier
from fewpair.common.errors import InputError
from fewpair.common.files import Output
from fewpair.corpus import Document
from fewpair.corpus.labels import label_key
from fewpair.corpus.output import Answer, write_answers, write_table
from fewpair.reviewing.sample import Estimates, estimate
from fewpair.reviewing.session import Review
from fewpair.reviewing.store import Decision, Status, Store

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


class LabelReview(Review[Classifier]):
    """Texts come one at a time, chosen by a model that has learned each confirmed label."""

    def __init__(self, model: Classifier, file: Path, document: Document, store: Store):
        self._document, self._texts = document, document.texts
        self.multi_label: bool = model.model_.multi_label
        super().__init__(
            model, file, document.texts, store, "sets of labels" if self.multi_label else "labels"
        )
        self._random_order = Random(0).sample(list(self._keys), len(self._keys))

    @property
    def classes(self) -> list[str]:
        """The model's classes, and then the new ones in the order in which they came."""
        with self._lock:
            added = (label for each in self._history.values() for label in each.answer or ())
            return list(dict.fromkeys([*self._original.model_.labels, *added]))

    def item(self, position: int) -> Item:
        """One text, with the model's present opinion of it."""
        with self._lock:
            state = self._state(position)
            (result,) = self.model.model_.classify([state.key.source])
        labels = state.answer if state.status == "confirmed" else result.chosen
        return Item(
            position,
            state.key.source,
            labels,
            state.status,
            state.version,
            result.probabilities,
            result.unfamiliar,
        )

    def next_item(self) -> Item | None:
        """The text to label next: mostly the one that would teach most, and now and then a random one."""
        with self._lock:
            remaining = [each for each in self._random_order if self._state(each).status == "draft"]
            if not remaining:
                return None
            done = len(self._keys) - len(remaining)
            if done % RANDOM_EVERY == 0:
                return self.item(remaining[0])
            drawn = Random(done).sample(remaining, min(POOL_SIZE, len(remaining)))
            pool = {self._texts[position]: position for position in drawn}
            chosen = suggest(self.model, list(pool), 1)
            return self.item(pool.get(chosen[0], drawn[0]) if chosen else drawn[0])

    def recent(self, count: int = 10) -> list[Item]:
        """The texts that were labelled or skipped last, the latest first."""
        with self._lock:
            decided = sorted(
                (each for each in self._current.values() if each.key in self._positions), reverse=True
            )
            return [self.item(self._positions[each.key]) for each in decided[:count]]

    def confirm(self, position: int, labels: str | Sequence[str], version: int | None = None) -> int:
        """Keep the label or labels of a text, and teach them to the model. A new name makes a new class."""
        names = [" ".join(each.split()) for each in ([labels] if isinstance(labels, str) else labels)]
        if not all(names):
            raise InputError("A class needs a name.")
        if len(names) != 1 and not self.multi_label:
            raise InputError("This model gives each text exactly one label.")
        with self._lock:
            spelling = {label_key(label): label for label in self.classes}
            answer = sorted({spelling.get(label_key(name), name) for name in names})
            # The score counts the model's first guess, made before it was told any answer.
            before = self._state(position)
            guess = before.proposal if before.status == "confirmed" else self.item(position).labels
            return self._decide(position, "confirmed", answer, guess, version)

    def skip(self, position: int, version: int | None = None) -> int:
        """Leave a text to the model, and do not offer it again."""
        with self._lock:
            return self._decide(position, "skipped", None, None, version)

    def estimates(self) -> Estimates:
        """The model's accuracy and the shares of the classes, from a random sample of the file."""
        with self._lock:
            decided = takewhile(lambda each: each.status != "draft", map(self._state, self._random_order))
            return estimate([each for each in decided if each.status == "confirmed"], self.classes)

    def export_file(self, output: Output) -> None:
        """Write the file with the user's labels, the latest model's elsewhere, and which are confirmed."""
        with self._lock:
            results = self.model.model_.classify(self._texts)
            confirmed = {self._positions.get(each.key): each.answer for each in self._confirmed()}
        answers = []
        for position, result in enumerate(results):
            label = self._cell(confirmed.get(position, [] if result.is_blank else result.chosen))
            answers.append(Answer(label, [label, "yes" if position in confirmed else "no"]))
        write_answers(self._document, [answers], ["label", "confirmed"], self._checked(output))

    def export_confirmed(self, output: Output) -> None:
        """Write the confirmed texts with their labels, as a table in the format that the name asks for."""
        with self._lock:
            rows = [(each.key.source, self._cell(each.answer)) for each in self._confirmed()]
        write_table(["text", "label"], rows, self._checked(output))

    def _taught(self, model: Classifier, decisions: Sequence[Decision]) -> Classifier:
        labels = [each.answer if self.multi_label else each.answer[0] for each in decisions]
        return model.update([each.key.source for each in decisions], labels)

    def _cell(self, labels: Sequence[str]) -> str:
        """A label that holds a comma must not read as two."""
        return (";" if any("," in label for label in self.model.model_.labels) else ",").join(labels)
