"""Learning with no pairs at all: word ciphers, a change of style, and two languages."""

import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from sacrebleu import corpus_bleu

import fewpair
from benchmarks import style
from benchmarks.common import parser, print_table
from fewpair.corpus import read_references
from fewpair.evaluation.translation import evaluate


def lines(path: Path) -> list[str]:
    return path.read_text(encoding="utf-8").splitlines()


def bleu(outputs: list[str], references: list[list[str]]) -> float:
    """These sets are already tokenised."""
    return corpus_bleu(outputs, references, tokenize="none", lowercase=True, force=True).score


def substituted(texts: list[str], key: dict[str, str]) -> list[str]:
    return [" ".join(key.get(word, word) for word in text.split()) for text in texts]


class Cipher(NamedTuple):
    key: dict[str, str]
    text: list[str]
    """Enciphered, and of other lines than `plain`."""
    plain: list[str]
    test: list[str]

    @classmethod
    def read(cls, folder: Path, rate: int) -> "Cipher":
        key = dict(line.split("\t") for line in lines(folder / f"key-{rate}.tsv"))
        hidden, plain, test = (lines(folder / f"plain-{name}.txt") for name in ("b", "a", "test"))
        return cls(key, substituted(hidden, key), plain, test)

    def applied(self, texts: list[str]) -> list[str]:
        return substituted(texts, self.key)


def key_by_frequency(cipher: list[str], plain: list[str]) -> dict[str, str]:
    """A word stays if its two counts are within three standard deviations. The others are matched by rank."""
    ours, theirs = (Counter(" ".join(side).split()) for side in (cipher, plain))
    moved = {
        word for word in ours | theirs if (ours[word] - theirs[word]) ** 2 > 9 * (ours[word] + theirs[word])
    }
    ranked = ([word for word, _ in side.most_common() if word in moved] for side in (ours, theirs))
    return dict(zip(*ranked, strict=False))


def cipher_row(folder: Path, rate: int) -> list[object]:
    key, cipher, plain, test = Cipher.read(folder, rate)
    secret = substituted(test, key)
    by_frequency = substituted(secret, key_by_frequency(cipher, plain))
    started = time.process_time()
    model = fewpair.train(source_text=cipher, target_text=plain)
    seconds = time.process_time() - started
    scores = (
        bleu(each, [test]) for each in (secret, by_frequency, [x.text for x in model.translate(secret)])
    )
    return [f"{rate}%", *(f"{score:.1f}" for score in scores), model.describe()["chosen"], f"{seconds:.0f}"]


def style_rows(folder: Path, strengths: list[float]) -> Iterator[list[object]]:
    texts = [lines(folder / "source.txt"), lines(folder / "target.txt")]
    model = fewpair.train(source_text=texts[0], target_text=texts[1])
    tests = [[line.split("\t") for line in lines(folder / f"test-{name}.tsv")] for name in style.STYLES]
    _, *references = map(list, zip(*tests[0], *tests[1], strict=True))
    judge = style.Judge([[row[0] for row in rows] for rows in tests], references, texts)
    for strength in strengths:
        yield [model.describe()["chosen"], strength, *judge.figures(judge.outputs(model, strength=strength))]


def language_rows(folder: Path, minutes: float | None) -> Iterator[list[object]]:
    started = time.process_time()
    model = fewpair.train(
        source_text=folder / "source.txt", target_text=folder / "target.txt", minutes=minutes
    )
    seconds = time.process_time() - started
    record = model.describe()
    for reverse in False, True:
        score = evaluate(model, read_references(folder / "test.tsv").items, reverse)["bleu"]
        interval = f"{score.value:.1f} ({score.low:.1f} to {score.high:.1f})"
        yield [
            folder.name + " reversed" * reverse,
            f"{record['chosen']} {record.get('tried', '')}",
            interval,
            f"{seconds:.0f}",
        ]


if __name__ == "__main__":
    arguments = parser(__doc__)
    arguments.add_argument("table", choices=["ciphers", "style", "languages"])
    arguments.add_argument("--rates", type=int, nargs="+", default=[20, 40, 60, 80, 100])
    arguments.add_argument("--strengths", type=float, nargs="+", default=[0.5, 1, 2])
    arguments.add_argument("--minutes", type=float, help="For languages, to go on with a network.")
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
        header = ["Taken for", "Strength", *style.HEADER]
        print_table(header, style_rows(given.data / "yelp-style", given.strengths))
    else:
        print_table(
            ["Data", "Taken for", "BLEU", "CPU seconds"],
            language_rows(given.data / "multi30k-de-en", given.minutes),
        )
