"""The classifier with a pretrained sentence encoder: `accuracy` and `familiarity`."""

from dataclasses import replace
from pathlib import Path
from statistics import mean
from unittest.mock import patch

from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

from benchmarks.classify import Table, average, draws, labelled, train
from benchmarks.common import parser, print_table
from fewpair.classification.scorers.documents import Documents
from fewpair.classification.scorers.encoder import SentenceEncoder
from fewpair.common.compute import using_threads
from fewpair.corpus import read_text
from fewpair.evaluation.classification import evaluate

ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
EMBEDDINGS = {}


def remembering():
    """Each text is embedded once for all the models of a table."""
    embed = SentenceEncoder.embed
    return patch.object(
        SentenceEncoder, "embed", lambda self, texts: embed(self, replace(texts, embeddings=EMBEDDINGS))
    )


def accuracy(data: Path) -> Table:
    """The unlabelled text lacks the labelled texts of all draws, so that all embed the same sample of it."""

    def regression(encoder: SentenceEncoder, *sets: list) -> float:
        known, unknown = (
            (encoder.embed(Documents.of(row.text for row in rows)), [row.label for row in rows])
            for rows in sets
        )
        return 100 * LogisticRegression(C=10).fit(*known).score(*unknown)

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


TABLES = {each.__name__: each for each in (accuracy, familiarity)}

if __name__ == "__main__":
    options = parser(__doc__)
    options.add_argument("table", choices=TABLES)
    arguments = options.parse_args()
    with using_threads(1), remembering():
        rows = TABLES[arguments.table](arguments.data)
        print_table(next(rows), rows)
