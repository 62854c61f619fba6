"""Converts format 1's tokenisers, policies and directions."""

from collections.abc import Callable

from fewpair.store.stored import Stored


def _confidence(part: Stored) -> None:
    part.fields["word_counts"] = part.fields.pop("taught", None)


CONVERSIONS: dict[str, Callable[[Stored], None]] = {"confidence": _confidence}
