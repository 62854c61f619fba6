"""Converts format 1's networks, pretrained models and chat parts."""

from collections.abc import Callable

from fewpair.store.stored import Stored


def _source_tag(part: Stored) -> None:
    part.rename("closer", "source_tag")


CONVERSIONS: dict[str, Callable[[Stored], None]] = {
    "beam_proposer": _source_tag,
    "neural_rescorer": _source_tag,
    "quick_channel": _source_tag,
}
