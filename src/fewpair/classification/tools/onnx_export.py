"""A linear classifier as an ONNX graph that takes raw texts.

It does in array operations what `Documents.of` and `Features.matrix` do in loops. The characters of all the
texts lie in one row, and each text closes with an end mark. Only the splitting into characters needs an
operator that is ONNX Runtime's own.
"""

import json
import unicodedata
from collections.abc import Callable
from typing import Any

import numpy as np
from onnx import TensorProto, helper, numpy_helper

from fewpair.classification.decision import DecisionRule
from fewpair.classification.features.columns import PIECE_HASH, Features
from fewpair.classification.features.documents import ALONE, LETTER, MARK, SPACE, code_points, kind_of
from fewpair.classification.features.tf_idf import LATE_WEIGHT, OPENING, UNKNOWN_LESSER
from fewpair.classification.model import ClassifierModel
from fewpair.classification.scorers.linear import LinearScorer
from fewpair.common.errors import InputError
from fewpair.text.vocabulary import END, RESERVED, UNKNOWN

OPSETS = {"": 18, "ai.onnx.ml": 3, "com.microsoft": 1}
DOMAINS = {"LabelEncoder": "ai.onnx.ml", "Tokenizer": "com.microsoft"}
START_MARK, END_MARK = "\x02", "\x03"
CODE_POINTS = 0x20000  # Two planes hold all but the rarest characters.
LONGEST_FOLDING = 4
WORD_HASH = np.random.default_rng(0).integers(1 << 36, size=256)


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

    def sums(self, values: Value, groups: Value, shape: Value, zero: float = 0.0) -> Any:
        return self.ScatterND(self.Expand(zero, shape), self.Unsqueeze(groups, [1]), values, reduction="add")

    def _named(self, value: Any) -> str:
        if isinstance(value, Value):
            return value
        array, name = np.asarray(value), f"constant_{len(self.constants)}"
        self.constants.append(
            numpy_helper.from_array(array.astype("f") if array.dtype == float else array, name)
        )
        return name


def to_onnx(model: ClassifierModel) -> bytes:
    """The input is `text`. The outputs are `probabilities`, and `label` or for several labels `chosen`."""
    scorer, graph, texts = _only_scorer(model), Graph(), Value("text")
    characters, rows, starts = _characters(graph, texts, model)
    columns, words, places = _columns(graph, characters, starts, scorer.features)
    rows = graph.Gather(graph.Compress(rows, starts), words)
    scores = _scores(graph, columns, rows, graph.Gather(places, words), graph.Shape(texts), scorer)
    logits = graph.Add(graph.Mul(scores, float(model.weights[0])), model.bias.astype(float))
    probabilities, best, chosen = _decide(graph, logits, model.rule, len(model.labels))
    table: list[str | int] = ["texts", len(model.labels)]
    outputs = {"probabilities": (probabilities, TensorProto.FLOAT, table)}
    if model.multi_label:
        outputs["chosen"] = chosen, TensorProto.BOOL, table
    else:
        outputs["label"] = graph.Gather(np.array(model.labels, object), best), TensorProto.STRING, table[:1]
    nodes = [
        *graph.nodes,
        *(helper.make_node("Identity", [each[0]], [name]) for name, each in outputs.items()),
    ]
    body = helper.make_graph(
        nodes,
        "classifier",
        [helper.make_tensor_value_info(texts, TensorProto.STRING, table[:1])],
        [helper.make_tensor_value_info(name, kind, shape) for name, (_, kind, shape) in outputs.items()],
        graph.constants,
    )
    opsets = [helper.make_opsetid(*each) for each in OPSETS.items()]
    exported = helper.make_model(body, opset_imports=opsets, ir_version=8, producer_name="fewpair")
    helper.set_model_props(exported, {"labels": json.dumps(model.labels)})
    return bytes(exported.SerializeToString())


def _only_scorer(model: ClassifierModel) -> LinearScorer:
    if model.earlier or model.corrections:
        raise InputError(
            "An updated classifier is two models in one, and cannot be exported. Train it again."
        )
    if len(model.scorers) > 1 or not isinstance(model.scorers[0], LinearScorer):
        kind = "a pretrained encoder" if "pretrained" in model.record["options"] else model.record["method"]
        raise InputError(
            f"Only a linear model can be written as ONNX, and this one runs {kind}. "
            "Train with the method auto, naive-bayes or linear, and without --pretrained."
        )
    return model.scorers[0]


def _characters(graph: Graph, texts: Value, model: ClassifierModel) -> tuple[Value, Value, Value]:
    """The folded characters other than spaces, with the text of each and whether it starts a word."""
    known = [
        chr(code)
        for code in range(1, CODE_POINTS)
        if unicodedata.category(chr(code)) not in ("Cn", "Co", "Cs")
    ]
    foldings = np.zeros((len(known), LONGEST_FOLDING), np.int32)
    for folding, character in zip(foldings, known, strict=True):
        folded = unicodedata.normalize("NFKC", model.as_read(character.replace(START_MARK, " "))).lower()
        folding[: len(folded)] = code_points(folded)[:LONGEST_FOLDING]
    kinds = np.full(foldings.max() + 1, ALONE, np.int8)
    for code in np.unique(foldings).tolist():
        kinds[code] = kind_of(chr(code))
    split = graph.Tokenizer(texts, mark=1, mincharnum=1, pad_value=" ", separators=[""])
    numbers = graph.LabelEncoder(
        split, keys_strings=known, values_int64s=range(len(known)), default_int64=known.index("\ufffd")
    )
    codes = graph.Cast(graph.Gather(foldings, numbers), to=TensorProto.INT64)
    rows = graph.Expand(graph.Unsqueeze(graph.places(texts), [1, 2]), graph.Shape(codes))
    is_used = graph.Reshape(graph.Greater(codes, 0), [-1])
    codes, rows = graph.Compress(codes, is_used), graph.Compress(rows, is_used)
    kind = graph.Cast(graph.Gather(kinds, codes), to=TensorProto.INT64)
    is_mark = graph.Equal(kind, MARK)
    of_base = graph.Gather(graph.Compress(kind, graph.Not(is_mark)), graph.run_numbers(graph.Not(is_mark)))
    continues = graph.Or(
        graph.And(is_mark, graph.Not(graph.Equal(graph.previous(kind, SPACE), SPACE))),
        graph.And(graph.Equal(kind, LETTER), graph.Equal(graph.previous(of_base, SPACE), LETTER)),
    )
    is_kept = graph.Not(graph.Equal(kind, SPACE))
    codes, rows, starts = (graph.Compress(each, is_kept) for each in (codes, rows, graph.Not(continues)))
    return codes, rows, starts


def _columns(graph: Graph, codes: Value, starts: Value, features: Features) -> tuple[Value, Value, Value]:
    """The column of each occurrence of a feature and the word that gave it, and each word's place."""
    word_of = graph.run_numbers(starts)
    terms = graph.Mul(codes, graph.Gather(WORD_HASH, graph.Mod(graph.places_in_runs(starts), len(WORD_HASH))))
    keys = graph.sums(terms, word_of, graph.Shape(graph.Compress(codes, starts)), zero=0)
    tokens = [END_MARK, *features.words.tokens[len(RESERVED) :]]
    table = [code_points(token) @ np.resize(WORD_HASH, len(token)) for token in tokens]
    words = graph.look_up(keys, table, [END, *range(len(RESERVED), len(features.words))], UNKNOWN)

    pair_keys = graph.Add(graph.Mul(graph.previous(words, END), 1 << 32), graph.Add(words, 1))
    first_pair = len(features) - len(features.pairs)
    pairs = graph.look_up(pair_keys, features.pairs, range(first_pair, len(features)), UNKNOWN_LESSER)

    space, is_last = ord(" "), graph.following(starts, True)
    after = graph.Where(is_last, space, graph.following(codes, space))
    window = (
        graph.Where(starts, space, graph.previous(codes, space)),
        codes,
        after,
        graph.following(after, space),
    )
    piece_keys = graph.Mul(window[0], PIECE_HASH[0])
    for letters, factor in zip(window[1:], PIECE_HASH[1:], strict=True):
        piece_keys = graph.Add(piece_keys, graph.Mul(letters, factor))
    pieces = graph.look_up(
        piece_keys, features.pieces, range(len(features.words), first_pair), UNKNOWN_LESSER
    )
    pieces, of_pieces = (graph.Compress(each, graph.Not(is_last)) for each in (pieces, word_of))
    return (
        graph.Concat(words, pairs, pieces, axis=0),
        graph.Concat(graph.places(words), graph.places(words), of_pieces, axis=0),
        graph.places_in_runs(graph.Equal(graph.previous(words, END), END)),
    )


def _scores(
    graph: Graph, columns: Value, rows: Value, places: Value, count: Value, scorer: LinearScorer
) -> Any:
    size = len(scorer.features)
    lateness = graph.Pow(graph.Div(graph.Cast(places, to=TensorProto.FLOAT), float(OPENING)), 2.0)
    emphasis = graph.Add(graph.Div(1 - LATE_WEIGHT, graph.Add(lateness, 1.0)), LATE_WEIGHT)
    values = graph.Mul(emphasis, graph.Gather(scorer.features.weights, columns))
    is_known = graph.Greater(columns, UNKNOWN_LESSER)
    squares = graph.sums(graph.Where(is_known, 0.0, graph.Mul(values, values)), rows, count)
    keys, _, which, counts = graph.Unique(graph.Add(graph.Mul(rows, size), columns), outputs=4)
    counts, rows = graph.Cast(counts, to=TensorProto.FLOAT), graph.Div(keys, size)
    totals = graph.sums(graph.Where(is_known, values, 0.0), which, graph.Shape(keys))
    values = graph.Mul(totals, graph.Div(graph.Add(graph.Log(counts), 1.0), counts))
    lengths = graph.Sqrt(graph.Add(squares, graph.sums(graph.Mul(values, values), rows, count)))
    terms = graph.Mul(graph.Unsqueeze(values, [1]), graph.Gather(scorer.weights, graph.Mod(keys, size)))
    scores = graph.sums(terms, rows, graph.Concat(count, [scorer.class_count], axis=0))
    return graph.Div(scores, graph.Unsqueeze(lengths, [1]))


def _decide(graph: Graph, logits: Value, rule: DecisionRule, class_count: int) -> tuple[Value, Value, Value]:
    """As `DecisionRule`: the reported probabilities, the best class, and the flags of the chosen ones."""
    probabilities = graph.Sigmoid(logits) if rule.multi_label else graph.Softmax(logits)
    best = graph.ArgMax(
        logits if rule.offsets is None else graph.Add(logits, rule.offsets), axis=1, keepdims=0
    )
    chosen = graph.Equal(graph.Unsqueeze(best, [1]), np.arange(class_count))
    if rule.threshold is not None:
        chosen = graph.Or(
            graph.GreaterOrEqual(probabilities, rule.threshold), graph.And(chosen, not rule.allows_none)
        )
    elif rule.offsets is not None:
        own = graph.ReduceSum(graph.Where(chosen, probabilities, 0.0), [1])
        others, _ = graph.TopK(graph.Where(chosen, 0.0, probabilities), [class_count], outputs=2)
        pooled = graph.Div(graph.Add(own, graph.CumSum(others, 1)), np.arange(2.0, class_count + 2))
        level = graph.Max(own, graph.ReduceMax(pooled, [1]))
        probabilities = graph.Where(chosen, level, graph.Min(probabilities, graph.Mul(level, 1 - 1e-6)))
    return probabilities, best, chosen
