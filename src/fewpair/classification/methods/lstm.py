"""The three LSTM classifiers. They are too slow to cross-validate, so one fold stops and calibrates them."""

from collections.abc import Callable

import numpy as np
import torch
from scipy.special import log_softmax

from fewpair.classification.features.documents import look_up, with_ends
from fewpair.classification.methods.self_training import Fit, self_train
from fewpair.classification.methods.zero_shot import name_vectors, word_vectors
from fewpair.classification.scorers.lstm import (
    Batch,
    DiscriminativeLstm,
    GenerativeLstm,
    IndependentLstms,
    LstmClassifier,
    LstmScorer,
    score_words,
    sum_words,
)
from fewpair.classification.training.stacking import Member, Validated, spread, validate
from fewpair.classification.training.task import Task
from fewpair.common.compute import Floats, Ints
from fewpair.common.errors import InputError
from fewpair.neural.training.likelihood import LengthBatches
from fewpair.neural.training.loop import Trainer, seeded
from fewpair.neural.training.optimiser import Objective
from fewpair.neural.training.options import Schedule, Setup
from fewpair.text.tokens.vocabulary import RaggedIds, Vocabulary

# Tuned constants, measured by `benchmarks.classify_slides`.
VOCABULARY = 5000
MANY_WORDS = 2000  # From here on, the words seen once teach a network what to expect of unknown ones.
ROUNDS = 2
SMOOTHING = 2000.0
NAME_STRENGTH = 3.0
Criterion = Callable[[], float]

BATCH_WORDS = 1500
JUDGED_WORDS = 10_000
EPOCHS = 6
MIN_STEPS, MIN_UNJUDGED_STEPS = 400, 100


def generative_lstm(task: Task) -> Validated:
    rows = np.concatenate([task.splits[0].train, task.unlabelled])
    vocabulary, (names, words) = _vocabulary(task, rows), _names(task)
    with seeded(task.options.seed):
        network = GenerativeLstm(len(vocabulary), task.class_count, names.shape[1])
    texts = encode(task, rows, vocabulary)
    _start_from_frequencies(network, texts)
    if len(task.unlabelled):
        unseen = np.concatenate([task.reserved, task.splits[0].held_out])
        train(task, "shared LSTM", network, texts, None, predicts_texts(task, network, vocabulary, unseen))
    if len(task.unlabelled) > len(task.splits[0].train):  # The few labelled texts could only spoil it.
        for shared in (network.embedding, network.lstm, network.output):
            shared.requires_grad_(False)
    if names.size:  # Even before training, a class favours the words that are near to its name.
        _assign(network.class_output, NAME_STRENGTH * words[look_up(vocabulary.tokens, task.features.words)])
    return _train_shared(task, "generative LSTM", network, vocabulary, names)


def discriminative_lstm(task: Task) -> Validated:
    vocabulary = _vocabulary(task, np.concatenate([task.splits[0].train, task.unlabelled]))
    names, _ = _names(task)
    with seeded(task.options.seed):
        network = DiscriminativeLstm(len(vocabulary), task.class_count, names.shape[1])
    return _train_shared(task, "discriminative LSTM", network, vocabulary, names)


def independent_lstm(task: Task) -> Validated:
    if task.options.new_classes:
        raise InputError("Independent LSTMs share nothing that a class without examples could use. Try auto.")
    held_out = task.splits[0].held_out

    def fit_class(label: int, rows: Ints) -> LstmScorer:
        vocabulary = _vocabulary(task, rows)
        with seeded(task.options.seed):
            network = GenerativeLstm(len(vocabulary), 1)
        network.class_output.requires_grad_(False)
        texts = encode(task, rows, vocabulary)
        _start_from_frequencies(network, texts)
        criterion = predicts_texts(task, network, vocabulary, held_out[task.classes[held_out] == label])
        train(task, f"'{task.labels[label]}' LSTM", network, texts, np.zeros_like(rows), criterion)
        return LstmScorer.of(vocabulary, network)

    def fit(rows: Ints, classes: Ints) -> IndependentLstms:
        models = [fit_class(label, rows[classes == label]) for label in range(task.class_count)]
        return IndependentLstms(models, len(task.documents[rows].vocabulary))

    return _with_self_training(task, "independent LSTMs", fit)


def _train_shared(
    task: Task, name: str, network: LstmClassifier, vocabulary: Vocabulary, names: Floats
) -> Validated:
    if names.size:
        _assign(network.class_vectors, names)

    def fit(rows: Ints, classes: Ints) -> LstmScorer:
        texts = encode(task, rows, vocabulary)
        if isinstance(network, GenerativeLstm) and network.class_bias is not None:
            _assign(network.class_bias, _log_ratios(texts, classes, len(vocabulary), task.class_count))
            network.class_output.data.zero_()
        # Held-out labels lack a new class, so they would stop self-training before it had learned one.
        is_judged = not names.size or len(rows) == len(task.splits[0].train)
        train(
            task,
            name,
            network,
            texts,
            classes,
            tells_classes_apart(task, network, vocabulary) if is_judged else None,
        )
        return LstmScorer.of(vocabulary, network, names.shape[1])

    return _with_self_training(task, name, fit)


def _with_self_training(task: Task, name: str, fit: Fit) -> Validated:
    rows, held_out = task.splits[0]
    scorer = fit(rows, task.classes[rows])
    bias = np.zeros(task.class_count)
    if isinstance(scorer, LstmScorer) and not (scorer.is_generative or scorer.name_size):
        bias -= np.log(np.bincount(task.classes[rows]))  # It has learned the labels' frequencies as a prior.
    members = {name: Member(scorer, bias)}
    if len(task.unlabelled):
        members[f"self-trained {name}"] = self_train(task, rows, task.unlabelled, scorer, fit, ROUNDS)
    return validate(task, members, held_out)


def _vocabulary(task: Task, rows: Ints) -> Vocabulary:
    documents = task.documents[rows]
    return documents.common_words(2 if len(documents.words.ids) >= MANY_WORDS else 1, VOCABULARY)


def _names(task: Task) -> tuple[Floats, Floats]:
    """The vectors of the classes and of the words. They have no columns unless a class lacks examples."""
    if not task.options.new_classes:
        return np.zeros((task.class_count, 0)), np.zeros((0, 0))
    words = word_vectors(task)
    names = name_vectors(task, words)
    noise = np.random.default_rng(task.options.seed).normal(0, words.shape[1] ** -0.5, names.shape)
    return np.where(names.any(axis=1, keepdims=True), names, noise), words


def _start_from_frequencies(network: GenerativeLstm, texts: RaggedIds) -> None:
    counts = np.bincount(texts.ids, minlength=len(network.output.bias)) + 1
    _assign(network.output.bias, np.log(counts / counts.mean()))


def _log_ratios(texts: RaggedIds, classes: Ints, size: int, class_count: int) -> Floats:
    """log p(word | class) / p(word), [V, C]. From zero, gradients take many epochs to find as much."""
    counts = np.zeros((size, class_count))
    np.add.at(counts, (texts.ids, np.repeat(classes, texts.lengths)), 1)
    usual = (counts.sum(axis=1, keepdims=True) + 1) / (counts.sum() + size)
    return np.asarray(np.log((counts / usual + SMOOTHING) / (counts.sum(axis=0) + SMOOTHING)))


def _assign(parameter: torch.Tensor, values: Floats) -> None:
    parameter.data.copy_(torch.from_numpy(values))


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
    texts, truth = encode(task, rows, vocabulary), task.targets(rows)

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
