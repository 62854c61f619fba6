"""Converts format 1's phrase-based parts and n-gram models."""

from collections.abc import Callable

from fewpair.store.stored import Stored

CONVERSIONS: dict[str, Callable[[Stored], None]] = {
    "dictionary": lambda part: part.rename("chances", "probabilities"),
    "salience": lambda part: part.rename("clues", "features"),
}
