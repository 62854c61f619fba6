"""`fewpair serve` under many clients that each send one sentence at a time, against one batch."""

import argparse
import asyncio
import json
import math
import socket
import subprocess
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, ThreadPoolExecutor, as_completed
from itertools import cycle
from pathlib import Path
from urllib.error import HTTPError
from urllib.parse import urlsplit
from urllib.request import urlopen

import numpy as np

import fewpair
from benchmarks.common import FEWPAIR, cpu_seconds, print_table
from fewpair.corpus import read_references

TURN_SECONDS = 2  # The batch and the server take turns, so that both meet the same load on the machine.
LONG_REQUESTS = 30  # More than the queue holds.


def requests_of(cases: list[tuple[dict[str, str], str]]) -> Iterator[tuple[bytes, str]]:
    head = "POST /translate HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\nContent-Length: "
    return cycle([(f"{head}{len(json.dumps(q))}\r\n\r\n{json.dumps(q)}".encode(), text) for q, text in cases])


async def load(address: str, queue: Iterator[tuple[bytes, str]], clients: int, seconds: float) -> list[bool]:
    """Whether each reply was a 200 with the expected text. Bare sockets leave the processor to the server."""
    place, deadline, results = urlsplit(address), time.monotonic() + seconds, []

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


def ask(address: str, languages: dict[str, str], q: str) -> tuple[int, float]:
    """The status of the answer, and the seconds that it took."""
    started = time.monotonic()
    try:
        with urlopen(f"{address}/translate", json.dumps(languages | {"q": q}).encode()) as answer:
            answer.read()
    except HTTPError as error:
        if error.code != 503:
            raise
        return error.code, time.monotonic() - started
    return 200, time.monotonic() - started


def long_text(sources: list[str]) -> str:
    """Numbers keep the sentences distinct, since a repeated one is translated only once."""
    return " ".join(f"{number} {source}" for number, source in enumerate(sources * 20))[:100_000]


def waits_beside_a_long_request(address: str, languages: dict[str, str], sources: list[str]) -> list[float]:
    """The seconds that each short request took while one of 100,000 characters was running."""
    waits, short = [], cycle(sources)
    with ThreadPoolExecutor(1) as thread:
        running = thread.submit(ask, address, languages, long_text(sources))
        while not running.done():
            waits.append(ask(address, languages, next(short))[1])
        running.result()
    return waits


def seconds_to_refuse(
    threads: Executor, address: str, languages: dict[str, str], sources: list[str]
) -> float:
    """Fills the queue of long requests, and leaves it full."""
    long = long_text(sources)
    answers = as_completed([threads.submit(ask, address, languages, long) for _ in range(LONG_REQUESTS)])
    return next(seconds for status, seconds in (each.result() for each in answers) if status == 503)


def seconds_to_stop(server: subprocess.Popen, address: str) -> float:
    """From SIGTERM to the end, while a client has sent half of a request."""
    place = urlsplit(address)
    with socket.create_connection((place.hostname, place.port)) as stalled:
        stalled.sendall(b"POST /translate HTTP/1.1\r\nHost: localhost\r\nContent-Length: 100\r\n\r\nq=")
        time.sleep(0.5)
        started = time.monotonic()
        server.terminate()
        server.communicate()
        return time.monotonic() - started


def timed(work: Callable[[], int], cpu: Callable[[], float]) -> np.ndarray:
    """The sentences that `work` says it did, its seconds, and its CPU seconds."""
    clock_before, cpu_before = time.monotonic(), cpu()
    return np.array([work(), time.monotonic() - clock_before, cpu() - cpu_before])


def main(folder: Path, test: Path, clients: int, seconds: float) -> None:
    model, sources = fewpair.load(folder), [row.source for row in read_references(test).items]
    expected, results = [each.text for each in model.translate(sources)], []

    def in_batches() -> int:
        done, deadline = 0, time.monotonic() + TURN_SECONDS
        while time.monotonic() < deadline:
            done += len(model.translate(sources))
        return done

    def by_requests() -> int:
        results.extend(more := asyncio.run(load(address, queue, clients, TURN_SECONDS)))
        return len(more)

    with subprocess.Popen(
        [*FEWPAIR, "serve", folder, "--port", "0"], stderr=subprocess.PIPE, text=True
    ) as server:
        try:
            address = next(line for line in server.stderr if line.startswith("Serving")).split()[2]
            first = json.load(urlopen(f"{address}/frontend/settings"))["language"]
            languages = {side: first[side]["code"] for side in ("source", "target")}
            cases = [(languages | {"q": q}, text) for q, text in zip(sources, expected, strict=True)]
            queue, batch, served = requests_of(cases), np.zeros(3), np.zeros(3)
            for _ in range(math.ceil(seconds / TURN_SECONDS)):
                batch += timed(in_batches, time.process_time)
                served += timed(by_requests, lambda: cpu_seconds(server.pid))
            waits = waits_beside_a_long_request(address, languages, sources)
            with ThreadPoolExecutor(LONG_REQUESTS) as threads:
                refusal = seconds_to_refuse(threads, address, languages, sources)
                stopping = seconds_to_stop(server, address)
        finally:
            server.kill()
    print(f"{len(results):,} requests, of which {results.count(False)} failed or differed from the batch.\n")
    print(f"Beside a long request, the slowest of {len(waits)} short ones took {max(waits):.2f} s.")
    print(f"A full queue answered 503 after {refusal:.2f} s.")
    print(f"With that queue and a stalled client, SIGTERM ended the server after {stopping:.1f} s.\n")
    units = "second", "second of its own CPU time"
    rows = zip(units, batch[0] / batch[1:], served[0] / served[1:], strict=True)
    print_table(
        ["Sentences a", "Batch", "Server", "Share"],
        ([unit, f"{b:,.0f}", f"{s:,.0f}", f"{s / b:.0%}"] for unit, b, s in rows),
    )


if __name__ == "__main__":
    arguments = argparse.ArgumentParser(description=__doc__)
    arguments.add_argument("folder", type=Path, help="a translator")
    arguments.add_argument("test", type=Path, help="pairs, whose sources are sent")
    arguments.add_argument("--clients", type=int, default=32)
    arguments.add_argument("--seconds", type=float, default=30)
    main(**vars(arguments.parse_args()))
