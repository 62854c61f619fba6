"""An encoder and a decoder for each domain. A mapping joins one domain's encoder to another's decoder."""

from itertools import product

import torch
from torch import Tensor, nn

from fewpair.common.types import DomainPair
from fewpair.neural.models.configs import CopyingConfig, GruConfig, TransformerConfig
from fewpair.neural.models.copying import CopyingTransformer
from fewpair.neural.models.layers import Embedding
from fewpair.neural.models.recurrent import GruEncoderDecoder
from fewpair.neural.models.transformer import Transformer

Mapping = Transformer | GruEncoderDecoder

EMBEDDING_RANGE = 0.1
_TELLING_DOMAINS_APART = ("target_positions", "output_bias", "source_style", "target_style")


class Mappings(nn.Module):
    """With two domains that share nothing, these are two whole networks with the embedding layers in common.

    Unless the config has two tables, the domains share all but a decoder's positions, or a style vector.
    """

    def __init__(self, config: TransformerConfig | GruConfig, vocabulary_size: int, domains: int) -> None:
        super().__init__()
        self.config, self._vocabulary_size = config, vocabulary_size
        homes = [self._build() for _ in range(domains)]
        for home in homes:
            if isinstance(config, TransformerConfig) and config.two_tables:
                home.source_embedding = home.embedding
                continue
            for name in (each for each in _part_names(home) if each not in _TELLING_DOMAINS_APART):
                setattr(home, name, getattr(homes[0], name))
            if isinstance(home, Transformer):
                # The slowest waves hardly tell positions apart, so they can tell the domain.
                slowest = home.target_positions.data[:, 3 * config.width // 4 :]
                slowest += torch.randn(slowest.shape[1])
        self.homes = nn.ModuleList(homes)
        # In a dict they are no children of this module, which already has all their parameters.
        self._joined = {(a, b): self._join(homes[a], homes[b]) for a, b in product(range(domains), repeat=2)}

    def __getitem__(self, way: DomainPair) -> Mapping:
        """From the first domain to the second."""
        return self._joined[way]

    def initialise_as_published(self) -> None:
        for module in self.modules():
            if isinstance(module, nn.Linear):
                nn.init.xavier_uniform_(module.weight)
                nn.init.zeros_(module.bias)
            elif isinstance(module, nn.LayerNorm):
                module.reset_parameters()
            elif isinstance(module, Embedding):
                nn.init.uniform_(module.weight, -EMBEDDING_RANGE, EMBEDDING_RANGE)
            elif isinstance(module, Transformer):
                bound = EMBEDDING_RANGE * module.embedding.scale  # Words are scaled on look-up.
                for positions in module.source_positions, module.target_positions:
                    nn.init.uniform_(positions, -bound, bound)

    def start_copying(self) -> None:
        for home in self.homes:
            assert isinstance(home, CopyingTransformer)
            home.start_copying()

    def body(self) -> list[Tensor]:
        """The parameters of all but the layers that read and write tokens."""
        outer = ("embedding.weight", "output_bias")
        return [each for name, each in self.named_parameters() if not name.endswith(outer)]

    def _build(self) -> Mapping:
        if isinstance(self.config, CopyingConfig):
            return CopyingTransformer(self.config, self._vocabulary_size)
        if isinstance(self.config, GruConfig):
            return GruEncoderDecoder(self.config, self._vocabulary_size)
        return Transformer(self.config, self._vocabulary_size)

    def _join(self, reader: Mapping, writer: Mapping) -> Mapping:
        with torch.device("meta"):
            mapping = self._build()
        for name in _part_names(mapping):
            setattr(
                mapping, name, getattr(reader if name.startswith(("source_", "encoder")) else writer, name)
            )
        return mapping


def _part_names(network: nn.Module) -> list[str]:
    return [name for name, _ in (*network.named_children(), *network.named_parameters(recurse=False))]
