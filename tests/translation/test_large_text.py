"""With its thresholds made tiny, the handling of large text gives what that of small text does."""

import gzip
import mmap
import subprocess
import sys

import numpy as np
import pytest
from toy import write_lines

import fewpair
from fewpair.common import mapped
from fewpair.common.errors import InputError
from fewpair.corpus import open_document, streams
from fewpair.ngram.kneser_ney import estimate_ngrams
from fewpair.phrase_based.lexicon.contexts import Contexts
from fewpair.text.tokens import vocabulary
from fewpair.text.tokens.vocabulary import Vocabulary


def make_everything_large(patch):
    patch.setattr(mapped, "BYTES_IN_MEMORY", 100)
    patch.setattr(mapped, "LINES_IN_MEMORY", 3)
    patch.setattr(streams, "CHUNK_BYTES", 1000)
    patch.setattr(vocabulary, "TOKENS_AT_ONCE", 700)


def test_mapped_lines_act_as_a_list(monkeypatch):
    make_everything_large(monkeypatch)
    texts = [f"{number} é日\udc80" * (number % 3) for number in range(12_000)]
    lines = mapped.gathered(texts[:5], iter(texts[5:]))
    assert isinstance(lines, mapped.Lines)
    assert (list(lines), lines[-1], lines[7::900], len(lines)) == (
        texts,
        texts[-1],
        texts[7::900],
        len(texts),
    )
    assert mapped.digest(lines) == mapped.digest(texts) != mapped.digest(texts[1:])


def test_counting_in_pieces_gives_the_same_counts(toy, monkeypatch):
    def counted():
        words, sentences = Vocabulary.learn(line.split() for line in toy.target_text)
        return sentences, estimate_ngrams(sentences, len(words), 4), Contexts.of(words, sentences)

    _, model, contexts = counted()
    make_everything_large(monkeypatch)
    sentences, pieced_model, pieced_contexts = counted()
    assert isinstance(sentences.ids.base.obj, mmap.mmap)
    assert len(list(sentences.pieces())) > 20
    np.testing.assert_equal(vars(pieced_model), vars(model))
    assert abs(pieced_contexts.following - contexts.following).max() == 0
    assert abs(pieced_contexts.nearby - contexts.nearby).max() < 0.01


def test_training_from_mapped_files_gives_the_same_model(toy, toy_model, tmp_path, monkeypatch):
    make_everything_large(monkeypatch)
    source, target = write_lines(tmp_path / "a.txt", toy.source_text), tmp_path / "b.txt.gz"
    target.write_bytes(gzip.compress("\r\n\r\n".join(toy.target_text).encode()))
    model = fewpair.train(toy.pairs, dev=toy.dev, source_text=source, target_text=target)
    sources = [each.source for each in toy.test]
    assert [each.text for each in model.translate(sources)] == [
        each.text for each in toy_model.translate(sources)
    ]
    for role in "source_text", "target_text":
        assert (
            model.record["data"][role][0]["fingerprint"] == toy_model.record["data"][role][0]["fingerprint"]
        )


def test_text_beyond_the_bound_is_sampled_with_a_message(toy, caplog):
    bound = sum(map(len, toy.target_text)) // 4 + 1
    fewpair.train(toy.pairs, dev=toy.dev[:10], target_text=toy.target_text, counts={"most_characters": bound})
    assert "one line in 4 of the target text" in caplog.text


def test_a_large_file_is_read_in_pieces_and_a_late_fault_has_its_line(tmp_path, monkeypatch):
    make_everything_large(monkeypatch)
    (tmp_path / "in.txt").write_bytes("süß\n".encode() * 900 + b"s\xfc\n")
    batches = open_document(tmp_path / "in.txt").batches()
    assert set(next(batches)) == {"süß"}
    with pytest.raises(InputError, match="line 901"):
        list(batches)
    (tmp_path / "report").write_bytes(b"%PDF-1.4 " * 500)
    with pytest.raises(InputError, match="cannot be read"):
        open_document(tmp_path / "report")


def test_workers_answer_every_line_in_order(toy, toy_model, toy_folder, tmp_path):
    lines = [*toy.source_text[:1500], "", *toy.source_text[1500:]]
    command = [
        sys.executable,
        "-m",
        "fewpair",
        "translate",
        toy_folder,
        write_lines(tmp_path / "in.txt", lines),
    ]
    output = subprocess.run([*command, "--threads", "3"], capture_output=True, encoding="utf-8", check=True)
    assert output.stdout.splitlines() == [each.text for each in toy_model.translate(lines)]
    assert output.stderr == ""
