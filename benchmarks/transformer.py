"""The speed of a Transformer on one thread, beside JoeyNMT, Eole, a matrix product and bare CTranslate2.

MODEL is from `--method transformer` on multi30k-de-en. The rivals take turns, as machines drift.
Times are CPU seconds, but for `processes`.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from unittest.mock import patch

import ctranslate2
import sentencepiece
import torch
from sacrebleu import corpus_bleu

import fewpair
from benchmarks.common import FEWPAIR, parser, peer_python, print_table
from fewpair.common import distributed
from fewpair.common.compute import using_threads
from fewpair.corpus import read_pairs
from fewpair.neural.models.configs import TransformerConfig
from fewpair.neural.models.model import NeuralModel, build
from fewpair.neural.training.likelihood import Examples, PairBatches, likelihood
from fewpair.neural.training.loop import Trainer
from fewpair.neural.training.options import Schedule, Setup
from fewpair.text.tokens.subwords import PAD

PEERS = {
    "JoeyNMT": (
        "joey_peer.py",
        ["joeynmt==2.3.0", "importlib_metadata", "sentencepiece==0.2.0", "setuptools"],
    ),
    "Eole": ("eole_peer.py", ["eole==0.6.4"]),
}
TURNS, STEPS_A_TURN, LINES_A_TURN = 8, 4, 25
MATRIX = 2048
UNLISTED = "fewpair without its shortlist"


Ask = Callable[..., list]


def timed(work: Callable[[], object], clock: Callable[[], float] = time.process_time) -> tuple[float, object]:
    started = clock()
    result = work()
    return clock() - started, result


def batches_of(data: Path, model: NeuralModel) -> PairBatches:
    pairs = read_pairs(data / "multi30k-de-en" / "pairs-29000.tsv").items
    examples = Examples(*map(model.subwords.encode, zip(*pairs, strict=True)))
    return PairBatches(examples, 1500, 256, 0, torch.device("cpu"))


def trainer_of(config: TransformerConfig, model: NeuralModel, accumulate: int = 1) -> Trainer:
    network = build(config, len(model.subwords))
    return Trainer(
        "speed", network, [likelihood(network, 0.1)], None, Schedule(accumulate=accumulate), Setup()
    )


def useful_flops(
    config: TransformerConfig, vocabulary: int, source: torch.Tensor, target: torch.Tensor
) -> int:
    """Of the matrix products for tokens that are not padding, forward and backward."""
    s, t, width = (source != PAD).sum(1), (target != PAD).sum(1), config.width
    linear = (s * (6 + 2 * config.expansion) + t * (6 + 2 * config.expansion)) * width**2
    attention = 2 * width * (s * s + s * t + t * (t + 1) // 2)
    return 6 * int((config.layers * (linear + attention) + t * width * vocabulary).sum())


def training_rows(data: Path, model: NeuralModel, peers: dict[str, Ask]) -> Iterator[list[str]]:
    batches, matrix = batches_of(data, model), torch.randn(MATRIX, MATRIX)
    configs = [model.config, replace(model.config, width=2 * model.config.width)]
    trainers, seconds = [trainer_of(config, model) for config in configs], Counter()
    usual = trainer_of(model.config, model)
    for turn in range(TURNS + 1):
        first, past = turn * STEPS_A_TURN, (turn + 1) * STEPS_A_TURN
        times = {name: ask("train", first, past)[0] for name, ask in peers.items()}
        with patch("torch.cpu._is_avx512_bf16_supported", return_value=False):  # The peers use float32.
            times |= {
                index: timed(partial(each.train, batches, past))[0] for index, each in enumerate(trainers)
            }
        times["usual"] = timed(partial(usual.train, batches, past))[0]
        times["product"] = timed(lambda: matrix @ matrix)[0]
        seconds.update(times if turn else {})  # The first turn warms up.
    seen = [batches(step) for step in range(STEPS_A_TURN, past)]
    tokens, peak = (
        sum(int((each.target != PAD).sum()) for each in seen),
        2 * MATRIX**3 * TURNS / seconds["product"],
    )
    for name in peers:
        yield row(
            "Training in float32, target tokens a second", tokens / seconds[0], name, tokens / seconds[name]
        )
    if torch.cpu._is_avx512_bf16_supported():
        yield row("The same in bfloat16", tokens / seconds["usual"], "JoeyNMT", tokens / seconds["JoeyNMT"])
    for index, config in enumerate(configs):
        flops = sum(useful_flops(config, len(model.subwords), *each) for each in seen) / seconds[index]
        yield row(
            f"Training at width {config.width}, useful GFLOP/s", flops / 1e9, "a large product", peak / 1e9
        )


def translation_rows(
    translator: fewpair.Translator, exported: Path, test: list, ask_peer: Ask
) -> Iterator[list[str]]:
    lines, references = map(list, zip(*test, strict=True))
    engine = ctranslate2.Translator(str(exported), intra_threads=1)
    subwords = sentencepiece.SentencePieceProcessor(model_file=str(exported / "sentencepiece.model"))

    def bare() -> list[str]:
        found = engine.translate_batch(subwords.encode(lines, out_type=str), beam_size=5, max_batch_size=32)
        return [subwords.decode(each.hypotheses[0]) for each in found]

    system = translator.forward.system
    unlisted = replace(system, proposers={"network": replace(system.proposers["network"], shortlist=None)})
    whole = replace(translator, forward=replace(translator.forward, system=unlisted))
    translator.translate(lines[:10])
    whole.translate(lines[:10])
    seconds, outputs = Counter(), {"JoeyNMT": []}
    for turn in range(TURNS):
        times = {}
        times["ours"], outputs["ours"] = timed(lambda: [each.text for each in translator.translate(lines)])
        times[UNLISTED], outputs[UNLISTED] = timed(lambda: [each.text for each in whole.translate(lines)])
        times["bare CTranslate2"], outputs["bare CTranslate2"] = timed(bare)
        times["JoeyNMT"], theirs = ask_peer("translate", turn * LINES_A_TURN, (turn + 1) * LINES_A_TURN)
        outputs["JoeyNMT"] += theirs
        seconds.update(times)
    ours = TURNS * len(lines) / seconds["ours"]
    for name in "JoeyNMT", "bare CTranslate2", UNLISTED:
        size = len(outputs[name])
        count = size if name == "JoeyNMT" else TURNS * size
        yield row("Translation, lines a second", ours, name, count / seconds[name])
        scores = (corpus_bleu(outputs[each][:size], [references[:size]]).score for each in ("ours", name))
        yield row(f"BLEU on {size:,} lines", next(scores), name, next(scores))


def row(title: str, ours: float, rival: str, theirs: float) -> list[str]:
    return [title, f"{ours:,.1f}", rival, f"{theirs:,.1f}", f"{ours / theirs:.2f}"]


def beside_peers(
    data: Path, folder: Path, pythons: dict[str, Path | None], work: Path
) -> Iterator[list[str]]:
    translator, test = fewpair.load(folder), read_pairs(data / "multi30k-de-en" / "test.tsv").items
    model = translator.forward.system.proposers["network"].model
    subprocess.run([*FEWPAIR, "export", folder, "--ctranslate2", work / "exported"], check=True)
    batches = batches_of(data, model)
    saved = {
        "config": asdict(model.config),
        "weights": model.network.state_dict(),
        "batches": [tuple(batches(step)) for step in range((TURNS + 1) * STEPS_A_TURN)],
        "lines": [source for source, _ in test],
    }
    torch.save(saved, work / "exported" / "peer.pt")
    with ExitStack() as stack:
        peers = {name: stack.enter_context(running(name, python, work)) for name, python in pythons.items()}
        yield from training_rows(data, model, peers)
        yield from translation_rows(translator, work / "exported", test, peers["JoeyNMT"])


@contextmanager
def running(name: str, python: Path | None, work: Path) -> Iterator[Ask]:
    script, packages = PEERS[name]
    python = python or peer_python(work / name, [f"torch=={torch.__version__.partition('+')[0]}"], packages)
    command = [python, Path(__file__).with_name(script), work / "exported" / "peer.pt"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:

        def ask(*words: object) -> list:
            print(*words, file=process.stdin, flush=True)
            return json.loads(process.stdout.readline())

        yield ask


def in_processes(data: Path, folder: Path) -> Iterator[list[str]]:
    def rate(processes: int, accumulate: int) -> float:
        launch = [sys.executable, "-m", "torch.distributed.run", "--standalone", "--local-addr", "127.0.0.1"]
        command = [*launch, f"--nproc-per-node={processes}", "-m", __spec__.name, data, folder, "worker"]
        environment = os.environ | {"GLOO_SOCKET_IFNAME": "lo", "ACCUMULATE": str(accumulate)}
        return float(subprocess.check_output(command, env=environment))

    alone = rate(1, 1)
    for accumulate in 1, 4:
        title = f"Two processes with `accumulate = {accumulate}`, target tokens a second"
        yield row(
            title, rate(2, accumulate), "one process", alone if accumulate == 1 else rate(1, accumulate)
        )


def work_as_one_of_a_team(data: Path, folder: Path) -> None:
    model, accumulate = (
        fewpair.load(folder).forward.system.proposers["network"].model,
        int(os.environ["ACCUMULATE"]),
    )
    first, past = 4 // accumulate + 1, 64 // accumulate
    with distributed.joined("cpu"):
        assert distributed.size() == int(os.environ["WORLD_SIZE"])
        batches, trainer = batches_of(data, model), trainer_of(model.config, model, accumulate)
        trainer.train(batches, first)
        seconds = timed(lambda: trainer.train(batches, past), time.perf_counter)[0]
        numbers = range(first * distributed.size() * accumulate, past * distributed.size() * accumulate)
        if distributed.rank() == 0:
            print(sum(int((batches(number).target != PAD).sum()) for number in numbers) / seconds)


if __name__ == "__main__":
    arguments = parser(__doc__)
    arguments.add_argument("model", type=Path)
    arguments.add_argument("table", choices=["peers", "processes", "worker"])
    arguments.add_argument("--peer", type=Path, help="a Python that has JoeyNMT 2.3; else one is made")
    arguments.add_argument("--eole", type=Path, help="a Python that has Eole 0.6; else one is made")
    given = arguments.parse_args()
    header = ["", "fewpair", "Beside", "Its figure", "Ratio"]
    torch.set_num_threads(1)
    with using_threads(1), tempfile.TemporaryDirectory() as scratch:
        if given.table == "peers":
            pythons = {"JoeyNMT": given.peer, "Eole": given.eole}
            print_table(header, beside_peers(given.data, given.model, pythons, Path(scratch)))
        elif given.table == "processes":
            print_table(header, in_processes(given.data, given.model))
        else:
            work_as_one_of_a_team(given.data, given.model)
