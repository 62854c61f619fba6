"""The plain values that all layers pass around."""

from typing import Literal, NamedTuple

Range = tuple[int, int]
"""The offsets at which some characters of a text start and end."""
Mark = Literal["copied", "transliterated", "guessed", "dropped", "negated"]


class Pair(NamedTuple):
    source: str
    target: str


class Term(NamedTuple):
    """The characters `start:end` of a source must come out as `target`."""

    start: int
    end: int
    target: str


class Query(NamedTuple):
    """One source to translate. Its terms are in order and do not overlap."""

    text: str
    terms: tuple[Term, ...] = ()
    parallel: tuple[tuple[str, str], ...] = ()
    """The same source in other languages or versions, each after its name."""


class Link(NamedTuple):
    """A piece of a source became a piece of an output. A dropped or an added one has an empty other side."""

    source: Range
    output: Range
    mark: Mark | None = None
    """What a reader should know of how the source piece was handled."""


DomainPair = tuple[int, int]
"""The numbers of a source and a target domain. The first two domains are the two sides of the pairs."""
FORWARD: DomainPair = (0, 1)
BACKWARD: DomainPair = (1, 0)
