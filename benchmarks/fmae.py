"""The tables of the feature matching auto-encoder's paper, with each addition as a row of its own."""

import argparse
import random
import sys
from collections import Counter
from collections.abc import Iterator
from operator import eq
from pathlib import Path
from typing import Any

from sacrebleu import corpus_bleu

import fewpair
from benchmarks import style
from benchmarks.common import parser, print_table, training_files
from benchmarks.unpaired import Cipher, bleu, lines, substituted
from fewpair.corpus import read_pairs


def fmae(*additions: str, **more: Any) -> dict[str, Any]:
    return {"method": "fmae", "matching": {"additions": list(additions), **more}}


SAME_OPTIMISER = {"optimiser": "muon", "learning_rate": 0.016, "warmup": 50, "batch_tokens": 750}
ROWS = {
    "auto": {"method": "auto"},
    "latent": {"method": "latent"},
    "latent-matching": {"method": "latent-matching"},
    "cross-aligned": {"method": "cross-aligned"},
    "denoising": {"method": "denoising"},
    "literal": fmae(),
    "literal-soft": fmae(outputs="soft"),
    "soft-apart": fmae("optimiser", "plain-attention", outputs="soft"),
    "sharing": fmae("sharing"),
    "optimiser": fmae("sharing", "optimiser"),
    "plain-attention": fmae("sharing", "optimiser", "plain-attention"),
    "with-denoising": fmae("sharing", "optimiser", "plain-attention", "denoising"),
    "denoising-no-penalty": fmae("sharing", "optimiser", "plain-attention", "denoising", penalty=0),
    "fmae": {"method": "fmae"},
    "no-penalty": {"method": "fmae", "matching": {"penalty": 0}},
    "transformer": {"method": "transformer", "network": SAME_OPTIMISER},
    "twice-the-size": {"method": "transformer", "network": SAME_OPTIMISER | {"width": 184}},
}
OF_WORDS = {"unit": "word", "copy": [], "split_sentences": False}
FOR_CIPHERS = {"layers": 1, "vocabulary": 10_000, "dropout": 0.0, "word_dropout": 0.0}
SMALL = FOR_CIPHERS | {"width": 32, "heads": 2, "expansion": 2, "batch_tokens": 800, "beam": 1}
HEADER = ["Steps", "Kept"]
EXAMPLES = 6


def trained(row: str, given: argparse.Namespace, **data: Any) -> fewpair.Translator:
    options = data | ROWS[row] | {"network": data.get("network", {}) | ROWS[row].get("network", {})}
    budget = {"steps": given.steps} if given.steps else {"minutes": given.minutes}
    return fewpair.train(**options, **budget, threads=given.threads)


def effort(model: fewpair.Translator) -> list[str]:
    record = model.describe()
    networks = record["training"].get("networks", {})
    steps = " + ".join(f"{each['steps']:,}" for each in networks.values())
    return [steps, f"{record.get('chosen', '')} {record.get('tried', '')} {record.get('checks', '')}"]


def shrunk(cipher: Cipher, size: int, rate: int) -> Cipher:
    """The last four of each line's commonest words, under a new key."""
    words = [word for word, _ in Counter(" ".join(cipher.plain).split()).most_common(size)]
    chosen = random.Random(0).sample(words, size * rate // 100)
    key = dict(zip(chosen, chosen[1:] + chosen[:1], strict=True))

    def cut(texts: list[str]) -> list[str]:
        rows = ([word for word in text.split() if word in words][-4:] for text in texts)
        return [" ".join(row) for row in rows if len(row) >= 3]

    return Cipher(
        key, substituted(cut(cipher.plain[:12_000]), key), cut(cipher.plain[-12_000:]), cut(cipher.test)
    )


def cipher_rows(given: argparse.Namespace) -> Iterator[list[object]]:
    """Only `transformer`, the row of supervision, sees pairs. The others select without references."""
    for rate in given.sizes or [20, 40, 60, 80, 100]:
        cipher = Cipher.read(given.data / "yelp-cipher", rate)
        cipher = shrunk(cipher, given.words, rate) if given.words else cipher
        texts = {"source_text": cipher.text, "target_text": cipher.plain}
        pairs = {"pairs": list(zip(cipher.applied(cipher.plain), cipher.plain, strict=True))}
        for row in given.rows:
            data = pairs if ROWS[row]["method"] == "transformer" else texts
            model = trained(row, given, **data, **OF_WORDS, network=SMALL if given.words else FOR_CIPHERS)
            outputs = [each.text for each in model.translate(cipher.applied(cipher.test))]
            score = bleu(outputs, [cipher.test])
            if given.words:  # Lines of four words are too short for BLEU.
                word_pairs = zip(map(str.split, outputs), map(str.split, cipher.test), strict=True)
                score = (
                    100 * sum(sum(map(eq, *each)) for each in word_pairs) / len(" ".join(cipher.test).split())
                )
            yield [row, f"{rate}%", f"{score:.1f}", *effort(model)]


def pair_rows(given: argparse.Namespace) -> Iterator[list[object]]:
    sources, references = zip(*read_pairs(given.data / "multi30k-de-en" / "test.tsv").items, strict=True)
    for size in given.sizes or [1000, 5000]:
        files = training_files(given.data, "multi30k-de-en", size)
        for row in given.rows:
            alone = ROWS[row]["method"] == "transformer"
            model = trained(row, given, **{k: v for k, v in files.items() if not (alone and "text" in k)})
            score = corpus_bleu([each.text for each in model.translate(sources)], [references]).score
            yield [row, f"{size:,} pairs", f"{score:.1f}", *effort(model)]


def sentiment_rows(given: argparse.Namespace) -> Iterator[list[object]]:
    """There are no references, so BLEU is against the input. A few outputs go to the standard error."""
    folder: Path = given.data / "sst-style"
    texts = {name: lines(folder / f"train-{name}.txt") for name in style.STYLES}
    tests = [lines(folder / f"test-{name}.txt")[: given.lines] for name in style.STYLES]
    judge = style.Judge(tests, [[*tests[0], *tests[1]]], texts.values())
    yield ["copy the input", *judge.figures(judge.sources), "", ""]
    for row in given.rows:
        model = trained(row, given, domains=texts, vectors=given.data / "glove" / "glove.6B.50d.10k.txt")
        for sample in False, True:
            outputs = judge.outputs(model, sample=sample, seed=0)
            for index in range(0, len(outputs), len(outputs) // EXAMPLES + 1):
                print(judge.sources[index], "=>", outputs[index], file=sys.stderr)
            yield [row + ", drawn" * sample, *judge.figures(outputs), *effort(model)]


if __name__ == "__main__":
    arguments = parser(__doc__)
    arguments.add_argument("table", choices=["ciphers", "pairs", "sentiment"])
    arguments.add_argument("rows", nargs="+", choices=ROWS)
    arguments.add_argument("--sizes", type=int, nargs="+", help="The rates of ciphers, or numbers of pairs.")
    arguments.add_argument("--minutes", type=float, default=10)
    arguments.add_argument("--steps", type=int, help="In place of the minutes.")
    arguments.add_argument("--words", type=int, help="Shrinks the cipher's vocabulary, and the networks.")
    arguments.add_argument("--threads", type=int)
    arguments.add_argument("--lines", type=int, help="Of each sentiment's test. All by default.")
    given = arguments.parse_args()
    if given.table == "sentiment":
        print_table(["Method", *style.HEADER, *HEADER], sentiment_rows(given))
    else:
        rows = cipher_rows if given.table == "ciphers" else pair_rows
        print_table(["Method", "Data", "Words right, %" if given.words else "BLEU", *HEADER], rows(given))
