"""A pretrained causal language model as p(y).

The candidates of a sentence share most of their beginnings. So they are read as a tree, in which each token
attends to its ancestors alone, and a shared beginning is computed once.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import torch
from torch import Tensor

from fewpair.common.types import Pair
from fewpair.neural.models.devices import find_device
from fewpair.neural.pretrained.model import Pretrained

NODES_AT_ONCE = 512
Tokens = tuple[int, ...]


@dataclass
class _Tree:
    """Node 0 is the root, and every node follows its parent."""

    tokens: list[int]
    parents: list[int] = field(default_factory=lambda: [0])
    ends: dict[Tokens, int] = field(default_factory=dict)
    children: dict[tuple[int, int], int] = field(default_factory=dict)

    def add(self, sequence: Tokens) -> None:
        node = 0
        for token in sequence[1:]:
            parent, node = node, self.children.setdefault((node, token), len(self.tokens))
            if node == len(self.tokens):
                self.tokens.append(token)
                self.parents.append(parent)
        self.ends[sequence] = node

    def ancestry(self) -> Tensor:
        """[N, N]: whether the column is the row's node or lies above it."""
        above = np.eye(len(self.tokens), dtype=bool)
        for node, parent in enumerate(self.parents):
            above[node] |= above[parent]
        return torch.from_numpy(above)


@dataclass(eq=False)
class PretrainedLanguageModel:
    model: Pretrained
    primer: str
    """Lines of the target language that come before each text, to tell the model its subject and style."""

    def rescore(self, pairs: Sequence[Pair]) -> list[float]:
        """log p(target, then a line break | primer)."""
        texts = [self.primer, *(f"{self.primer}{target}\n" for _, target in pairs)]
        sequences, longest = list(map(self._tokens, texts)), self.model.longest
        totals: dict[Tokens, float] = {}
        for tree in self._trees(sorted({each[:longest] for each in sequences})):
            totals |= self._log_probabilities(tree, self._reads_trees)
        blind_guess = math.log(self.model.tokeniser.get_vocab_size())  # For each token that is out of reach.
        primer, *scores = (totals[each[:longest]] - blind_guess * len(each[longest:]) for each in sequences)
        return [score - primer for score in scores]

    def move_to(self, device: str) -> None:
        self.model.network.to(find_device(device))

    def _tokens(self, text: str) -> Tokens:
        config = self.model.network.config.get_text_config()
        known = (getattr(config, name, None) for name in ("bos_token_id", "eos_token_id"))
        start = next((each for each in known if isinstance(each, int)), 0)
        return start, *self.model.tokeniser.encode(text, add_special_tokens=False).ids

    def _trees(self, sequences: Sequence[Tokens]) -> Iterator[_Tree]:
        tree = _Tree([sequences[0][0]])
        for sequence in sequences:
            is_full = len(tree.tokens) + len(sequence) > min(NODES_AT_ONCE, self.model.longest)
            if tree.ends and (is_full or not self._reads_trees):
                yield tree
                tree = _Tree([sequence[0]])
            tree.add(sequence)
        yield tree

    @torch.inference_mode()
    def _log_probabilities(self, tree: _Tree, branches: bool) -> dict[Tokens, float]:
        device = self.model.network.device
        tokens, ancestry = torch.tensor(tree.tokens, device=device), tree.ancestry().to(device)
        mask = torch.where(ancestry, 0.0, torch.finfo(torch.float32).min)
        shape = {"attention_mask": mask[None, None], "position_ids": ancestry.sum(1)[None] - 1}
        logits = self.model.network(tokens[None], use_cache=False, **(shape if branches else {})).logits[0]
        steps = logits[tree.parents, tokens] - logits.logsumexp(1)[tree.parents]
        steps[0] = 0  # The root is given.
        totals = (ancestry.cpu().double() @ steps.cpu().double()).tolist()
        return {sequence: totals[node] for sequence, node in tree.ends.items()}

    @cached_property
    def _reads_trees(self) -> bool:
        """Recurrent networks, and some kinds of attention, cannot. They get one text at a time."""
        both, second = _Tree([1]), _Tree([1])
        both.add((1, 2, 3, 4, 5))
        for tree in (both, second):
            tree.add(probe := (1, 2, 6, 7, 8))
        try:
            branched = self._log_probabilities(both, branches=True)[probe]
        except (RuntimeError, TypeError, ValueError, IndexError):
            return False
        return abs(branched - self._log_probabilities(second, branches=False)[probe]) < 1e-3
