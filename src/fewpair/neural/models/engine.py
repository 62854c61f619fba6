"""CTranslate2, which searches and scores several times as fast as PyTorch on a CPU."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from importlib.util import find_spec
from itertools import chain, pairwise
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
Batch = tuple[RaggedIds, int, int]
"""Sources, and the least and most tokens of their outputs, END included."""


def can_run(config: NetworkConfig) -> bool:
    """CTranslate2 has no LSTMs, no pointer and no bias for the distance to a source token."""
    return type(config) is TransformerConfig and not config.copy and find_spec("ctranslate2") is not None


@dataclass(eq=False)
class Engine:
    """A CTranslate2 translator that takes and gives ids. It knows each side's tokens by these names."""

    translator: Any
    source_names: list[str]
    names: dict[int, str]

    def __post_init__(self) -> None:
        self._ids = {name: token for token, name in self.names.items()}

    @classmethod
    def of(
        cls, config: NetworkConfig, weights: Weights, subwords: Subwords, precision: Precision, targets: Ints
    ) -> "Engine":
        """It writes only `targets`, and its softmax is over those alone."""
        targets = np.union1d(targets, [START, END, BLANK])
        with TemporaryDirectory() as folder:
            write(Path(folder), config, weights, subwords, targets=targets)
            translator = open_translator(folder, compute_type=precision.replace("int8", "int8_float32"))
        names = subwords.names
        source_names = [SOURCE_END if token == END else name for token, name in enumerate(names)]
        return cls(translator, source_names, {token: names[token] for token in targets.tolist()})

    def search(
        self, batches: Sequence[Batch], width: int, banned: Sequence[int], opening: Sequence[int] = ()
    ) -> Iterator[list[tuple[list[int], float]]]:
        """For each source, up to `width` outputs that follow `opening`, with their log-probabilities.

        Those that were cut off at the limit lack END.
        """
        pending = [
            self.translator.translate_batch(
                _named(sources, self.source_names),
                [[self.names[token] for token in opening]] * sources.size if opening else None,
                beam_size=width,
                num_hypotheses=width,
                min_decoding_length=min(len(opening) + shortest, POSITIONS) - 1,
                max_decoding_length=min(len(opening) + longest, POSITIONS) - 1,
                max_input_length=0,
                suppress_sequences=[[self.names[token]] for token in banned if token in self.names],
                return_scores=True,
                return_end_token=True,
                asynchronous=True,
            )
            for sources, shortest, longest in batches
        ]
        for result in (each.result() for each in chain(*pending)):
            yield [
                ([self._ids[name] for name in names[len(opening) :]], mean * len(names))
                for names, mean in zip(result.hypotheses, result.scores, strict=True)
            ]

    def log_likelihoods(self, sources: RaggedIds, targets: RaggedIds, rows: Ints) -> Floats:
        results = self.translator.score_batch(
            _named(sources.take(rows), self.source_names),
            [target[:-1] for target in _named(targets.take(rows), self.names)],  # It adds END itself.
            max_batch_size=TOKENS_AT_ONCE,
            batch_type="tokens",
            max_input_length=0,
        )
        return np.array([sum(each.log_probs) for each in results])


def open_translator(path: str, device: str = "cpu", **options: Any) -> Any:
    import ctranslate2

    workers = thread_count() if device == "cpu" else 1
    return ctranslate2.Translator(
        path, device, inter_threads=workers, intra_threads=1, max_queued_batches=-1, **options
    )


def _named(sentences: RaggedIds, names: list[str] | dict[int, str]) -> list[list[str]]:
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
