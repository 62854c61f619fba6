"""Tiny networks in Hugging Face's format, so that no test downloads anything."""

import pytest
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
