"""Hands indexing to Ray: embedding to Ray Data, and the shards of both indexes to tasks.

Arrays of keys pass from task to task by reference, so the driver sees only names and counts.
"""

import itertools
import math
from collections.abc import Callable, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any, get_args

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import ray
import ray.data

from stack.cluster import resources
from stack.config import fingerprint
from stack.corpus.tables import Corpus
from stack.index import embedding, keywords, neighbours, vectors
from stack.index.config import IndexConfig
from stack.index.entries import EMBEDDED, Kind, entries, sources
from stack.progress import progress_bar
from stack.workspace import Manifest, Workspace

LAYOUT = 1  # of the keyword index and the FAISS files. Stored vectors outlive a change.
BLOCKS_PER_SHARD = 250_000


def build_index(config: IndexConfig, corpus: Corpus) -> Manifest:
    workspace = corpus.workspace
    gpus = resources()[1] if config.gpus is None else config.gpus
    with workspace.writing("index"):
        last = workspace.manifest("index") or {}
        manifest = _pin_encoder(config, workspace, last) | {"corpus": corpus.manifest["serial"]}
        name = fingerprint(LAYOUT, manifest["encoder"], manifest["corpus"], config.exact_up_to)
        manifest |= {
            "folder": f"index/neighbours/{name}",
            "keywords": f"index/keywords/{fingerprint(LAYOUT, manifest['corpus'])}",
            "vectors": vectors.store_of(manifest["encoder"]),
        }
        if last.get("folder") == manifest["folder"]:
            return last
        library = _write_keywords(corpus, manifest["keywords"])
        # Abstracts first: a part of them takes five times as long, and as the last it would idle the others.
        every = [(kind, source) for kind in reversed(EMBEDDED) for source in sources(corpus, kind)]
        shared = ray.put(corpus)
        keys = {source: _task(embedding.source_keys, shared, source) for source in every}
        embedded = _embed(corpus, manifest["encoder"], manifest["vectors"], name, keys, gpus)
        live = {kind: [ref for (its, _), ref in keys.items() if its == kind] for kind in EMBEDDED}
        earlier = last["centroids"] if last.get("vectors") == manifest["vectors"] else {}
        centroids = write_neighbours(workspace, manifest, live, earlier, config.exact_up_to, gpus > 0)
        summary = (
            f"{library['blocks']:,} blocks and {library['articles']:,} abstracts, "
            f"{'in inverted lists' if centroids else 'searched exactly'}; "
            f"{embedded:,} new texts embedded by {manifest['encoder_name']}"
        )
        manifest |= {"library": library, "centroids": centroids, "embedded": embedded}
        manifest = workspace.publish("index", manifest | {"config": asdict(config), "summary": summary})
        _remove_unused(workspace, [manifest, last])
        return manifest


def write_neighbours(
    workspace: Workspace, manifest: Manifest, live: dict, earlier: dict, exact_up_to: int, gpu: bool
) -> dict:
    """Writes a FAISS index of each kind's live keys. Returns the centroids used, new or `earlier`."""
    folder, centroids = manifest["folder"], dict[str, Any]()
    if done := workspace.read_json(f"{folder}/done.json"):
        return done["centroids"]
    parts = ray.get(_task(vectors.whole_parts, workspace, manifest["vectors"]))
    gpus = int(gpu and neighbours.HAS_GPU_SUPPORT)
    pending = [_task(vectors.write_directory, workspace, folder, parts)]
    for kind, arrays in live.items():
        keys, to = _task(_distinct, *arrays), f"{folder}/{kind}.faiss"
        if (count := ray.get(_task(_length, keys))) <= exact_up_to:
            pending.append(_task(neighbours.write_exact, workspace, parts, keys, to))
            continue
        centroids[kind] = earlier.get(kind)
        if not centroids[kind] or count > neighbours.OUTGROWN * centroids[kind]["vectors"]:
            centroids[kind] = {"path": f"index/centroids/{fingerprint(folder, kind)}", "vectors": count}
            ray.get(_task(neighbours.train, workspace, parts, keys, centroids[kind]["path"], gpus=gpus))
        groups = _split(parts, count / BLOCKS_PER_SHARD)
        shards = [f"index/shards/{fingerprint(folder, kind, group)}" for group in groups]
        filled = [
            _task(neighbours.write_shard, workspace, group, keys, centroids[kind]["path"], shard, gpus=gpus)
            for group, shard in zip(groups, shards, strict=True)
        ]
        _wait("inverted lists", filled)
        pending.append(_task(neighbours.merge_shards, workspace, shards, to))
    ray.get(pending)
    workspace.write_json(f"{folder}/done.json", {"centroids": centroids})
    workspace.remove("index/shards")
    return centroids


def _pin_encoder(config: IndexConfig, workspace: Workspace, last: Manifest) -> Manifest:
    if config.encoder:
        name = str(Path(config.encoder).resolve()) if Path(config.encoder).is_dir() else config.encoder
        encoder = ray.get(_task(embedding.store_encoder, workspace, name))
        return {"summarizer": None, "encoder": encoder, "encoder_name": config.encoder}
    if last and not workspace.manifest("summarizer"):
        return {name: last[name] for name in ("summarizer", "encoder", "encoder_name")}
    model = workspace.require("summarizer")["folder"]
    return {"summarizer": model, "encoder": f"{model}/encoder", "encoder_name": "the trained encoder"}


def _write_keywords(corpus: Corpus, folder: str) -> dict[str, Any]:
    """Returns the library's size and years. The keyword index doesn't depend on the encoder."""
    workspace = corpus.workspace
    if library := workspace.read_json(f"{folder}/library.json"):
        return library
    count = corpus.manifest["blocks"] / BLOCKS_PER_SHARD
    shares = {
        kind: [
            _task(_write_segments, corpus, kind, group, f"{folder}/{kind}")
            for group in _split(sources(corpus, kind), count if kind == "passages" else count / 4)
        ]
        for kind in get_args(Kind)
    }
    library = _task(_describe, corpus)
    _wait("keywords", list(itertools.chain(*shares.values())))
    for kind, its_shares in shares.items():
        keywords.write_catalogue(workspace, f"{folder}/{kind}", ray.get(its_shares))
    workspace.write_json(f"{folder}/library.json", ray.get(library))
    return ray.get(library)


def _embed(corpus: Corpus, encoder: str, store: str, name: str, keys: dict, gpus: int) -> int:
    # The parts are listed first, so that a plan lost with its node is made again just the same.
    parts = _task(vectors.whole_parts, corpus.workspace, store)
    missing = _task(_find_missing, corpus.workspace, parts, list(keys), *keys.values())
    if not (count := ray.get(_task(_missing_count, missing))):
        return 0
    starts = [{"start": start} for start in range(0, count, vectors.PART_SIZE)]
    plan = ray.data.from_items(starts, override_num_blocks=len(starts))
    job = {"corpus": corpus, "encoder": encoder, "missing": missing, "folder": f"{store}/{name}"}
    if gpus:
        pool = ray.data.ActorPoolStrategy(min_size=1, max_size=min(gpus, len(starts)))
        done = plan.map(_GpuEmbedder, fn_args=(job,), compute=pool, num_gpus=1)
    else:  # tasks reuse Ray's processes, where each new actor would import torch again
        done = plan.map(_embed_part, fn_args=(job,))
    with progress_bar("embed", count, "texts") as bar:
        for batch in done.iter_batches(batch_size=None, prefetch_batches=0):
            bar.update(int(batch["texts"].sum()))
    return count


def _embed_part(row: dict[str, Any], job: dict[str, Any]) -> dict[str, int]:
    return {"texts": embedding.embed_part(**job | {"missing": ray.get(job["missing"])}, start=row["start"])}


class _GpuEmbedder:
    __call__ = staticmethod(_embed_part)


def _remove_unused(workspace: Workspace, manifests: Sequence[Manifest]) -> None:
    """Keeps the last index beside the new one, for readers that are still opening or copying it."""
    used = {m.get(name) for m in manifests for name in ("folder", "keywords", "vectors", "encoder")}
    used |= {trained["path"] for m in manifests for trained in m.get("centroids", {}).values()}
    for folder in ("neighbours", "keywords", "vectors", "encoders", "centroids"):
        for name in workspace.names(f"index/{folder}"):
            if f"index/{folder}/{name}" not in used:
                workspace.remove(f"index/{folder}/{name}")


def _task(function: Callable, *arguments: Any, gpus: int = 0) -> Any:
    return _call.options(num_gpus=gpus, name=function.__name__).remote(function, *arguments)


@ray.remote
def _call(function: Callable, *arguments: Any) -> Any:
    return function(*arguments)


def _wait(description: str, pending: list) -> None:
    with progress_bar(description, len(pending), "shards") as bar:
        while pending:
            done, pending = ray.wait(pending)
            ray.get(done)
            bar.update()


def _split(names: Sequence[str], count: float) -> list[Sequence[str]]:
    size = max(1, math.ceil(len(names) / max(1, math.ceil(count))))
    return [names[start : start + size] for start in range(0, max(1, len(names)), size)]


def _write_segments(corpus: Corpus, kind: Kind, group: Sequence[str], folder: str) -> dict:
    its_entries = (entry for source in group for entry in entries(corpus, kind, source))
    return keywords.write_segments(corpus.workspace, folder, its_entries)


def _describe(corpus: Corpus) -> dict[str, Any]:
    years = pa.concat_arrays([corpus.articles(shard)["year"].combine_chunks() for shard in corpus.shards])
    first, last = pc.min_max(years).as_py().values()
    return {
        "articles": len(years),
        "blocks": corpus.manifest["blocks"],
        "first_year": first,
        "last_year": last,
    }


def _find_missing(
    workspace: Workspace, parts: list[str], every: list, *keys: np.ndarray
) -> embedding.Missing:
    return embedding.find_missing(workspace, parts, every, keys)


def _missing_count(missing: embedding.Missing) -> int:
    return len(missing.row)


def _distinct(*arrays: np.ndarray) -> np.ndarray:
    return np.unique(np.concatenate(arrays))


def _length(keys: np.ndarray) -> int:
    return len(keys)
