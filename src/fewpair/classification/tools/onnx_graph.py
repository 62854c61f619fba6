"""Builds an ONNX graph as one writes array code."""

from collections.abc import Callable
from typing import Any

import numpy as np
from onnx import TensorProto, helper, numpy_helper

DOMAINS = {"LabelEncoder": "ai.onnx.ml", "Tokenizer": "com.microsoft"}


class Value(str):
    """The name of a tensor in the graph."""


class Graph:
    """`graph.Add(a, 1)` adds a node, and returns its output. Numbers and arrays become constants."""

    def __init__(self) -> None:
        self.nodes: list[Any] = []
        self.constants: list[Any] = []

    def __getattr__(self, operator: str) -> Callable[..., Any]:
        def add(*inputs: Any, outputs: int = 1, **attributes: Any) -> Any:
            names = [Value(f"{operator}_{len(self.nodes)}_{index}") for index in range(outputs)]
            given = list(map(self._named, inputs))
            self.nodes.append(
                helper.make_node(operator, given, names, domain=DOMAINS.get(operator), **attributes)
            )
            return names if outputs > 1 else names[0]

        return add

    def look_up(self, keys: Value, table: Any, values: Any, default: int) -> Any:
        return self.LabelEncoder(
            keys,
            keys_int64s=list(map(int, table)),
            values_int64s=list(map(int, values)),
            default_int64=default,
        )

    def previous(self, values: Value, first: Any) -> Any:
        return self.Concat([first], self.Slice(values, [0], [-1]), axis=0)

    def following(self, values: Value, last: Any) -> Any:
        return self.Concat(self.Slice(values, [1], self.Shape(values)), [last], axis=0)

    def places(self, values: Value) -> Any:
        return self.Range(0, self.Size(values), 1)

    def run_numbers(self, starts: Value) -> Any:
        """For each place, the number of the run that it lies in."""
        return self.Sub(self.CumSum(self.Cast(starts, to=TensorProto.INT64), 0), 1)

    def places_in_runs(self, starts: Value) -> Any:
        firsts = self.Compress(self.places(starts), starts)
        return self.Sub(self.places(starts), self.Gather(firsts, self.run_numbers(starts)))

    def changes(self, values: Value) -> Any:
        """Whether each of these sorted numbers, none of them negative, is the last of its run."""
        return self.Not(self.Equal(values, self.following(values, -1)))

    def sums(self, values: Value, ends: Value) -> Any:
        """The sum of each run of rows. ScatterND would be shorter, but its threads race with each other."""
        totals = self.Compress(self.CumSum(values, 0), ends, axis=0)
        before = self.Pad(self.Slice(totals, [0], [-1]), [1, 0], Value(""), [0])
        return self.Sub(totals, before)

    def double(self, values: Any) -> Any:
        return self.Cast(values, to=TensorProto.DOUBLE)

    def single(self, values: Any) -> Any:
        return self.Cast(values, to=TensorProto.FLOAT)

    def any(self, flags: Value) -> Any:
        """[N, C] to [N, 1]."""
        return self.Greater(self.ReduceMax(self.single(flags), [1]), 0.0)

    def _named(self, value: Any) -> str:
        if isinstance(value, Value):
            return value
        array, name = np.asarray(value), f"constant_{len(self.constants)}"
        self.constants.append(
            numpy_helper.from_array(array.astype("f") if array.dtype == float else array, name)
        )
        return name
