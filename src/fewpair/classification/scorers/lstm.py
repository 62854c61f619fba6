"""Trained LSTM classifiers, as parts of a model."""

from dataclasses import dataclass

import numpy as np
import torch

from fewpair.classification.scorers.documents import Documents, with_ends
from fewpair.classification.scorers.networks import Batch, DiscriminativeLstm, GenerativeLstm, LstmClassifier
from fewpair.common.compute import Floats
from fewpair.neural.models.padding import by_length
from fewpair.text.vocabulary import UNKNOWN, RaggedIds, Vocabulary

BATCH_WORDS = 4096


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

    def scores(self, documents: Documents) -> Floats:
        return sum_words(self.word_scores(documents), with_ends(documents.words))

    def word_scores(self, documents: Documents) -> Floats:
        return score_words(self.network, with_ends(documents.encoded(self.vocabulary)))


@dataclass(eq=False)
class IndependentLstms:
    """A language model for each class, over that class's own words."""

    models: list[LstmScorer]
    word_count: int
    """Of all classes. A model's chance of an unknown word is divided among the words that it lacks."""

    @property
    def class_count(self) -> int:
        return len(self.models)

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
