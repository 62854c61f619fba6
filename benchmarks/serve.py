"""`fewpair serve` under many clients that each send one sentence at a time, against one batch."""

import argparse
import asyncio
import json
import os
import socket
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import cycle
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import urlopen

import fewpair
from benchmarks.common import FEWPAIR, print_table
from fewpair.corpus import read_references

ROUNDS = 10  # Of the batch.


async def load(
    address: str, cases: list[tuple[dict[str, str], str]], clients: int, seconds: float
) -> list[bool]:
    """Whether each reply was a 200 with the expected text. Bare sockets leave the processor to the server."""
    place, deadline, results = urlsplit(address), time.monotonic() + seconds, []
    head = "POST /translate HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\nContent-Length: "
    queue = cycle(
        [(f"{head}{len(json.dumps(q))}\r\n\r\n{json.dumps(q)}".encode(), text) for q, text in cases]
    )

    async def client() -> None:
        reader, writer = await asyncio.open_connection(place.hostname, place.port)
        while time.monotonic() < deadline:
            request, expected = next(queue)
            writer.write(request)
            headers = (await reader.readuntil(b"\r\n\r\n")).lower()
            body = await reader.readexactly(int(headers.split(b"content-length:")[1].split()[0]))
            results.append(headers.split()[1] == b"200" and json.loads(body)["translatedText"] == expected)
        writer.close()

    await asyncio.gather(*(client() for _ in range(clients)))
    return results


def waits_beside_a_long_request(address: str, languages: dict[str, str], sources: list[str]) -> list[float]:
    """The seconds that each short request took while one of 100,000 characters was running."""

    def ask(q: str) -> float:
        started = time.monotonic()
        urlopen(f"{address}/translate", json.dumps(languages | {"q": q}).encode()).read()
        return time.monotonic() - started

    waits, short = [], cycle(sources)
    with ThreadPoolExecutor(1) as thread:
        # Numbers keep the sentences distinct, since a repeated one is translated only once.
        long = " ".join(f"{number} {source}" for number, source in enumerate(sources * 20))[:100_000]
        running = thread.submit(ask, long)
        while not running.done():
            waits.append(ask(next(short)))
        running.result()
    return waits


def seconds_to_stop(server: subprocess.Popen, address: str) -> float:
    """From SIGTERM to the end, while a client has sent half of a request."""
    place = urlsplit(address)
    with socket.create_connection((place.hostname, place.port)) as stalled:
        stalled.sendall(b"POST /translate HTTP/1.1\r\nHost: localhost\r\nContent-Length: 100\r\n\r\nq=")
        time.sleep(0.5)
        started = time.monotonic()
        server.terminate()
        server.wait()
        return time.monotonic() - started


def cpu_seconds(process: int) -> float:
    """On Linux."""
    fields = Path(f"/proc/{process}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def main(folder: Path, test: Path, clients: int, seconds: float) -> None:
    model, sources = fewpair.load(folder), [row.source for row in read_references(test).items]
    languages = {"source": model.source_lang, "target": model.target_lang}
    cases = [
        (languages | {"q": q}, each.text) for q, each in zip(sources, model.translate(sources), strict=True)
    ]
    wall, cpu = time.monotonic(), time.process_time()
    for _ in range(ROUNDS):
        model.translate(sources)
    batch = [ROUNDS * len(sources) / spent for spent in (time.monotonic() - wall, time.process_time() - cpu)]

    with subprocess.Popen(
        [*FEWPAIR, "serve", folder, "--port", "0"], stderr=subprocess.PIPE, text=True
    ) as server:
        try:
            address = next(line for line in server.stderr if line.startswith("Serving")).split()[2]
            wall, cpu = time.monotonic(), cpu_seconds(server.pid)
            results = asyncio.run(load(address, cases, clients, seconds))
            served = [
                len(results) / each for each in (time.monotonic() - wall, cpu_seconds(server.pid) - cpu)
            ]
            waits = waits_beside_a_long_request(address, languages, sources)
            stopping = seconds_to_stop(server, address)
        finally:
            server.kill()
    print(f"{len(results):,} requests, of which {results.count(False)} failed or differed from the batch.\n")
    print(f"Beside a long request, the slowest of {len(waits)} short ones took {max(waits):.2f} s.")
    print(f"With a stalled client, SIGTERM ended the server after {stopping:.1f} s.\n")
    rows = zip(("second", "second of its own CPU time"), batch, served, strict=True)
    print_table(
        ["Sentences a", "Batch", "Server", "Share"],
        ([unit, f"{b:,.0f}", f"{s:,.0f}", f"{s / b:.0%}"] for unit, b, s in rows),
    )


if __name__ == "__main__":
    arguments = argparse.ArgumentParser(description=__doc__)
    arguments.add_argument("folder", type=Path, help="a translator that names its languages")
    arguments.add_argument("test", type=Path, help="pairs, whose sources are sent")
    arguments.add_argument("--clients", type=int, default=32)
    arguments.add_argument("--seconds", type=float, default=60)
    main(**vars(arguments.parse_args()))
