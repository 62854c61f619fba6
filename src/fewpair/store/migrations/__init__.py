"""Converts the parts of a model of format 1 to today's. No other code knows of an older format.

A conversion changes one `Stored` in place: its fields, its kind, or both. The parts that it holds have been
converted already. A field that had a default may be absent, since format 1 gained fields over time.
"""

from fewpair.store.migrations import classifiers, networks, phrase_based, text
from fewpair.store.stored import Stored


def migrate(part: Stored) -> None:
    """Apply each conversion that is listed for the kind that the part was stored as."""
    kind = part.kind
    for subject in classifiers, networks, phrase_based, text:
        if kind in subject.CONVERSIONS:
            subject.CONVERSIONS[kind](part)
