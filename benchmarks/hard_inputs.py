"""Inputs that could take quadratic time or all memory, at one and ten times their size, capped at 4 GB.

Each runs in a process of its own, on one thread, with a model of 1,000 caption pairs. Times are CPU seconds,
without starting Python and loading the model.
"""

import json
import random
import resource
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

import fewpair
from benchmarks.common import measure, parser, print_table

CAP = 4 << 30
TEXTS = {
    "`%` and 5,000 zeros": lambda n: "Ein Hund %" + "0" * 5000 * n,
    "`7.` 5,000 times": lambda n: "Ein Hund " + "7." * 5000 * n + "7a",
    "5,000 closing tags": lambda n: "Ein Hund läuft." + "</b>" * 5000 * n,
    "2,000 tagged words": lambda n: "<b>Ein</b> <i>Hund</i> " * 1000 * n,
    "A token of 900,000 letters": lambda n: "Ein Hund " + "ab" * 450_000 * n + " läuft.",
    "A tag with 100,000 characters of attributes": lambda n: f"Ein <a {'b=c ' * 25_000 * n}>Hund</a> läuft.",
    "5,000 opening quotes and brackets": lambda n: "(„Hund " * 5000 * n,
    "Plurals nested 1,000 deep": lambda n: "{n, plural, other {Hund " * 1000 * n + "}}" * 1000 * n,
}
TERMS = 50_000
GLOSSARIES = {  # How often the captions may have a noun for it to be a term.
    "1,000 captions, no glossary": None,
    "1,000 captions, 50,000 terms with the rare nouns": 5,
    "1,000 captions, 50,000 terms with all nouns": 10**9,
}
DOCUMENTS = "Training on 100 pairs of 50 sentences"


def main():
    arguments = parser(__doc__)
    arguments.add_argument("--only", default="", help="run the cases whose names hold this")
    arguments.add_argument("--model", type=Path, help="a trained model, in place of a new one")
    arguments.add_argument("--scales", type=int, nargs="+", default=[1, 10])
    arguments.add_argument("--child", help="internal: run this case in this process")
    options = arguments.parse_args()
    folder = options.data / "multi30k-de-en"
    if options.child:
        resource.setrlimit(resource.RLIMIT_AS, (CAP, CAP))
        print(json.dumps(seconds(options.child, options.scales[0], folder, options.model)))
        return
    with tempfile.TemporaryDirectory() as scratch:
        model = options.model or Path(scratch, "model")
        if not options.model:
            fewpair.train(folder / "pairs-1000.tsv", method="counts", output=model)
        cases = [name for name in (*TEXTS, *GLOSSARIES, DOCUMENTS) if options.only in name]
        header = ["Input", *(f"{scale}×: {what}" for scale in options.scales for what in ("seconds", "MB"))]
        print_table(header, (row(name, options, model) for name in cases))


def row(name, options, model):
    command = [
        sys.executable,
        "-m",
        "benchmarks.hard_inputs",
        options.data,
        "--model",
        model,
        "--child",
        name,
    ]
    runs = [measure([*command, "--scales", str(scale)]) for scale in options.scales]
    return [name, *(cell for run in runs for cell in (f"{json.loads(run.output):.2f}", round(run.megabytes)))]


def seconds(name, scale, folder, model_folder):
    lines = (folder / "pairs-29000.tsv").read_text(encoding="utf-8").splitlines()
    pairs = [line.split("\t")[:2] for line in lines]
    model = fewpair.load(model_folder)
    model.translate(['Ein <b>Hund</b> läuft 5 m (im "Park").'])
    if name == DOCUMENTS:
        draw = random.Random(0)
        documents = [
            tuple(map(" ".join, zip(*draw.sample(pairs, 50), strict=True))) for _ in range(100 * scale)
        ]
        return timed(fewpair.train, documents, threads=1)
    if name in TEXTS:
        return timed(model.translate, [TEXTS[name](scale)])
    sources = [source for source, _ in pairs[-1000 * scale :]]
    terms = GLOSSARIES[name] and glossary(pairs, TERMS * scale, GLOSSARIES[name])
    return min(timed(fewpair.load(model_folder).translate, sources, glossary=terms) for _ in range(2))


def glossary(pairs, size, most):
    """Nouns of the captions, and made-up terms."""
    counts = Counter(word for source, _ in pairs for word in source.split()[1:] if word.isalpha())
    draw = random.Random(0)
    nouns = [
        word for word, n in counts.items() if word.istitle() and word.lower() not in counts and n <= most
    ]
    made_up = (
        " ".join("".join(draw.choices("abdegiklmnorstu", k=8)) for _ in range(draw.randint(1, 3)))
        for _ in range(size - len(nouns))
    )
    return {term: f"term{index}" for index, term in enumerate([*nouns, *made_up])}


def timed(function, *arguments, **keywords):
    started = time.process_time()
    function(*arguments, **keywords)
    return time.process_time() - started


if __name__ == "__main__":
    main()
