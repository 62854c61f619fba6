"""Stacking: cross-validates a method's members, and weighs them by the likelihood of held-out labels.

A handful of labels cannot choose between members, so the weights start from each member's preference and
move as far as the evidence takes them. With many labels that leads from generative to discriminative.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, log_softmax, logit

from fewpair.classification.decision import DecisionRule, cross_entropy
from fewpair.classification.scorers import ClassScorer
from fewpair.classification.scores import overlaps
from fewpair.classification.training.task import FOLD_POOL, NO_LABEL, Task
from fewpair.common.compute import Floats, Ints
from fewpair.common.progress import task as announce

# Tuned constants, measured by `benchmarks.classify accuracy`.
USUAL_TOTAL = 2.0
"""The sum of the weights, for scores with a spread of 1."""
TOTAL_DEVIATION, SHARE_DEVIATION, BIAS_DEVIATION = 1.0, 0.8, 0.2
"""The widths of normal priors on the logs of that sum and of each member's share, and on the biases."""
MULTI_LABEL_BIAS_DEVIATION = 1.5
SHOWS_SHARES = 5
"""From so many texts a class on, a sample says something of the classes' shares."""


class Member(NamedTuple):
    """`scale × scores + bias` stands for log p(x | y): it leaves the prior out."""

    scorer: ClassScorer
    bias: Floats
    scale: float = 1.0
    is_self_trained: bool = False
    preference: float = 1.0
    """Its relative weight before any held-out label is seen."""

    @classmethod
    def self_trained(
        cls, scorer: ClassScorer, pool_scores: Floats, bias: Floats, prior: Floats, preference: float = 1.0
    ) -> "Member":
        """Scaled by its spread over the pool, which is smaller in the folds than afterwards."""
        scale = 1 / spread(pool_scores + bias)
        return cls(scorer, scale * (bias - np.log(prior)), scale, True, preference)

    def scores(self, task: Task, rows: Ints) -> Floats:
        return self.scale * task.scores(self.scorer, rows) + self.bias


Members = dict[str, Member]
Learner = Callable[[Task, Ints, Ints], Members]
"""Learns from the given labelled and unlabelled rows."""


class Validated(NamedTuple):
    members: Members
    held_out: Ints
    scores: dict[str, Floats]
    """Each member's scores of the held-out rows."""
    pool_scores: dict[str, Floats]
    """The same members' scores of the task's `compared` rows."""
    reserved_scores: dict[str, Floats]
    """Their mean scores of its `reserved` rows."""


def fold_pools(task: Task) -> list[tuple[Ints, Ints]]:
    """For each fold, the unlabelled rows that it learns from, and those that it scores unseen."""
    pool = task.unlabelled[:FOLD_POOL]
    parts = np.array_split(task.compared, max(len(task.splits), 2))  # A lone fold must learn from some too.
    return [(pool[~np.isin(pool, part)], part) for part in parts[: len(task.splits)]]


def cross_validate(task: Task, learn: Learner) -> Validated:
    """Score each fold, and then learn from all the labels. A dev file takes the place of the folds."""
    if len(task.dev) or not len(task.splits[0].held_out):
        with announce("Training"):
            return validate(task, learn(task, task.labelled, task.unlabelled), task.dev)
    held, pool, reserved = [], [], []
    title = "Cross-validating " + ("with unlabelled text" if len(task.unlabelled) else "on labels alone")
    with announce(title, len(task.splits) + 1) as advance:
        for split, (seen, compared) in zip(task.splits, fold_pools(task), strict=True):
            members = learn(task, split.train, seen)
            reserved.append(_scores(task, members, task.reserved))
            held.append(_scores(task, members, split.held_out))
            pool.append(_scores(task, members, compared))
            advance(1)
        members = learn(task, task.labelled, task.unlabelled)
    scores, pool_scores = (
        {name: np.concatenate([fold[name] for fold in folds]) for name in members} for folds in (held, pool)
    )
    on_reserved = {name: np.mean([fold[name] for fold in reserved], axis=0) for name in members}
    rows = np.concatenate([split.held_out for split in task.splits])
    return Validated(members, rows, scores, pool_scores, on_reserved)


def validate(task: Task, members: Members, held_out: Ints) -> Validated:
    scores = (_scores(task, members, rows) for rows in (held_out, task.compared, task.reserved))
    return Validated(members, held_out, *scores)


def _scores(task: Task, members: Members, rows: Ints) -> dict[str, Floats]:
    return {name: member.scores(task, rows) for name, member in members.items()}


def spread(scores: Floats) -> float:
    """The usual distance of a class's score from the mean of its row."""
    return float(np.sqrt(scores.var(axis=1).mean())) + 1e-6 if len(scores) else 1.0


class Stack(NamedTuple):
    weights: dict[str, float]
    bias: Floats
    shares: dict[str, float]
    """Each member's part in the decision."""
    logits: Floats
    """The logits of the held-out rows."""
    pool_logits: Floats
    """The logits that the folds' models give the task's `compared` rows."""
    reserved_logits: Floats
    """Their mean logits for its `reserved` rows."""
    rule: DecisionRule
    """The rule that suits those logits."""
    importance: Floats
    """The weight of each held-out row, which brings the classes there to the prior."""
    overlaps: Floats
    """For each held-out row, the overlap of its predicted and its true labels."""

    def accuracy(self, importance: Floats) -> float | None:
        return 100 * float(np.average(self.overlaps, weights=importance)) if len(importance) else None


def is_clearly_worse(stack: Stack, other: Stack) -> bool:
    """Whether `stack` loses to `other` by more than a standard error, on the same held-out rows."""
    losses = stack.importance * (other.overlaps - stack.overlaps)
    return bool(losses.sum() > np.sqrt(losses @ losses))


def weigh(task: Task, validated: Validated, bias_deviation: float = BIAS_DEVIATION) -> Stack:
    names = list(validated.members)
    if task.options.new_classes:  # Held-out labels lack those, and would favour members that never give them.
        names = [name for name in names if validated.members[name].is_self_trained] or names
    spreads = np.array([spread(validated.scores[name]) for name in names])
    scores, *unlabelled = (
        np.stack([each[name] - each[name].mean(axis=1, keepdims=True) for name in names], axis=2) / spreads
        for each in (validated.scores, validated.pool_scores, validated.reserved_scores)
    )  # [rows, C, members]
    truth, multi_label = task.targets(validated.held_out), task.options.multi_label
    importance = task.weights[validated.held_out].astype(float)
    usual_bias = logit(task.rates) if multi_label else np.log(task.prior)
    if not multi_label:
        importance *= truth @ (task.prior / np.maximum(importance @ truth, 1e-12))
        importance *= len(truth) / max(importance.sum(), 1e-12)
    preferences = np.log([validated.members[name].preference for name in names])
    centre = np.concatenate([[np.log(USUAL_TOTAL)], preferences, usual_bias])
    deviations = np.repeat(
        [TOTAL_DEVIATION, SHARE_DEVIATION, MULTI_LABEL_BIAS_DEVIATION if multi_label else bias_deviation],
        [1, len(names), task.class_count],
    )

    def unpack(point: Floats) -> tuple[float, Floats, Floats]:
        total, shares, bias = np.split(centre + deviations * point, [1, 1 + len(names)])
        return float(np.exp(total[0])), np.exp(log_softmax(shares)), bias

    def loss(point: Floats) -> tuple[float, Floats]:
        total, shares, bias = unpack(point)
        losses, errors = cross_entropy(scores @ (total * shares) + bias, truth, multi_label)
        errors *= importance[:, None]
        by_member = total * shares * np.tensordot(errors, scores)
        gradient = np.concatenate(
            [[by_member.sum()], by_member - shares * by_member.sum(), errors.sum(axis=0)]
        )
        return float(point @ point / 2 + importance @ losses), point + deviations * gradient

    point = np.zeros(len(centre))
    if len(truth):
        point = minimize(loss, point, jac=True, method="L-BFGS-B", bounds=[(-15, 15)] * len(point)).x
    total, shares, bias = unpack(point)
    logits, pool_logits, reserved_logits = (
        (each @ (total * shares) + bias)[:, : task.label_count] for each in (scores, *unlabelled)
    )
    given = truth[:, : task.label_count] > 0
    if multi_label:
        rule = DecisionRule.for_f1(expit(logits), given, NO_LABEL in task.labels)
    else:
        rule = rule_for(task, np.concatenate([logits, pool_logits]))
    return Stack(
        weights=dict(zip(names, (total * shares / spreads).tolist(), strict=True)),
        bias=bias,
        shares=dict(zip(names, shares.tolist(), strict=True)),
        logits=logits,
        pool_logits=pool_logits,
        reserved_logits=reserved_logits,
        rule=rule,
        importance=importance,
        overlaps=overlaps(given, rule.choose(rule.probabilities(logits))),
    )


def rule_for(task: Task, logits: Floats) -> DecisionRule:
    """The rule of a model that gives one label a text, and gives these logits to typical texts."""
    if task.matches_prior and len(logits) >= SHOWS_SHARES * task.class_count:
        return DecisionRule.matching(logits, task.prior)
    return DecisionRule()
