"""A part as it is stored, before its class is asked to make it."""

import json
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeVar

from numpy.typing import NDArray

from fewpair.common.errors import ModelError
from fewpair.store.kinds import class_of

SIGNS_OF_DAMAGE = (LookupError, TypeError, ValueError, AttributeError, RuntimeError, ArithmeticError)

Class = TypeVar("Class", bound=type)


@dataclass(eq=False)
class Stored:
    kind: str
    fields: dict[str, Any]
    """Each holds a JSON value, an array, bytes, a `Stored`, or a list or dict of these."""

    @cached_property
    def built(self) -> Any:
        """The part itself. It is made once, however many parts hold it."""
        cls = class_of(self.kind)
        later = {name for name, each in vars(cls).items() if isinstance(each, _OnDemand)}
        return cls(
            **{name: _Later(each) if name in later else _built(each) for name, each in self.fields.items()}
        )

    def rename(self, old: str, new: str) -> None:
        """Give a field another name, if the part has it."""
        if old in self.fields:
            self.fields[new] = self.fields.pop(old)


@dataclass(eq=False)
class StoredJson:
    """A long value, which is parsed when its part is made."""

    content: NDArray[Any]

    @property
    def built(self) -> Any:
        return json.loads(self.content.tobytes())


@dataclass(eq=False)
class _Later:
    stored: Any


def on_demand(*names: str) -> Callable[[Class], Class]:
    """Mark the fields of a dataclass that a loaded model builds only when they are first read."""

    def decorate(cls: Class) -> Class:
        for name in names:
            setattr(cls, name, _OnDemand(name))
        return cls

    return decorate


@dataclass
class _OnDemand:
    name: str

    def __set__(self, part: object, value: object) -> None:
        vars(part)[self.name] = value

    def __get__(self, part: object, owner: type) -> object:
        if part is None:
            return self
        if isinstance(value := vars(part)[self.name], _Later):
            try:
                value = vars(part)[self.name] = _built(value.stored)
            except SIGNS_OF_DAMAGE as error:
                raise ModelError(f"The model is damaged ({error}). Copy it again, or retrain.") from error
        return value


def _built(value: Any) -> Any:
    if isinstance(value, Stored | StoredJson):
        return value.built
    if isinstance(value, dict) and _may_hold_parts(value.values()):
        return {key: _built(item) for key, item in value.items()}
    if isinstance(value, list) and _may_hold_parts(value):
        return [_built(item) for item in value]
    return value


def _may_hold_parts(items: Iterable[object]) -> bool:
    return not {Stored, StoredJson, list, dict}.isdisjoint(map(type, items))
