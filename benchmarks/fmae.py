"""The tables of the feature matching auto-encoder's paper, with each rung and each addition as a row."""

import argparse
import tomllib
from collections.abc import Callable, Iterator
from functools import cache, partial
from pathlib import Path
from statistics import mean
from typing import Any

from sacrebleu import corpus_bleu

import fewpair
from benchmarks import style
from benchmarks.common import parser, print_table, training_files
from benchmarks.kept import Row, add_flags, kept
from benchmarks.slides import gain
from benchmarks.unpaired import Cipher, bleu, lines
from fewpair.corpus import read_pairs
from fewpair.neural.training.options import WITH_PAIRS, WITHOUT_PAIRS

Options = dict[str, Any]


def fmae(**matching: Any) -> Options:
    return {"method": "fmae", "matching": matching}


def without(additions: list[str], left_out: str, **matching: Any) -> Options:
    return fmae(additions=[each for each in additions if each != left_out], **matching)


def table(*critics: str, **matching: Any) -> Options:
    return fmae(mapping="table", table_critics=list(critics) or None, **matching)


SAME_OPTIMISER = {"optimiser": "muon", "learning_rate": 0.016, "warmup": 50, "batch_tokens": 750}
ROWS = {
    "auto": {"method": "auto"},
    "latent": {"method": "latent"},
    "latent-matching": {"method": "latent-matching"},
    "cross-aligned": {"method": "cross-aligned"},
    "denoising": {"method": "denoising"},
    "table": table(),
    "table-control": table(penalty=0),
    "windows": table("windows"),
    "windows-clipped": table("windows", table_loss="wasserstein"),
    "attention": table("attention"),
    "attention-clipped": table("attention", table_loss="wasserstein"),
    "fmae": fmae(),
    "fmae-control": fmae(penalty=0),
    "frozen-body": fmae(body_pace=0),
    **{f"without-{each}": without(WITHOUT_PAIRS, each) for each in WITHOUT_PAIRS},
    "literal": fmae(additions=[]),
    "objective": without(WITH_PAIRS, "denoising"),
    "objective-control": without(WITH_PAIRS, "denoising", penalty=0),
    "warm-start": fmae(warm_share=0.7),
    "counts": {"method": "counts", "relation": "cipher"},
    "transformer": {"method": "transformer", "network": SAME_OPTIMISER},
    "twice-the-size": {"method": "transformer", "network": SAME_OPTIMISER | {"width": 184}},
}
OF_WORDS = {"unit": "word", "copy": [], "split_sentences": False}
FOR_CIPHERS = {"layers": 1, "vocabulary": 10_000, "dropout": 0.0, "word_dropout": 0.0}
MOVED = ("the", "a", "very", "my", "this")  # In `moving-ciphers`, each changes places with the next word.
HEADER = ["Steps", "Seconds", "CPU seconds", "Hardware", "Kept"]


def trained(
    given: argparse.Namespace,
    name: str,
    size: int | None,
    data: Options,
    outputs: Callable[[fewpair.Translator, str], list[str]],
) -> Row:
    """A row holds the outputs for the dev and the test lines, so it can be scored anywhere."""
    budget = {"steps": given.steps} if given.steps else {"minutes": given.minutes}

    def run() -> Row:
        options = dict(data)
        for more in ROWS[name], tomllib.loads("\n".join(given.set)):
            for key, value in more.items():
                options[key] = options.get(key, {}) | value if isinstance(value, dict) else value
        model = fewpair.train(
            **options, **budget, seed=given.seed, threads=given.threads, device=given.device
        )
        record = model.describe()
        networks = record["training"].get("networks", {}).values()
        return {
            "steps": " + ".join(f"{each['steps']:,}" for each in networks),
            "kept": f"{record.get('chosen', '')} {record.get('tried', '')} {record.get('checks', '')}",
            "endings": [each["ending"] for each in networks],
            **{split: outputs(model, split) for split in ("dev", "test")},
        }

    return kept(given, [given.table, name, size, budget, given.set, given.seed], run)


def effort(row: Row) -> list[object]:
    return [row[name] for name in ("steps", "seconds", "cpu", "hardware", "kept")]


def translated(sources: dict[str, list[str]], model: fewpair.Translator, split: str) -> list[str]:
    return [each.text for each in model.translate(sources[split])]


def moved(line: str) -> str:
    words, place = line.split(), 0
    while place < len(words) - 1:
        if words[place] in MOVED:
            words[place : place + 2] = words[place + 1], words[place]
            place += 1
        place += 1
    return " ".join(words)


def share_put_back(outputs: list[str], references: list[str]) -> float:
    """Of the words that `moved` moves, those that stand in their own place in the output."""
    return 100 * mean(
        output.split()[place : place + 1] == [word]
        for output, reference in zip(outputs, references, strict=True)
        for place, word in enumerate(reference.split()[:-1])
        if word in MOVED
    )


def cipher_rows(given: argparse.Namespace) -> Iterator[list[object]]:
    """Only `transformer`, the row of supervision, sees pairs. The others select without references."""
    yield ["Method", "Substituted", "BLEU", "Put back", *HEADER]
    folder = given.data / "yelp-cipher"
    plain = {split: lines(folder / f"plain-{split}.txt") for split in ("dev", "test")}
    for rate in given.sizes or [20, 40, 60, 80, 100]:
        cipher = Cipher.read(folder, rate)

        def hidden(texts: list[str], cipher: Cipher = cipher) -> list[str]:
            return cipher.applied(list(map(moved, texts)) if given.table == "moving-ciphers" else texts)

        outputs = partial(translated, {split: hidden(each) for split, each in plain.items()})
        texts = {"source_text": hidden(lines(folder / "plain-b.txt")), "target_text": cipher.plain}
        pairs = {"pairs": list(zip(hidden(cipher.plain), cipher.plain, strict=True))}
        for name in given.rows:
            data = pairs if ROWS[name]["method"] == "transformer" else texts
            row = trained(given, name, rate, data | OF_WORDS | {"network": FOR_CIPHERS}, outputs)
            found, wanted = row[given.split], plain[given.split]
            scores = bleu(found, [wanted]), share_put_back(found, wanted)
            yield [name, f"{rate}%", *(f"{each:.1f}" for each in scores), *effort(row)]


def pair_rows(given: argparse.Namespace) -> Iterator[list[object]]:
    """Each row is compared with the first, so name the control first."""
    yield ["Method", "Pairs", "BLEU", "Over the first row", *HEADER]
    held = {each: read_pairs(given.data / "multi30k-de-en" / f"{each}.tsv").items for each in ("dev", "test")}
    outputs = partial(translated, {split: [pair.source for pair in each] for split, each in held.items()})
    references = [pair.target for pair in held[given.split]]
    for size in given.sizes or [200, 1000]:
        files, first = training_files(given.data, "multi30k-de-en", size), None
        for name in given.rows:
            alone = ROWS[name]["method"] == "transformer"
            row = trained(
                given, name, size, {k: v for k, v in files.items() if not (alone and "text" in k)}, outputs
            )
            found = row[given.split]
            over = gain("bleu", found, first, references) if first else ""
            first = first or found
            yield [name, f"{size:,}", f"{corpus_bleu(found, [references]).score:.1f}", over, *effort(row)]


def style_lines(folder: Path, split: str) -> list[list[list[str]]]:
    """For each style, each line with its references."""
    files = (next(folder.glob(f"{split}-{name}.*")) for name in style.STYLES)
    return [[line.split("\t") for line in lines(file)] for file in files]


def style_rows(given: argparse.Namespace) -> Iterator[list[object]]:
    """Where a file has no references, BLEU is against the input."""
    yield ["Method", *style.HEADER, *HEADER]
    folder = given.data / given.table
    names = (
        ["source", "target"] if given.table == "yelp-style" else [f"train-{each}" for each in style.STYLES]
    )
    texts = [lines(folder / f"{name}.txt") for name in names]

    def outputs(model: fewpair.Translator, split: str) -> list[str]:
        negative, positive = ([row[0] for row in rows] for rows in style_lines(folder, split))
        return [each.text for each in [*model.translate(negative), *model.translate(positive, reverse=True)]]

    @cache
    def judge() -> style.Judge:
        tests = style_lines(folder, given.split)
        sources, *references = map(list, zip(*tests[0], *tests[1], strict=True))
        return style.Judge([[row[0] for row in rows] for rows in tests], references or [sources], texts)

    for name in given.rows:
        row = trained(
            given, name, None, {"source_text": texts[0], "target_text": texts[1]} | OF_WORDS, outputs
        )
        yield [
            name,
            *([""] * len(style.HEADER) if given.unjudged else judge().figures(row[given.split])),
            *effort(row),
        ]


TABLES = {
    "ciphers": cipher_rows,
    "moving-ciphers": cipher_rows,
    "pairs": pair_rows,
    "yelp-style": style_rows,
    "sst-style": style_rows,
}

if __name__ == "__main__":
    arguments = parser(__doc__)
    add_flags(arguments)
    arguments.add_argument("table", choices=TABLES)
    arguments.add_argument("rows", nargs="+", choices=ROWS)
    arguments.add_argument("--sizes", type=int, nargs="+", help="The rates of ciphers, or numbers of pairs.")
    arguments.add_argument("--minutes", type=float, default=10)
    arguments.add_argument("--steps", type=int, help="In place of the minutes.")
    arguments.add_argument("--threads", type=int)
    arguments.add_argument("--seed", type=int, default=0)
    arguments.add_argument("--set", nargs="+", default=[], help="Lines of TOML, such as matching.words=3000.")
    arguments.add_argument("--split", choices=["dev", "test"], default="test", help="The lines to score.")
    arguments.add_argument(
        "--unjudged", action="store_true", help="Only train, as where the judge is missing."
    )
    given = arguments.parse_args()
    rows = TABLES[given.table](given)
    print_table(next(rows), rows)
