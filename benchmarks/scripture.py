"""What a team gains from `suggest --words` and from `suggest --chapters`, beside what it might do without."""

import random
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from itertools import accumulate, takewhile
from pathlib import Path

import fewpair
from benchmarks.common import parser, print_table
from fewpair.common.types import Pair
from fewpair.evaluation.comparison import compare
from fewpair.phrase_based.word_aligner import WordAligner
from fewpair.scoring.metrics import chrf
from fewpair.text.words import Words
from fewpair.translation.suggest import chapters_to_translate, words_to_ask

SETS = {
    "cwe": ("ebible-cwe", "swhonen", "cwe"),
    "zat": ("ebible-zat", "sparvg", "zatNTps"),
    # For choosing settings:
    "vid": ("ebible-cwe", "swhonen", "vid"),
    "zad": ("ebible-zat", "sparvg", "zadNT"),
}
ANSWERS, BUDGET = 100, 10_000


def verses(data: Path, name: str, part: str) -> dict[str, Pair]:
    folder, *files = SETS[name]
    lines = (
        (data / folder / part / f"{each}.txt").read_text("utf-8").split("\n") for each in ["vref", *files]
    )
    return {
        key: Pair(*pair) for key, *pair in zip(*lines, strict=True) if all(pair) and "<range>" not in pair
    }


def of_mark(data: Path, name: str, models: Path) -> fewpair.Translator:
    if not (models / name).exists():
        fewpair.train(list(verses(data, name, "train").values()), method="counts", output=models / name)
    return fewpair.load(models / name)


def scored(models: Iterable[fewpair.Translator], test: list[Pair]) -> list[list[str]]:
    """For each: chrF, how far the last model is ahead of it, and the marked words in a verse."""
    scores, marked = [], []
    for model in models:
        drafts = model.translate([source for source, _ in test])
        scores.append({"chrf": chrf([each.text for each in drafts], [[target] for _, target in test])})
        marked.append(sum(len(words) for each in drafts for words in each.marks.values()) / len(test))
    leads = [compare(scores[-1], each)["chrf"] for each in scores[:-1]]
    shown = [f"{each.value:+.1f} ({each.low:+.1f} to {each.high:+.1f})" for each in leads]
    return [
        [f"{score['chrf'].value:.1f}", lead, f"{marks:.2f}"]
        for score, lead, marks in zip(scores, [*shown, ""], marked, strict=True)
    ]


def answers_in(pairs: list[Pair]) -> dict[str, str]:
    """What an aligner, which sees the references, takes for each word's usual translation."""
    found: dict[str, Counter[str]] = defaultdict(Counter)
    for pair in WordAligner.learn(pairs).compare(pairs):
        for place, word in enumerate(pair.source.words.keys):
            if linked := pair.words_for(place):
                found[word][" ".join(pair.target.words.written(linked))] += 1
    return {word: targets.most_common(1)[0][0] for word, targets in found.items()}


def word_rows(data: Path, name: str, model: fewpair.Translator) -> Iterator[list[object]]:
    acts = [pair for key, pair in verses(data, name, "test").items() if key.startswith("ACT")]
    answers = answers_in([*map(Pair._make, model.pairs), *acts])
    unknown = words_to_ask(model, [source for source, _ in acts])
    lists = {
        "none": [],
        "at random": random.Random(0).sample(unknown, ANSWERS),
        "`--words`": unknown[:ANSWERS],
    }
    lexicons = [
        [(each.word, answers[key]) for each in words if (key := Words.key(each.word)) in answers]
        for words in lists.values()
    ]
    scores = scored((fewpair.update(model, lexicon=each) if each else model for each in lexicons), acts)
    for (title, words), lexicon, its in zip(lists.items(), lexicons, scores, strict=True):
        yield [name, title, len(lexicon), sum(each.uses for each in words), *its]


def chapter_rows(data: Path, name: str, model: fewpair.Translator) -> Iterator[list[object]]:
    """Every sixth chapter is set aside, and half of its verses are the test."""
    chapters: dict[str, list[Pair]] = defaultdict(list)
    for key, pair in verses(data, name, "test").items():
        chapters[key.partition(":")[0]].append(pair)
    test = [pair for title in list(chapters)[3::6] for pair in chapters.pop(title)[::2]]

    def learned(order: Iterable[str]) -> list[Pair]:
        """The last chapter is cut where the words run out."""
        pairs = [pair for title in order for pair in chapters[title]]
        totals = accumulate(len(Words.of(source).keys) for source, _ in pairs)
        return pairs[: len(list(takewhile(lambda total: total <= BUDGET, totals)))]

    ranked = chapters_to_translate(
        model, {title: [pair.source for pair in its] for title, its in chapters.items()}
    )
    orders = {
        "none": [],
        "in book order": list(chapters),
        **{
            f"at random, draw {n + 1}": random.Random(n).sample(list(chapters), len(chapters))
            for n in range(2)
        },
        "`--chapters`": [each.name for each in ranked],
    }
    added = list(map(learned, orders.values()))
    scores = scored((fewpair.update(model, pairs=each) if each else model for each in added), test)
    for title, pairs, its in zip(orders, added, scores, strict=True):
        yield [name, title, len(pairs), *its]


if __name__ == "__main__":
    arguments = parser(__doc__)
    arguments.add_argument("measure", choices=["words", "chapters"])
    arguments.add_argument("models", type=Path, help="a folder to keep the models of Mark in")
    arguments.add_argument("--sets", nargs="+", choices=SETS, default=["cwe", "zat"])
    given = arguments.parse_args()
    rows_of, columns = {
        "words": (word_rows, ["Words asked", "Answered", "Uses in Acts"]),
        "chapters": (chapter_rows, ["Chapters added", "Verses"]),
    }[given.measure]
    print_table(
        ["Target", *columns, "chrF", "`suggest` is ahead by", "Marked words a verse"],
        (
            row
            for name in given.sets
            for row in rows_of(given.data, name, of_mark(given.data, name, given.models))
        ),
    )
