"""What a model gains from each corrected line, how fast it learns one, and what completion saves."""

import os
import time
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path
from statistics import median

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


def gain(model: fewpair.Translator, test: Sequence[Pair], typed_lines: int) -> list[object]:
    sources, references = zip(*test, strict=True)
    unchanged = headline("chrf", [each.text for each in model.translate(sources)], references)
    corrected = headline("chrf", corrected_in_order(model, test)[0], references)
    typed = test[:: len(test) // typed_lines]
    saved = 1 - sum(keystrokes(model, *pair) for pair in typed) / sum(len(target) for _, target in typed)
    return [f"{unchanged:.1f}", f"{corrected:.1f}", f"**{corrected - unchanged:+.1f}**", f"{saved:.0%}"]


if __name__ == "__main__":
    arguments = parser(__doc__)
    arguments.add_argument("table", choices=["gain", "speed"])
    arguments.add_argument("--model", type=Path, help="one that was trained on this table's data")
    arguments.add_argument("--typed-lines", type=int, default=25, help="test lines to count keystrokes on")
    given = arguments.parse_args()
    folder = given.data / ("bible-en-wal" if given.table == "gain" else "news-de-en")
    files = real_files(folder) | ({"pairs": folder / "pairs-5000.tsv"} if given.table == "speed" else {})
    model = fewpair.load(given.model) if given.model else fewpair.train(**files, seed=1)
    test = read_pairs(folder / "test.tsv").items
    if given.table == "gain":
        header = ["chrF unchanged", "chrF, corrected line by line", "Gain", "Keystrokes saved"]
        print_table(header, [gain(model, test, given.typed_lines)])
    else:
        seconds = corrected_in_order(model, test)[1]
        row = [f"{each:.3f}" for each in (seconds[0], median(seconds[:50]), median(seconds[-50:]))]
        print_table(
            ["The first", "Median of the first 50", f"Median of the last 50 of {len(seconds):,}"], [row]
        )
