"""How well `check` tells right translations from damaged ones, and training finds misaligned pairs."""

import random
import time

import numpy as np
from sklearn.metrics import roc_auc_score

import fewpair
from benchmarks.common import parser, print_table
from fewpair.common.types import Pair
from fewpair.corpus import read_pairs
from fewpair.translation.checking.check import misaligned

SETS = {
    "bible-en-wal": "pairs.tsv",
    "bible-en-hi": "pairs.tsv",
    "mafand-en-lug": "pairs.tsv",
    "news-tr-en": "pairs-1000.tsv",
    "news-de-en": "pairs-1000.tsv",
}
SHUFFLED_SHARE = 0.05


def main():
    arguments = parser(__doc__)
    arguments.add_argument("--models", help="a folder with a model for each set (default: train them)")
    arguments.add_argument("--split", default="test", choices=["dev", "test"])
    arguments.add_argument("--sets", nargs="+", default=list(SETS), choices=SETS)
    options = arguments.parse_args()
    header = ["Data", "Cut out", "Put in", "Replaced", "Right pairs with words named", "Added words right"]
    print_table(
        [*header, "Pairs a CPU second", "Misaligned: found", "falsely", "in the file as it is"],
        (row(options, name) for name in options.sets),
    )


def row(options, name):
    folder = options.data / name
    if options.models:
        model = fewpair.load(f"{options.models}/{name}")
    else:
        model = fewpair.train(folder / SETS[name], dev=folder / "dev.tsv", seed=1, **unpaired_files(folder))
    test = read_pairs(folder / f"{options.split}.tsv").items[:500]
    *kinds, foreign = zip(
        *(damaged(pair, test, random.Random(seed)) for seed, pair in enumerate(test)), strict=True
    )
    right = fewpair.check(model, test)
    started = time.process_time()
    wrong = [fewpair.check(model, pairs) for pairs in kinds]
    speed = 3 * len(test) / (time.process_time() - started)
    truth = np.repeat([0, 1], len(test))
    areas = [roc_auc_score(truth, [each.doubt for each in right + results]) for results in wrong]
    named = np.mean([bool(each.dropped or each.added) for each in right])
    hits = [word in words for each, words in zip(wrong[1], foreign, strict=True) for word in each.added]
    figures = *(f"{area:.2f}" for area in areas), f"{named:.0%}", f"{np.mean(hits):.0%}", f"{speed:.0f}"
    return name, *figures, *misalignment(read_pairs(folder / SETS[name]).items)


def unpaired_files(folder):
    files = {f"{side}_text": folder / f"{side}.txt" for side in ("source", "target")}
    return {role: path for role, path in files.items() if path.exists()}


def damaged(pair, pairs, generator):
    """A quarter of the target's words cut out, as many of another target put in, both, and those words."""
    words, other = pair.target.split(), generator.choice(pairs).target.split()
    size = max(1, round(len(words) / 4))
    at, start = (generator.randint(0, max(len(each) - size, 0)) for each in (words, other))
    before, foreign = words[:at], other[start : start + size]
    targets = (
        before + words[at + size :],
        before + foreign + words[at:],
        before + foreign + words[at + size :],
    )
    return *(Pair(pair.source, " ".join(each)) for each in targets), " ".join(foreign)


def misalignment(pairs):
    """Some of the pairs get each other's targets."""
    chosen = random.Random(0).sample(range(len(pairs)), round(SHUFFLED_SHARE * len(pairs)))
    shuffled = list(pairs)
    for ours, theirs in zip(chosen, chosen[1:] + chosen[:1], strict=True):
        shuffled[ours] = Pair(pairs[ours].source, pairs[theirs].target)
    found = set(misaligned(shuffled))
    return f"{len(found & set(chosen))} of {len(chosen)}", len(found - set(chosen)), len(misaligned(pairs))


if __name__ == "__main__":
    main()
