"""The networks, losses and decoders of the two works, as plain PyTorch on tensors.

A text is a row of token ids that ends with `END`, and is then filled up with `PAD`. `padded` makes such
rows. Your own tokens have the ids from `FIRST_ID` on, and sources and targets share one vocabulary.
Scores are natural logarithms. Axes: B texts, S source tokens, T target tokens, V ids and C classes.
"""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from fewpair.common.errors import InputError, require_extra

require_extra("neural", "torch", "fewpair.nn")
# ruff: noqa: E402

import numpy as np
import torch
from torch import Tensor

from fewpair.classification.scorers import lstm
from fewpair.common.types import BACKWARD, FORWARD, DomainPair
from fewpair.neural.decoding import beam, grid
from fewpair.neural.decoding.beam import Hypothesis, Scorer
from fewpair.neural.decoding.grid import Mix, Output
from fewpair.neural.models import configs, critics, mappings, recurrent, ssnt
from fewpair.neural.models.critics import TokenCritic
from fewpair.neural.models.ssnt import log_marginal
from fewpair.neural.training.unpaired import token_matching
from fewpair.neural.training.unpaired.free_run import FreeRun, Relaxation
from fewpair.neural.training.unpaired.shortlists import Shortlists
from fewpair.neural.training.unpaired.token_matching import Crossing, critic_loss
from fewpair.text.tokens.subwords import BLANK, PAD
from fewpair.text.tokens.vocabulary import END, START

__all__ = [
    "END",
    "FIRST_ID",
    "PAD",
    "Crossing",
    "DiscriminativeLstm",
    "FeatureCritic",
    "GenerativeLstm",
    "Hypothesis",
    "LstmLanguageModel",
    "Mappings",
    "Mix",
    "Output",
    "Scorer",
    "Ssnt",
    "TokenCritic",
    "beam_search",
    "critic_loss",
    "log_marginal",
    "matching_penalty",
    "noisy_channel_search",
    "padded",
]

FIRST_ID = BLANK + 1


def padded(texts: Iterable[Sequence[int]]) -> Tensor:
    """Make a batch, [B, T], of lists of ids. Each gets `END`, and then `PAD` up to the longest."""
    rows = [torch.tensor([*ids, END]) for ids in texts]
    if any((row[:-1] < FIRST_ID).any() for row in rows):
        raise InputError(f"The ids below {FIRST_ID} are reserved. Number your tokens from nn.FIRST_ID on.")
    return torch.nn.utils.rnn.pad_sequence(rows, batch_first=True, padding_value=PAD)


class Ssnt(ssnt.Ssnt):
    """Segment to segment neural transduction (Yu et al. 2016): p(target | source), over monotone alignments.

    Args:
        vocabulary_size: One more than the highest id.
        width: The size of the embeddings and of the LSTMs' states.
        layers: The number of layers in each LSTM.
        bidirectional: Whether the encoder reads ahead. That of a channel must not.
        copy: Whether the network can also copy the source token at which it stands.
        dropout: The share of activations that are dropped in training.
        word_dropout: The share of input tokens that are blanked in training.
    """

    def __init__(
        self,
        vocabulary_size: int,
        width: int = 128,
        layers: int = 1,
        *,
        bidirectional: bool = True,
        copy: bool = False,
        dropout: float = 0.0,
        word_dropout: float = 0.0,
    ) -> None:
        config = configs.SsntConfig(width, layers, dropout, word_dropout, bidirectional, copy)
        super().__init__(config, vocabulary_size)

    def forward(self, source: Tensor, target: Tensor) -> Tensor:  # type: ignore[override]
        """Score `target`, [B, T], given `source`, [B, S]. The result is log p(target | source), [B]."""
        return super().forward(_checked(source), _checked(target))


class LstmLanguageModel(recurrent.RecurrentLanguageModel):
    """A model of p(text). Its arguments are those of `Ssnt`."""

    def __init__(
        self, vocabulary_size: int, width: int = 128, layers: int = 1, *, dropout: float = 0.0
    ) -> None:
        super().__init__(configs.LanguageModelConfig(width, layers, dropout, 0.0), vocabulary_size)

    def forward(self, text: Tensor) -> Tensor:  # type: ignore[override]
        """Score `text`, [B, T]. The result is log p(text), [B]."""
        return super().forward(_checked(text), text)


class GenerativeLstm(lstm.GenerativeLstm):
    """The generative classifier of Yogatama et al. 2017: one language model, conditioned on the class.

    Args:
        vocabulary_size: One more than the highest id.
        class_count: The number of classes.
        width: The size of the embeddings and of the LSTM's state.
    """

    def __init__(self, vocabulary_size: int, class_count: int, width: int = lstm.SIZE) -> None:
        super().__init__(vocabulary_size, class_count, size=width)

    def forward(self, text: Tensor) -> Tensor:
        """Score `text`, [B, T], under every class. The result is log p(text | class), [B, C].

        Train it by raising the column of each text's own class. To classify, add the log prior.
        """
        return self.text_scores(lstm.Batch(_checked(text), text != PAD))


class DiscriminativeLstm(lstm.DiscriminativeLstm):
    """The rival of `GenerativeLstm`, with the same arguments."""

    def __init__(self, vocabulary_size: int, class_count: int, width: int = lstm.SIZE) -> None:
        super().__init__(vocabulary_size, class_count, size=width)

    def forward(self, text: Tensor) -> Tensor:
        """Classify `text`, [B, T]. The result is log p(class | text), [B, C]."""
        return self.text_scores(lstm.Batch(_checked(text), text != PAD)).log_softmax(1)


class Mappings(mappings.Mappings):
    """The two Transformers of a feature matching auto-encoder, between the domains 0 and 1.

    `mappings[0, 1]` is the one from domain 0 to domain 1. Call it with a source and a target for
    log p(target | source), [B], or decode with `beam_search`. Both start out mapping each position to
    itself. Give `body()`, which is all but the embeddings, about a hundredth of their learning rate.

    Args:
        vocabulary_size: One more than the highest id.
        width: The size of the embeddings and of the hidden states.
        layers: The number of layers in each encoder and each decoder.
        heads: The number of attention heads.
        length_ratios: The least and the most tokens that `cross` draws for each token of a text.
    """

    def __init__(
        self,
        vocabulary_size: int,
        width: int = 96,
        layers: int = 1,
        heads: int = 2,
        length_ratios: tuple[float, float] = (0.8, 1.1),
    ) -> None:
        config = configs.CopyingConfig(width, layers, 0.0, 0.0, heads, expansion=2, two_tables=True)
        super().__init__(config, vocabulary_size, domains=2)
        self.start_copying()
        lengths = dict.fromkeys((FORWARD, BACKWARD), beam.Lengths(*length_ratios))
        shortlists = Shortlists(self, [np.ones(vocabulary_size)] * 2)
        self._free_run = FreeRun(self, shortlists, lengths, Relaxation(1, is_noisy=True, is_hard=True))

    def cross(self, way: DomainPair, text: Tensor) -> Crossing:
        """Draw an output for each row of `text`, [B, S]. `way` is (0, 1) or (1, 0)."""
        return token_matching.cross(self._free_run, self._free_run.shortlists.all(), way, _checked(text))

    def reconstruction_loss(self, crossing: Crossing) -> Tensor:
        """-log p(text | its output) for each token. Its gradient reaches both mappings."""
        return token_matching.reconstruction_loss(self, self._free_run.shortlists.all(), crossing)


class FeatureCritic(critics.Critic):
    """The paper's own critic, for a Wasserstein penalty: clip its weights after each step.

    Call it with features, [B, T, `width`], and their tokens, [B, T], which say where the padding is.
    The result is [B]. The penalty is its mean on real features less its mean on made-up ones.
    """

    def __init__(self, width: int, layers: int = 1, heads: int = 2) -> None:
        super().__init__(configs.TransformerConfig(width, heads=heads), layers)


def matching_penalty(
    critic: TokenCritic, crossing: Crossing, entropy: float = token_matching.ENTROPY
) -> Tensor:
    """The loss by which a mapping learns to pass the critic of the domain that it writes.

    It is minus the expected softplus of the verdict on each token, less `entropy` times the mapping's
    entropy. The expectation is exact, and its gradient does not reach the critic.
    """
    _, _, made_up, probabilities = crossing
    rewards = token_matching.rewards_of(critic, made_up, probabilities, 1, entropy)
    return token_matching.expected_penalty(probabilities, rewards, made_up)


def beam_search(
    model: Scorer[Any], source: Tensor, width: int = 5, longest: int | None = None
) -> list[list[Hypothesis]]:
    """Decode with a direct model alone.

    Args:
        model: An `Ssnt`, or any other `Scorer`.
        source: The inputs, [B, S].
        width: The number of prefixes that are kept.
        longest: The most tokens of an output. By default it is about twice those of its source.

    Returns:
        For each source, up to `width` outputs, the best score per token first.
    """
    with _evaluating(model):
        return beam.beam_search(model, source, width, _limits(source, longest))


def noisy_channel_search(
    direct: Ssnt,
    channel: Ssnt,
    language: Scorer[Any],
    source: Tensor,
    weights: Mix,
    k1: int = 20,
    k2: int = 10,
    longest: int | None = None,
) -> list[list[Output]]:
    """Decode as Yu et al. 2017 do: the direct model proposes each token, and all three models choose.

    Args:
        direct: A model of p(output | source).
        channel: A model of p(source | output), which must not be bidirectional.
        language: An `LstmLanguageModel`, or any other `Scorer` that ignores its source.
        source: The inputs, [B, S].
        weights: The weights of the three log-probabilities and of the length.
        k1: The number of proposals for each cell of the grid.
        k2: The number of them that stay.
        longest: The most tokens of an output. By default it is about twice those of its source.

    Returns:
        For each source, its finished outputs, the best first.
    """
    if getattr(channel.config, "bidirectional", False):
        raise InputError("A channel scores prefixes, so it cannot read ahead. Give it bidirectional=False.")
    with _evaluating(direct, channel, language):
        networks = grid.Networks(direct, channel, language)
        return grid.grid_search(networks, source, Mix(*weights), k1, k2, _limits(source, longest))


def _checked(text: Tensor) -> Tensor:
    """Without its END, a row would get a score that means nothing."""
    is_past_end = (text == END).cumsum(-1) - (text == END).long() > 0
    if text.ndim != 2 or not (text == END).any(1).all() or not torch.equal(is_past_end, text == PAD):
        raise InputError(
            "A batch is [B, T], and each row ends with END and then PAD. Make it with nn.padded."
        )
    return text


def _limits(source: Tensor, longest: int | None) -> beam.Limits:
    lengths = (_checked(source) != PAD).sum(1)
    most = 2 * lengths + beam.SLACK if longest is None else torch.full_like(lengths, longest + 1)
    return beam.Limits(torch.ones_like(lengths), most, [PAD, START, BLANK])


@contextmanager
def _evaluating(*models: object) -> Iterator[None]:
    """Dropout would make a search random."""
    training = [each for each in models if isinstance(each, torch.nn.Module) and each.training]
    try:
        for each in training:
            each.eval()
        yield
    finally:
        for each in training:
            each.train()
