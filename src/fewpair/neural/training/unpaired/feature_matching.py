"""The objective of a feature matching auto-encoder: equation 4 of its paper.

    -log p(x | e_y) - log p(y | e_x)  +  λ Σ_domains [f(real features) - f(made-up features)]

e_y is what the mapping from x writes, as embeddings. The critics f climb the penalty, and the mappings
descend it. The paper's one critic has no interaction between its inputs, so it is a sum of one for each
domain and layer.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from typing import NamedTuple

import torch
from torch import Tensor, nn

from fewpair.common.types import DomainPair
from fewpair.neural.models.configs import TransformerConfig
from fewpair.neural.models.critics import Critic
from fewpair.neural.models.layers import shifted
from fewpair.neural.models.mappings import Mapping
from fewpair.neural.training.optimiser import Adversary, Objective
from fewpair.neural.training.options import MatchingOptions
from fewpair.neural.training.unpaired.batch import DomainBatch, total
from fewpair.neural.training.unpaired.free_run import FreeRun
from fewpair.neural.training.unpaired.shortlists import Shortlist
from fewpair.text.tokens.subwords import PAD


class Features(NamedTuple):
    tokens: Tensor
    layers: list[Tensor]
    """By distance from the text, as equation 2 pairs them: the embeddings, and then each hidden layer."""


class Crossing(NamedTuple):
    """A batch of one domain, and what a mapping makes of it in another."""

    real: Features
    made_up: Features


class Critics(nn.ModuleDict):
    """One for each domain and matched layer."""

    def __init__(self, config: TransformerConfig, domains: int, layers: Sequence[int], depth: int) -> None:
        super().__init__({f"{d}-{layer}": Critic(config, depth) for d in range(domains) for layer in layers})
        self.width = config.width

    def adversary(self, clip: float) -> Adversary:
        """Clipped weights soon all sit at their bound, where a layer's gain is the bound times its width."""
        return Adversary(self, clip / self.width)

    def mean(self, domain: int, layer: int, features: Features) -> Tensor:
        scores: Tensor = self[f"{domain}-{layer}"](features.layers[layer], features.tokens)
        return scores.mean()


def reconstruction_weight(options: MatchingOptions) -> float:
    """Any one-to-one code comes back whole, so at full weight reconstruction locks in a wrong one."""
    return 0.02 if options.has("weak-reconstruction") else 1.0


def round_trip_loss(
    back: Mapping, made_up: Tensor, vectors: Tensor, text: Tensor, shortlist: Shortlist
) -> Tensor:
    """-log p(text | the `vectors` of the tokens `made_up`), in nats for each token."""
    memory = back.remember(made_up, back.read(made_up, vectors))
    decoded = back.write(shortlist.embed(back.embedding.dropped(shifted(text))), memory)
    return (
        -back.score(decoded.hidden, memory, shortlist.ranks[text], table=shortlist.outputs).sum()
        / (text != PAD).sum()
    )


class FeatureMatching:
    def __init__(self, free_run: FreeRun, options: MatchingOptions) -> None:
        self.mappings, self.free_run, self.options = free_run.mappings, free_run, options
        config, domains = self.mappings.config, len(free_run.shortlists)
        assert isinstance(config, TransformerConfig)
        self.critics = Critics(config, domains, options.layers, options.critic_layers)
        self.crossings = lru_cache(1)(self._crossings)  # Both terms need them.

    def objectives(self) -> list[Objective[DomainBatch]]:
        adversary = self.critics.adversary(self.options.critic_clip)
        return [
            Objective("reconstruction", self.reconstruction, reconstruction_weight(self.options)),
            Objective("penalty", self.penalty, self.options.penalty, adversary),
        ]

    def reconstruction(self, batch: DomainBatch) -> Tensor:
        losses = []
        for (source, target), (real, made_up) in self.crossings(batch).items():
            back, shortlist = self.mappings[target, source], self.free_run.shortlists(source)
            losses.append(round_trip_loss(back, made_up.tokens, made_up.layers[0], real.tokens, shortlist))
        return total(losses)

    def penalty(self, batch: DomainBatch) -> Tensor:
        return total(
            [
                self.critics.mean(source, layer, real) - self.critics.mean(target, layer, made_up)
                for (source, target), (real, made_up) in self.crossings(batch).items()
                for layer in self.options.layers
            ]
        )

    def _crossings(self, batch: DomainBatch) -> dict[DomainPair, Crossing]:
        return {way: self._cross(way, batch.texts[way[0]]) for way in batch.ways}

    def _cross(self, way: DomainPair, text: Tensor) -> Crossing:
        mapping, vectors = self.mappings[way], self.free_run.shortlists(way[0]).embed(text)
        with _recorded(mapping.encoder) as read, _recorded(mapping.decoder) as wrote:
            written = self.free_run(way, mapping.remember(text, mapping.read(text, vectors)))
        return Crossing(
            Features(text, [vectors, *read]), Features(written.tokens, [written.vectors, *reversed(wrote)])
        )


@contextmanager
def _recorded(layers: nn.Module) -> Iterator[list[Tensor]]:
    """Yields a list that at the end holds each layer's outputs, joined over time."""
    outputs: dict[nn.Module, list[Tensor]] = {layer: [] for layer in layers.children()}
    hooks = [
        layer.register_forward_hook(lambda layer, _, output: outputs[layer].append(output.hidden))
        for layer in outputs
    ]
    joined: list[Tensor] = []
    try:
        yield joined
    finally:
        for hook in hooks:
            hook.remove()
    joined += [torch.cat(steps, dim=1) for steps in outputs.values()]
