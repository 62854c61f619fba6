"""A linear classifier as an ONNX graph that takes raw texts.

It does in array operations what `Documents.of` and `Features.matrix` do in loops. The characters of all the
texts lie in one row, and each text closes with an end mark. Only the splitting into characters needs an
operator that is ONNX Runtime's own.
"""

import json
import unicodedata
from functools import reduce
from typing import Any, NamedTuple

import numpy as np
from onnx import TensorProto, helper

from fewpair.classification.decision import DecisionRule
from fewpair.classification.expert import Expert
from fewpair.classification.features.columns import PIECE_HASH, Features
from fewpair.classification.features.documents import (
    ALONE,
    LETTER,
    MARK,
    SPACE,
    kind_of,
    spellings_of,
    word_keys,
)
from fewpair.classification.features.tf_idf import LATE_WEIGHT, OPENING, UNKNOWN_LESSER
from fewpair.classification.model import ClassifierModel
from fewpair.classification.scorers.linear import LinearScorer
from fewpair.classification.tools.onnx_graph import Graph, Value
from fewpair.common.compute import code_points
from fewpair.common.errors import InputError
from fewpair.text.tokens.vocabulary import END, RESERVED, UNKNOWN, Vocabulary

OPSETS = {"": 18, "ai.onnx.ml": 3, "com.microsoft": 1}
START_MARK, END_MARK = "\x02", "\x03"
CODE_POINTS = 0x20000  # Two planes hold all but the rarest characters.
UNASSIGNED = "Cn", "Co", "Cs"
LONGEST_FOLDING = 4
TINY = float(np.finfo(np.float32).tiny)
WORD_HASH = np.random.default_rng(0).integers(1 << 36, size=256)


class Words(NamedTuple):
    """The words of all the texts in one row, each text closed by an end mark."""

    codes: Value
    """Their characters."""
    starts: Value
    """Whether each character starts a word."""
    keys: Value
    """The hash of each word."""
    rows: Value
    """The text of each word."""


def to_onnx(model: ClassifierModel, precision: float | None = None) -> bytes:
    """The input is `text`. The outputs are `probabilities`, and `label` or for several labels `chosen`.

    With a `precision`, `label` is empty where a person should decide, and the output `answered` is false.
    """
    graph, texts = Graph(), Value("text")
    # The tokeniser gives a batch of only empty texts no end marks, so one more text goes along.
    padded = graph.Concat(texts, np.array(["."], object), axis=0)
    words = _words(graph, padded, model)
    logits = reduce(graph.Add, (_logits(graph, words, expert, model) for expert in model.experts))
    probabilities = graph.Sigmoid(logits) if model.multi_label else graph.Softmax(logits)
    probabilities = _tempered(graph, _reported(graph, probabilities, model.rule), words, model)
    sizes = graph.sums(graph.Expand(1, graph.Shape(words.rows)), graph.changes(words.rows))
    is_blank = graph.Unsqueeze(graph.Equal(sizes, 1), [1])
    probabilities, is_corrected = _corrected(
        graph, graph.Where(is_blank, model.prior, probabilities), padded, model
    )
    best, chosen = graph.ArgMax(probabilities, axis=1, keepdims=0), _chosen(graph, probabilities, model)
    label = graph.Gather(np.array(model.labels, object), best)
    table: list[str | int] = ["texts", len(model.labels)]
    last = {}
    if precision is not None:
        is_sure = graph.And(_is_sure(graph, probabilities, chosen, model, precision), graph.Not(is_blank))
        answered = graph.Or(is_sure, is_corrected)
        chosen, answered = graph.And(chosen, answered), graph.Squeeze(answered, [1])
        label = graph.Where(answered, label, np.array([""], object))
        last["answered"] = answered, TensorProto.BOOL, table[:1]
    outputs = {"probabilities": (probabilities, TensorProto.FLOAT, table)}
    if model.multi_label:
        outputs["chosen"] = chosen, TensorProto.BOOL, table
    else:
        outputs["label"] = label, TensorProto.STRING, table[:1]
    outputs |= last
    renamings = [
        helper.make_node("Identity", [graph.Slice(each[0], [0], [-1])], [name])
        for name, each in outputs.items()
    ]
    body = helper.make_graph(
        [*graph.nodes, *renamings],
        "classifier",
        [helper.make_tensor_value_info(texts, TensorProto.STRING, table[:1])],
        [helper.make_tensor_value_info(name, kind, shape) for name, (_, kind, shape) in outputs.items()],
        graph.constants,
    )
    opsets = [helper.make_opsetid(*each) for each in OPSETS.items()]
    exported = helper.make_model(body, opset_imports=opsets, ir_version=8, producer_name="fewpair")
    helper.set_model_props(exported, {"labels": json.dumps(model.labels)})
    return bytes(exported.SerializeToString())


def _words(graph: Graph, texts: Value, model: ClassifierModel) -> Words:
    known = [each for each in map(chr, range(1, CODE_POINTS)) if unicodedata.category(each) not in UNASSIGNED]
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
    terms = graph.Mul(codes, graph.Gather(WORD_HASH, graph.Mod(graph.places_in_runs(starts), len(WORD_HASH))))
    return Words(
        codes, starts, graph.sums(terms, graph.following(starts, True)), graph.Compress(rows, starts)
    )


def _word_ids(graph: Graph, words: Words, vocabulary: Vocabulary) -> Any:
    tokens = [END_MARK, *vocabulary.tokens[len(RESERVED) :]]
    table = [code_points(token) @ np.resize(WORD_HASH, len(token)) for token in tokens]
    return graph.look_up(words.keys, table, [END, *range(len(RESERVED), len(vocabulary))], UNKNOWN)


def _logits(graph: Graph, words: Words, expert: Expert, model: ClassifierModel) -> Any:
    """As `Expert.by_label`."""
    scorer, *others = expert.scorers
    if others or not isinstance(scorer, LinearScorer):
        kind = "a pretrained encoder" if "pretrained" in model.record["options"] else model.record["method"]
        raise InputError(
            f"Only a linear model can be written as ONNX, and this one runs {kind}. "
            "Train with the method auto, naive-bayes or linear, and without --pretrained."
        )
    scores = graph.Mul(_scores(graph, words, scorer), float(expert.weights[0]))
    logits = graph.Add(scores, expert.bias.astype(float))
    if expert.is_plain(len(model.labels)):
        return logits
    odds = graph.Exp(logits) if model.multi_label else graph.Softmax(logits)
    logits = graph.Log(graph.Add(graph.MatMul(odds, expert.groups.astype(float)), TINY))
    return graph.Pad(logits, [0, 0, 0, len(model.labels) - expert.label_count])


def _columns(graph: Graph, words: Words, features: Features) -> tuple[Value, Value]:
    """The column of each occurrence of a feature, and the number of the word that gave it."""

    def in_block(name: str, keys: Value) -> Any:
        columns = range(len(features))[features.blocks[name]]
        return graph.look_up(keys, getattr(features, name), columns, UNKNOWN_LESSER)

    codes, starts, ids = words.codes, words.starts, _word_ids(graph, words, features.words)
    pairs = in_block("pairs", graph.Add(graph.Mul(graph.previous(ids, END), 1 << 32), graph.Add(ids, 1)))

    space, is_last = ord(" "), graph.following(starts, True)
    after = graph.Where(is_last, space, graph.following(codes, space))
    before = graph.Where(starts, space, graph.previous(codes, space))
    window = before, codes, after, graph.following(after, space)
    piece_keys = reduce(graph.Add, map(graph.Mul, window, PIECE_HASH))
    pieces, of_pieces = (
        graph.Compress(each, graph.Not(is_last))
        for each in (in_block("pieces", piece_keys), graph.run_numbers(starts))
    )
    numbers = graph.places(ids)
    return graph.Concat(ids, pairs, pieces, axis=0), graph.Concat(numbers, numbers, of_pieces, axis=0)


def _scores(graph: Graph, words: Words, scorer: LinearScorer) -> Any:
    size, (columns, numbers) = len(scorer.features), _columns(graph, words, scorer.features)
    keys = graph.Add(graph.Mul(graph.Gather(words.rows, numbers), size), columns)
    keys, order = graph.TopK(keys, graph.Shape(keys), largest=0, outputs=2)
    places = graph.places_in_runs(graph.previous(graph.changes(words.rows), True))
    lateness = graph.Pow(graph.Div(graph.single(places), float(OPENING)), 2.0)
    emphasis = graph.Add(graph.Div(1 - LATE_WEIGHT, graph.Add(lateness, 1.0)), LATE_WEIGHT)
    values = graph.Mul(graph.Gather(emphasis, numbers), graph.Gather(scorer.features.weights, columns))
    # Unknown features are all different, so each is a run of its own.
    ends = graph.Or(graph.changes(keys), graph.LessOrEqual(graph.Mod(keys, size), UNKNOWN_LESSER))
    counts = graph.single(graph.sums(graph.Expand(1, graph.Shape(keys)), ends))
    totals = graph.sums(graph.double(graph.Gather(values, order)), ends)
    values = graph.Mul(totals, graph.double(graph.Div(graph.Add(graph.Log(counts), 1.0), counts)))
    keys, values = graph.Compress(keys, ends), graph.Unsqueeze(values, [1])
    weights = np.where(np.arange(size)[:, None] > UNKNOWN_LESSER, scorer.weights, np.float32(0))
    terms = graph.Mul(values, graph.double(graph.Gather(weights, graph.Mod(keys, size))))
    ends = graph.changes(graph.Div(keys, size))
    lengths = graph.Sqrt(graph.sums(graph.Mul(values, values), ends))
    return graph.single(graph.Div(graph.sums(terms, ends), lengths))


def _reported(graph: Graph, probabilities: Value, rule: DecisionRule) -> Any:
    """As `DecisionRule.reported`."""
    if rule.offsets is None:
        return probabilities
    count = len(rule.offsets)
    chosen = graph.Equal(
        graph.ArgMax(graph.Mul(probabilities, np.exp(rule.offsets)), axis=1), np.arange(count)
    )
    own = graph.ReduceSum(graph.Where(chosen, probabilities, 0.0), [1])
    others, _ = graph.TopK(graph.Where(chosen, 0.0, probabilities), [count], outputs=2)
    pooled = graph.Div(graph.Add(own, graph.CumSum(others, 1)), np.arange(2.0, count + 2))
    level = graph.Max(own, graph.ReduceMax(pooled, [1]))
    return graph.Where(chosen, level, graph.Min(probabilities, graph.Mul(level, 1 - 1e-5)))


def _tempered(graph: Graph, probabilities: Value, words: Words, model: ClassifierModel) -> Any:
    """As `Calibration.temper`. The first expert's text model has all the words of the model's own texts."""
    calibration, familiarity = model.calibration, model.experts[0].familiarity
    if not (len(calibration.own_keys) and familiarity):
        return probabilities
    vocabulary = familiarity.text_model.vocabulary
    by_word = word_keys(spellings_of(vocabulary))
    by_word[END] = 0
    keys = graph.sums(graph.Gather(by_word, _word_ids(graph, words, vocabulary)), graph.changes(words.rows))
    is_own = graph.look_up(keys, calibration.own_keys, np.ones_like(calibration.own_keys), 0)
    tempered = graph.Softmax(graph.Div(graph.Log(graph.Add(probabilities, TINY)), calibration.temperature))
    return graph.Where(graph.Unsqueeze(graph.Equal(is_own, 1), [1]), tempered, probabilities)


def _corrected(graph: Graph, probabilities: Value, texts: Value, model: ClassifierModel) -> tuple[Any, Any]:
    """The probabilities, in which corrected texts have their labels, and whether each text is one."""
    given = {"": [], **model.corrections}
    rows = graph.LabelEncoder(
        texts, keys_strings=list(given), values_int64s=range(len(given)), default_int64=0
    )
    truth = np.array([np.isin(range(len(model.labels)), each) for each in given.values()], float)
    is_corrected = graph.Unsqueeze(graph.Greater(rows, 0), [1])
    return graph.Where(is_corrected, graph.Gather(truth, rows), probabilities), is_corrected


def _chosen(graph: Graph, probabilities: Value, model: ClassifierModel) -> Any:
    """As `DecisionRule.leading`."""
    rule, is_best = model.rule, graph.Equal(graph.ArgMax(probabilities, axis=1), np.arange(len(model.labels)))
    if rule.threshold is None:
        return is_best
    return graph.Or(
        graph.GreaterOrEqual(probabilities, rule.threshold), graph.And(is_best, not rule.allows_none)
    )


def _is_sure(
    graph: Graph, probabilities: Value, chosen: Value, model: ClassifierModel, precision: float
) -> Any:
    """[N, 1]: whether each answer has only tested labels, and its `confidence` reaches the threshold."""
    least = graph.ReduceMin(graph.Where(chosen, probabilities, 1.0), [1])
    confidence = graph.Where(graph.any(chosen), least, graph.Sub(1.0, graph.ReduceMax(probabilities, [1])))
    is_untested = graph.any(graph.And(chosen, ~model.calibration.is_tested))
    is_confident = graph.GreaterOrEqual(confidence, model.calibration.threshold(precision))
    return graph.And(is_confident, graph.Not(is_untested))
