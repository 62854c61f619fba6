"""Class shares, themes and new subjects: one table for each name after the data folder.

Training is what takes the time, so what each draw's model says of its files is kept in --cache, and a run
that was stopped goes on from there. Empty that folder after any change to the classifier.
"""

import csv
import logging
import pickle
import random
import tempfile
import time
from argparse import Namespace
from collections import Counter, defaultdict
from functools import cache
from pathlib import Path

import numpy as np
from sklearn.cluster import KMeans
from sklearn.decomposition import NMF
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics import normalized_mutual_info_score

import fewpair
from benchmarks.classify import Table, labelled
from benchmarks.common import FEWPAIR, measure, parser, print_table
from benchmarks.survey import month, texts_of
from fewpair.classification.features.documents import Documents, without_optional_marks
from fewpair.classification.survey.shares import Quantifier, Texts
from fewpair.classification.survey.subjects import Reservoir, new_subjects
from fewpair.classification.survey.themes import themes_with_texts
from fewpair.common.compute import using_threads

SETS = ("clinc-codebook", "trec", "csabstruct", "afrisenti-sw", "goemotions-gratitude", "agnews")
FILES = ("training", "groups", "shifted", "small")
month = cache(month)
rows_of = cache(lambda data, name: labelled(data / name, "labelled-all"))


def shifted(rows: list, count: int, generator: random.Random) -> list:
    """A sample in which each class's odds are multiplied by a log-normal factor, mostly from 1/2 to 2."""
    factors = {label: generator.lognormvariate(0, 0.6) for label in sorted({row.label for row in rows})}
    return sorted(rows, key=lambda row: generator.expovariate(factors[row.label]))[:count]


def trained(rows: list, labels: str) -> fewpair.Classifier:
    """On 100 labels among `rows`, which are in random order."""
    given = rows[:100]
    if labels == "balanced":
        classes = sorted({row.label for row in rows})
        given = [
            row for each in classes for row in [r for r in rows if r.label == each][: 100 // len(classes)]
        ]
    elif labels == "suggested" and len({row.label for row in rows[:50]}) > 1:
        first = fewpair.train_classifier(rows[:50], unlabelled=texts_of(rows[50:]))
        chosen = set(fewpair.suggest(first, texts_of(rows[50:]), 50))
        given = rows[:50] + [row for row in rows[50:] if row.text in chosen]
    return fewpair.train_classifier(given, unlabelled=texts_of(rows))


def draw(options: Namespace, name: str, seed: int) -> tuple:
    """A model's held-out predictions, and for each file its texts, true classes and predicted classes."""
    path = options.cache / f"{name}-{options.labels}-{seed}.pickle"
    if not path.exists():
        generator = random.Random(seed)
        if name == "clinc-codebook":
            rows, later = generator.sample(month(options.data, "march"), 2000), month(options.data, "april")
            others = later
        else:
            drawn = generator.sample(every := rows_of(options.data, name), min(len(every), 3000))
            rows, others = drawn[:800], drawn[800:]
            later = shifted(others, 500, generator)
        in_group = set(shifted(rows, len(rows) // 4, generator))
        rows_by_file = {
            "training": rows,
            "shifted": later,
            "small": shifted(others, generator.randint(30, 100), generator),
        }
        model, files = trained(rows, options.labels).model_, {}
        for title, each in rows_by_file.items():
            predicted = [result.label for result in model.classify(texts_of(each))]
            flags = (
                np.equal.outer(labels, model.labels) for labels in ([row.label for row in each], predicted)
            )
            files[title] = Texts.of(model, texts_of(each)), *flags
        found = model.labels, model.held_out, files, np.array([row in in_group for row in rows])
        path.with_suffix(".partial").write_bytes(pickle.dumps(found))
        path.with_suffix(".partial").rename(path)
    return pickle.loads(path.read_bytes())


def shares(options: Namespace) -> Table:
    """The truth is each class's share in that very file. Classes that no label has are left out."""
    found = defaultdict(list)
    for seed in range(options.first, options.first + options.count):
        for name in options.sets:
            _, held_out, files, in_group = draw(options, name, seed)
            quantifier = Quantifier(held_out, multi_label=False)
            for title, (texts, truth, predicted) in files.items():
                groups = [np.flatnonzero(in_group), np.flatnonzero(~in_group)] * (title == "training")
                estimates = quantifier.estimates(texts, [groups] if groups else [])
                for kind, rows, estimate in zip(
                    (title, "groups"), (slice(None), *groups), estimates, strict=False
                ):
                    actual, counted = truth[rows].mean(axis=0), predicted[rows].mean(axis=0)
                    for each, share, count in zip(estimate.with_intervals(), actual, counted, strict=True):
                        holds = each.low - 1e-9 <= share <= each.high + 1e-9
                        found[name, kind].append(
                            [holds, each.high - each.low, abs(each.share - share), abs(count - share)]
                        )
    yield ["Data", "File", "Coverage", "Mean width", "Mean error", "Of counting labels", "Ratio"]
    for name in options.sets:
        for kind in FILES:
            means = 100 * np.mean(found[name, kind], axis=0)
            yield [
                name,
                kind,
                f"{means[0]:.1f}%",
                *(f"{each:.1f}" for each in means[1:]),
                f"{means[2] / means[3]:.2f}",
            ]


def changes(options: Namespace) -> Table:
    """From March to April of clinc-codebook."""
    verdicts, moves = defaultdict(Counter), defaultdict(list)
    for seed in range(options.first, options.first + options.count):
        labels, held_out, files, _ = draw(options, "clinc-codebook", seed)
        quantifier, months = Quantifier(held_out, multi_label=False), (files["training"], files["shifted"])
        march, april = (quantifier.estimates(texts)[0] for texts, _, _ in months)
        actual = months[1][1].mean(axis=0) - months[0][1].mean(axis=0)
        for label, change, truth in zip(labels, april.since(march), actual, strict=True):
            verdicts[label][change.verdict.split()[-1]] += 1
            moves[label].append([truth, change.change, change.low <= truth <= change.high])
    yield [
        "Code",
        "Draws that have it",
        "True change",
        "Mean estimate",
        "Coverage",
        "Said to rise",
        "Said to fall",
    ]
    for label, each in sorted(moves.items()):
        truth, estimate, coverage = 100 * np.mean(each, axis=0)
        said = (f"{verdicts[label][word] / len(each):.0%}" for word in ("rose", "fell"))
        yield [label, len(each), f"{truth:+.1f}", f"{estimate:+.1f}", f"{coverage:.0f}%", *said]


def subjects(options: Namespace) -> Table:
    """Models of 100 random labels of March, with its other rows as unlabelled text."""
    march, found = month(options.data, "march"), defaultdict(list)
    for start in range(0, 100 * min(options.count, 5), 100):
        model = trained(march[start:] + march[:start], "random").model_
        for name in "march", "april", "may":
            rows = month(options.data, name)
            new = {row.text for row in rows if row.label == "lost luggage"}
            noticed = new_subjects(model, Reservoir(texts_of(rows)))
            texts = set().union(*(each.texts for each in noticed))
            found[name].append([len(new), len(noticed), len(texts), len(texts & new)])
    yield ["Month", "Texts on lost luggage", "Subjects reported", "Their texts", "Of those, on lost luggage"]
    for name, each in found.items():
        yield [name, *(f"{figure:g}" for figure in np.mean(each, axis=0))]


def themes(options: Namespace) -> Table:
    """Each method makes 20 clusters of 2,000 texts. A class has a theme if it is the majority of one."""
    encoder = None
    if options.encoder:
        from fewpair.classification.scorers.encoder import SentenceEncoder

        encoder = SentenceEncoder.fetch(options.encoder)

    def ours(texts: list[str], encoder: object = None) -> list[int]:
        found = themes_with_texts(texts, 20, encoder)
        numbers = {text: number for number, (_, members) in enumerate(found) for text in members}
        return [numbers.get(text, -1) for text in texts]

    def nmf(texts: list[str]) -> list[int]:
        weights = TfidfVectorizer(sublinear_tf=True, min_df=2, stop_words="english").fit_transform(texts)
        return NMF(20, init="nndsvda", max_iter=400, random_state=0).fit_transform(weights).argmax(axis=1)

    yield ["Data", "Method", "Classes with a theme", "Purity", "NMI"]
    sets = {name: labelled(options.data / name, "test") for name in ("agnews", "dbpedia")}
    for name, rows in {"clinc-codebook": month(options.data, "march"), **sets}.items():
        texts, truth = map(np.array, zip(*random.Random(0).sample(rows, min(len(rows), 2000)), strict=True))
        texts = list(map(without_optional_marks, texts.tolist()))  # As `themes` embeds them.
        methods = {"themes": ours(texts), "NMF on TF-IDF": nmf(texts)}
        if encoder:
            vectors = dict(zip(texts, encoder.embed(Documents.of(texts)), strict=True))
            known = Namespace(embed=lambda documents, by=vectors: np.array([*map(by.get, documents.texts)]))
            methods["themes --pretrained"] = ours(texts, known)
            k_means = KMeans(20, n_init=10, random_state=0)
            methods["k-means on embeddings"] = k_means.fit_predict([vectors[each] for each in texts])
        for title, clusters in methods.items():
            members = [Counter(truth[np.equal(clusters, each)]) for each in set(clusters)]
            own = {label for each in members for label, count in each.items() if count > each.total() / 2}
            purity = sum(max(each.values()) for each in members) / len(truth)
            scores = (f"{100 * each:.0f}" for each in (purity, normalized_mutual_info_score(truth, clusters)))
            yield [name, title, f"{len(own - {'other'})} of {len(set(truth) - {'other'})}", *scores]


def speed(options: Namespace) -> Table:
    """Whole commands on rows of clinc150, under a model of March; and then the cost of one group."""
    rows = [
        row for name in ("labelled-all", "dev", "test") for row in labelled(options.data / "clinc150", name)
    ]
    rows = random.Random(0).sample(rows, len(rows))
    folder, model = options.cache, options.cache / "model"
    trained(month(options.data, "march"), "random").save(model)
    found = defaultdict(list)
    for size in 2000, 20_000:
        with (sheet := folder / "sheet.csv").open("w", newline="") as file:
            table = ((f"2026-03-{1 + n % 28:02}", n % 5, rows[n % len(rows)].text) for n in range(size))
            csv.writer(file).writerows([("date", "region", "message"), *table])
        report = "--by", "region", "--by", "date:week", "--against", sheet, "--report", folder / "report.html"
        commands = {
            "inspect": ["inspect", sheet],
            "themes": ["themes", sheet],
            "suggest, with no model": ["suggest", sheet],
            "classify": ["classify", model, sheet],
            "shares": ["shares", model, sheet],
            "shares --by --by --against --report": ["shares", model, sheet, *report],
        }
        for title, arguments in commands.items():
            run = measure([*FEWPAIR, *arguments])
            found[title].append(f"{run.cpu_seconds:.1f} s, {run.megabytes:.0f} MB")
    yield ["Command", "2,000 rows", "20,000 rows"]
    yield from ([title, *figures] for title, figures in found.items())
    large = fewpair.train_classifier(
        labelled(options.data / "clinc150", "labelled-5-draw1"), unlabelled=texts_of(rows[:3000])
    )
    seconds = []
    for by in None, None, [n % 5 for n in range(2000)]:
        started = time.process_time()
        fewpair.shares(large, texts_of(rows[-2000:]), by=by)
        seconds.append(time.process_time() - started)
    yield ["One of five groups, with 150 classes", f"{(seconds[2] - seconds[1]) / 5:.2f} s", ""]


TABLES = {each.__name__: each for each in (shares, changes, subjects, themes, speed)}

if __name__ == "__main__":
    arguments = parser(__doc__)
    arguments.add_argument("tables", nargs="+", choices=TABLES)
    arguments.add_argument("--count", type=int, default=200, help="of draws")
    arguments.add_argument(
        "--first", type=int, default=0, help="the first draw's seed; tuning used 1000 and up"
    )
    arguments.add_argument("--labels", choices=("random", "suggested", "balanced"), default="random")
    arguments.add_argument("--sets", nargs="+", choices=SETS, default=SETS)
    arguments.add_argument("--encoder", default="sentence-transformers/all-MiniLM-L6-v2", help="or nothing")
    arguments.add_argument("--cache", type=Path)
    options = arguments.parse_args()
    logging.getLogger("fewpair").setLevel(logging.ERROR)
    with using_threads(1), tempfile.TemporaryDirectory() as scratch:
        options.cache = options.cache or Path(scratch)
        options.cache.mkdir(exist_ok=True)
        for title in options.tables:
            table = TABLES[title](options)
            print_table(next(table), table)
