"""What fine-tuning changes in a pretrained encoder-decoder: LoRA matrices, and the rows of new tokens."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any, Self

import numpy as np
import peft
import torch
from torch import Tensor, nn

from fewpair.neural.pretrained.model import Pretrained

NEW_ROW_NOISE = 0.3  # In standard deviations of the table. Rows that start alike are slow to part.


def with_rows(model: Pretrained, first: int, starts: Sequence[Sequence[int]], seed: int) -> Pretrained:
    """A copy with rows for new tokens, from id `first` on. Each starts near the mean of some old rows."""
    random, weights = np.random.default_rng(seed), dict(model.weights)
    size = max(first + len(starts), model.network.get_input_embeddings().num_embeddings)
    tables = {module.weight for module in _tables(model.network)}
    for name in (name for name, each in model.network.named_parameters() if each in tables):
        old = weights[name]
        weights[name] = np.pad(old, [(0, size - len(old)), (0, 0)])
        for index, rows in enumerate(starts, first):
            noise = NEW_ROW_NOISE * old[rows].std(axis=0) * random.standard_normal(old.shape[1])
            weights[name][index] = old[rows].mean(axis=0) + noise
    if (bias := weights.get("final_logits_bias")) is not None:
        weights["final_logits_bias"] = np.pad(bias, [(0, 0), (0, size - bias.shape[1])])
    return replace(model, weights=weights, config=_with_size(model.config, size))


class Adapters(nn.Module):
    """The only weights that are trained, so that checkpoints and running averages hold nothing else.

    Making them changes `network` in place: it reads them until `merge` is called.
    """

    def __init__(self, network: Any, rank: int, new_rows: range) -> None:
        super().__init__()
        config = peft.LoraConfig(r=rank, lora_alpha=2 * rank, target_modules="all-linear")
        lora = peft.LoraModel(network, config, "default")
        self._adapted = (network, lora)  # In a tuple, they are no submodules.
        for module in network.modules():
            if hasattr(module, "layerdrop"):  # It could skip every layer that has something to learn.
                module.layerdrop = 0.0
        self._new, self._hooks = slice(new_rows.start, new_rows.stop), []
        of_table: dict[Tensor, nn.Parameter] = {}
        for module in _tables(network) if new_rows else ():
            module.new_rows = of_table.setdefault(
                module.weight, nn.Parameter(module.weight[self._new].clone())
            )
            self._hooks.append(module.register_forward_hook(partial(_with_new_rows, self._new)))
        self.trained = nn.ParameterList(each for each in network.parameters() if each.requires_grad)

    def train(self, mode: bool = True) -> Self:
        self._adapted[0].train(mode)
        return super().train(mode)

    def merge(self) -> None:
        """Add what was learned into the network's own weights."""
        network, lora = self._adapted
        for module, hook in zip(_tables(network), self._hooks, strict=False):
            module.weight.data[self._new] = module.new_rows.data
            del module.new_rows
            hook.remove()
        lora.merge_and_unload()


def _with_new_rows(new: slice, module: Any, inputs: tuple[Tensor], output: Tensor) -> Tensor:
    """What the layer would give with those rows in its table, which is too large to build at each step."""
    change: Tensor = module.new_rows - module.weight[new]
    if isinstance(module, nn.Embedding):
        is_new = inputs[0][..., None] == torch.arange(new.start, new.stop, device=output.device)
        return output + getattr(module, "embed_scale", 1.0) * (is_new.to(change.dtype) @ change)
    output[..., new] += inputs[0] @ change.T
    return output


def _tables(network: Any) -> list[Any]:
    """The modules with a row for each token: the embeddings of both sides, and the output layer."""
    size = network.get_input_embeddings().num_embeddings
    return [
        module
        for name, module in network.named_modules()
        if (isinstance(module, nn.Embedding) and module.num_embeddings == size and "position" not in name)
        or module is network.get_output_embeddings()
    ]


def _with_size(config: dict[str, Any], size: int) -> dict[str, Any]:
    sizes = {name: size for name in ("vocab_size", "decoder_vocab_size") if name in config}
    return {
        key: _with_size(each, size) if isinstance(each, dict) else each for key, each in config.items()
    } | sizes
