"""What a model gains from each corrected line, how fast it learns one, and what completion saves."""

import os
import time
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from statistics import fmean, median

import fewpair
from benchmarks.common import parser, print_table
from benchmarks.real_text import real_files
from fewpair.common.types import Pair
from fewpair.corpus import read_pairs
from fewpair.scoring.metrics import headline


def corrected_in_order(model: fewpair.Translator, pairs: Sequence[Pair]) -> tuple[list[str], list[float]]:
    """Each draft, and the CPU seconds of it and of the correction before it."""
    drafts, seconds = [model.translate([pairs[0].source])[0].text], []
    for corrected, (source, _) in pairwise(pairs):
        started = time.process_time()
        model = fewpair.update(model, pairs=[corrected])
        drafts.append(model.translate([source])[0].text)
        seconds.append(time.process_time() - started)
    return drafts, seconds


def keystrokes(model: fewpair.Translator, source: str, wanted: str) -> int:
    """One key accepts the completion's next word. Otherwise the next letter is typed."""
    typed, keys = "", 0
    while typed != wanted:
        offered = model.complete(source, typed)
        word = offered[: offered.find(" ", 1) + 1 or None]
        shared = os.path.commonprefix([word, wanted[len(typed) :]])  # noqa: RUF071
        typed += shared if word and shared.rstrip() == word.rstrip() else wanted[len(typed)]
        keys += 1
    return keys


def lengthened(model: fewpair.Translator, sources: Sequence[str], length: int) -> list[str]:
    """The control: drafts of an unchanged model, with a bonus for each word that makes them as long."""
    system, bonus = model.forward.system, 0.0
    while True:
        weights = system.weights | {"length": system.weights["length"] + bonus}
        longer = replace(model, forward=replace(model.forward, system=replace(system, weights=weights)))
        drafts, bonus = [each.text for each in longer.translate(sources)], bonus + 0.2
        if sum(map(len, drafts)) >= length:
            return drafts


def gain(model: fewpair.Translator, test: Sequence[Pair], typed_lines: int) -> list[object]:
    sources, references = zip(*test, strict=True)
    drafts = corrected_in_order(model, test)[0]
    unchanged, longer = (lengthened(model, sources, length) for length in (0, sum(map(len, drafts))))
    before, control, after = (headline("chrf", each, references) for each in (unchanged, longer, drafts))
    typed = test[:: len(test) // typed_lines]
    saved = 1 - sum(keystrokes(model, *pair) for pair in typed) / sum(len(target) for _, target in typed)
    return [f"{before:.1f}", f"{control:.1f}", f"{after:.1f}", f"**{after - before:+.1f}**", f"{saved:.0%}"]


def carried(model: fewpair.Translator, sources: Sequence[str], are_names: bool) -> list[object]:
    """One word of a draft gets other first letters. Its later uses should get them too, and nothing else.

    The words are the 15 commonest names, or other words of over four letters, that the pairs have too.
    """
    drafts, known = model.translate(sources), {word for source, _ in model.pairs for word in source.split()}
    uses = defaultdict(list)
    for line, (source, draft) in enumerate(zip(sources, drafts, strict=True)):
        for link in draft.links:
            word, written = source[slice(*link.source)], draft.text[slice(*link.output)]
            is_kind = word.istitle() == written.istitle() == are_names and link.source[0] and link.output[0]
            if is_kind and word in known and len(word) > 4 - are_names and len(written) > 4:
                uses[word, written[:4]].append((line, written))
    right = total = changed = read = 0
    for (_, old), ((first, written), *later) in sorted(uses.items(), key=lambda each: -len(each[1]))[:15]:
        new = f"{old[0]}j{old[2:]}" if are_names else "zuj"
        target = drafts[first].text.replace(written, new + written[4:], 1)
        corrected = fewpair.update(model, pairs=[(sources[first], target)])
        later = [(line, word) for line, word in later if line != first]
        lines = sorted({line for line, _ in later} | set(range(first + 1, min(first + 11, len(sources)))))
        texts = dict(zip(lines, corrected.translate([sources[line] for line in lines]), strict=True))
        right += sum(new + word[4:] in texts[line].text for line, word in later)
        changed += sum(each.text.replace(new, old) != drafts[line].text for line, each in texts.items())
        total, read = total + len(later), read + len(lines)
    return [
        "A respelt name" if are_names else "A changed word",
        f"{right} of {total}",
        f"{changed} of {read}",
    ]


if __name__ == "__main__":
    arguments = parser(__doc__)
    arguments.add_argument("table", choices=["gain", "carry", "speed"])
    arguments.add_argument("--model", type=Path, help="one that was trained on this table's data")
    arguments.add_argument("--typed-lines", type=int, default=25, help="test lines to count keystrokes on")
    given = arguments.parse_args()
    folder = given.data / ("news-de-en" if given.table == "speed" else "bible-en-wal")
    files = real_files(folder) | ({"pairs": folder / "pairs-5000.tsv"} if given.table == "speed" else {})
    model = fewpair.load(given.model) if given.model else fewpair.train(**files, seed=1)
    test = read_pairs(folder / "test.tsv").items
    if given.table == "gain":
        header = ["chrF unchanged", "Only longer", "Corrected line by line", "Gain", "Keystrokes saved"]
        print_table(header, [gain(model, test, given.typed_lines)])
    elif given.table == "carry":
        rows = (carried(model, [source for source, _ in test], are_names) for are_names in (True, False))
        print_table(["Correction", "Later uses that follow it", "Verses with another change"], rows)
    else:
        seconds = corrected_in_order(model, test)[1]
        figures = seconds[0], median(seconds[:50]), median(seconds[-50:]), fmean(seconds), max(seconds)
        header = ["The first", "Median of the first 50", "Median of the last 50", "Mean", "The slowest"]
        print_table(header, [[f"{each:.3f}" for each in figures]])
