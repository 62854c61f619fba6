"""A Transformer in CTranslate2, which searches and scores several times as fast as PyTorch on a CPU."""

from collections.abc import Iterator, Mapping, Sequence
from importlib.util import find_spec
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from fewpair.common.compute import Floats, Ints, thread_count
from fewpair.neural.models.configs import NetworkConfig, Precision, TransformerConfig
from fewpair.text.tokens.subwords import BLANK, Subwords
from fewpair.text.tokens.vocabulary import END, START, RaggedIds

POSITIONS = 2048  # CTranslate2 fails beyond its table, where our networks repeat their last position.
TOKENS_AT_ONCE = 1000
# CTranslate2 skips a source that has only its own end token, and gives every target for it a perfect score.
SOURCE_END = "<end of source>"

Weights = Mapping[str, Floats]
Found = list[tuple[list[int], float]]


def can_run(config: NetworkConfig) -> bool:
    """CTranslate2 has no LSTMs and no pointer."""
    return isinstance(config, TransformerConfig) and not config.copy and find_spec("ctranslate2") is not None


class Engine:
    """With a `shortlist`, it writes no other tokens, and its softmax is over those alone."""

    def __init__(
        self,
        config: NetworkConfig,
        weights: Weights,
        subwords: Subwords,
        precision: Precision,
        shortlist: Ints | None = None,
        device: str = "cpu",
    ) -> None:
        import ctranslate2

        self._names = subwords.names
        self._source_names = [SOURCE_END if token == END else name for token, name in enumerate(self._names)]
        self._ids = {name: token for token, name in enumerate(self._names)}
        targets = (
            np.arange(len(subwords)) if shortlist is None else np.union1d(shortlist, [START, END, BLANK])
        )
        self._banned = [[self._names[token]] for token in np.intersect1d(subwords.unwritable, targets)]
        with TemporaryDirectory() as folder:
            write(Path(folder), config, weights, subwords, targets=targets)
            self._translator: Any = ctranslate2.Translator(
                folder,
                device=device,
                compute_type="int8_float32" if precision == "int8" else precision,
                inter_threads=thread_count() if device == "cpu" else 1,
                intra_threads=1,
                max_queued_batches=-1,
            )

    def search(self, batches: Sequence[tuple[RaggedIds, int, int]], width: int) -> Iterator[Found]:
        """For each source, up to `width` outputs without END, with their log-probabilities.

        A batch is its sources, and the least and most tokens of their outputs, END included.
        """
        pending = [
            self._translator.translate_batch(
                _named(sources, self._source_names),
                beam_size=width,
                num_hypotheses=width,
                min_decoding_length=min(shortest, longest, POSITIONS) - 1,
                max_decoding_length=min(longest, POSITIONS) - 1,
                max_input_length=0,
                suppress_sequences=self._banned,
                return_scores=True,
                return_end_token=True,
                asynchronous=True,
            )
            for sources, shortest, longest in batches
        ]
        for (sources, _, _), results in zip(batches, pending, strict=True):
            for source, result in zip(_named(sources, self._source_names), results, strict=True):
                yield self._found(source, result.result())

    def log_likelihoods(self, sources: RaggedIds, targets: RaggedIds) -> Floats:
        results = self._translator.score_batch(
            _named(sources, self._source_names),
            [target[:-1] for target in _named(targets, self._names)],  # It adds END itself.
            max_batch_size=TOKENS_AT_ONCE,
            batch_type="tokens",
            max_input_length=0,
        )
        return np.array([sum(each.log_probs) for each in results])

    def _found(self, source: list[str], result: Any) -> Found:
        found = []
        for names, mean in zip(result.hypotheses, result.scores, strict=True):
            if names[-1] == self._names[END]:
                names, score = names[:-1], mean * len(names)
            else:  # It was cut off at the limit, without the cost of ending there.
                score = sum(self._translator.score_batch([source], [names], max_input_length=0)[0].log_probs)
            found.append(([self._ids[name] for name in names], score))
        return found


def _named(sentences: RaggedIds, names: list[str]) -> list[list[str]]:
    tokens = [names[token] for token in sentences.ids.tolist()]
    return [tokens[start:end] for start, end in pairwise(sentences.offsets.tolist())]


def write(
    folder: Path,
    config: NetworkConfig,
    weights: Weights,
    subwords: Subwords,
    source_tag: int | None = None,
    precision: Precision = "float32",
    targets: Ints | None = None,
) -> None:
    """With a `source_tag`, the saved model adds it to each source itself, under the name of END.

    `targets` are the tokens of the target vocabulary. By default it has all.
    """
    from ctranslate2.specs import TransformerSpec

    assert isinstance(config, TransformerConfig)
    spec = TransformerSpec.from_config(config.layers, config.heads, pre_norm=True)
    source_table = weights["source_embedding.weight" if config.two_tables else "embedding.weight"]
    source_table, source_names = np.vstack([source_table, source_table[END]]), [*subwords.names, SOURCE_END]
    source_table[END] = source_table[source_tag or END]
    spec.encoder.embeddings[0].weight = source_table
    targets = np.arange(len(subwords)) if targets is None else targets
    # Indexing makes a copy, which is needed because CTranslate2 scales it in place when it rounds to int8.
    spec.decoder.embeddings.weight = spec.decoder.projection.weight = weights["embedding.weight"][targets]
    for stack, name, side in (spec.encoder, "encoder", "source"), (spec.decoder, "decoder", "target"):
        positions = weights[f"{side}_positions"]
        stack.position_encodings.encodings = positions[np.minimum(np.arange(POSITIONS), len(positions) - 1)]
        _set_norm(stack.layer_norm, weights, f"{name}_norm")
        for index, layer in enumerate(stack.layer):
            _set_layer(layer, weights, f"{name}.{index}", config.attention_temperature or 1.0)
    spec.register_source_vocabulary(source_names)
    spec.register_target_vocabulary([subwords.names[token] for token in targets])
    settings = spec.config
    settings.bos_token = settings.decoder_start_token = subwords.names[START]
    settings.eos_token, settings.unk_token = subwords.names[END], subwords.names[BLANK]
    settings.add_source_eos, settings.layer_norm_epsilon = source_tag is not None, 1e-5
    spec.validate()
    spec.optimize(precision)
    spec.save(str(folder))


def _set_layer(layer: Any, weights: Weights, name: str, temperature: float) -> None:
    def set_linear(linear: Any, *parts: str) -> None:
        """Several are stacked. Without its noise, the temperature is only a factor on the queries."""
        linear.weight, linear.bias = (
            np.concatenate(
                [weights[f"{name}.{part}.{kind}"] / (temperature if "query" in part else 1) for part in parts]
            )
            for kind in ("weight", "bias")
        )

    own = layer.self_attention
    _set_norm(own.layer_norm, weights, f"{name}.own_norm")
    set_linear(own.linear[0], "own_attention.query", "own_attention.key", "own_attention.value")
    set_linear(own.linear[1], "own_attention.output")
    if name.startswith("decoder"):
        _set_norm(layer.attention.layer_norm, weights, f"{name}.source_norm")
        set_linear(layer.attention.linear[0], "source_attention.query")
        set_linear(layer.attention.linear[1], "source_attention.key", "source_attention.value")
        set_linear(layer.attention.linear[2], "source_attention.output")
    _set_norm(layer.ffn.layer_norm, weights, f"{name}.feed_forward.0")
    set_linear(layer.ffn.linear_0, "feed_forward.1")
    set_linear(layer.ffn.linear_1, "feed_forward.3")


def _set_norm(norm: Any, weights: Weights, name: str) -> None:
    norm.gamma, norm.beta = weights[f"{name}.weight"], weights[f"{name}.bias"]
