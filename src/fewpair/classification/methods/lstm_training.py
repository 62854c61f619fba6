"""Hands an LSTM classifier, its texts and a criterion to the training loop."""

from collections.abc import Callable

import numpy as np
import torch
from scipy.special import log_softmax

from fewpair.classification.members import spread
from fewpair.classification.scorers.documents import with_ends
from fewpair.classification.scorers.lstm import score_words, sum_words
from fewpair.classification.scorers.networks import Batch, LstmClassifier
from fewpair.classification.task import Task
from fewpair.common.compute import Ints
from fewpair.neural.training.batches import LengthBatches
from fewpair.neural.training.loop import Trainer
from fewpair.neural.training.optimiser import Objective
from fewpair.neural.training.options import Schedule, Setup
from fewpair.text.vocabulary import RaggedIds, Vocabulary

Criterion = Callable[[], float]

BATCH_WORDS = 1500
JUDGED_WORDS = 10_000
EPOCHS = 6
MIN_STEPS, MIN_UNJUDGED_STEPS = 400, 100


def encode(task: Task, rows: Ints, vocabulary: Vocabulary) -> RaggedIds:
    return with_ends(task.documents[rows].encoded(vocabulary))


def train(
    task: Task,
    name: str,
    network: LstmClassifier,
    texts: RaggedIds,
    classes: Ints | None,
    criterion: Criterion | None,
) -> None:
    """Without `classes`, a generative network learns as a plain language model."""
    batches = LengthBatches(texts.lengths, BATCH_WORDS, task.options.seed)

    def loss(rows: Ints) -> torch.Tensor:
        wanted = None if classes is None else torch.from_numpy(classes[rows]).to(network.device)
        return network.loss(Batch.of(texts, rows, network.device), wanted)  # type: ignore[arg-type]

    check_every = int(np.clip(len(batches), 10, 200))
    schedule = Schedule(
        learning_rate=0.01, warmup=4 * check_every // 10 + 10, check_every=check_every, patience=3
    )
    setup = Setup(task.options.seed, task.options.device)
    fewest = MIN_STEPS if criterion else MIN_UNJUDGED_STEPS
    steps = min(max(EPOCHS * len(batches), fewest), task.options.steps or np.inf)
    Trainer(name, network, [Objective("likelihood", loss)], criterion, schedule, setup).train(
        batches, int(steps)
    )


def tells_classes_apart(task: Task, network: LstmClassifier, vocabulary: Vocabulary) -> Criterion | None:
    """The log-likelihood of held-out labels at the best temperature: steadier than their accuracy."""
    if not len(rows := _few(task, task.splits[0].held_out)):
        return None
    texts, truth = encode(task, rows, vocabulary), task.one_hot(rows)

    def criterion() -> float:
        scores = sum_words(score_words(network, texts), texts)
        scores /= spread(scores)
        return max(
            float((log_softmax(each * scores, axis=1) * truth).sum()) for each in np.geomspace(0.1, 30, 24)
        )

    return criterion


def predicts_texts(
    task: Task, network: LstmClassifier, vocabulary: Vocabulary, rows: Ints
) -> Criterion | None:
    """The log-likelihood of `rows` under the first class."""
    texts = encode(task, _few(task, rows), vocabulary)
    return (lambda: float(score_words(network, texts)[:, 0].sum())) if len(rows) else None


def _few(task: Task, rows: Ints) -> Ints:
    """A check must not cost more than the training between two checks."""
    rows = np.random.default_rng(task.options.seed).permutation(rows)
    return rows[: 1 + np.searchsorted(np.cumsum(task.documents.words.lengths[rows]), JUDGED_WORDS)]
