"""The plain values that all layers pass around."""

from typing import NamedTuple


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


DomainPair = tuple[int, int]
"""The numbers of a source and a target domain. The first two domains are the two sides of the pairs."""
FORWARD: DomainPair = (0, 1)
BACKWARD: DomainPair = (1, 0)
