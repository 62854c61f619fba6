"""What each repair and each guard earns: the dev lines are translated with one switched off at a time.

A guard on phrases is switched off while the table is estimated again, and the weights stay. Each cell has the
change of chrF, and in brackets the lines that change. The last table tags some words of each line.
"""

import random
import re
import tempfile
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from unittest.mock import patch

from sacrebleu.metrics import CHRF

import fewpair
from benchmarks.common import parser, print_table
from fewpair.common.types import Pair
from fewpair.phrase_based.decoder import sources
from fewpair.phrase_based.training import filters
from fewpair.scoring.protocols import LearnsFromPairs, with_parts
from fewpair.text.restoring import passes

TAG = re.compile("</?b>")


def sets(data):
    """For each name, the keywords of training and the dev pairs."""

    def rows(path):
        return [line.split("\t")[:2] for line in path.read_text(encoding="utf-8").splitlines()]

    def aligned(folder):
        sides = ((folder / f"{code}.txt").read_text(encoding="utf-8").splitlines() for code in ("en", "gl"))
        return list(zip(*sides, strict=True))

    for name, pairs in [
        ("bible-en-wal", "pairs.tsv"),
        ("bible-en-hi", "pairs.tsv"),
        ("news-de-en", "pairs-1000.tsv"),
        ("multi30k-de-en", "pairs-1000.tsv"),
        ("tatoeba-zh-en", "pairs-1000.tsv"),
    ]:
        yield name, {"pairs": data / name / pairs}, rows(data / name / "dev.tsv")
    strings = aligned(data / "apps-gl" / "train")
    yield "apps-gl", {"pairs": [pair for at, pair in enumerate(strings) if at % 4]}, strings[::4]


@contextmanager
def without(table, name):
    """The others keep their order."""
    with patch.dict(table, {name: lambda *_: None} if table is passes.REPAIRS else {}):
        if table is not passes.REPAIRS:
            del table[name]
        yield


def drafts(model, lines):
    return [each.text for each in model.translate(lines)]


def rebuilt(model):
    pairs = [Pair(*pair) for pair in model.pairs]
    system = with_parts(model.forward.system, LearnsFromPairs, lambda part: part.with_pairs(pairs))
    return replace(model, forward=replace(model.forward, system=system))


def switched_off(model, lines):
    """The name of each repair and guard, and the drafts without it."""
    for name in passes.REPAIRS:
        with without(passes.REPAIRS, name):
            yield f"Repair: {name}", drafts(model, lines)
    for name in list(filters.PHRASE_FILTERS):
        with without(filters.PHRASE_FILTERS, name):
            yield f"Phrases: {name}", drafts(rebuilt(model), lines)
    with patch.object(sources, "NUMBER", "no form has a space"):
        yield "Guesses: none after a number", drafts(model, lines)


def tagged(line, generator):
    """With a tag around one to three words."""
    words = list(re.finditer(r"(?<!\S)[^\W\d]+(?=[,.;:!?]?(?:\s|$))" if " " in line else r"\w", line))
    if not words:
        return line
    first = generator.randrange(len(words))
    start, end = words[first].start(), words[min(first + generator.randrange(3), len(words) - 1)].end()
    return f"{line[:start]}<b>{line[start:end]}</b>{line[end:]}"


def main(data, work):
    effects, markup, names = {}, [], []
    for name, training, dev in sets(data):
        if not (work / name).exists():
            fewpair.train(**training, method="counts", seed=1, threads=1, output=work / name)
        model, (lines, references) = rebuilt(fewpair.load(work / name)), zip(*dev, strict=True)
        metric, usual = CHRF(references=[references]), drafts(model, lines)
        score = metric.corpus_score(usual, None).score
        names.append(name)
        for switch, found in switched_off(model, lines):
            changed = sum(one != other for one, other in zip(usual, found, strict=True))
            change = metric.corpus_score(found, None).score - score
            effects.setdefault(switch, []).append(f"{change:+.2f} ({changed})")
        generator = random.Random(0)
        bare = [TAG.sub("", text) for text in drafts(model, [tagged(line, generator) for line in lines])]
        same = sum(one == other for one, other in zip(usual, bare, strict=True)) / len(lines)
        markup.append(
            [name, len(lines), f"{score:.1f}", f"{metric.corpus_score(bare, None).score:.1f}", f"{same:.0%}"]
        )
    print_table(["Switched off", *names], ([switch, *cells] for switch, cells in effects.items()))
    print()
    print_table(["Set", "Lines", "chrF", "chrF with a tag", "The same draft"], markup)


if __name__ == "__main__":
    arguments = parser(__doc__)
    arguments.add_argument("--keep", type=Path, help="a folder for the models, which a later run reuses")
    given = arguments.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        main(given.data, given.keep or Path(folder))
