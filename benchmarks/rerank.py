"""How often `Translator.rerank` puts a reference before damaged copies of it, and the best weights for it."""

import random

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax

import fewpair
from benchmarks.check import damaged
from benchmarks.common import parser, print_table
from fewpair.corpus import read_pairs
from fewpair.translation.checking.rescoring import WEIGHTS

SHOWN = ["total", "direct", "channel", "language_model", "agreement"]


def main():
    arguments = parser(__doc__)
    arguments.add_argument("models", nargs="+", metavar="SET=MODEL", help="such as bible-en-wal=en-wal")
    arguments.add_argument("--split", default="test", choices=["dev", "test"])
    arguments.add_argument("--lines", type=int, default=200)
    options = arguments.parse_args()
    found = {}
    for name, folder in (each.split("=") for each in options.models):
        pairs = read_pairs(options.data / name / f"{options.split}.tsv").items[: options.lines]
        found[name] = scores_of(fewpair.load(folder), pairs)
    rows = ([name, *(f"{share_first(scores[each]):.0%}" for each in SHOWN)] for name, scores in found.items())
    print_table(["Data", *(f"`{each}`" for each in SHOWN)], rows)
    if options.split == "dev":
        print("\nThe weights that fit these sets best:", best_weights(found.values()))


def scores_of(model, pairs):
    """Each score, [pairs, 6]: of the reference, three damaged copies, a jumbled one and another's."""
    pools = []
    for seed, (source, target) in enumerate(pairs):
        generator, words = random.Random(seed), target.split()
        copies = [each.target if each else "" for each in damaged(pairs[seed], pairs, generator)[2:]]
        texts = target, *copies, " ".join(generator.sample(words, len(words))), pairs[seed - 1].target
        pools += [(source, text) for text in texts]
    rows = model.score(pools)
    return {name: np.reshape([row[name] for row in rows], (len(pairs), -1)) for name in rows[0]}


def share_first(scores):
    return np.mean(scores[:, 0] > scores[:, 1:].max(axis=1))


def best_weights(sets):
    features = np.concatenate([np.stack([scores[name] for name in WEIGHTS], axis=-1) for scores in sets])
    best = minimize(
        lambda weights: -log_softmax(features @ weights, axis=1)[:, 0].mean(),
        list(WEIGHTS.values()),
        bounds=[(0, None)] * len(WEIGHTS),
    )
    return dict(zip(WEIGHTS, best.x.round(2).tolist(), strict=True))


if __name__ == "__main__":
    main()
