"""Tiny networks in Hugging Face's format, so that no test downloads anything."""

import json
import warnings
from functools import cache

import pytest
import sentencepiece
import torch
import transformers
from tokenizers import Tokenizer, decoders, models, pre_tokenizers, trainers

from fewpair.neural.training.loop import seeded

UNKNOWN, END = "<unk>", "</s>"


@pytest.fixture(scope="session")
def save_pretrained(toy, tmp_path_factory):
    tokeniser = Tokenizer(models.BPE(unk_token=UNKNOWN))
    tokeniser.pre_tokenizer = pre_tokenizers.Sequence(
        [pre_tokenizers.Metaspace(), pre_tokenizers.Split("\n", "isolated"), pre_tokenizers.Punctuation()]
    )
    tokeniser.decoder = decoders.Metaspace()
    lines = [*toy.source_text, *toy.target_text, "translate roughly A to B:\n"]
    trainer = trainers.BpeTrainer(vocab_size=300, special_tokens=["<pad>", END, UNKNOWN], show_progress=False)
    tokeniser.train_from_iterator(lines, trainer)
    wrapped = transformers.PreTrainedTokenizerFast(
        tokenizer_object=tokeniser, eos_token=END, unk_token=UNKNOWN
    )

    def save(kind, auto, **shape):
        ids = {"pad_token_id": 0, "bos_token_id": 1, "eos_token_id": 1}
        config = transformers.AutoConfig.for_model(
            kind, vocab_size=tokeniser.get_vocab_size(), **ids, **shape
        )
        folder = tmp_path_factory.mktemp("pretrained") / f"tiny-{kind}"
        with seeded(0), torch.no_grad():
            auto.from_config(config).save_pretrained(folder)
        wrapped.save_pretrained(folder)
        return str(folder)

    return save


@pytest.fixture(scope="session")
def gpt(save_pretrained):
    shape = {"n_embd": 16, "n_layer": 2, "n_head": 2, "n_positions": 200, "initializer_range": 0.3}
    return save_pretrained("gpt2", transformers.AutoModelForCausalLM, **shape)


@pytest.fixture(scope="session")
def t5(save_pretrained):
    shape = {
        "d_model": 32,
        "d_kv": 8,
        "d_ff": 32,
        "num_layers": 1,
        "num_heads": 2,
        "decoder_start_token_id": 0,
    }
    return save_pretrained("t5", transformers.AutoModelForSeq2SeqLM, **shape)


def _sentencepiece(lines, path, kind, size):
    with path.open("wb") as file:
        sentencepiece.SentencePieceTrainer.train(
            sentence_iterator=iter(lines), model_writer=file, model_type=kind, vocab_size=size, minloglevel=2
        )
    processor = sentencepiece.SentencePieceProcessor(str(path))
    return [(processor.id_to_piece(i), processor.get_score(i)) for i in range(3, len(processor))]


@pytest.fixture(scope="session")
def save_family(toy, tmp_path_factory):
    """Saves a tiny random model of a family, with that family's own class of tokeniser."""
    shared = tmp_path_factory.mktemp("pieces")
    extra = ["translate German to English: X1 X2 0123456789 roughly"] * 20
    sources, targets = toy.source_text[:300] + extra, toy.target_text[:300] + extra
    sides = {"source": sources, "target": targets, "both": sources + targets}
    pieces = {name: _sentencepiece(lines, shared / name, "unigram", 70) for name, lines in sides.items()}
    names = {name: [piece for piece, _ in found] for name, found in pieces.items()}
    fairseq = ["<s>", "<pad>", END, UNKNOWN]

    def vocabulary(name, *tokens):
        path = shared / f"{name}.json"
        path.write_text(json.dumps({token: index for index, token in enumerate(dict.fromkeys(tokens))}))
        return str(path)

    def marian(*tags):
        file = vocabulary(
            f"marian-{len(tags)}", END, UNKNOWN, *tags, *names["source"], *names["target"], "<pad>"
        )
        with warnings.catch_warnings(action="ignore"):
            return transformers.MarianTokenizer(str(shared / "source"), str(shared / "target"), file)

    def t5(*tags):
        special = [(token, 0.0) for token in ("<pad>", END, UNKNOWN, *tags)]
        return transformers.T5Tokenizer(vocab=special + pieces["both"], extra_ids=0)

    letters = [piece for piece in names["both"] if len(piece) == 1]
    merges = [("▁", letter) for letter in letters if letter != "▁"]
    tokenisers = {
        "t5": t5,
        "madlad": lambda: t5("<2de>", "<2en>", "<2translate>"),
        "marian": marian,
        "marian-multi": lambda: marian(">>eng<<", ">>fra<<"),
        "m2m100": lambda: transformers.M2M100Tokenizer(
            vocabulary("m2m", *fairseq, *names["both"]), str(shared / "both")
        ),
        "nllb": lambda: transformers.NllbTokenizer(
            {token: index for index, token in enumerate([*fairseq, *letters, *map("".join, merges)])}, merges
        ),
        "mbart50": lambda: transformers.MBart50Tokenizer(
            [(token, 0.0) for token in fairseq[:3]] + pieces["both"]
        ),
    }
    layers = {
        f"{side}_{name}": 2 for side in ("encoder", "decoder") for name in ("layers", "attention_heads")
    }
    bart = {"d_model": 16, "encoder_ffn_dim": 16, "decoder_ffn_dim": 16, "init_std": 0.3, **layers}
    bart |= {"scale_embedding": True, "max_position_embeddings": 200}
    t5_shape = {"d_model": 16, "d_kv": 8, "d_ff": 16, "num_layers": 2, "num_heads": 2}

    @cache
    def save(family):
        tokeniser = tokenisers[family]()
        ids = {"pad_token_id": tokeniser.pad_token_id, "eos_token_id": tokeniser.eos_token_id}
        size = len(tokeniser) + (110 if family == "m2m100" else 3 if family == "t5" else 0)
        if family in ("t5", "madlad"):
            kind, shape = "t5", t5_shape | {"decoder_start_token_id": 0}
        elif family.startswith("marian"):
            kind, shape = "marian", bart | {"decoder_start_token_id": tokeniser.pad_token_id}
        else:  # mBART's config names no start token.
            kind, shape = "mbart" if family == "mbart50" else "m2m_100", bart
        config = transformers.AutoConfig.for_model(kind, vocab_size=size, **ids, **shape)
        folder = tmp_path_factory.mktemp("pretrained") / f"tiny-{family}"
        with seeded(0), torch.no_grad():
            transformers.AutoModelForSeq2SeqLM.from_config(config).save_pretrained(folder)
        tokeniser.save_pretrained(folder)
        return str(folder)

    return save
