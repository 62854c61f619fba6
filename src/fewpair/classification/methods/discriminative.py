"""Linear models that learn p(y | x) directly, from labels alone or from a teacher's guesses too."""

import warnings

import numpy as np
from scipy.sparse import csr_array, hstack
from sklearn.exceptions import ConvergenceWarning
from sklearn.svm import LinearSVC

from fewpair.classification.decision import match_prior
from fewpair.classification.features.columns import Matrix
from fewpair.classification.methods.bayes import Round
from fewpair.classification.training.task import Task
from fewpair.common.compute import Floats, Ints

# Tuned constants, measured by `benchmarks.classify accuracy`.
GRADIENT_STEPS, LATENT_STEPS = 5, 20
RIDGE = 1.0
DUAL_ROWS = 1500  # Up to here, solving for a weight a text is quicker than conjugate gradients.
SHARPNESS = 10.0
"""From fitted posteriors, which lie between 0 and 1, to logits."""


def support_vector_machine(task: Task, rows: Ints) -> tuple[Floats, Floats]:
    """Weights and bias. Classes count alike, since the prior is added later."""
    rows = np.concatenate([rows, task.hints])
    machine = LinearSVC(dual=True, tol=0.1, class_weight="balanced", random_state=task.options.seed % 2**32)
    with warnings.catch_warnings():
        # Validation judges an unfinished fit like any other, and few examples a class is our normal case.
        warnings.simplefilter("ignore", ConvergenceWarning)
        warnings.filterwarnings("ignore", "The number of unique classes")
        machine.fit(task.matrix[rows], task.classes[rows], task.weights[rows])
    signs = np.array([-1, 1]) if task.class_count == 2 else 1
    return machine.coef_.T * signs, machine.intercept_ * signs


def student(task: Task, rows: Ints, pool: Ints, posteriors: Floats) -> Round:
    """Ridge regression on a teacher's posteriors of the pool.

    Naive Bayes counts related words as separate evidence, and so drifts towards the largest topics, whether
    or not they are the classes. Least squares does not.
    """
    rows = np.concatenate([rows, task.hints])
    texts = task.matrix[np.concatenate([rows, pool])]
    targets = np.concatenate([task.targets(rows), posteriors]) - task.prior.astype(np.float32)
    weights = SHARPNESS * ridge(texts, targets, importance=task.weights[np.concatenate([rows, pool]), None])
    logits = (texts @ weights)[len(rows) :]
    return Round(weights, logits, *match_prior(logits, task.prior))


def latent_ridge(task: Task, rows: Ints) -> Floats:
    """The weights of ridge regression on the labels, through the features that all the texts suggest."""
    rows = np.concatenate([rows, task.hints])
    (sparse, dense), targets = task.latent.expand(task.matrix[rows]), balanced_targets(task, rows)
    if len(rows) > DUAL_ROWS:
        texts = hstack([sparse, csr_array(dense)], "csr")
        return task.latent.fold(ridge(texts, targets, LATENT_STEPS, task.weights[rows, None]))
    gram = (sparse @ sparse.T).toarray() + dense @ dense.T + np.diag(RIDGE / task.weights[rows])
    dual = np.linalg.solve(gram, targets)
    return task.latent.fold(np.concatenate([sparse.T @ dual, dense.T @ dual]))


def balanced_targets(task: Task, rows: Ints) -> Floats:
    """Each class's indicator, centred, and scaled so that a rare class is not drowned."""
    targets = task.targets(rows)
    return np.asarray((targets - targets.mean(axis=0)) / np.sqrt(targets.mean(axis=0) + 1 / len(rows)))


def ridge(
    texts: Matrix, targets: Floats, steps: int = GRADIENT_STEPS, importance: Floats | float = 1.0
) -> Floats:
    """A few steps of conjugate gradients, for all classes at once: scikit-learn takes one class at a time."""
    residual = texts.T @ (importance * targets)
    weights, direction, error = np.zeros_like(residual), residual.copy(), _dots(residual, residual)
    for _ in range(steps):
        image = texts.T @ (importance * (texts @ direction)) + RIDGE * direction
        step = error / _dots(direction, image)
        weights += step * direction
        residual -= step * image
        previous, error = error, _dots(residual, residual)
        direction = residual + error / previous * direction
    return np.asarray(weights)


def _dots(left: Floats, right: Floats) -> Floats:
    return np.asarray(np.einsum("fc,fc->c", left, right) + 1e-12)
