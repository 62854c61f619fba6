"""`fewpair train`."""

import shlex
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

from typer import Option

import fewpair
from fewpair.cli import flags
from fewpair.cli.console import tell_saved
from fewpair.cli.flags import Files

METRIC_TITLES = {"bleu": "BLEU", "chrf": "chrF", "rouge": "ROUGE-L", "accuracy": "accuracy"}
MIN_WORTH = 0.1  # chrF.
ROLE_TITLES = {
    "pairs": "Pairs",
    "dev": "Dev pairs",
    "lexicon": "Word list",
    "source_text": "Source text",
    "target_text": "Target text",
    "more_texts": "Other texts",
}


def train(
    output: flags.OutputModel,
    pairs: Annotated[Files, Option(metavar="FILE", help="Sources with their targets. Repeatable.")] = None,
    pair_files: flags.PairFiles = None,
    parallel: flags.Parallel = None,
    source_text: Annotated[Files, Option(metavar="FILE", help="Unpaired source text. Repeatable.")] = None,
    target_text: Annotated[Files, Option(metavar="FILE", help="Unpaired target text. Repeatable.")] = None,
    domain: Annotated[
        list[str] | None,
        Option(metavar="NAME=FILE", help="Unpaired text of a named style or language. Two or more names."),
    ] = None,
    dev: Annotated[
        Path | None, Option(metavar="FILE", help="Pairs to tune on. Else some are held out.")
    ] = None,
    lexicon: Annotated[
        Files, Option(metavar="FILE", help="A bilingual word list: a table, LIFT or Toolbox. Repeatable.")
    ] = None,
    method: Annotated[
        str | None,
        Option(metavar="NAME", help="auto (the default), counts, fmae, transformer, ssnt, and others."),
    ] = None,
    unit: Annotated[
        str | None, Option(metavar="NAME", help="auto (the default), word, subword or char.")
    ] = None,
    relation: Annotated[
        str | None,
        Option(metavar="NAME", help="Without pairs: auto (the default), cipher, style or languages."),
    ] = None,
    source_lang: flags.SourceLang = None,
    target_lang: flags.TargetLang = None,
    copy: Annotated[
        str | None,
        Option(metavar="KINDS", help="What stays unchanged: tag,url,placeholder,emoji,number,code or none."),
    ] = None,
    split_sentences: Annotated[bool | None, Option(help="Translate sentence by sentence.")] = None,
    pretrained: Annotated[
        str | None,
        Option(metavar="NAME", help="A Hugging Face translation model, language model or encoder to add."),
    ] = None,
    fine_tune: Annotated[
        bool | None, Option(help="Whether a --pretrained translation model learns from the pairs.")
    ] = None,
    source_tag: Annotated[
        str | None, Option(metavar="TAG", help="The --pretrained model's tag for the source language.")
    ] = None,
    target_tag: Annotated[
        str | None, Option(metavar="TAG", help="The --pretrained model's tag for the target language.")
    ] = None,
    llm: Annotated[
        str | None, Option(metavar="URL", help="A chat server to ask for candidates. Text is sent to it.")
    ] = None,
    llm_model: Annotated[str | None, Option(metavar="NAME", help="The model on the --llm server.")] = None,
    vectors: Annotated[
        Path | None, Option(metavar="FILE", help="GloVe or fastText vectors, for a network to start from.")
    ] = None,
    minutes: Annotated[float | None, Option(metavar="N", help="A limit on the whole run.")] = None,
    steps: Annotated[int | None, Option(metavar="N", help="A limit on each network's updates.")] = None,
    seed: Annotated[int | None, Option(metavar="N", help="For all random choices.")] = None,
    threads: flags.Threads = None,
    device: Annotated[str | None, Option(metavar="NAME", help="For networks: auto, cpu, cuda...")] = None,
    resume: Annotated[bool, Option("--resume", help="Go on from the checkpoint in MODEL.")] = False,
    overwrite: flags.Overwrite = False,
    config: Annotated[Path | None, Option(metavar="FILE", help="More options, in TOML.")] = None,
    encoding: flags.Encoding = None,
    columns: flags.Columns = None,
) -> None:
    """Train a translator from pairs and unpaired text, or from two texts alone."""
    kinds = None if copy is None else [kind for kind in copy.split(",") if kind not in ("", "none")]
    given = flags.passed(locals(), "kinds", "domain", "pair_files", copy=kinds, resume=resume or None)
    given |= {"parallel": flags.named("--parallel", parallel), "domains": flags.named("--domain", domain)}
    model = fewpair.train(pair_files=flags.in_twos(pair_files), **given)
    from fewpair.common import distributed

    if not distributed.is_follower():
        _tell_summary(model.describe(), output)


def _tell_summary(record: dict[str, Any], folder: Path) -> None:
    rows = [(ROLE_TITLES[role], _account(files)) for role, files in record["data"].items()]
    if parted := record.get("parted"):
        rows.append(("Parted", f"{parted:,} of the pairs became unpaired text (paired_share)"))
    rows.append(("Method", record.get("chosen", record["method"])))
    if record["dev"]:
        rows += _estimates(record["dev"], record["dev_held_out"])
    rows += _sources(record)
    if checks := record.get("checks"):
        rows.append(("Held-out lines", ", ".join(f"{name} {value:.0%}" for name, value in checks.items())))
    if record["reverse_dev"]:
        rows.append(("Reverse", dev_text(record["reverse_dev"])))
    if (alone := record.get("dev_score_without_unpaired")) is not None:
        gain = record["dev"]["score"] - alone
        rows.append(("Unpaired text", f"added {gain:+.1f}: counts on the pairs alone score {alone:.1f}"))
    rows += [("Note", note) for note in record.get("notes", ())]
    way = [word for flag in zip(("--from", "--to"), record.get("domains", ()), strict=False) for word in flag]
    for each in record.get("sources", ()):
        way += ["--parallel", f"{each['name']}=FILE"] if each["name"] else []
    rows.append(("Next", shlex.join(["fewpair", "translate", str(folder), "FILE", *way])))
    tell_saved(folder, record["seconds"], rows)


def _sources(record: dict[str, Any]) -> Iterator[tuple[str, str]]:
    for rank, each in enumerate(record.get("sources", ())):
        adds = each.get("adds", 0)
        worth = "gives the word order" if rank == 0 else "adds next to nothing, and may be left out"
        worth = f"adds {adds:.1f} to the others" if adds >= MIN_WORTH and rank else worth
        worth = worth if each["name"] else "gives the markup" + (" and the word order" if rank == 0 else "")
        yield (
            "" if rank else "Sources",
            f"{each['name'] or 'the main source'}: {each['alone']:.1f} chrF alone; {worth}",
        )
    if "mixed" in record:
        yield "All sources", f"{record['mixed']:.1f} chrF, where the main source alone has the dev score"


def _estimates(dev: dict[str, Any], is_held_out: bool) -> Iterator[tuple[str, str]]:
    origin = " held out, for text like the pairs" if is_held_out else ", for text like the dev pairs"
    yield "Dev score", dev_text(dev) + origin
    if apart := dev.get("without_twins"):
        yield (
            "Near-twins",
            f"{dev['twins']:,} of those have one in training; the rest get {dev_text(dev | apart)}",
        )
    elif 2 * dev.get("twins", 0) > dev["pairs"]:
        yield "Near-twins", f"{dev['twins']:,} of those have one in training, so other text will get less"
    if harder := dev.get("less_familiar"):
        yield "Less familiar", f"{dev_text(dev | harder)}, those whose words were seen least"
    if "reason" in dev:
        yield "Tuned on", f"{METRIC_TITLES[dev['metric']]}, because {dev['reason']}"


def dev_text(dev: dict[str, Any]) -> str:
    chrf = f" ({dev['chrf']:.1f} chrF)" if "chrf" in dev and dev["metric"] != "chrf" else ""
    return f"{dev['score']:.1f} {METRIC_TITLES[dev['metric']]}{chrf} on {dev['pairs']:,} pairs"


def _account(files: list[dict[str, Any]]) -> str:
    dropped = sum((Counter(each["dropped"]) for each in files), Counter[str]())
    origin = files[0]["name"] if len(files) == 1 else f"{len(files)} files"
    reasons = "".join(f"; {count:,} dropped ({reason})" for reason, count in dropped.items())
    return f"{sum(each['used'] for each in files):,} used from {origin}{reasons}"
