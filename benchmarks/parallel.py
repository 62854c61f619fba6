"""Drafts from one source and from all that a team has, by default training, beside fine-tuned NLLB."""

import json
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from sacrebleu import BLEU, CHRF

import fewpair
from benchmarks.common import FEWPAIR, as_flags, measure, parser, print_table
from benchmarks.real_text import real_files
from fewpair.common.mapped import evenly
from fewpair.evaluation.faithfulness import excess_words
from fewpair.scoring.overlap import plain_words
from fewpair.text.protected import find_spans, hidden

UNRELATED = ["eus", "ukr", "lav", "ewe", "quw"]
# The main source, the target, and the other sources of each row. A set has one model, with all of them.
SETS = {
    "apps-gl": ("en", "gl", [["es"], ["es", "pt", "it"]]),
    "ebible-cwe": ("swhonen", "cwe", [["swh1850", "swhulb", "vid", "kdc", "ruf"]]),
    "ebible-zat": ("sparvg", "zatNTps", [["spapddpt", "spabes", "zadNT", "zarNT"]]),
    "bible-en-wal": ("en", "wal", [UNRELATED, [*UNRELATED, "gof"]]),
}
MARKED_LINES, SAMPLE = 150, 500


class Files(NamedTuple):
    training: list[str | Path]
    test: dict[str, Path]
    """The file of each language."""


def files_of(folder: Path, work: Path) -> Files:
    main, target, rows = SETS[folder.name]
    if (folder / "train").is_dir():
        train, test = ({path.stem: path for path in (folder / part).iterdir()} for part in ("train", "test"))
        flags = (["--parallel", f"{name}={train[name]}"] for name in rows[-1])
        return Files(["--pair-files", train[main], train[target], *chain(*flags)], test)
    test = {path.stem: path for path in (folder / "parallel" / "test").iterdir()}
    for column, name in enumerate([main, target]):
        test[name] = work / f"test.{name}.txt"
        test[name].write_text(
            "".join(row.split("\t")[column] + "\n" for row in lines(folder / "test.tsv")), "utf-8"
        )
    flags = (
        ["--parallel", f"{name}={folder}/parallel/{part}/{name}.txt"]
        for name in rows[-1]
        for part in ("pairs", "dev")
    )
    return Files([*as_flags(real_files(folder)), *chain(*flags)], test)


def lines(path: Path) -> list[str]:
    return path.read_text("utf-8").split("\n")[:-1]


def is_scored(source: str, reference: str) -> bool:
    return {source, reference}.isdisjoint(["", "<range>"])


def metric_of(name: str) -> CHRF:
    return CHRF(beta=3 if name.startswith("ebible") else 2)


def run_once(command: list[str | Path], record: Path) -> str:
    """Its CPU seconds and megabytes. A later run of the benchmark finds them in `record`."""
    if not record.exists():
        run = measure([*FEWPAIR, *command])
        record.write_text(json.dumps([round(run.cpu_seconds), round(run.megabytes)]))
    return "{} s, {} MB".format(*json.loads(record.read_text()))


def share_marked(model: fewpair.Translator, sources: list[str], parallel: dict[str, list[str]]) -> float:
    """Of the words that the pairs lack, outside placeholders and code."""
    seen, marked, unseen = {word for source, _ in model.pairs for word in plain_words(source)}, 0, 0
    for source, draft in zip(sources, model.translate(sources, parallel=parallel), strict=True):
        prose = hidden(source, find_spans(source, model.forward.policy.copy))
        new = {word for word in plain_words(prose) if word not in seen and word.isalpha()}
        marked += len(new & set(plain_words(" ".join(chain(*draft.marks.values())))))
        unseen += len(new)
    return marked / unseen


def rows(data: Path, names: list[str], work: Path) -> Iterator[list[object]]:
    for name in names:
        (main, target, choices), files, model = SETS[name], files_of(data / name, work), work / name
        training = run_once(["train", *files.training, "--seed", "1", "-o", model], work / f"{name}.json")
        for number, others in enumerate([[], *choices]):
            output = work / f"{name}-{number}.txt"
            flags = chain(*(["--parallel", f"{each}={files.test[each]}"] for each in others))
            command = ["translate", model, files.test[main], *flags, "--overwrite", "-o", output]
            drafting = run_once(command, output.with_suffix(".json"))
            texts = zip(lines(files.test[main]), lines(output), lines(files.test[target]), strict=True)
            _, drafts, references = zip(*(row for row in texts if is_scored(row[0], row[2])), strict=True)
            sample = {each: lines(files.test[each]) for each in [main, *others]}
            sample = {each: its[:: 1 + len(its) // MARKED_LINES] for each, its in sample.items()}
            # The measure counts more words as frequent in a longer test.
            step = max(1, len(drafts) // SAMPLE)
            yield [
                name,
                ", ".join([main, *others]),
                f"**{metric_of(name).corpus_score(drafts, [references]).score:.1f}**",
                f"{BLEU().corpus_score(drafts, [references]).score:.1f}",
                f"{sum(map(len, drafts)) / sum(map(len, references)):.0%}",
                f"{excess_words(drafts, references).value:.1f}%",
                f"{excess_words(drafts[::step], references[::step]).value:.1f}%",
                f"{share_marked(fewpair.load(model), sample.pop(main), sample):.1%}",
                training,
                drafting,
            ]


def worth_of_each(data: Path, name: str, work: Path) -> Iterator[list[object]]:
    """What a source adds to the main one alone, and to all the others, on a sample of the test."""
    (main, target, choices), files = SETS[name], files_of(data / name, work)
    model, others = fewpair.load(work / name), choices[-1]
    texts = {each: lines(files.test[each]) for each in [main, target, *others]}
    usable = [at for at, row in enumerate(zip(texts[main], texts[target], strict=True)) if is_scored(*row)]
    texts = {each: [its[at] for at in evenly(usable, SAMPLE)] for each, its in texts.items()}

    def score(names: list[str]) -> float:
        drafts = model.translate(texts[main], parallel={each: texts[each] for each in names})
        return metric_of(name).corpus_score([each.text for each in drafts], [texts[target]]).score

    alone, together = score([]), score(others)
    for other in others:
        without = score([each for each in others if each != other])
        yield [name, other, f"{score([other]) - alone:+.1f}", f"{together - without:+.1f}"]


if __name__ == "__main__":
    arguments = parser(__doc__)
    arguments.add_argument("sets", nargs="*", default=list(SETS), help="only these data sets")
    arguments.add_argument("--keep", type=Path, required=True, help="a folder for models and drafts")
    given = arguments.parse_args()
    given.keep.mkdir(parents=True, exist_ok=True)
    header = [
        "Data",
        "Sources",
        "chrF",
        "BLEU",
        "Length",
        "Excess words",
        "In 500 lines",
        "Unseen words marked",
        "Training",
        "Drafting",
    ]
    print_table(header, rows(given.data, given.sets, given.keep))
    print()
    worth = (row for name in given.sets for row in worth_of_each(given.data, name, given.keep))
    print_table(["Data", "Source", "Added to the main source", "Added to all the others"], worth)
