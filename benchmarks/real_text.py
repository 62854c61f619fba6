"""Drafts of real text by default training: their quality, what they invent, and what becomes of new names."""

import time
from collections.abc import Iterator
from pathlib import Path

import fewpair
from benchmarks.common import parser, print_table
from fewpair.corpus import read_references

SETS = ["bible-en-wal", "bible-en-hi", "mafand-en-lug", "news-tr-en", "news-de-en"]


def real_files(folder: Path) -> dict[str, Path]:
    pairs = next(each for each in (folder / "pairs.tsv", folder / "pairs-1000.tsv") if each.exists())
    return {"pairs": pairs, "dev": folder / "dev.tsv"} | unpaired_files(folder)


def unpaired_files(folder: Path) -> dict[str, Path]:
    texts = {"source_text": folder / "source.txt", "target_text": folder / "target.txt"}
    return {role: path for role, path in texts.items() if path.exists()}


def rows(data: Path, names: list[str], with_lexicon: bool, keep: Path | None) -> Iterator[list[object]]:
    for name in names:
        folder, started = data / name, time.process_time()
        lexicon = folder / "lexicon.tsv" if with_lexicon else None
        if lexicon and not lexicon.exists():
            continue
        title = f"{name}-lexicon" if lexicon else name
        model = fewpair.train(
            **real_files(folder), lexicon=lexicon, seed=1, threads=1, output=keep and keep / title
        )
        seconds = time.process_time() - started
        scores = fewpair.evaluate(model, folder / "test.tsv").scores
        test = read_references(folder / "test.tsv").items
        written = sum(len(each.text) for each in model.translate([row.source for row in test]))
        length = written / sum(len(row.references[0]) for row in test)
        names_found = "new_names_right" in scores and "-de-" not in name  # German capitalises every noun.
        yield [
            title,
            f"{scores['bleu']:.1f}",
            f"**{scores['chrf']:.1f}**",
            f"{scores['excess_words']:.1f}%",
            f"{length:.0%}",
            f"{scores['new_names_right']:.0f}% / {scores['new_names_wrong']:.0f}%" if names_found else "",
            model.describe()["chosen"].partition(", with ")[2],
            f"{seconds:.0f}",
        ]


if __name__ == "__main__":
    arguments = parser(__doc__)
    arguments.add_argument("sets", nargs="*", default=SETS, help="only these data sets")
    arguments.add_argument("--lexicon", action="store_true", help="with each set's word list")
    arguments.add_argument("--keep", type=Path, help="a folder to save the models in")
    given = arguments.parse_args()
    header = [
        "Data",
        "BLEU",
        "chrF",
        "Excess words",
        "Length",
        "New names right / wrong",
        "Chosen",
        "CPU seconds",
    ]
    print_table(header, rows(given.data, given.sets, given.lexicon, given.keep))
