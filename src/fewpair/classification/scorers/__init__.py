"""Parts that give each class a score for a text. Axes: N documents, T words, C classes."""

from typing import Any, Protocol, runtime_checkable

from fewpair.classification.features.documents import Documents
from fewpair.common.compute import Floats


class ClassScorer(Protocol):
    @property
    def class_count(self) -> int: ...

    def scores(self, documents: Documents) -> Floats:
        """[N, C]: log p(x | y) or a margin. Only the differences within a row have a meaning."""

    def word_scores(self, documents: Documents) -> Floats:
        """[T + N, C]: the part of the scores that is due to each word, and to each document's end."""


@runtime_checkable
class RunsNetworks(Protocol):
    """A scorer that can run on a GPU."""

    @property
    def networks(self) -> list[Any]: ...
