"""What a resumed run takes over from the model of the earlier one."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import dropwhile

from fewpair.common.types import Pair
from fewpair.translation.training.held_out import Split
from fewpair.translation.translator import Translator
from fewpair.translation.update import add_pairs, lexicon_of


def split_of(earlier: object, pairs: Sequence[Pair]) -> Split | None:
    """What a resumed run held out. Its model has the other pairs in their order, and then those."""
    if (
        not isinstance(earlier, Translator)
        or not earlier.record["dev_held_out"]
        or "updates" in earlier.record
    ):
        return None
    unread = iter(pairs)
    held_out = {source for source, _ in dropwhile(lambda pair: Pair(*pair) in unread, earlier.pairs)}
    return Split(held_out, {source for source, _ in earlier.dev}) if held_out else None


def with_updates_of(earlier: Translator, model: Translator) -> Translator:
    """The model of a resumed run, with the pairs and words that updates had given to the earlier one."""
    if not earlier.record.get("updates"):
        return model
    known = set(map(tuple, model.pairs))
    pairs = [Pair(*pair) for pair in earlier.pairs if tuple(pair) not in known]
    words = sorted(set(lexicon_of(earlier)) - set(lexicon_of(model)))
    model = add_pairs(model, pairs, lexicon=words) if pairs or words else model
    return replace(model, record=model.record | {"updates": earlier.record["updates"]})
