"""Hands parsing to Ray Data. Each task writes one shard, so only counts return to the driver."""

import uuid
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq
import ray.data

from stack.config import fingerprint
from stack.corpus.jats import read_article
from stack.corpus.sources import find_files, read_documents
from stack.corpus.tables import ARTICLES, BLOCKS, WORKS, Work
from stack.errors import InputError
from stack.progress import progress_bar
from stack.workspace import Manifest, Workspace


def ingest(sources: Sequence[str], workspace: Workspace) -> Manifest:
    found = {
        str(path): fingerprint(path.stat().st_size, path.stat().st_mtime) for path in find_files(sources)
    }
    with workspace.writing("corpus"):
        last = workspace.manifest("corpus") or {"files": {}}
        files = last["files"] | found
        if files and files == last["files"]:
            return last
        folder = f"corpus/{uuid.uuid4().hex}"
        parsed = (
            ray.data.from_items([{"file": file} for file in files], override_num_blocks=4)
            .flat_map(_documents)
            .map_batches(_write_shard, fn_args=(workspace, folder), batch_size=256, batch_format="pyarrow")
        )
        shards, counts = [], Counter[str]()
        with progress_bar("ingest", None, "articles") as bar:
            for row in parsed.iter_rows():
                shards.append(row.pop("shard"))
                counts.update(row)
                bar.update(row["articles"])
        if not counts["blocks"]:
            raise InputError("found no article with citations. Give JATS XML files, folders or tar archives")
        cited = [workspace.path(f"{shard}/cited.parquet") for shard in shards]
        ray.data.read_parquet(cited, filesystem=workspace.fs).groupby("part", num_partitions=2).map_groups(
            _distinct_works, batch_format="pyarrow"
        ).write_parquet(workspace.path(f"{folder}/works"), filesystem=workspace.fs)
        work_shards = [f"{folder}/works/{name}" for name in workspace.names(f"{folder}/works")]
        summary = "{articles:,} articles, {blocks:,} blocks, {set_aside:,} files set aside".format_map(counts)
        manifest = {"files": files, "shards": shards, "work_shards": work_shards, "summary": summary}
        return workspace.publish("corpus", manifest | counts)


def _documents(row: dict[str, Any]) -> Iterator[dict[str, Any]]:
    return ({"xml": xml} for _, xml in read_documents(Path(row["file"])))


def _write_shard(batch: pa.Table, workspace: Workspace, folder: str) -> pa.Table:
    articles, blocks = [], []
    works: dict[str, Work] = {}
    for xml in batch["xml"].to_pylist():
        try:
            article, its_blocks, its_works = read_article(xml)
        except InputError:
            continue
        articles.append(article)
        blocks += its_blocks
        works |= its_works
    cited = pa.Table.from_pylist([asdict(work) for work in works.values()], WORKS)
    tables = {
        "articles": pa.Table.from_pylist(articles, ARTICLES),
        "blocks": pa.Table.from_pylist(blocks, BLOCKS),
        "cited": cited.append_column("part", pa.array([id[-1] for id in works], pa.string())),
    }
    shard = f"{folder}/{uuid.uuid4().hex}"
    for name, table in tables.items():
        with workspace.create(f"{shard}/{name}.parquet") as file:
            pq.write_table(table, file)
    counts = {"articles": len(articles), "blocks": len(blocks), "set_aside": len(batch) - len(articles)}
    return pa.Table.from_pylist([{"shard": shard, **counts}])


def _distinct_works(group: pa.Table) -> pa.Table:
    return pa.Table.from_pylist(list({work["id"]: work for work in group.to_pylist()}.values()), WORKS)
