"""Runs in Eole's own environment, as `joey_peer` does in JoeyNMT's. It answers `train FIRST PAST`."""

import json
import sys
import time

import torch
from eole.config.run import TrainConfig
from eole.inputters.inputter import dict_to_vocabs
from eole.models.model import get_model_class
from eole.utils.loss import LossCompute
from eole.utils.optimizers import Optimizer

PAD, START = 0, 1
SPECIALS = {"pad_token": "<blank>", "bos_token": "<s>", "eos_token": "</s>", "unk_token": "<unk>"}


def settings(shape: dict) -> TrainConfig:
    model = {
        "architecture": "transformer",
        "layers": shape["layers"],
        "heads": shape["heads"],
        "hidden_size": shape["width"],
        "transformer_ff": shape["width"] * shape["expansion"],
        "embeddings": {"word_vec_size": shape["width"], "position_encoding_type": "SinusoidalConcat"},
        "share_embeddings": True,
        "share_decoder_embeddings": True,
    }
    training = {
        "compute_dtype": "fp32",
        "self_attn_backend": "pytorch",
        "optim": "adamw",
        "learning_rate": 1e-4,
        "param_init_method": "xavier_uniform",
        "dropout": [shape["dropout"]],
        "attention_dropout": [0.0],
        "label_smoothing": 0.1,
        "max_grad_norm": 1.0,
        "log_attention_entropy": False,
    }
    return TrainConfig(src_vocab="unused", share_vocab=True, data={}, model=model, training=training)


def main(path: str) -> None:
    torch.set_num_threads(1)
    saved = torch.load(path)
    config = settings(saved["config"])
    tokens = [*SPECIALS.values(), *map(str, range(4, len(saved["weights"]["embedding.weight"])))]
    vocabs = dict_to_vocabs({"src": tokens, "tgt": tokens, "specials": SPECIALS})
    model = get_model_class(config.model).for_training(config.model, vocabs, config.training, device_id=-1)
    loss, optimiser = LossCompute.from_config(config, model, vocabs), Optimizer.from_config(model, config)
    model.train()
    for line in sys.stdin:
        started = time.process_time()
        # The work of Eole's own step, without its logging.
        for source, target in saved["batches"][slice(*map(int, line.split()[1:]))]:
            lengths, inputs = (source != PAD).sum(1), torch.nn.functional.pad(target, (1, 0), value=START)
            batch = {"tgt": inputs, "srclen": lengths, "cid": [], "cid_line_number": []}
            optimiser.zero_grad(set_to_none=True)
            states, attention, _ = model(source, inputs, lengths)
            optimiser.backward(loss(batch, states, attention)[0] / (target != PAD).sum())
            optimiser.step()
        print(json.dumps([time.process_time() - started, None]), flush=True)


if __name__ == "__main__":
    main(sys.argv[1])
