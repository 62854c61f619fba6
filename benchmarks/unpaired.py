"""Learning with no pairs at all: word ciphers, a change of style, and two languages."""

import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from sacrebleu import corpus_bleu

import fewpair
from benchmarks.common import parser, print_table
from fewpair.corpus import read_references
from fewpair.evaluation.translation import evaluate

JUDGE = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
STYLES = "negative", "positive"


def lines(path: Path) -> list[str]:
    return path.read_text(encoding="utf-8").splitlines()


def bleu(outputs: list[str], references: list[list[str]]) -> float:
    """These sets are already tokenised."""
    return corpus_bleu(outputs, references, tokenize="none", lowercase=True, force=True).score


def substituted(texts: list[str], key: dict[str, str]) -> list[str]:
    return [" ".join(key.get(word, word) for word in text.split()) for text in texts]


def cipher_row(folder: Path, rate: int) -> list[object]:
    key = dict(line.split("\t") for line in lines(folder / f"key-{rate}.tsv"))
    plain, test = lines(folder / "plain-a.txt"), lines(folder / "plain-test.txt")
    cipher, secret = substituted(lines(folder / "plain-b.txt"), key), substituted(test, key)
    ranked = ([word for word, _ in Counter(" ".join(side).split()).most_common()] for side in (cipher, plain))
    by_frequency = substituted(secret, dict(zip(*ranked, strict=False)))
    started = time.process_time()
    model = fewpair.train(source_text=cipher, target_text=plain)
    seconds = time.process_time() - started
    scores = (
        bleu(each, [test]) for each in (secret, by_frequency, [x.text for x in model.translate(secret)])
    )
    return [f"{rate}%", *(f"{score:.1f}" for score in scores), model.describe()["chosen"], f"{seconds:.0f}"]


def style_rows(folder: Path, strengths: list[float]) -> Iterator[list[object]]:
    """The judge sees only finished outputs."""
    from transformers import pipeline

    texts = [lines(folder / "target.txt"), lines(folder / "source.txt")]
    model = fewpair.train(source_text=texts[1], target_text=texts[0])
    tests = [[line.split("\t") for line in lines(folder / f"test-{style}.tsv")] for style in STYLES]
    sources, *references = map(list, zip(*tests[0], *tests[1], strict=True))
    wanted = ["POSITIVE"] * len(tests[0]) + ["NEGATIVE"] * len(tests[1])
    seen, judge = {*texts[0], *texts[1]}, pipeline("text-classification", JUDGE)
    for strength in strengths:
        outputs = [
            each.text
            for reverse, rows in enumerate(tests)
            for each in model.translate([row[0] for row in rows], reverse=bool(reverse), strength=strength)
        ]
        labels = [each["label"] for each in judge(outputs, batch_size=32)]
        accuracy, score = 100 * np.mean(np.equal(labels, wanted)), bleu(outputs, references)
        words = [
            (set(source.split()), set(output.split()))
            for source, output in zip(sources, outputs, strict=True)
        ]
        ignoring = np.mean([len(old & new) < len(old) / 3 for old, new in words])
        repeating = np.mean([output in seen for output in outputs])
        figures = accuracy, score, (accuracy * score) ** 0.5, 100 * ignoring, 100 * repeating
        yield [model.describe()["chosen"], strength, *(f"{each:.1f}" for each in figures)]


def language_rows(folder: Path) -> Iterator[list[object]]:
    started = time.process_time()
    model = fewpair.train(source_text=folder / "source.txt", target_text=folder / "target.txt")
    seconds = time.process_time() - started
    for reverse in False, True:
        score = evaluate(model, read_references(folder / "test.tsv").items, reverse)["bleu"]
        interval = f"{score.value:.1f} ({score.low:.1f} to {score.high:.1f})"
        yield [folder.name + " reversed" * reverse, model.describe()["chosen"], interval, f"{seconds:.0f}"]


if __name__ == "__main__":
    arguments = parser(__doc__)
    arguments.add_argument("table", choices=["ciphers", "style", "languages"])
    arguments.add_argument("--rates", type=int, nargs="+", default=[20, 40, 60, 80, 100])
    arguments.add_argument("--strengths", type=float, nargs="+", default=[0.5, 1, 2])
    given = arguments.parse_args()
    if given.table == "ciphers":
        header = [
            "Words substituted",
            "No transfer",
            "Unigram matching",
            "fewpair",
            "Taken for",
            "CPU seconds",
        ]
        print_table(header, (cipher_row(given.data / "yelp-cipher", rate) for rate in given.rates))
    elif given.table == "style":
        header = [
            "Taken for",
            "Strength",
            "Accuracy",
            "BLEU",
            "Geometric mean",
            "Ignoring, %",
            "Repeating, %",
        ]
        print_table(header, style_rows(given.data / "yelp-style", given.strengths))
    else:
        print_table(
            ["Data", "Taken for", "BLEU", "CPU seconds"], language_rows(given.data / "multi30k-de-en")
        )
