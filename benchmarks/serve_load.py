"""The service under load, against the library in one process on the same cores.

It also shows that replicas come and go with the load, and that a killed one returns. QUERIES is JSON Lines
with a "query" in each. All traffic goes to 127.0.0.1.

    python -m benchmarks.serve_load WORKSPACE QUERIES
"""

import asyncio
import contextlib
import itertools
import json
import os
import sys
import time
from collections.abc import Iterator
from pathlib import Path

import aiohttp
import httpx
import numpy as np
import psutil

from benchmarks.local_cluster import wait_until
from serve.config import ServeConfig
from stack.cluster import ray_session
from stack.workspace import Workspace
from tests.ports import free_port

SECONDS, CLIENTS = 20, 16


def bodies(queries: list[str]) -> dict[str, Iterator[dict]]:
    """An endless supply for each route. A text to tag is a paragraph of five queries."""
    paragraphs = [" ".join(queries[n : n + 5]) for n in range(0, len(queries), 5)]
    return {
        "/v1/review": itertools.cycle({"sketch": f"- {query}"} for query in queries),
        "/v1/search": itertools.cycle({"text": query} for query in queries),
        "/v1/tag": itertools.cycle({"text": text} for text in paragraphs),
    }


def library_rates(workspace: Workspace, queries: list[str]) -> dict[str, float]:
    import torch

    from stack import Reviewer, Tagger

    torch.set_num_threads(os.cpu_count())
    reviewer, tagger = Reviewer(workspace), Tagger(workspace)
    reviewer.load()
    calls = {"/v1/review": reviewer.review, "/v1/search": reviewer.searcher.search, "/v1/tag": tagger.tag}
    rates = {}
    for route, supply in bodies(queries).items():
        calls[route](**next(supply))
        start, done = time.monotonic(), 0
        while time.monotonic() - start < SECONDS / 2:
            calls[route](**next(supply))
            done += 1
        rates[route] = done / (time.monotonic() - start)
    return rates


async def load(url: str, supply: Iterator[dict | None], clients: int, seconds: float) -> tuple[float, dict]:
    """Answers a second, and the latencies by status. A refused client waits as Retry-After tells it to."""
    latencies: dict[int, list[float]] = {}
    start = time.monotonic()

    async def client(session: aiohttp.ClientSession) -> None:
        while (sent := time.monotonic()) - start < seconds:
            body = next(supply)
            async with session.request("POST" if body else "GET", url, json=body) as response:
                await response.read()
            latencies.setdefault(response.status, []).append(time.monotonic() - sent)
            await asyncio.sleep(int(response.headers.get("Retry-After", 0)))

    async with aiohttp.ClientSession(connector=aiohttp.TCPConnector(limit=0)) as session:
        await asyncio.gather(*(client(session) for _ in range(clients)))
    return len(latencies.get(200, [])) / (time.monotonic() - start), latencies


def describe(latencies: dict[int, list[float]]) -> str:
    return "; ".join(
        "{} × {}: p50 {:.3f} s, p95 {:.3f} s".format(len(times), status, *np.percentile(times, [50, 95]))
        for status, times in sorted(latencies.items())
    )


def memory() -> str:
    total = 0
    for process in psutil.Process().children(recursive=True):
        with contextlib.suppress(psutil.Error):
            total += process.memory_full_info().pss
    return f"{total / 1e9:.2f} GB"


def measure(base: str, queries: list[str], rates: dict[str, float]) -> None:
    def replicas(model: str) -> int:
        return httpx.get(f"{base}/healthz", timeout=60).json().get("replicas", {}).get(model, 0)

    supplies = bodies(queries)
    for route, supply in supplies.items():
        rate, latencies = asyncio.run(load(base + route, supply, CLIENTS, SECONDS))
        print(
            f"{route}: {rate:.1f}/s, {rate / rates[route]:.0%} of the library's {rates[route]:.1f}/s;",
            describe(latencies),
        )
    review = httpx.post(f"{base}/v1/review", json={"sketch": f"- {queries[0]}"}, timeout=60).json()
    for route, body in {
        "/v1/export": {"review": review},
        "/v1/library": None,
        "/healthz": None,
        "/": None,
    }.items():
        print(f"{route}: {describe(asyncio.run(load(base + route, itertools.repeat(body), CLIENTS, 3))[1])}")

    print(f"before the overload: {replicas('summarizer')} summarizer replicas, {memory()}")
    for _ in range(3):
        _, latencies = asyncio.run(load(f"{base}/v1/review", supplies["/v1/review"], 10 * CLIENTS, SECONDS))
        print(f"{10 * CLIENTS} clients: {describe(latencies)}; {replicas('summarizer')} replicas, {memory()}")
    print(
        f"one replica again after {wait_until('it scales down', lambda: replicas('summarizer') == 1):.0f} s"
    )

    (victim,) = (
        p for p in psutil.Process().children(recursive=True) if "litstack:tagger" in " ".join(p.cmdline())
    )
    victim.kill()
    request = {"url": f"{base}/v1/tag", "json": {"text": queries[0]}, "timeout": 120}
    waited = wait_until("the tagger is back", lambda: httpx.post(**request).status_code == 200)
    print(f"a killed tagger answered again after {waited:.0f} s")


if __name__ == "__main__":
    workspace, port = Workspace(sys.argv[1]), free_port()
    queries = [json.loads(line)["query"] for line in Path(sys.argv[2]).read_text().splitlines()]
    rates = library_rates(workspace, queries)
    with ray_session():
        from serve.app import running

        with running(workspace, ServeConfig(idle_seconds=15), "127.0.0.1", port):
            measure(f"http://127.0.0.1:{port}", queries, rates)
