"""Trains and runs SIL Machine's phrase-based engine. Run by `benchmarks.speed`, with the peer's own Python.

Arguments: pairs, test pairs. Prints JSON: CPU seconds and the translations.
"""

import json
import shutil
import sys
import tempfile
import time
from pathlib import Path

import machine
from machine.corpora import DictionaryTextCorpus, MemoryText, TextRow
from machine.tokenization import LatinWordDetokenizer, LatinWordTokenizer
from machine.translation.thot import ThotSmtModel, ThotSmtModelTrainer


def column(path: str, index: int) -> list[str]:
    return [line.split("\t")[index] for line in Path(path).read_text(encoding="utf-8").splitlines()]


def corpus(lines: list[str]) -> DictionaryTextCorpus:
    rows = [TextRow("text", number, [line]) for number, line in enumerate(lines)]
    return DictionaryTextCorpus(MemoryText("text", rows))


def main(pairs: str, test: str) -> None:
    text_options = {
        "source_tokenizer": LatinWordTokenizer(),
        "target_tokenizer": LatinWordTokenizer(),
        "lowercase_source": True,
        "lowercase_target": True,
    }
    with tempfile.TemporaryDirectory() as folder:
        shutil.copytree(Path(machine.__path__[0]) / "jobs/thot/thot-new-model", folder, dirs_exist_ok=True)
        config = Path(folder, "smt.cfg")
        parallel = corpus(column(pairs, 0)).align_rows(corpus(column(pairs, 1)))
        started = time.process_time()
        with ThotSmtModelTrainer("hmm", parallel, config, **text_options) as trainer:
            trainer.train()
            trainer.save()
        training = time.process_time() - started
        with ThotSmtModel("hmm", config, target_detokenizer=LatinWordDetokenizer(), **text_options) as model:
            started = time.process_time()
            outputs = [result.translation for result in model.translate_batch(column(test, 0))]
            translating = time.process_time() - started
    outputs = [text[:1].upper() + text[1:] for text in outputs]
    print(json.dumps({"training": training, "translating": translating, "outputs": outputs}))


if __name__ == "__main__":
    main(*sys.argv[1:])
