"""How well `check` tells right translations from damaged ones, and training finds misaligned pairs."""

import random
import re
import time
from pathlib import Path

import numpy as np
from sklearn.metrics import roc_auc_score

import fewpair
from benchmarks.common import parser, print_table
from benchmarks.real_text import unpaired_files
from fewpair.common.types import Pair
from fewpair.corpus import read_aligned, read_pairs
from fewpair.phrase_based.lexicon.dictionary import Dictionary
from fewpair.translation.checking.checker import misaligned
from fewpair.translation.checking.features import Folds

SETS = {
    "bible-en-wal": "pairs.tsv",
    "bible-en-hi": "pairs.tsv",
    "luke-en-pt": None,
    "mafand-en-lug": "pairs.tsv",
    "news-tr-en": "pairs-1000.tsv",
    "news-de-en": "pairs-1000.tsv",
}
SHUFFLED_SHARE = 0.05
NUMBERS = "two three four five six seven eight nine ten twelve twenty forty".split()  # noqa: SIM905
AUXILIARY = re.compile(
    r"\b(?:is|are|was|were|will|would|can|could|should|must|has|had)\b(?!['’]| not?\b| never)"
)


def main():
    arguments = parser(__doc__)
    arguments.add_argument("--models", type=Path, help="a folder in which each set's model is kept")
    arguments.add_argument("--split", default="test", choices=["dev", "test"])
    arguments.add_argument("--sets", nargs="+", default=list(SETS), choices=SETS)
    options = arguments.parse_args()
    tables = list(zip(*(rows(options, name) for name in options.sets), strict=True))
    headers = (
        [
            "Right pairs in doubt",
            "with a reason",
            "Changed number",
            "Swapped name",
            "Added negation",
            "Dropped negation",
        ],
        ["Clause dropped", "Clause added", "Words cut out", "Words put in", "Words replaced"],
        ["Pairs a CPU second", "Misaligned: found", "falsely", "in the file as it is"],
    )
    for header, table in zip(headers, tables, strict=True):
        print_table(["Data", *header], table)
        print()


def data_of(folder, split):
    """The training pairs and the pairs to check. Luke has no dev file, so its last chapters serve."""
    if SETS[folder.name]:
        return read_pairs(folder / SETS[folder.name]).items, read_pairs(folder / f"{split}.tsv").items[:500]
    pairs = read_aligned(folder / "bsb", folder / "pt").items
    return (
        (pairs[:-200], pairs[-200:]) if split == "dev" else (pairs, read_pairs(folder / "test-bsb.tsv").items)
    )


def rows(options, name):
    folder = options.data / name
    pairs, test = data_of(folder, options.split)
    if (saved := options.models and options.models / name) and saved.exists():
        model = fewpair.load(saved)
    else:
        dev = folder / "dev.tsv" if options.split == "test" and SETS[name] else None
        model = fewpair.train(pairs, dev=dev, seed=1, output=saved, **unpaired_files(folder))
    fewpair.check(model, test[:1])
    started = time.process_time()
    right = fewpair.check(model, test)
    speed = len(test) / (time.process_time() - started)
    return (
        [name, *planted_faults(model, test, right, english=int(name.endswith("-en")), pairs=pairs)],
        [name, *areas(model, test, right)],
        [name, f"{speed:.0f}", *misalignment(pairs)],
    )


def planted_faults(model, test, right, english, pairs):
    """Each is planted on the English side. A negation added to a source is one that its target drops."""
    lower = {word for pair in (*pairs, *test) for word in re.findall(r"\b[a-z]+", pair[english])}
    inside = (word for pair in test for word in re.findall(r"(?<=[a-z,] )[A-Z][a-z]{2,}\b", pair[english]))
    names = sorted({word for word in inside if word.lower() not in lower})
    generator = random.Random(0)

    def another(found):
        if found[0].isdigit():
            return str(int(found[0]) + generator.randint(1, 9))
        return generator.choice(
            [each for each in (names if found[0] in names else NUMBERS) if each != found[0]]
        )

    negations = [(r" not\b(?! only)", ""), (AUXILIARY, r"\g<0> not")]
    faults = {
        "Numbers differ": (rf"\b(?:\d+|{'|'.join(NUMBERS)})\b", another),
        "Names differ": (rf"\b(?:{'|'.join(names)})\b", another),
        "Negation added": negations[english],
        "Negation dropped": negations[1 - english],
    }
    cells = [f"{np.mean([each.doubt > 0.5 for each in right]):.1%}"]
    cells.append(f"{np.mean([bool(each.reasons) for each in right]):.0%}")
    for reason, (pattern, replacement) in faults.items():
        changed = ((pair, re.sub(pattern, replacement, pair[english], count=1)) for pair in test)
        wrong = [
            pair._replace(**{Pair._fields[english]: text}) for pair, text in changed if text != pair[english]
        ]
        results = fewpair.check(model, wrong)
        named = np.array([reason in " ".join(each.reasons) for each in results])
        found = named & [each.doubt > 0.5 for each in results]
        cells.append(f"{found.mean():.0%} ({named.mean():.0%}) of {len(found)}")
    return cells


def areas(model, test, right):
    """The AUROC of the doubt, for each kind of damage, against the same pairs undamaged."""
    copies = [damaged(pair, test, random.Random(seed)) for seed, pair in enumerate(test)]
    for kind in zip(*copies, strict=True):
        rows = [row for row, pair in enumerate(kind) if pair]
        doubts = [
            each.doubt
            for each in (*(right[row] for row in rows), *fewpair.check(model, list(filter(None, kind))))
        ]
        yield f"{roc_auc_score(np.repeat([0, 1], len(rows)), doubts):.2f}"


def damaged(pair, pairs, generator):
    """A clause dropped, one added, a quarter of the words cut out, as many put in, and both."""
    words, other = pair.target.split(), generator.choice(pairs).target.split()
    size = max(1, round(len(words) / 4))
    at, start = (generator.randint(0, max(len(each) - size, 0)) for each in (words, other))
    before, foreign, after = words[:at], other[start : start + size], words[at + size :]
    targets = [
        " ".join(each) for each in (before + after, before + foreign + words[at:], before + foreign + after)
    ]
    ours = clauses(pair.target)
    theirs = next(filter(None, (clauses(generator.choice(pairs).target) for _ in pairs)), [])
    clause = generator.choice(ours) if ours else None
    dropped = clause and pair.target.replace(clause, "", 1)
    added = clause and theirs and pair.target.replace(clause, clause + generator.choice(theirs), 1)
    return [target and Pair(pair.source, target) for target in (dropped, added, *targets)]


def clauses(text):
    """Stretches of three words or more that end with a comma or the like, and do not open the text."""
    return [each for each in re.findall(r"(?<=[,;:] )[^,;:]+[,;:] ", text) if len(each.split()) >= 3]


def misalignment(pairs):
    """Some of the pairs get each other's targets."""
    chosen = random.Random(0).sample(range(len(pairs)), round(SHUFFLED_SHARE * len(pairs)))
    shuffled = list(pairs)
    for ours, theirs in zip(chosen, chosen[1:] + chosen[:1], strict=True):
        shuffled[ours] = Pair(pairs[ours].source, pairs[theirs].target)
    found, as_it_is = (set(misaligned(Folds(each, Dictionary()))) for each in (shuffled, pairs))
    return f"{len(found & set(chosen))} of {len(chosen)}", len(found - set(chosen)), len(as_it_is)


if __name__ == "__main__":
    main()
