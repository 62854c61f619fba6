"""Runs in JoeyNMT's own environment, on the network and batches that `benchmarks.transformer` saved.

It answers each line of its input, `train FIRST PAST` or `translate FIRST PAST`, with a line of JSON.
"""

import json
import sys
import time
from pathlib import Path
from types import SimpleNamespace

import sentencepiece
import torch
from joeynmt.batch import Batch
from joeynmt.model import build_model
from joeynmt.search import search
from joeynmt.vocabulary import Vocabulary

UNKNOWN, PAD, START, END = range(4)
SENTENCES_AT_ONCE = 32
# Parts of our names for weights, and theirs.
NAMES = {
    "encoder.": "encoder.layers.",
    "decoder.": "decoder.layers.",
    "coder_norm": "coder.layer_norm",
    "source_attention": "src_trg_att",
    "source_norm": "dec_layer_norm",
    "feed_forward.0": "feed_forward.layer_norm",
    "feed_forward.1": "feed_forward.pwff_layer.0",
    "feed_forward.3": "feed_forward.pwff_layer.3",
    "query": "q_layer",
    "key": "k_layer",
    "value": "v_layer",
    "output": "output_layer",
}


def renumbered(ids: torch.Tensor) -> torch.Tensor:
    """Our first four ids are padding, start, end and unknown."""
    return torch.where(ids < 4, (ids + 1) % 4, ids)


def network(config: dict, weights: dict[str, torch.Tensor]):
    names = {"unk": "<unk>", "pad": "<pad>", "bos": "<s>", "eos": "</s>"}
    specials = {f"{kind}_token": name for kind, name in names.items()}
    specials |= {f"{kind}_id": index for index, kind in enumerate(names)}
    table = weights.pop("embedding.weight")
    vocabulary = Vocabulary(
        list(map(str, range(4, len(table)))), SimpleNamespace(**specials, sep_token=None, lang_tags=[])
    )
    stack = {
        "type": "transformer",
        "num_layers": config["layers"],
        "num_heads": config["heads"],
        "hidden_size": config["width"],
        "ff_size": config["width"] * config["expansion"],
        "dropout": config["dropout"],
        "layer_norm": "pre",
        "embeddings": {"embedding_dim": config["width"], "scale": True},
    }
    model = build_model(
        {"encoder": stack, "decoder": stack, "tied_embeddings": True, "tied_softmax": True},
        vocabulary,
        vocabulary,
    )
    state = model.state_dict()
    state["src_embed.lut.weight"].copy_(table[[3, 0, 1, 2, *range(4, len(table))]])
    for stack_name, side in ("encoder", "source"), ("decoder", "target"):
        positions = weights.pop(f"{side}_positions")
        state[f"{stack_name}.pe.pe"][0, : len(positions)] = positions
    for name, tensor in weights.items():
        own = ("layer_norm", "src_src_att") if name.startswith("encoder") else ("x_layer_norm", "trg_trg_att")
        for ours, theirs in (NAMES | dict(zip(("own_norm", "own_attention"), own, strict=True))).items():
            name = name.replace(ours, theirs)
        state[name].copy_(tensor)
    model.loss_function = "crossentropy", 0.1
    return model


def batch_of(source: torch.Tensor, target: torch.Tensor | None = None) -> Batch:
    if target is not None:
        target = torch.nn.functional.pad(renumbered(target), (1, 0), value=START)
    lengths, rows = (source != 0).sum(1), torch.arange(len(source))
    return Batch(
        renumbered(source), lengths, None, target, None, rows, source.device, PAD, END, target is not None
    )


def train(model, optimiser, batches) -> None:
    """The work of JoeyNMT's own step, without its logging."""
    model.train()
    for source, target in batches:
        batch = batch_of(source, target)
        batch.sort_by_src_length()
        batch.normalize(model(return_type="loss", **vars(batch))[0], "tokens").backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimiser.step()
        model.zero_grad()


def translate(model, subwords, lines: list[str]) -> list[str]:
    model.eval()
    rows, outputs = [torch.tensor([*ids, 2]) for ids in subwords.encode(lines)], {}
    order = sorted(range(len(rows)), key=lambda index: len(rows[index]))
    for first in range(0, len(order), SENTENCES_AT_ONCE):
        chosen = order[first : first + SENTENCES_AT_ONCE]
        batch = batch_of(torch.nn.utils.rnn.pad_sequence([rows[index] for index in chosen], batch_first=True))
        with torch.no_grad():
            found = search(model, batch, max_output_length=-1, beam_size=5, beam_alpha=1.0)[0]
        for index, ids in zip(chosen, found.tolist(), strict=True):
            outputs[index] = subwords.decode([token for token in ids if token > END])
    return [outputs[index] for index in range(len(lines))]


def main(path: Path) -> None:
    torch.set_num_threads(1)
    saved = torch.load(path)
    learner, translator = (network(saved["config"], dict(saved["weights"])) for _ in range(2))
    optimiser = torch.optim.AdamW(learner.parameters(), 1e-4, betas=(0.9, 0.98))
    subwords = sentencepiece.SentencePieceProcessor(model_file=str(path.with_name("sentencepiece.model")))
    for line in sys.stdin:
        task, *bounds = line.split()
        part, started, outputs = slice(*map(int, bounds)), time.process_time(), None
        if task == "train":
            train(learner, optimiser, saved["batches"][part])
        else:
            outputs = translate(translator, subwords, saved["lines"][part])
        print(json.dumps([time.process_time() - started, outputs]), flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
