"""Converts format 1's classifiers."""

from collections.abc import Callable

from fewpair.store.stored import Stored

CONVERSIONS: dict[str, Callable[[Stored], None]] = {}
