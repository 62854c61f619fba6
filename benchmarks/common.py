"""What the benchmarks share: the data folder, the test sets, measured commands and Markdown tables."""

import argparse
import compileall
import os
import subprocess
import sys
import time
import venv
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import fewpair

FEWPAIR = [sys.executable, "-m", "fewpair"]


def parser(description: str | None) -> argparse.ArgumentParser:
    arguments = argparse.ArgumentParser(description=description)
    arguments.add_argument("data", type=Path, help="the folder that holds the data sets")
    return arguments


def training_files(data: Path, name: str, size: int | str) -> dict[str, Path]:
    """Keywords for `fewpair.train`: the pairs, the dev file, and whatever unpaired text the set has."""
    folder = data / name
    # The French captions describe the same pictures as the German ones, and share their English text.
    english = data / name.replace("multi30k-fr-en", "multi30k-de-en") / "target.txt"
    files = {
        "pairs": folder / f"pairs-{size}.tsv",
        "dev": folder / "dev.tsv",
        "source_text": folder / "source.txt",
        "target_text": english,
    }
    return {role: path for role, path in files.items() if path.exists() or role in ("pairs", "dev")}


def as_flags(files: dict[str, Path]) -> list[str]:
    return [part for role, path in files.items() for part in (f"--{role.replace('_', '-')}", str(path))]


@dataclass(frozen=True)
class Run:
    output: str
    seconds: float
    cpu_seconds: float
    megabytes: float


def measure(command: Sequence[str | Path], folder: Path | None = None) -> Run:
    """Run a command to its end. Memory is its peak resident size."""
    started = time.monotonic()
    with subprocess.Popen(command, stdout=subprocess.PIPE, encoding="utf-8", cwd=folder) as process:
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)
    kilobytes = usage.ru_maxrss / (1024 if sys.platform == "darwin" else 1)
    return Run(output, time.monotonic() - started, usage.ru_utime + usage.ru_stime, kilobytes / 1024)


def cpu_seconds(process: int) -> float:
    """Of a process that is still running, on Linux."""
    fields = Path(f"/proc/{process}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def compile_bytecode() -> None:
    """As pip does on installing. A checkout may have none, which adds a fifth of a second to each start."""
    compileall.compile_dir(Path(fewpair.__file__).parent, quiet=1)


def peer_python(folder: Path, *installs: Sequence[str]) -> Path:
    """A new environment for another tool."""
    venv.create(folder, with_pip=True)
    python = folder / "bin" / "python"
    for packages in installs:
        subprocess.run([python, "-m", "pip", "install", "--quiet", *packages], check=True)
    return python


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Rows are printed as they come, since each may take minutes."""
    print("| " + " | ".join(header) + " |\n" + "|---" * len(header) + "|", flush=True)
    for row in rows:
        print("| " + " | ".join(map(str, row)) + " |", flush=True)
