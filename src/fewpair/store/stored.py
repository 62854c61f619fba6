"""A part as it is stored, before its class is asked to make it."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from fewpair.store.kinds import class_of


@dataclass(eq=False)
class Stored:
    kind: str
    fields: dict[str, Any]
    """Each holds a JSON value, an array, bytes, a `Stored`, or a list or dict of these."""

    @cached_property
    def built(self) -> Any:
        """The part itself. It is made once, however many parts hold it."""
        return class_of(self.kind)(**{name: _built(value) for name, value in self.fields.items()})

    def rename(self, old: str, new: str) -> None:
        """Give a field another name, if the part has it."""
        if old in self.fields:
            self.fields[new] = self.fields.pop(old)


def _built(value: Any) -> Any:
    if isinstance(value, Stored):
        return value.built
    if isinstance(value, dict) and _holds_parts(value.values()):
        return {key: _built(item) for key, item in value.items()}
    if isinstance(value, list) and _holds_parts(value):
        return [_built(item) for item in value]
    return value


def _holds_parts(items: Any) -> bool:
    kinds = set(map(type, items))
    return Stored in kinds or list in kinds or dict in kinds
