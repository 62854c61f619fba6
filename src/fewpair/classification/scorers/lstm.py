"""The LSTM classifiers of Yogatama et al. 2017. Axes: B batch, T words, V vocabulary, C classes.

generative       p(x_t | x_<t, y) = softmax(U [h_t ; v_y] + b_y)
discriminative   p(y | x) = softmax_y(v_y · mean_t h_t + b_y)

With `name_size`, v_y is fixed at the vector of the class's name, and there is no b_y, which a class without
examples could not learn.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from fewpair.classification.features.documents import Documents, with_ends
from fewpair.common.compute import Floats, Ints
from fewpair.neural.models.layers import Dropout, at_least_single, shifted
from fewpair.neural.models.network import log_softmax_at
from fewpair.neural.models.padding import by_length, pad
from fewpair.text.tokens.vocabulary import UNKNOWN, RaggedIds, Vocabulary

SIZE = 100
DROPOUT = 0.2
WORDS_AT_ONCE = 256
BATCH_WORDS = 4096


class Batch(NamedTuple):
    words: Tensor
    """[B, T]."""
    is_word: Tensor

    @classmethod
    def of(cls, sentences: RaggedIds, rows: Ints, device: torch.device) -> "Batch":
        words, lengths = pad(sentences, rows), sentences.offsets[rows + 1] - sentences.offsets[rows]
        is_word = torch.arange(words.shape[1]) < torch.from_numpy(lengths)[:, None]
        return cls(words.to(device), is_word.to(device))

    def for_each_word(self, values: Tensor) -> Tensor:
        return values.repeat_interleave(self.is_word.sum(1), dim=0)


class LstmClassifier(nn.Module):
    def __init__(self, vocabulary_size: int, class_count: int, name_size: int, size: int) -> None:
        super().__init__()
        self.embedding = nn.Embedding(vocabulary_size, size)
        self.lstm = nn.LSTM(size, size, batch_first=True)
        self.dropout = Dropout(DROPOUT)
        vectors = 0.1 * torch.randn(class_count, name_size or size)
        self.class_vectors = nn.Parameter(vectors, requires_grad=not name_size)
        nn.init.normal_(self.embedding.weight, std=0.1)

    @property
    def device(self) -> torch.device:
        return self.class_vectors.device

    def read(self, words: Tensor, is_word: Tensor) -> Tensor:
        """The state after each word, [words, size]."""
        states, _ = self.lstm(self.dropout(self.embedding(words)))
        read: Tensor = self.dropout(states.flatten(0, 1).index_select(0, is_word.flatten().nonzero()[:, 0]))
        return read

    def loss(self, batch: Batch, classes: Tensor) -> Tensor:
        raise NotImplementedError

    def word_scores(self, batch: Batch) -> Tensor:
        """[words, C]. A text's score is the sum over its words."""
        raise NotImplementedError

    def text_scores(self, batch: Batch) -> Tensor:
        """[B, C]."""
        scores, texts = at_least_single(self.word_scores(batch)), batch.is_word.nonzero()[:, 0]
        return scores.new_zeros(len(batch.words), scores.shape[1]).index_add(0, texts, scores)


class GenerativeLstm(LstmClassifier):
    """The class never enters the recurrence, so one pass over a text serves all classes."""

    def __init__(self, vocabulary_size: int, class_count: int, name_size: int = 0, size: int = SIZE) -> None:
        super().__init__(vocabulary_size, class_count, name_size, size)
        self.output = nn.Linear(size, vocabulary_size)
        self.class_output = nn.Parameter(torch.zeros(vocabulary_size, name_size or size))
        self.class_bias = None if name_size else nn.Parameter(torch.zeros(vocabulary_size, class_count))

    def offsets(self) -> Tensor:
        """What each class adds to the logits, [V, C]."""
        offsets = self.class_output @ self.class_vectors.T + self.output.bias[:, None]
        return offsets if self.class_bias is None else offsets + self.class_bias

    def loss(self, batch: Batch, classes: Tensor | None) -> Tensor:
        """The mean loss of a word. Without `classes`, the shared part is a plain language model."""
        states = self.read(shifted(batch.words), batch.is_word)
        if classes is None:
            choice, offsets = torch.ones_like(states[:, :1]), self.output.bias[:, None]
        else:
            choice, offsets = F.one_hot(batch.for_each_word(classes), len(self.class_vectors)), self.offsets()
        inputs, table = torch.cat([states, choice.to(states)], 1), torch.cat([self.output.weight, offsets], 1)
        return -log_softmax_at(inputs, table, batch.words[batch.is_word]).mean()

    def word_scores(self, batch: Batch) -> Tensor:
        """log p(x_t | x_<t, y). Since e^(a+b) = e^a e^b, one product gives every class's normaliser."""
        offsets = self.offsets()
        factors = (offsets - offsets.max(0).values).exp()
        states, words = self.read(shifted(batch.words), batch.is_word), batch.words[batch.is_word]
        scores = []
        for state, word in zip(
            torch.split(states, WORDS_AT_ONCE), torch.split(words, WORDS_AT_ONCE), strict=True
        ):
            shared = (state @ self.output.weight.T).softmax(1)
            scores.append(shared.gather(1, word[:, None]) * factors[word] / (shared @ factors))
        return torch.cat(scores).clamp_min(1e-30).log()


class DiscriminativeLstm(LstmClassifier):
    def __init__(self, vocabulary_size: int, class_count: int, name_size: int = 0, size: int = SIZE) -> None:
        super().__init__(vocabulary_size, class_count, name_size, size)
        self.projection = nn.Linear(size, name_size, bias=False) if name_size else nn.Identity()
        self.class_bias = nn.Parameter(torch.zeros(class_count), requires_grad=not name_size)

    def loss(self, batch: Batch, classes: Tensor) -> Tensor:
        return F.cross_entropy(self.text_scores(batch), classes)

    def word_scores(self, batch: Batch) -> Tensor:
        logits: Tensor = self.projection(self.read(*batch)) @ self.class_vectors.T + self.class_bias
        return logits / batch.for_each_word(batch.is_word.sum(1))[:, None]


@dataclass(eq=False)
class LstmScorer:
    vocabulary: Vocabulary
    is_generative: bool
    class_count: int
    name_size: int
    weights: dict[str, Floats]

    def __post_init__(self) -> None:
        kind = GenerativeLstm if self.is_generative else DiscriminativeLstm
        size = self.weights["embedding.weight"].shape[1]
        with torch.device("meta"):  # Nothing is allocated for sizes that the weights do not bear out.
            self.network = kind(len(self.vocabulary), self.class_count, self.name_size, size).eval()
        self.network.load_state_dict(
            {name: torch.tensor(each) for name, each in self.weights.items()}, assign=True
        )

    @classmethod
    def of(cls, vocabulary: Vocabulary, network: LstmClassifier, name_size: int = 0) -> "LstmScorer":
        weights = {name: each.cpu().numpy().copy() for name, each in network.state_dict().items()}
        return cls(
            vocabulary, isinstance(network, GenerativeLstm), len(network.class_vectors), name_size, weights
        )

    @property
    def networks(self) -> list[nn.Module]:
        return [self.network]

    def scores(self, documents: Documents) -> Floats:
        return sum_words(self.word_scores(documents), with_ends(documents.words))

    def word_scores(self, documents: Documents) -> Floats:
        return score_words(self.network, with_ends(documents.encoded(self.vocabulary)))


@dataclass(eq=False)
class IndependentLstms:
    """A language model for each class, over that class's own words."""

    models: list[LstmScorer]
    word_count: int
    """The words of all classes. The probability of an unknown word is divided among those a model lacks."""

    @property
    def class_count(self) -> int:
        return len(self.models)

    @property
    def networks(self) -> list[nn.Module]:
        return [model.network for model in self.models]

    def scores(self, documents: Documents) -> Floats:
        return sum_words(self.word_scores(documents), with_ends(documents.words))

    def word_scores(self, documents: Documents) -> Floats:
        columns = []
        for model in self.models:
            sentences = with_ends(documents.encoded(model.vocabulary))
            lacked = max(self.word_count - len(model.vocabulary), 0) + 1
            columns.append(
                score_words(model.network, sentences)[:, 0] - np.log(lacked) * (sentences.ids == UNKNOWN)
            )
        return np.stack(columns, axis=1)


@torch.no_grad()
def score_words(network: LstmClassifier, sentences: RaggedIds) -> Floats:
    """[words, C], for sentences that have their ends."""
    scores = np.zeros((len(sentences.ids), len(network.class_vectors)))
    for rows in by_length(sentences.lengths, BATCH_WORDS):
        batch = Batch.of(sentences, rows, network.device)
        places = sentences.offsets[rows, None] + np.arange(batch.words.shape[1])
        scores[places[batch.is_word.cpu().numpy()]] = network.word_scores(batch).cpu().numpy()
    return scores


def sum_words(scores: Floats, sentences: RaggedIds) -> Floats:
    return np.add.reduceat(scores, sentences.offsets[:-1])
