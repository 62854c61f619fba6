"""A trained translator: strings in, translations out."""

import os
import unicodedata
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import partial
from itertools import permutations
from typing import TYPE_CHECKING, Any

import numpy as np

from fewpair import store
from fewpair.common.errors import InputError
from fewpair.common.files import PathLike
from fewpair.common.types import BACKWARD, FORWARD, DomainPair, Pair
from fewpair.phrase_based.decoder.proposer import PhraseProposer
from fewpair.phrase_based.style.model import STYLE_FEATURES
from fewpair.scoring.protocols import RunsOnDevice, parts_of
from fewpair.scoring.system import MAX_CANDIDATES, System
from fewpair.store.packing import Packed, pack, unpack
from fewpair.store.stored import on_demand
from fewpair.text.glossary import Glossary
from fewpair.text.restoring.replacements import replaced
from fewpair.translation.direction import Direction
from fewpair.translation.record import Record
from fewpair.translation.result import Translation

if TYPE_CHECKING:
    from fewpair.translation.checking.checker import Checker
    from fewpair.translation.checking.rescoring import Scorers

BATCH = 2000
STRONGEST = 100


@on_demand("backward", "pairs", "others", "checker")
@dataclass(eq=False)
class Translator:
    """Made by `fewpair.train` or `fewpair.load`. Its fields are internal."""

    forward: Direction
    backward: Direction | None
    pairs: list[list[str]]
    """The pairs that it was trained on, which an update needs."""
    dev: list[list[str]]
    record: Record
    """How it was trained, on what, and how well it did."""
    others: dict[str, Direction] = field(default_factory=dict)
    """With over two domains, the further directions."""
    checker: "Checker | None" = None
    """What `check` has learned from the pairs."""

    @classmethod
    def of(
        cls,
        directions: Mapping[DomainPair, Direction],
        pairs: list[list[str]],
        dev: list[list[str]],
        record: Record,
    ) -> "Translator":
        """Internal: the inverse of `directions`. The fields divide them as the model format does."""
        others = {
            f"{source}-{target}": each for (source, target), each in directions.items() if source + target > 1
        }
        return cls(directions[FORWARD], directions.get(BACKWARD), pairs, dev, record, others)

    @property
    def directions(self) -> dict[DomainPair, Direction]:
        """Internal: each direction, by the numbers of its source and target."""
        directions = {FORWARD: self.forward} | ({BACKWARD: self.backward} if self.backward else {})
        for name, direction in self.others.items():
            source, target = map(int, name.split("-"))
            directions[source, target] = direction
        return directions

    def __reduce__(self) -> tuple[Callable[[Packed], object], tuple[Packed]]:
        """A model is pickled as it is stored, without the caches and engines that use has built."""
        return unpack, (pack(self),)

    @property
    def domains(self) -> list[str]:
        """The names that training gave to the texts, if it did."""
        return list(self.record.get("domains", ()))

    @property
    def parallel(self) -> list[str]:
        """The names of the parallel texts that it can draft from."""
        return list(self.forward.mixture.others) if self.forward.mixture else []

    @property
    def source_lang(self) -> str | None:
        return self.record.get("source_lang")

    @property
    def target_lang(self) -> str | None:
        return self.record.get("target_lang")

    def translate(
        self,
        texts: Iterable[str],
        *,
        parallel: Mapping[str, Iterable[str | None] | PathLike] | None = None,
        reverse: bool = False,
        source: str | None = None,
        target: str | None = None,
        nbest: int = 1,
        glossary: PathLike | Mapping[str, str] | Iterable[tuple[str, str]] | None = None,
        strength: float = 1.0,
        sample: bool = False,
        seed: int | np.random.Generator | None = None,
        llm: str | None = None,
        device: str | None = None,
    ) -> list[Translation]:
        """Translate each text. A text may hold several sentences.

        Args:
            texts: The texts to translate.
            parallel: For any of the model's `parallel` names, a list or a file with the same texts in that
                language or version. One that it lacks is empty, or None.
            reverse: Translate from the target language to the source language.
            source: The domain or language of the input, in place of `reverse`.
            target: The domain or language of the output.
            nbest: The most translations for each text. The further ones are its `alternatives`.
            glossary: Terms of the input, each with what it must become: a file, a mapping or pairs.
            strength: For a change of style. Above 1, it changes more and keeps less.
            sample: Draw the outputs from the model, in place of its best ones.
            seed: Makes the draws repeatable.
            llm: For a model that was trained with `llm`: the chat server's address. The texts are sent to it.
            device: Where the model's pretrained parts run from now on, such as "cuda".
        """
        if isinstance(texts, str):
            raise InputError("translate takes a list of texts. For one text, write translate([text]).")
        if not 0 < nbest <= MAX_CANDIDATES:
            raise InputError(f"nbest must be from 1 to {MAX_CANDIDATES}, not {nbest}.")
        texts = list(texts)
        for number, text in enumerate(texts, 1):
            if not isinstance(text, str):
                raise InputError(f"Text {number} is {text!r}, not a string.")
        direction = _with_strength(self.direction(reverse, source, target), strength)
        random = np.random.default_rng(seed) if sample else None
        if isinstance(glossary, str | os.PathLike):
            names = [self.source_lang, self.target_lang, *self.domains[2:]]
            first, second = self.way(reverse, source, target)
            glossary = read_glossary(glossary, direction, (names[first], names[second]), texts)
        terms = None if glossary is None else _glossary(glossary, direction.source_spaced)
        if llm is not None:
            from fewpair.translation.chat.proposer import connected

            direction = replace(direction, system=connected(direction.system, llm, terms))
        if device is not None:
            _move(direction, device)
        if sum(way := self.way(reverse, source, target)) == 1:
            direction.languages = lambda: (
                [self.checker.model.languages[at] for at in way] if self.checker else []
            )
        others = self.beside(texts, parallel, direction) if parallel else []
        return [
            each
            for at in range(0, len(texts), BATCH)
            for each in direction.translate(
                texts[at : at + BATCH], nbest, terms, random, others[at : at + BATCH]
            )
        ]

    def beside(
        self, texts: Sequence[str], parallel: Mapping[str, Any], direction: Direction
    ) -> list[dict[str, str]]:
        """Internal: the parallel texts of each text."""
        from fewpair.corpus import ReadOptions
        from fewpair.corpus.aligned.parallel import beside_texts

        if unknown := [name for name in parallel if name not in self.parallel]:
            known = f"It has {', '.join(self.parallel)}" if self.parallel else "Train it with --parallel"
            raise InputError(f"This model has no parallel text named '{unknown[0]}'. {known}.")
        if not direction.mixture:
            raise InputError("Parallel texts are of the source language. Leave out --parallel or --reverse.")
        lines = range(1, len(texts) + 1)
        columns = [beside_texts(texts, lines, "the input", each, ReadOptions()) for each in parallel.values()]
        return [
            {name: text for name, text in zip(parallel, row, strict=True) if text}
            for row in zip(*columns, strict=True)
        ]

    def score(
        self,
        pairs: Iterable[Sequence[str]],
        *,
        reverse: bool = False,
        weights: Mapping[str, float] | None = None,
        scorers: "Scorers | None" = None,
    ) -> list[dict[str, float]]:
        """Score anyone's translations by each part of the noisy channel.

        Args:
            pairs: Sources, each with a translation.
            reverse: Whether the sources are in the target language.
            weights: Weights for the `total`, by the scores' names. The others keep their usual ones.
            scorers: Models of your own, by name. Each takes the list of pairs, and returns a number for each.
                One named `direct`, or as any other score, takes its place. If none had a weight, it has 1.

        Returns:
            For each pair, its scores by name, among them `direct`, `channel`, `language_model`, `length`
            and their weighted `total`.
        """
        from fewpair.translation.checking.rescoring import judged

        return [each.scores for each in judged(self, list(pairs), reverse, weights or {}, scorers or {})]

    def rerank(
        self,
        source: str,
        candidates: Iterable[str],
        *,
        reverse: bool = False,
        weights: Mapping[str, float] | None = None,
        scorers: "Scorers | None" = None,
    ) -> list[Translation]:
        """Order anyone's translations of one source by their `total`, the best first.

        The options and each result's `scores` are those of `score`. The results' confidences are their
        shares of the probability among these candidates, and add up to 1.
        """
        from fewpair.translation.checking.rescoring import judged, ranked

        if isinstance(candidates, str):
            raise InputError("rerank takes a list of candidates. For one, write rerank(source, [text]).")
        pairs: list[Sequence[str]] = [(source, text) for text in candidates]
        return ranked(judged(self, pairs, reverse, weights or {}, scorers or {}))

    def with_weights(self, weights: Mapping[str, float], *, reverse: bool = False) -> "Translator":
        """Make a copy that translates with other weights.

        Args:
            weights: New values for some of those that `describe()["weights"]` shows.
            reverse: Change those of the direction from the target language.
        """
        from fewpair.translation.checking.rescoring import with_weights

        changed = with_weights(self.direction(reverse), weights)
        return replace(self, backward=changed) if reverse else replace(self, forward=changed)

    def complete(self, source: str, prefix: str, *, reverse: bool = False) -> str:
        """The rest of a translation that a user has begun to type.

        Args:
            source: The text that is being translated.
            prefix: What has been typed. It may end inside a word.
            reverse: Whether `source` is in the target language.

        Returns:
            The text that follows `prefix`. A model without phrases completes only its own draft.
        """
        from fewpair.phrase_based.adaptation.completion import complete

        source, prefix = (unicodedata.normalize("NFC", text) for text in (source, prefix))
        (draft,) = self.translate([source], reverse=reverse)
        if draft.text.startswith(prefix):
            return draft.text[len(prefix) :]
        direction = self.direction(reverse)
        respelt = partial(replaced, direction.replacements, source)
        for system in parts_of(direction.system, System):
            for proposer in system.proposers.values():
                if isinstance(proposer, PhraseProposer):
                    return complete(proposer, system.weights, source, prefix, respelt)
        return ""

    def translations_of(self, word: str, *, reverse: bool = False) -> list[tuple[str, float]]:
        """What a word may become, with its probability, likeliest first.

        Args:
            word: One word of the source language, in any of its forms.
            reverse: Whether it is a word of the target language.

        Returns:
            An empty list if the word is unknown, or if the model has no phrases.
        """
        direction, word = self.direction(reverse), unicodedata.normalize("NFC", word)
        for proposer in parts_of(direction.system, PhraseProposer):
            found = proposer.translations_of(word)
            return [(replaced(direction.replacements, word, text), share) for text, share in found]
        return []

    def save(self, folder: PathLike) -> None:
        """Write the model to a folder that is new, empty or holds an older model."""
        store.save(self, folder)

    def describe(self) -> dict[str, Any]:
        """What the model holds, as JSON values."""
        directions = {"forward": self.forward, "backward": self.backward}
        return {
            "kind": "translator",
            **self.record,
            "policy": asdict(self.forward.policy),
            "weights": {name: each.system.weights for name, each in directions.items() if each},
        }

    def direction(self, reverse: bool, source: str | None = None, target: str | None = None) -> Direction:
        """Internal, like the fields."""
        way = self.way(reverse, source, target)
        direction = self.forward if way == FORWARD else self.directions.get(way)
        if direction is None:
            raise InputError(
                f"This model (method {self.record['method']}) translates one way only. "
                "Train with --method auto or counts to get both."
            )
        return direction

    def way(self, reverse: bool, source: str | None, target: str | None) -> DomainPair:
        """Internal: the numbers of the source and the target."""
        if source is None and target is None:
            return BACKWARD if reverse else FORWARD
        names: Sequence[str | None] = self.domains or [self.source_lang, self.target_lang]
        if reverse:
            raise InputError("Give --reverse, or --from and --to, not both.")
        for name in source, target:
            if name is not None and name not in names:
                known = ", ".join(filter(None, names)) or "no names: use --reverse for the other direction"
                raise InputError(f"This model has no domain or language '{name}'. It has {known}.")
        ways = [
            (first, second)
            for first, second in permutations(range(len(names)), 2)
            if source in (None, names[first]) and target in (None, names[second])
        ]
        if len(ways) != 1:
            raise InputError(
                f"Give --from and --to, as two different names of {', '.join(filter(None, names))}."
            )
        return ways[0]


def _with_strength(direction: Direction, strength: float) -> Direction:
    if strength == 1:
        return direction
    if not 0 <= strength <= STRONGEST:
        raise InputError(f"strength must be from 0 to {STRONGEST}, not {strength}.")
    if not direction.system.weights.keys() >= set(STYLE_FEATURES):
        raise InputError("--strength is for a model that changes style, and this one does not.")
    return replace(direction, system=direction.system.scaled(STYLE_FEATURES, strength))


def _move(direction: Direction, device: str) -> None:
    parts = list(parts_of(direction.system, RunsOnDevice))
    if not parts and device not in ("auto", "cpu"):
        raise InputError("This model translates on the CPU: it has no pretrained part. Leave out --device.")
    for part in parts:
        part.move_to(device)


def read_glossary(
    data: Any, direction: Direction, languages: tuple[str | None, str | None], texts: Sequence[str]
) -> list[Pair]:
    """Where its header names languages and the model does not, the words tell which column is which."""
    from fewpair.corpus import ReadOptions, read_terms

    rows = read_terms(data, ReadOptions(None, None, *languages))
    if any(languages) or not all(rows.languages):
        return rows.items
    sources, targets = (
        " ".join([*direction.memory, *texts]).lower(),
        " ".join(direction.memory.values()).lower(),
    )

    def fit(terms: list[Pair]) -> int:
        return sum(
            (source.lower() in sources) + (target.lower() in targets) for source, target in terms[:200]
        )

    return max(rows.items, [Pair(target, source) for source, target in rows.items], key=fit)


def _glossary(entries: Mapping[str, str] | Iterable[tuple[str, str]], spaced: bool) -> Glossary:
    if isinstance(entries, Glossary):
        return entries
    return Glossary(entries.items() if isinstance(entries, Mapping) else entries, spaced)
