"""Whether training's estimates and the confidence come true on the test, with no dev file; and glossing."""

from collections import Counter, defaultdict

import numpy as np

import fewpair
from benchmarks.check import SETS
from benchmarks.common import parser, print_table
from benchmarks.real_text import unpaired_files
from fewpair.corpus import read_pairs
from fewpair.scoring import metrics


def main():
    arguments = parser(__doc__)
    arguments.add_argument("--split", default="test", choices=["dev", "test"])
    arguments.add_argument("--sets", nargs="*", default=["bible-en-wal"], choices=SETS)
    arguments.add_argument("--models", help="a folder to save the models in")
    arguments.add_argument("--no-glossing", action="store_true")
    options = arguments.parse_args()
    header = ["Data", "Held out: chrF", "Less familiar: chrF", "Test: chrF"]
    print_table(
        [*header, "Mean confidence", "Mean sentence chrF", "Correlation"],
        (estimates(options.data / name, options.split, options.models) for name in options.sets),
    )
    if not options.no_glossing:
        print()
        print_table(
            ["Words right", "All", "Seen", "Unseen"], glossing(options.data / "gloss-ntu", options.split)
        )


def estimates(folder, split, models):
    output = models and f"{models}/{folder.name}"
    model = fewpair.train(folder / SETS[folder.name], seed=1, output=output, **unpaired_files(folder))
    sources, references = zip(*read_pairs(folder / f"{split}.tsv").items, strict=True)
    results, dev = model.translate(sources), model.describe()["dev"]
    texts, confidence = [each.text for each in results], [100 * each.confidence for each in results]
    chrf = metrics.sentence_chrf(texts, references)
    figures = dev["chrf"], dev["less_familiar"]["chrf"], metrics.headline("chrf", texts, references)
    figures += np.mean(confidence), chrf.mean()
    return folder.name, *(f"{each:.1f}" for each in figures), f"{np.corrcoef(confidence, chrf)[0, 1]:.2f}"


def glossing(folder, split):
    model = fewpair.train(folder / "pairs.tsv", dev=folder / "dev.tsv", seed=1)
    glosses = defaultdict(Counter)
    for source, target in model.pairs:
        for word, gloss in zip(source.lower().split(), target.split(), strict=True):
            glosses[word][gloss] += 1
    test = read_pairs(folder / f"{split}.tsv").items
    words, wanted = (" ".join(side).split() for side in zip(*test, strict=True))
    seen = np.array([word.lower() in glosses for word in words])
    looked_up = [
        max(found, key=found.get) if (found := glosses.get(word.lower())) else word for word in words
    ]
    ours = [word for each in model.translate([source for source, _ in test]) for word in each.text.split()]
    for name, outputs in ("Each word's commonest gloss, or else the word", looked_up), ("fewpair", ours):
        right = np.array([output == gloss for output, gloss in zip(outputs, wanted, strict=True)])
        yield name, *(f"{100 * each.mean():.1f}" for each in (right, right[seen], right[~seen]))


if __name__ == "__main__":
    main()
