"""Converts format 1's tokenisers, policies and directions."""

from collections.abc import Callable

from fewpair.store.stored import Stored

CONVERSIONS: dict[str, Callable[[Stored], None]] = {}
