"""Build time, size, memory, recall and latency of the vector index, on real or synthetic vectors.

    python -m benchmarks.index_scale WORKSPACE SCRATCH [--vectors 1200000]

WORKSPACE is an indexed library. Without --vectors, its own vectors go into the large kind of index. With it,
they are the seed of synthetic ones: blends of pairs, mapped to 768 dimensions, with noise. Each step leaves
its result in SCRATCH, so a run that is stopped goes on where it was. The steps are the functions that `index`
hands to Ray, run here one after another on one thread, and all times are CPU time.
"""

import json
import math
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import click
import faiss
import numpy as np
import psutil

from stack.index import neighbours, vectors
from stack.index.config import IndexConfig
from stack.workspace import Workspace

QUERIES, WIDTH, NOISE = 200, 768, 0.2  # the noise's length, beside the blend's 1
PARTS_PER_SHARD = 60
EXACT_SAMPLE = 1_200_000


def real_vectors(workspace: Workspace) -> np.ndarray:
    """The citing sentences' vectors, in a seeded order."""
    manifest = workspace.require("index")
    folder = workspace.local(manifest["folder"])
    exact = faiss.read_index(str(folder / "passages.faiss"))
    keys = np.sort(faiss.vector_to_array(exact.id_map))
    return vectors.VectorStore(workspace, manifest["folder"]).get(keys)


def synthetic(real: np.ndarray, mapping: np.ndarray, count: int, seed: int) -> np.ndarray:
    draw = np.random.default_rng(seed)
    share = draw.uniform(0.5, 1, (count, 1)).astype(np.float32)
    first, second = draw.integers(len(real), size=(2, count))
    blends = share * real[first] + (1 - share) * real[second]
    faiss.normalize_L2(blends)
    made = blends @ mapping
    made += (draw.random((count, WIDTH), np.float32) - 0.5) * (NOISE * math.sqrt(12 / WIDTH))
    faiss.normalize_L2(made)
    return made


def exact_milliseconds(parts: Iterator[np.ndarray], queries: np.ndarray, count: int) -> float:
    """One query against float32 vectors in memory, scaled up from at most EXACT_SAMPLE of them."""
    held = np.empty((min(count, EXACT_SAMPLE), queries.shape[1]), np.float32)
    for start, part in zip(range(0, len(held), vectors.PART_SIZE), parts, strict=False):
        held[start : start + len(part)] = part[: len(held) - start]
    times = []
    for query in queries[:9]:
        began = time.process_time()
        faiss.knn(query[None], held, 10, faiss.METRIC_INNER_PRODUCT)
        times.append(time.process_time() - began)
    return 1000 * float(np.median(times)) * count / len(held)


@click.command(help=__doc__)
@click.argument("workspace", type=Workspace)
@click.argument("scratch", type=Workspace)
@click.option("--vectors", "count", type=int)
def main(workspace: Workspace, scratch: Workspace, count: int | None) -> None:
    faiss.omp_set_num_threads(1)
    held_out, real = np.split(real_vectors(workspace), [2 * QUERIES])
    large = count is None or count > IndexConfig().exact_up_to
    mapping = np.linalg.qr(np.random.default_rng(0).normal(size=(WIDTH, real.shape[1])))[0].T.astype("f")
    queries = synthetic(held_out, mapping, QUERIES, 0) if count else held_out[:QUERIES]
    total = count or len(real)
    starts = range(0, total, vectors.PART_SIZE)
    keys = np.random.default_rng(1).permutation(total)  # as unordered as hashes
    parts = [f"vectors/parts/{start}.arrow" for start in starts]
    shards = range(0, len(parts), PARTS_PER_SHARD)

    def part(start: int) -> np.ndarray:
        size = min(vectors.PART_SIZE, total - start)
        return synthetic(real, mapping, size, 1 + start) if count else real[start : start + size]

    def step(name: str, work: Callable, *arguments: object) -> dict:
        if not (done := scratch.read_json(f"steps/{name}.json")):
            began = time.process_time()
            done = {"result": work(*arguments), "seconds": time.process_time() - began}
            scratch.write_json(f"steps/{name}.json", done)
        return done

    def generate(first: int) -> list:
        """Stores a shard's vectors, and returns each query's ten nearest before any compression."""
        best = faiss.ResultHeap(QUERIES, 10, keep_max=True)
        for number in range(first, min(first + PARTS_PER_SHARD, len(parts))):
            made = part(starts[number])
            its_keys = keys[starts[number] :][: len(made)]
            vectors.write_part(scratch, parts[number], its_keys, made)
            scores, rows = faiss.knn(queries, made, 10, faiss.METRIC_INNER_PRODUCT)
            best.add_result(scores, its_keys[rows])
        best.finalize()
        return [best.D.tolist(), best.I.tolist()]

    found = [step(f"generate-{first}", generate, first)["result"] for first in shards]
    scores, ids = (np.hstack(column) for column in zip(*found, strict=True))
    truth = np.take_along_axis(ids, np.argsort(-scores)[:, :10], axis=1)

    live, index = np.arange(total), "index/passages.faiss"
    steps = [step("directory", vectors.write_directory, scratch, "index", parts)]
    if large:
        steps.append(step("train", neighbours.train, scratch, parts, live, "centroids"))
        for first in shards:
            shard = parts[first : first + PARTS_PER_SHARD], live, "centroids", f"shards/{first}"
            steps.append(step(f"shard-{first}", neighbours.write_shard, scratch, *shard))
        steps.append(step("merge", neighbours.merge_shards, scratch, [f"shards/{s}" for s in shards], index))
    else:
        steps.append(step("exact", neighbours.write_exact, scratch, parts, live, index))

    before = psutil.Process().memory_info()
    opened = neighbours.Neighbours(Path(scratch.path(index)), vectors.VectorStore(scratch, "index"))
    answers = [opened.nearest(query, 10) for query in queries]  # this pass also fills the page cache
    times = []
    for query in queries:
        began = time.process_time()
        opened.nearest(query, 10)
        times.append(1000 * (time.process_time() - began))
    after = psutil.Process().memory_info()
    exact = exact_milliseconds(map(part, starts), queries, total)
    files = [path for name in ("index", "vectors") for path in Path(scratch.path(name)).rglob("*.*")]
    figures = {
        "vectors": total,
        "build_seconds": sum(done["seconds"] for done in steps),
        "disk_gb": sum(path.stat().st_size for path in files) / 1e9,
        "private_memory_mb": ((after.rss - after.shared) - (before.rss - before.shared)) / 1e6,
        "mapped_memory_mb": (after.shared - before.shared) / 1e6,
        "recall@10": np.mean([np.isin(*pair).mean() for pair in zip(truth, answers, strict=True)]),
        "median_ms": np.median(times),
        "p95_ms": np.percentile(times, 95),
        "exact_ms": exact,
        "times_faster": exact / np.median(times),
    }
    click.echo(json.dumps({name: round(value, 3) for name, value in figures.items()}))


if __name__ == "__main__":
    main()
