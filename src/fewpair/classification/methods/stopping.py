"""How long EM should run.

Its first rounds spread the labels to related words. After that it slides towards the pool's own clusters,
which is good if the classes are those clusters, as topics often are, and bad if not, as with sentiment.
"""

from copy import copy
from functools import cached_property

import numpy as np
from sklearn.preprocessing import normalize

from fewpair.classification.members import VALIDATION_POOL
from fewpair.classification.methods.bayes import Round, after, expectation_maximisation
from fewpair.classification.task import Task
from fewpair.common.compute import Floats, Ints

EARLY, LATE = 2, 14
CLUSTERED = 0.6
"""The classes are taken for clusters if late EM makes at most this share of the errors of labels alone."""


class StoppedEm:
    def __init__(self, task: Task) -> None:
        self._task = task
        self._runs: dict[tuple[bytes, int], tuple[Round, Round]] = {}  # Validation asks for them again.

    def run(self, rows: Ints, pool: Ints) -> Round:
        is_late = self.classes_are_clusters
        if known := self._runs.pop((rows.tobytes(), len(pool)), None):
            return known[is_late]
        rounds = expectation_maximisation(self._task, rows, pool, self._task.prior)
        return after(rounds, 1 + (LATE if is_late else EARLY))

    def run_focused(self, rows: Ints, pool: Ints, weights: Floats) -> Round:
        """Start again, stressing the features that `weights` found telling, so other topics pull less."""
        focused = copy(self._task)
        focused.matrix = self._task.matrix.copy()
        focused.matrix.data *= np.sqrt(weights.std(axis=1))[focused.matrix.indices]
        normalize(focused.matrix, copy=False)
        return after(expectation_maximisation(focused, rows, pool, focused.prior), 1 + EARLY)

    @cached_property
    def classes_are_clusters(self) -> bool:
        """A few held-out labels cannot tell early EM from late, but they do show a gain this large."""
        task, pool = self._task, self._task.unlabelled[:VALIDATION_POOL]
        if task.options.new_classes:  # Such a class has to be found as a cluster, and that takes time.
            return True
        errors = np.zeros(2)
        for rows, held_out in task.splits:
            rounds = expectation_maximisation(task, rows, pool, task.prior)
            first, early, late = next(rounds), after(rounds, EARLY), after(rounds, LATE - EARLY)
            self._runs[rows.tobytes(), len(pool)] = early, late
            for index, state in enumerate((first, late)):
                guesses = (task.matrix[held_out] @ state.weights + state.bias).argmax(axis=1)
                errors[index] += np.count_nonzero(guesses != task.classes[held_out])
        return bool(errors[1] <= CLUSTERED * errors[0])
