"""Keeps each finished row of a long benchmark in a file of JSON lines, so that a later run resumes."""

import argparse
import json
import platform
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch

Row = dict[str, Any]


def add_flags(arguments: argparse.ArgumentParser) -> None:
    arguments.add_argument("--keep", type=Path, default=Path("benchmark-rows.jsonl"), help="finished rows")
    arguments.add_argument("--device", default="cpu")


def kept(given: argparse.Namespace, key: list[object], run: Callable[[], Row]) -> Row:
    """The row that `key` names, with its time and hardware. Several processes may share the file."""
    key = [*key, given.device]
    lines = given.keep.read_text(encoding="utf-8").splitlines() if given.keep.exists() else []
    for row in map(json.loads, lines):
        if row["key"] == key:
            return row
    started, cpu_started = time.monotonic(), time.process_time()
    row = {"key": key, **run()}
    row |= {"seconds": round(time.monotonic() - started), "cpu": round(time.process_time() - cpu_started)}
    row["hardware"] = torch.cuda.get_device_name() if given.device == "cuda" else f"{platform.machine()} CPU"
    with given.keep.open("ab", buffering=0) as file:
        file.write(json.dumps(row).encode() + b"\n")
    return row
