"""Hands embedding to Ray Data, and builds the FAISS index in a task."""

import functools
import tempfile
from pathlib import Path
from typing import Any

import faiss
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import ray.data

from stack.config import fingerprint
from stack.corpus.tables import Corpus
from stack.index.config import IndexConfig
from stack.progress import progress_bar
from stack.summarizer.encoder import Encoder
from stack.workspace import Manifest, Workspace


def build_index(config: IndexConfig, workspace: Workspace) -> Manifest:
    corpus = Corpus(workspace)
    model = None if config.encoder else workspace.require("summarizer")["folder"]
    folder = f"index/{fingerprint(config, model, corpus.manifest['serial'])}"
    with workspace.writing("index"):
        if (last := workspace.manifest("index")) and last["folder"] == folder:
            return last
        encoder = f"{model or folder}/encoder"
        if config.encoder:
            with tempfile.TemporaryDirectory() as scratch:
                Encoder(config.encoder).save(Path(scratch))
                workspace.upload(Path(scratch), encoder)
        shards = ray.data.from_items([{"shard": shard} for shard in corpus.shards])
        with progress_bar("embed", corpus.manifest["blocks"], "blocks") as bar:
            for row in shards.map(_embed, fn_args=(corpus, encoder, folder)).iter_rows():
                bar.update(row["blocks"])
        ray.get(ray.remote(_assemble).remote(corpus, folder))
        summary = (
            f"{corpus.manifest['blocks']:,} blocks, embedded by {config.encoder or 'the trained encoder'}"
        )
        pins = {"corpus": corpus.manifest["serial"], "summarizer": model, "encoder": encoder}
        return workspace.publish("index", {"folder": folder, "summary": summary, **pins})


_encoder = functools.cache(Encoder)


def _embed(row: dict[str, Any], corpus: Corpus, encoder: str, folder: str) -> dict[str, Any]:
    blocks = corpus.blocks(row["shard"]).to_pylist()
    vectors = _encoder(corpus.workspace.local(encoder)).embed(
        [b["text"][b["start"] : b["end"]] for b in blocks]
    )
    with corpus.workspace.create(f"{folder}/vectors/{fingerprint(row['shard'])}.npy") as file:
        np.save(file, vectors)
    return {"blocks": len(blocks)}


def _assemble(corpus: Corpus, folder: str) -> None:
    parts = corpus.workspace.local(f"{folder}/vectors")
    vectors = np.concatenate([np.load(parts / f"{fingerprint(shard)}.npy") for shard in corpus.shards])
    index = faiss.IndexFlatIP(vectors.shape[1])
    index.add(vectors)
    with tempfile.TemporaryDirectory() as scratch:
        faiss.write_index(index, f"{scratch}/blocks.faiss")
        pq.write_table(pa.concat_tables(map(corpus.blocks, corpus.shards)), f"{scratch}/blocks.parquet")
        pq.write_table(pa.concat_tables(map(corpus.articles, corpus.shards)), f"{scratch}/articles.parquet")
        pq.write_table(pa.concat_tables(map(corpus.works, corpus.work_shards)), f"{scratch}/works.parquet")
        corpus.workspace.upload(Path(scratch), f"{folder}/search")
