"""Turns a tree of parts into JSON, named arrays and SentencePiece models, and back.

A part is a dataclass listed in `kinds`. Its fields hold JSON values, NumPy arrays, bytes, other parts, or
lists and dicts of these. Tuples come back as lists. A part that is used twice is stored once.
"""

import json
from collections.abc import Callable
from dataclasses import dataclass, field, fields, is_dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fewpair.store.kinds import kind_of
from fewpair.store.stored import Stored, StoredJson

LONGEST_INLINE_VALUE = 4000  # Longer ones, such as vocabularies, would make the manifest unreadable.


@dataclass
class Packed:
    parts: dict[str, Any] = field(default_factory=dict)
    """Each part follows the parts that it holds, and the last is the model."""
    arrays: dict[str, NDArray[Any]] = field(default_factory=dict)
    blobs: dict[str, bytes] = field(default_factory=dict)


def pack(model: object) -> Packed:
    packed = Packed()
    names: dict[int, str] = {}

    def encode(value: Any, name: str) -> dict[str, Any]:
        if is_dataclass(value):
            if id(value) not in names:
                names[id(value)] = name
                kind, content = kind_of(value), {}
                for key in (each.name for each in fields(value) if each.init):
                    content[key] = encode(getattr(value, key), f"{name}.{key}")
                packed.parts[name] = {"kind": kind, "fields": content}
            return {"part": names[id(value)]}
        if isinstance(value, np.ndarray) and value.dtype.names:
            packed.arrays[name] = value.view(np.int32)  # Safetensors has no records.
            return {"records": name, "columns": value.dtype.descr}
        if isinstance(value, np.ndarray):
            packed.arrays[name] = np.asarray(value, order="C")
            return {"array": name}
        if isinstance(value, bytes):
            packed.blobs[name] = value
            return {"blob": name}
        try:
            text = json.dumps(value)
        except TypeError:
            if isinstance(value, dict):
                return {"dict": {key: encode(item, f"{name}.{key}") for key, item in value.items()}}
            if isinstance(value, list | tuple):
                return {"list": [encode(item, f"{name}.{index}") for index, item in enumerate(value)]}
            raise
        if len(text) <= LONGEST_INLINE_VALUE:
            return {"value": value}
        packed.arrays[name] = np.frombuffer(text.encode(), np.uint8)
        return {"json": name}

    encode(model, "model")
    return packed


def unpack(packed: Packed, convert: Callable[[Stored], None] | None = None) -> object:
    stored: dict[str, Stored] = {}

    def decode(entry: dict[str, Any]) -> Any:
        match entry:
            case {"value": value}:
                return value
            case {"part": name}:
                return stored[name]
            case {"array": name}:
                return packed.arrays[name]
            case {"records": name, "columns": columns}:
                return packed.arrays[name].view(list(map(tuple, columns)))
            case {"blob": name}:
                return packed.blobs[name]
            case {"json": name}:
                text = StoredJson(packed.arrays[name])
                return text.built if convert else text
            case {"dict": items}:
                return {key: decode(item) for key, item in items.items()}
            case {"list": items}:
                return [decode(item) for item in items]
        raise ValueError(f"unknown entry {entry!r:.60}")

    for name, part in packed.parts.items():
        stored[name] = Stored(part["kind"], {key: decode(item) for key, item in part["fields"].items()})
        if convert:
            convert(stored[name])
    return stored["model"].built
