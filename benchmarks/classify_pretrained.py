"""The classifier with a pretrained sentence encoder: `accuracy`, `familiarity`, `codebook` and `samples`."""

import argparse
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import nullcontext, redirect_stdout
from dataclasses import replace
from functools import partial
from itertools import product
from pathlib import Path
from statistics import mean
from unittest.mock import patch

from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score, roc_auc_score

from benchmarks import kept, survey
from benchmarks.classify import Table, average, draws, labelled, train
from benchmarks.common import parser, print_table
from fewpair.classification.features.documents import Documents
from fewpair.classification.scorers.encoder import SentenceEncoder
from fewpair.common.compute import using_threads
from fewpair.corpus import read_text
from fewpair.evaluation.classification import evaluate
from fewpair.neural.models.devices import torch_threads

ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
LEARNERS = ("SetFit", "fewpair, labels alone", "fewpair")
EMBEDDINGS = {}
ITERATIONS = 20  # SetFit's pairs of each kind for a text. Its default, all pairs, takes longer still.


def remembering():
    """Each text is embedded once for all the models of a table."""
    embed = SentenceEncoder.embed

    def remembered(self: SentenceEncoder, texts: Documents, view: str = "pooled") -> object:
        return embed(self, replace(texts, embeddings=EMBEDDINGS), view)

    return patch.object(SentenceEncoder, "embed", remembered)


def regression(encoder: SentenceEncoder, examples: list, test: list, **options: object) -> float:
    """The accuracy of logistic regression on the embeddings."""
    known, unknown = (
        (encoder.embed(Documents.of(row.text for row in rows)), [row.label for row in rows])
        for rows in (examples, test)
    )
    return 100 * LogisticRegression(C=10, **options).fit(*known).score(*unknown)


def codebook(data: Path) -> Table:
    rival = partial(regression, SentenceEncoder.fetch(ENCODER), class_weight="balanced")
    return survey.codebook(data, None, rival, pretrained=ENCODER)


def accuracy(data: Path) -> Table:
    """The unlabelled text lacks the labelled texts of all draws, so that all embed the same sample of it."""
    yield ["Data, labels a class", "Logistic regression", "Labels alone", "With unlabelled text (each draw)"]
    for name in ("clinc150", "agnews"):
        samples, test = draws(data / name, 5), labelled(data / name, "test")
        taken = {row.text for examples in samples for row in examples}
        pool = [text for text in read_text(data / name / "unlabelled.txt").items if text not in taken]
        peer, alone, with_text = [], [], []
        for examples in samples:
            model = train(examples, pretrained=ENCODER)
            peer.append(regression(model.familiarity.text_model.centres.encoder, examples, test))
            alone.append(evaluate(model, test))
            with_text.append(evaluate(train(examples, pool, pretrained=ENCODER, prior="balanced"), test))
        each = ", ".join(f"{report.accuracy:.1f}" for report in with_text)
        yield [f"{name}, 5", f"{mean(peer):.1f}", average(alone), f"{average(with_text)} ({each})"]


def familiarity(data: Path) -> Table:
    folder = data / "clinc150"
    test, strangers = labelled(folder, "test"), read_text(folder / "out-of-scope.txt").items
    yield ["Labels", "Accuracy", "Out of scope: AUROC", "called unfamiliar", "In scope: called unfamiliar"]
    for name, file in (("5 a class, draw 1", "labelled-5-draw1"), ("all", "labelled-all")):
        model = train(labelled(folder, file), pretrained=ENCODER)
        usual, strange = model.classify([row.text for row in test]), model.classify(strangers)
        area = roc_auc_score(
            [1] * len(usual) + [0] * len(strange), [each.familiarity for each in usual + strange]
        )
        right = mean(each.label == row.label for each, row in zip(usual, test, strict=True))
        flagged = (f"{mean(each.unfamiliar for each in results):.1%}" for results in (strange, usual))
        yield [name, f"{100 * right:.1f}", f"{area:.3f}", *flagged]


Predict = Callable[[list[str]], list[str]]


def train_setfit(examples: list) -> Predict:
    from datasets import Dataset
    from setfit import SetFitModel, Trainer, TrainingArguments

    model = SetFitModel.from_pretrained(ENCODER)
    rows = Dataset.from_list([row._asdict() for row in examples])
    with tempfile.TemporaryDirectory() as work, redirect_stdout(sys.stderr):
        settings = TrainingArguments(work, num_iterations=ITERATIONS, save_strategy="no", report_to="none")
        Trainer(model, settings, train_dataset=rows).train()
    return lambda texts: list(map(str, model.predict(texts)))


def train_ours(examples: list, pool: list[str]) -> Predict:
    model = train(examples, pool, pretrained=ENCODER)
    return lambda texts: [each.label for each in model.classify(texts)]


def samples(given: argparse.Namespace) -> Table:
    """Macro F1 and CPU seconds of training, on the draws of `benchmarks.survey`. Needs: pip install setfit"""

    def run(learner: str, examples: list, rest: list, test: list) -> kept.Row:
        pool = survey.texts_of(rest) if learner == "fewpair" else []
        started = time.process_time()
        predict = train_setfit(examples) if learner == "SetFit" else train_ours(examples, pool)
        seconds, (texts, truth) = time.process_time() - started, map(list, zip(*test, strict=True))
        return {"macro_f1": 100 * f1_score(truth, predict(texts), average="macro"), "training": seconds}

    if "SetFit" in given.learners:
        import setfit  # noqa: F401 (so that loading it is not timed)
    train(labelled(given.data / "agnews", "labelled-5-draw1"), pretrained=ENCODER)
    yield ["Data", "Learner", "Macro F1 (each draw)", "CPU seconds"]
    for name, learner in product(given.sets, given.learners):
        rows = [
            kept.kept(given, ["samples", name, learner, draw], partial(run, learner, *split))
            for draw, split in enumerate(survey.splits(given.data, name, count=given.draws), 1)
        ]
        scores, seconds = ([row[key] for row in rows] for key in ("macro_f1", "training"))
        each = ", ".join(f"{score:.1f}" for score in scores)
        yield [name, learner, f"{mean(scores):.1f} ({each})", f"{mean(seconds):.1f}"]


TABLES = {each.__name__: each for each in (accuracy, familiarity, codebook)}

if __name__ == "__main__":
    options = parser(__doc__)
    options.add_argument("table", choices=[*TABLES, "samples"])
    options.add_argument("--draws", type=int, default=survey.DRAWS, help="for samples")
    options.add_argument("--sets", nargs="+", default=["trec", survey.CODEBOOK], help="for samples")
    options.add_argument("--learners", nargs="+", choices=LEARNERS, default=LEARNERS, help="for samples")
    kept.add_flags(options)
    arguments = options.parse_args()
    is_timed = arguments.table == "samples"
    with using_threads(1), torch_threads(1), nullcontext() if is_timed else remembering():
        rows = samples(arguments) if is_timed else TABLES[arguments.table](arguments.data)
        print_table(next(rows), rows)
