"""Where parts of different kinds meet. Each part owns its tokeniser, so they meet on strings."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol, Self, TypeVar, runtime_checkable

from fewpair.common.compute import thread_count
from fewpair.common.types import Link, Pair, Query

CHARACTERS_AT_ONCE = 30_000


@dataclass(slots=True)
class Candidate:
    """One finished output, with a value for each named feature."""

    text: str
    scores: dict[str, float]
    align: Callable[[], Sequence[Link]] = tuple
    """Works out the links between the query's text and this one, in any units. Few are ever asked for."""
    proposer: str | None = None
    """Where several parts propose, the name of the one that offered this text first."""
    note: str = ""
    """A sentence for the user, such as that a part could not be asked."""


class Proposer(Protocol):
    def propose(
        self, queries: Sequence[Query], count: int, weights: Mapping[str, float]
    ) -> list[list[Candidate]]:
        """From one to `count` distinct candidates for each query, best first.

        `weights` are the tuned weights of all features, for a search that mixes several. A proposer that
        cannot place terms may ignore them: the translator puts in those that are missing.
        """


def block_size(queries: Sequence[Query]) -> int:
    """How many a proposer prepares together: they share their phrases, but each thread needs some."""
    characters = sum(len(query.text) for query in queries)
    return 1 + len(queries) // max(thread_count(), -(-characters // CHARACTERS_AT_ONCE))


class Rescorer(Protocol):
    def rescore(self, pairs: Sequence[Pair]) -> Sequence[float]:
        """One natural log-probability for each source and candidate."""


@runtime_checkable
class OffersRescorers(Protocol):
    def own_rescorers(self) -> dict[str, Rescorer]:
        """For a proposer: parts that give any text the scores that it gives its own candidates."""


@runtime_checkable
class Composite(Protocol):
    """A part that holds other parts."""

    def children(self) -> Iterable[object]: ...

    def with_children(self, change: Callable[[Any], Any]) -> Self:
        """A copy with `change` applied to each child."""


@runtime_checkable
class LearnsFromPairs(Protocol):
    def with_pairs(self, pairs: Sequence[Pair]) -> Self:
        """A copy that is estimated from these pairs, in place of those that it had."""


@runtime_checkable
class RunsOnDevice(Protocol):
    def move_to(self, device: str) -> None:
        """Run on this device from now on."""


@runtime_checkable
class HasVocabulary(Protocol):
    def can_write(self, text: str) -> bool:
        """False if the text has a word that this proposer could only copy."""


@runtime_checkable
class HasLexicon(Protocol):
    lexicon: list[list[str]]
    """The entries of the word list that it was trained on."""


@runtime_checkable
class LearnsAtOnce(Protocol):
    def with_correction(self, pair: Pair) -> Self:
        """A copy that has learned one more pair, in a time that does not grow with its data."""


Kind = TypeVar("Kind")
Part = TypeVar("Part")


def parts_of(part: object, kind: type[Kind]) -> Iterator[Kind]:
    """All parts of a class, or that follow a protocol, at any depth."""
    if isinstance(part, kind):
        yield part
    if isinstance(part, Composite):
        for child in part.children():
            yield from parts_of(child, kind)


def with_parts(part: Part, kind: type[Kind], change: Callable[[Kind], Any]) -> Part:
    """A copy with `change` applied to each of the parts that `parts_of` finds."""
    if isinstance(part, Composite):
        part = part.with_children(lambda child: with_parts(child, kind, change))
    return change(part) if isinstance(part, kind) else part
