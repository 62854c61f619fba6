"""Every feature through each of its interfaces, on a small input and on ten times as much.

Cells hold CPU seconds on one core, for the two sizes. A command's include starting Python and loading the
model. A page's are those of its server and of Chromium's renderer. Peak memory is the command's.
"""

import contextlib
import json
import multiprocessing
import os
import shutil
import subprocess
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import NamedTuple

import requests

import fewpair
from benchmarks.common import FEWPAIR, compile_bytecode, cpu_seconds, measure, parser, print_table
from tests.browsing import Browser

SERVE = "serve ../translator ../classifier --char-limit 10000000"
LANGUAGES = {"source": "de", "target": "en"}


class Feature(NamedTuple):
    """Each runs in a fresh copy of the inputs. `python` gets the loaded model that `command` names."""

    command: str = ""
    python: Callable | None = None
    request: Callable | None = None
    page: Callable | None = None


def lines(name):
    return Path(name).read_text("utf-8").splitlines()


def post(address, route, **arguments):
    base, _, token = address.partition("?")
    reply = requests.post(f"{base.rstrip('/')}/{route}?{token}", **arguments)
    reply.raise_for_status()
    return reply.json()


def paste(browser):
    """A tenth of the lines, since nobody pastes a whole file."""
    text = lines("lines.txt")
    browser.wait_for("#output-title", "English")
    browser.execute_script("input.value = arguments[0]; input.oninput()", "\n".join(text[: len(text) // 10]))
    browser.wait_for("#output", " ")


def review_drafts(model):
    with fewpair.review(model, "lines.txt") as review:
        review.segments()


def review_labels(model):
    with fewpair.review(model, "answers.csv", columns="text") as review:
        review.next_item()


def pairs():
    return [line.split("\t") for line in lines("test.tsv")]


FEATURES = {
    "Train a translator": Feature(
        "train --pairs pairs.tsv -o out", lambda: fewpair.train("pairs.tsv", output="out")
    ),
    "Train a network for 10 steps": Feature(
        "train --pairs pairs.tsv --method transformer --steps 10 -o out",
        lambda: fewpair.train("pairs.tsv", method="transformer", steps=10, output="out"),
    ),
    "Learn a style without pairs": Feature(
        "train --source-text plain.txt --target-text styled.txt --relation style -o out",
        lambda: fewpair.train(source_text="plain.txt", target_text="styled.txt", relation="style"),
    ),
    "Translate lines": Feature(
        "translate ../translator lines.txt",
        lambda model: model.translate(lines("lines.txt")),
        lambda address: post(address, "translate", json=LANGUAGES | {"q": lines("lines.txt")}),
        paste,
    ),
    "Translate with alternatives and details": Feature(
        "translate ../translator lines.txt --nbest 3 --json",
        lambda model: [each.as_json(True) for each in model.translate(lines("lines.txt"), nbest=3)],
    ),
    "Translate a book": Feature(
        "translate ../translator book.usfm -o out.usfm",
        lambda model: fewpair.translate_file(model, "book.usfm", "out.usfm"),
        lambda address: post(
            address,
            "translate_file",
            data=LANGUAGES,
            files={"file": ("a.usfm", Path("book.usfm").read_bytes())},
        ),
    ),
    "Evaluate a translator, with a report": Feature(
        "evaluate ../translator test.tsv --report out.html",
        lambda model: fewpair.evaluate(model, "test.tsv", report="out.html"),
    ),
    "Check translations": Feature(
        "check ../translator test.tsv", lambda model: fewpair.check(model, "test.tsv")
    ),
    "Score pairs": Feature("../translator", lambda model: model.score(pairs())),
    "Update a translator": Feature(
        "update ../translator --pairs pairs.tsv -o out",
        lambda model: fewpair.update(model, pairs="pairs.tsv", output="out"),
    ),
    "Suggest lines": Feature(
        "suggest ../translator lines.txt", lambda model: fewpair.suggest(model, "lines.txt")
    ),
    "Suggest words": Feature(
        "suggest ../translator lines.txt --words", lambda model: fewpair.suggest_words(model, "lines.txt")
    ),
    "Suggest chapters": Feature(
        "suggest ../translator book.usfm --chapters",
        lambda model: fewpair.suggest_chapters(model, "book.usfm"),
    ),
    "Sync a new project": Feature("sync", fewpair.sync),
    "Review: the first drafts": Feature(
        "review ../translator lines.txt",
        review_drafts,
        lambda address: post(address, "api/segments", json={"count": 50}),
        lambda browser: browser.wait_for(".row textarea", " "),
    ),
    "Inspect a file": Feature("inspect test.tsv", lambda: fewpair.inspect("test.tsv")),
    "Export a dictionary, of one size": Feature(
        "export ../translator --dictionary out.tsv", lambda model: fewpair.export(model, dictionary="out.tsv")
    ),
    "Train a classifier": Feature(
        "train-classifier labelled.tsv --unlabelled texts.txt -o out",
        lambda: fewpair.train_classifier("labelled.tsv", unlabelled="texts.txt", output="out"),
    ),
    "Classify": Feature(
        "classify ../classifier texts.txt",
        lambda model: model.classify(lines("texts.txt")),
        lambda address: post(address, "classify", json={"q": lines("texts.txt")}),
    ),
    "Evaluate a classifier, with a report": Feature(
        "evaluate ../classifier labelled.tsv --report out.html",
        lambda model: fewpair.evaluate(model, "labelled.tsv", report="out.html"),
    ),
    "Update a classifier": Feature(
        "update ../classifier --labelled labelled.tsv -o out",
        lambda model: fewpair.update(model, labelled="labelled.tsv", output="out"),
    ),
    "Suggest texts to label": Feature(
        "suggest ../classifier texts.txt", lambda model: fewpair.suggest(model, "texts.txt")
    ),
    "Shares by a column": Feature(
        "shares ../classifier answers.csv --columns text --by group",
        lambda model: fewpair.shares(model, "answers.csv", columns="text", by=["group"]),
    ),
    "Themes": Feature("themes texts.txt", lambda: fewpair.themes("texts.txt")),
    "A learning curve": Feature(
        "curve labelled.tsv --sizes 20,80 --draws 1",
        lambda: fewpair.curve("labelled.tsv", sizes=[20, 80], draws=1),
    ),
    "Review: the first text to label": Feature(
        "review ../classifier answers.csv --columns text",
        review_labels,
        lambda address: post(address, "api/item", json={}),
        lambda browser: browser.wait_for("#text", " "),
    ),
}


def write_inputs(data, folder, size):
    """Of `size` lines. What is trained on has half as many, and text for a style twice as many."""
    captions = [line.split("\t") for line in lines(data / "multi30k-de-en/pairs-29000.tsv")[-size:]]
    texts, half = lines(data / "agnews/unlabelled.txt")[-size:], captions[: size // 2]
    verses = (
        (f"\\c {at // 25 + 1}\n\\p\n" if at % 25 == 0 else "") + f"\\v {at % 25 + 1} {source}"
        for at, (source, _) in enumerate(captions)
    )
    quoted = [text.replace('"', '""') for text in texts]
    files = {
        "lines.txt": [source for source, _ in captions],
        "test.tsv": map("\t".join, captions),
        "pairs.tsv": map("\t".join, half),
        "book.usfm": ["\\id PSA", *verses],
        "plain.txt": lines(data / "yelp-style/source.txt")[: 2 * size],
        "styled.txt": lines(data / "yelp-style/target.txt")[: 2 * size],
        "texts.txt": texts,
        "labelled.tsv": lines(data / "agnews/test.tsv")[: size // 2],
        "answers.csv": ["text,group", *(f'"{text}",{at % 4}' for at, text in enumerate(quoted))],
        "de.json": [json.dumps({f"k{at}": source for at, (source, _) in enumerate(captions)})],
        "en.json": [json.dumps({f"k{at}": target for at, (_, target) in enumerate(half)})],
        "fewpair.toml": ['source = "de.json"', 'source_lang = "de"', "[targets]", 'en = "en.json"'],
    }
    folder.mkdir(parents=True, exist_ok=True)
    for name, rows in files.items():
        (folder / name).write_text("".join(f"{row}\n" for row in rows), "utf-8")


@contextlib.contextmanager
def in_copy_of(inputs):
    with tempfile.TemporaryDirectory(dir=inputs.parent) as copy, contextlib.chdir(copy):
        shutil.copytree(inputs, copy, dirs_exist_ok=True)
        yield


@contextlib.contextmanager
def serving(feature):
    """A server's process, its address, and the CPU seconds that are not this feature's."""
    is_review = feature.command.startswith("review")
    command = [*FEWPAIR, *(feature.command if is_review else SERVE).split(), "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True) as server:
        try:
            address = next(word for line in server.stdout for word in line.split() if word.startswith("http"))
            yield server.pid, address, 0 if is_review else cpu_seconds(server.pid)
        finally:
            server.kill()


def by_python(feature, _):
    models = [fewpair.load(word) for word in feature.command.split() if word.startswith("../")]
    started = time.process_time()
    feature.python(*models)
    return time.process_time() - started


def by_request(feature, _):
    with serving(feature) as (server, address, before):
        feature.request(address)
        return cpu_seconds(server) - before


def by_page(feature, browser):
    with serving(feature) as (server, address, before):
        browser.get("about:blank")
        browser.get(address)
        browser.execute_cdp_cmd("Performance.enable", {})
        feature.page(browser)
        metrics = browser.execute_cdp_cmd("Performance.getMetrics", {})["metrics"]
        rendering = next(each["value"] for each in metrics if each["name"] == "ProcessTime")
        return cpu_seconds(server) - before + rendering


def row(name, sizes, browser, launcher):
    feature = FEATURES[name]

    def at_both_sizes(run):
        results = []
        for inputs in sizes:
            with in_copy_of(inputs):
                results.append(run(feature, browser))
        return results

    with in_copy_of(sizes[0]):
        by_python(feature, browser)  # Imports and compiles.
    is_command = not feature.command.startswith(("../", "review"))
    command = [*FEWPAIR, *feature.command.split()]
    runs = (
        at_both_sizes(lambda *_: launcher.submit(measure, command, Path.cwd()).result()) if is_command else []
    )
    ways = (by_python, feature.python), (by_request, feature.request), (by_page, feature.page)
    times = [[run.cpu_seconds for run in runs], *(at_both_sizes(run) if has else [] for run, has in ways)]
    cells = (" / ".join(f"{seconds:.2f}" for seconds in each) for each in times)
    return [name, *cells, " / ".join(f"{run.megabytes:.0f}" for run in runs)]


def main(data, work, size, only):
    compile_bytecode()
    sizes = [work / "small", work / "large"]
    for folder, count in zip(sizes, (size, 10 * size), strict=True):
        write_inputs(data, folder, count)
    if not (work / "classifier").exists():
        captions = data / "multi30k-de-en/pairs-1000.tsv"
        fewpair.train(captions, source_lang="de", target_lang="en", output=work / "translator")
        unlabelled = lines(data / "agnews/unlabelled.txt")[:5000]
        labelled = data / "agnews/labelled-20-draw1.tsv"
        fewpair.train_classifier(labelled, unlabelled=unlabelled, output=work / "classifier")
    names = list(dict.fromkeys(name for part in only or [""] for name in FEATURES if part in name))
    with (
        Browser() if any(FEATURES[name].page for name in names) else contextlib.nullcontext() as browser,
        # A command's peak memory is never below that of the process that starts it, and this one grows.
        ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as launcher,
    ):
        launcher.submit(int).result()  # Starts it in this folder.
        header = ["Feature", "Command", "Python", "Server", "Page", "Peak MB"]
        print_table(header, (row(name, sizes, browser, launcher) for name in names))


if __name__ == "__main__":
    arguments = parser(__doc__)
    arguments.add_argument("only", nargs="*", help="run the features whose names hold one of these")
    arguments.add_argument("--size", type=int, default=200, help="the lines of the small input")
    arguments.add_argument("--keep", type=Path, help="a folder for the models, which a later run reuses")
    given = arguments.parse_args()
    os.sched_setaffinity(0, [max(os.sched_getaffinity(0))])  # The commands inherit it.
    with tempfile.TemporaryDirectory() as scratch:
        main(given.data.resolve(), (given.keep or Path(scratch)).resolve(), given.size, given.only)
