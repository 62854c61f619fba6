"""Gives a class without examples something to start from: its name, and the texts that are nearest to it."""

from collections.abc import Sequence

import numpy as np
from sklearn.preprocessing import normalize

from fewpair.compute import Floats
from fewpair.corpus import Labelled
from fewpair.errors import InputError
from fewpair.recipes.classification.discriminative import ridge
from fewpair.recipes.classification.task import Task
from fewpair.recipes.classification.vectors import learn_vectors, read_vectors

SEEDS = 30
SEEDS_OF_A_CLASS = 0.2
"""In a small pool, take at most this part of the texts that an average class has."""


def name_hints(labels: Sequence[str], new_classes: Sequence[str]) -> list[Labelled]:
    """A name is one more example of its class, unless it is a mere code such as 3 or B."""
    return [
        Labelled(label.replace("_", " "), label)
        for label in labels
        if label in new_classes or (any(map(str.isalpha, label)) and len(label.encode(errors="replace")) > 1)
    ]


def word_vectors(task: Task) -> Floats:
    """One row for each word of the task's features."""
    words = task.features.words
    if task.options.vectors is not None:
        return read_vectors(task.options.vectors, words)
    return learn_vectors(task.matrix[task.seen][:, : len(words)], task.options.seed)


def name_vectors(task: Task, vectors: Floats) -> Floats:
    """One row for each class: the mean vector of its name's words, or zero."""
    names = task.matrix[task.names][:, : len(vectors)] @ vectors
    return np.asarray(normalize(task.one_hot(task.names).T @ names))


def seed_new_classes(task: Task) -> None:
    """Turn into hints the unlabelled texts that are near to a new name and far from the known classes."""
    if not len(task.unlabelled):
        if task.options.vectors is None:
            raise InputError(
                "A class without examples is found by its name in --unlabelled text or --vectors."
            )
        return
    vectors, pool = word_vectors(task), task.matrix[task.unlabelled]
    nearness = normalize(pool[:, : len(vectors)] @ vectors) @ name_vectors(task, vectors).T
    known = (pool @ ridge(task.matrix[task.labelled], task.one_hot(task.labelled))).max(axis=1)
    count = int(np.clip(SEEDS_OF_A_CLASS * len(known) / task.class_count, 1, SEEDS))
    is_seed = np.zeros(len(known), bool)
    for name in task.options.new_classes:
        label = task.labels.index(name)
        promise = _standard(nearness[:, label]) - _standard(known)
        seeds = np.argsort(np.where(is_seed, np.inf, -promise), kind="stable")[:count]
        is_seed[seeds], task.classes[task.unlabelled[seeds]] = True, label
    task.hints = np.concatenate([task.hints, task.unlabelled[is_seed]])
    task.unlabelled = task.unlabelled[~is_seed]


def _standard(values: Floats) -> Floats:
    return values / float(values.std() + 1e-9)
