"""Gives a class without examples something to start from: its name, and the texts that are nearest to it."""

from collections.abc import Sequence
from itertools import islice
from pathlib import Path

import numpy as np
from sklearn.preprocessing import normalize
from sklearn.utils.extmath import randomized_svd

from fewpair.classification.features.columns import Matrix
from fewpair.classification.features.documents import Documents, look_up
from fewpair.classification.methods.discriminative import ridge
from fewpair.classification.options import ClassifierOptions
from fewpair.classification.training.task import Task
from fewpair.common.compute import Floats, Ints
from fewpair.common.errors import InputError
from fewpair.common.progress import log
from fewpair.corpus import Labelled
from fewpair.text.tokens.vocabulary import RESERVED, Vocabulary
from fewpair.text.vectors import centred, entries, read_vectors

# Tuned constants, measured by `benchmarks.classify new_classes`.
SEEDS = 30
SEEDS_OF_A_CLASS = 0.2
"""In a small pool, take at most this part of the texts that an average class has."""
DIMENSIONS = 100
COMMON_WORDS, RELATED_WORDS = 30_000, 30


def name_hints(labels: Sequence[str], options: ClassifierOptions) -> list[Labelled]:
    """A name is one more example of its class, with its description, unless it is a mere code such as 3."""
    hints = []
    for label in labels:
        is_word = any(map(str.isalpha, label)) and len(label.encode(errors="replace")) > 1
        name, description = label.replace("_", " "), options.classes.get(label)
        if description:
            hints.append(Labelled(f"{name}: {description}" if is_word else description, label))
        elif is_word or label in options.new_classes:
            hints.append(Labelled(name, label))
    return hints


def related_hints(options: ClassifierOptions) -> list[Labelled]:
    """For each new class, a text of the words that the file of vectors puts near to its name."""
    hints = []
    for name in options.new_classes if options.vectors else ():
        words = Documents.of([name.replace("_", " ")]).common_words().tokens[len(RESERVED) :]
        if options.vectors and (related := related_words(options.vectors, words)):
            hints.append(Labelled(" ".join(related), name))
        else:
            log.warning("%s has no vector for the name '%s'. Try a commoner word.", options.vectors, name)
    return hints


def word_vectors(task: Task) -> Floats:
    """One row for each word of the task's features."""
    if task.options.vectors is not None:
        return read_vectors(task.options.vectors, task.features.words)
    return learn_vectors(_words(task, task.seen), task.options.seed)


def name_vectors(task: Task, vectors: Floats) -> Floats:
    """One row for each class: the mean vector of its name's words, or zero."""
    rows = task.names[np.unique(task.classes[task.names], return_index=True)[1]]
    return np.asarray(normalize(task.targets(rows).T @ (_words(task, rows) @ vectors)))


def seed_new_classes(task: Task) -> None:
    """Turn into hints the unlabelled texts that are near to a new name and far from the known classes."""
    if not len(task.unlabelled):
        if task.options.vectors is None and not task.encoder and not task.options.classes:
            raise InputError(
                "A class without examples is found by its name, in --unlabelled text or --vectors, "
                "or by a --pretrained encoder."
            )
        log.warning("Without --unlabelled text, only the clearest cases of a new class will be found.")
        return
    if task.encoder:
        pool = task.matrix[task.sample]
        nearness = task.embed(task.sample) @ task.embed(task.names).T @ task.targets(task.names)
    else:
        vectors, pool = word_vectors(task), task.matrix[task.unlabelled]
        nearness = normalize(_words(task, task.unlabelled) @ vectors) @ name_vectors(task, vectors).T
    if not task.encoder and task.options.classes:  # A description shares words with its texts.
        nearness = _standard(nearness) + _standard(
            (pool @ task.matrix[task.names].T) @ task.targets(task.names)
        )
    known = (pool @ ridge(task.matrix[task.labelled], task.targets(task.labelled))).max(axis=1)
    count = int(np.clip(SEEDS_OF_A_CLASS * len(known) / task.class_count, 1, SEEDS))
    is_seed = np.zeros(len(known), bool)
    for name in task.options.new_classes:
        label = task.labels.index(name)
        rivals = known if len(task.labelled) else np.delete(nearness, label, axis=1).max(axis=1)
        promise = _standard(nearness[:, label]) - _standard(rivals)
        seeds = np.argsort(np.where(is_seed, np.inf, -promise), kind="stable")[:count]
        is_seed[seeds], task.classes[task.unlabelled[seeds]] = True, label
        task.indicators[task.unlabelled[seeds], label] = True
    seeds = np.flatnonzero(is_seed)
    task.hints = np.concatenate([task.hints, task.unlabelled[seeds]])
    task.unlabelled = np.delete(task.unlabelled, seeds)


def _words(task: Task, rows: Ints) -> Matrix:
    return task.matrix[rows][:, task.features.blocks["words"]]


def _standard(values: Floats) -> Floats:
    return values / float(values.std() + 1e-9)


def learn_vectors(texts: Matrix, seed: int) -> Floats:
    """Latent semantic analysis of a matrix of texts by words. One row a word, of unit length."""
    _, _, axes = randomized_svd(texts, min(DIMENSIONS, *texts.shape), n_iter=3, random_state=seed % 2**32)
    return centred(axes.T * (texts.sum(axis=0) > 0)[:, None])


def related_words(path: Path, name: list[str]) -> list[str]:
    """The common words that are nearest to the words of a name, nearest first."""
    words = Vocabulary.of([name, [word for _, word, _ in islice(entries(path), COMMON_WORDS)]])
    vectors = read_vectors(path, words)
    nearness = vectors @ vectors[look_up(name, words)].sum(axis=0)
    return [words.tokens[index] for index in np.argsort(-nearness)[:RELATED_WORDS] if nearness[index] > 0]
