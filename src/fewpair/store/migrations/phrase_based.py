"""Converts format 1's phrase-based parts and n-gram models."""

from collections.abc import Callable
from dataclasses import fields

from fewpair.store.kinds import class_of
from fewpair.store.stored import Stored

RENAMED_SCORES = {"likeness": "similarity"}


def _ngram(part: Stored) -> None:
    """It was stored by node, and is now stored as it is searched."""
    model = class_of("ngram").of_nodes(**part.fields)
    part.fields = {each.name: getattr(model, each.name) for each in fields(model)}


def _system(part: Stored) -> None:
    """The cache of corrections shared a weight with the word biases, and n-best lists had a wider beam."""
    for name, proposer in part.fields["proposers"].items():
        if proposer.kind == "phrase_proposer" and (name == "letters" or part.fields.get("pool", 1) > 1):
            proposer.fields["width"] = 10.5
    weights = part.fields.get("weights", {})
    if "word_bias" in weights:
        weights["cache"] = weights["word_bias"]
    part.fields["weights"] = {RENAMED_SCORES.get(name, name): value for name, value in weights.items()}


def _names(part: Stored) -> None:
    part.fields["patterns"] = {word: "\n".join(each) for word, each in part.fields.pop("habits").items()}


def _phrase_table(part: Stored) -> None:
    part.fields["feature_names"] = [RENAMED_SCORES.get(name, name) for name in part.fields["feature_names"]]


CONVERSIONS: dict[str, Callable[[Stored], None]] = {
    "dictionary": lambda part: part.rename("chances", "probabilities"),
    "names": _names,
    "ngram": _ngram,
    "phrase_table": _phrase_table,
    "system": _system,
    "salience": lambda part: part.rename("clues", "features"),
}
