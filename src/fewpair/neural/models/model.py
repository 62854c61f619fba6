"""A trained network as it is stored: a config, named arrays and its subwords."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, get_args

import numpy as np
import torch

from fewpair.common.compute import Floats, Ints
from fewpair.neural.models import configs
from fewpair.neural.models.copying import CopyingTransformer
from fewpair.neural.models.engine import Engine, can_run
from fewpair.neural.models.network import Network
from fewpair.neural.models.padding import by_length, pad
from fewpair.neural.models.recurrent import GruEncoderDecoder, LstmEncoderDecoder, RecurrentLanguageModel
from fewpair.neural.models.ssnt import Ssnt
from fewpair.neural.models.transformer import Transformer
from fewpair.text.tokens.subwords import Subwords
from fewpair.text.tokens.vocabulary import RaggedIds

TOKENS_AT_ONCE = 2000

_NETWORKS: dict[type, Any] = {
    configs.TransformerConfig: Transformer,
    configs.CopyingConfig: CopyingTransformer,
    configs.LstmConfig: LstmEncoderDecoder,
    configs.LanguageModelConfig: RecurrentLanguageModel,
    configs.GruConfig: GruEncoderDecoder,
    configs.SsntConfig: Ssnt,
}


def build(config: configs.NetworkConfig, vocabulary_size: int) -> Network[Any]:
    network: Network[Any] = _NETWORKS[type(config)](config, vocabulary_size)
    return network


@torch.inference_mode()
def log_likelihoods(network: Any, sources: RaggedIds, targets: RaggedIds, rows: Ints) -> Floats:
    """log p(target | source) for the pairs `rows`."""
    scores = np.empty(len(rows))
    for batch in by_length(np.maximum(sources.lengths, targets.lengths)[rows], TOKENS_AT_ONCE):
        source, target = (pad(side, rows[batch]).to(network.device) for side in (sources, targets))
        scores[batch] = network(source, target).float().cpu().numpy()
    return scores


@dataclass(eq=False)
class NeuralModel:
    config: configs.NetworkConfig
    weights: dict[str, Floats]
    subwords: Subwords
    precision: configs.Precision = "float32"
    """Of the engine's matrix products."""

    def __post_init__(self) -> None:
        if self.precision not in get_args(configs.Precision):
            raise ValueError(f"there is no precision {self.precision!r}")
        with torch.device("meta"):  # No memory is taken on the word of a config that the arrays may belie.
            self.network = build(self.config, len(self.subwords)).eval()
        if not all(np.isfinite(array).all() for array in self.weights.values()):
            raise ValueError("a network's weights are not finite")
        tensors = {name: torch.tensor(array, dtype=torch.float32) for name, array in self.weights.items()}
        self.network.load_state_dict(tensors, assign=True)

    @cached_property
    def engine(self) -> Engine | None:
        """None leaves the work to PyTorch."""
        return self.engine_for(np.arange(len(self.subwords)))

    def engine_for(self, targets: Ints) -> Engine | None:
        if not can_run(self.config):
            return None
        return Engine.of(self.config, self.weights, self.subwords, self.precision, targets)

    def log_likelihoods(self, sources: RaggedIds, targets: RaggedIds, rows: Ints) -> Floats:
        if self.engine:
            return self.engine.log_likelihoods(sources, targets, rows)
        return log_likelihoods(self.network, sources, targets, rows)

    @classmethod
    def of(cls, network: Network[Any], subwords: Subwords) -> "NeuralModel":
        """A copy of `network` as it stands, on the CPU."""
        weights = {name: tensor.cpu().numpy().copy() for name, tensor in network.state_dict().items()}
        return cls(network.config, weights, subwords)
