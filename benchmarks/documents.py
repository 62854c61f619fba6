"""How well documents are aligned: known pairs are joined into documents of 50, and must be found again.

A found pair is right if its two sides come from the same known pairs.
The damaged documents have lost one sentence in twenty on each side.
"""

import random

from benchmarks.common import parser, print_table
from fewpair.common.types import Pair
from fewpair.text.segmenting.documents import sentence_pairs

FILES = ["news-de-en/pairs-1000", "bible-en-hi/pairs", "mafand-en-lug/pairs", "tatoeba-zh-en/pairs-1000"]
SIZE, PAIRS, LOST = 50, 1000, 0.05


def main():
    arguments = parser(__doc__).parse_args()
    header = ["Data", "Whole: right", "text kept", "Damaged: right", "text kept"]
    print_table(header, (row(arguments.data, name) for name in FILES))


def row(data, name):
    lines = (data / f"{name}.tsv").read_text(encoding="utf-8").splitlines()[:PAIRS]
    pairs = [Pair(*(" ".join(side.split()) for side in line.split("\t")[:2])) for line in lines]
    return [name.partition("/")[0], *(f"{share:.1%}" for lost in (0, LOST) for share in scores(pairs, lost))]


def scores(pairs, lost):
    draw = random.Random(0)
    kept = [[(n, pair[side]) for n, pair in enumerate(pairs) if draw.random() >= lost] for side in (0, 1)]
    documents = [
        Pair(*(" ".join(text for n, text in side if n // SIZE == number) for side in kept))
        for number in range(len(pairs) // SIZE)
    ]
    found = sentence_pairs(documents)
    sources, targets = (origins([pair[side] for pair in found], kept[side]) for side in (0, 1))
    right = sum(ours == theirs for ours, theirs in zip(sources, targets, strict=True))
    return right / len(found), sum(len(pair.source) + 1 for pair in found) / sum(
        len(t) + 1 for _, t in kept[0]
    )


def origins(pieces, lines):
    """The numbers of the lines that each piece comes from."""
    whole = "".join(text + " " for _, text in lines)
    owners = [number for number, text in lines for _ in text + " "]
    end = 0
    for piece in pieces:
        start = whole.index(piece, end)
        end = start + len(piece)
        yield set(owners[start:end])


if __name__ == "__main__":
    main()
