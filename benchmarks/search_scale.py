"""The time of a whole search, with keywords, a filter and passages, as the library grows tenfold.

    python -m benchmarks.search_scale WORKSPACE QUERIES.jsonl SCRATCH [--blocks 120000 --blocks 1200000]

WORKSPACE is an indexed library. The larger ones are synthetic: copies of its articles and works with new ids,
each text with a number added to make it distinct, and with its vector blended with another's. They go through
the same build as `litstack index`, which finds their vectors already stored.
"""

import json
import math
import time
from dataclasses import replace

import click
import faiss
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from stack.cluster import ray_session
from stack.corpus.tables import Corpus
from stack.index import vectors
from stack.index.commands import read_queries
from stack.index.config import Filters, IndexConfig
from stack.index.entries import EMBEDDED, entries, sources, text_key
from stack.workspace import Workspace

QUERIES = 60
FILTERS = {
    "none": Filters(),
    "years": Filters(from_year=2015),
    "a common term and years": Filters(require=("rice|Oryza",), from_year=2015),
    "a rare term": Filters(require=("finger millet|Eleusine",)),
}


class Copies(Corpus):
    """A shard's name is its copy's number, then the real shard's name."""

    def __init__(self, real: Corpus, workspace: Workspace, blocks: int) -> None:
        self.real, self.workspace, self.shards = real, workspace, []
        sizes, total = [len(real.blocks(shard)) for shard in real.shards], 0
        while total < blocks:
            copy, at = divmod(len(self.shards), len(sizes))
            self.shards.append(f"{copy} {real.shards[at]}")
            total += sizes[at]
        copies = range(math.ceil(len(self.shards) / len(sizes)))
        self.work_shards = [f"{copy} {part}" for copy in copies for part in real.work_shards]
        self.manifest = {"serial": 1, "blocks": total}

    def articles(self, shard: str) -> pa.Table:
        copy, name = shard.split(" ", 1)
        return _prefixed(self.real.articles(name), copy, "id", "title", "pmid", "pmcid", "doi")

    def works(self, work_shard: str) -> pa.Table:
        copy, name = work_shard.split(" ", 1)
        return _prefixed(self.real.works(name), copy, "id", "title", "pmid", "doi", "aliases")

    def blocks(self, shard: str) -> pa.Table:
        copy, name = shard.split(" ", 1)
        table = _prefixed(self.real.blocks(name), copy, "article", "works")
        rows = table.to_pylist()
        for row in rows:
            row["text"] = f"{row['text'][: row['start']]}{copy} {row['text'][row['start'] :]}"
            row["end"] += len(copy) + 1
        return pa.Table.from_pylist(rows, table.schema)


def _prefixed(table: pa.Table, copy: str, *names: str) -> pa.Table:
    for name in names:
        column = table[name].combine_chunks()
        if pa.types.is_list(column.type):
            values = pc.binary_join_element_wise(copy, column.values, " ")
            column = pa.ListArray.from_arrays(column.offsets, values)
        else:
            column = pc.binary_join_element_wise(copy, column, " ")
        table = table.set_column(table.schema.get_field_index(name), name, column)
    return table


def store_blends(copies: Copies, store: vectors.VectorStore, folder: str) -> None:
    draw, seen, real = np.random.default_rng(0), set(), {}
    for kind in EMBEDDED:
        for number, source in enumerate(sources(copies, kind)):
            if (origin := (kind, source.split(" ", 1)[1])) not in real:
                real[origin] = [text_key(entry.embedded) for entry in entries(copies.real, *origin)]
            its_keys = (text_key(entry.embedded) for entry in entries(copies, kind, source))
            new = {key: old for key, old in zip(its_keys, real[origin], strict=True) if key not in seen}
            seen.update(new)
            keys, blends = np.array(list(new), np.int64), store.get(list(new.values()))
            blends += 0.5 * draw.permutation(blends)
            faiss.normalize_L2(blends)
            for start in range(0, len(keys), vectors.PART_SIZE):
                rows, part = (
                    slice(start, start + vectors.PART_SIZE),
                    f"{folder}/{kind}-{number}-{start}.arrow",
                )
                vectors.write_part(copies.workspace, part, keys[rows], blends[rows])


def build(real: Workspace, workspace: Workspace, blocks: int) -> None:
    from stack.index.build import build_index
    from stack.index.embedding import store_encoder

    manifest, copies = real.require("index"), Copies(Corpus(real), workspace, blocks)
    encoder = str(real.local(manifest["encoder"]))
    store = vectors.store_of(store_encoder(workspace, encoder))
    store_blends(copies, vectors.VectorStore(real, manifest["folder"]), f"{store}/blends")
    build_index(replace(IndexConfig(), encoder=encoder), copies)


@click.command(help=__doc__)
@click.argument("workspace", type=Workspace)
@click.argument("queries")
@click.argument("scratch")
@click.option("--blocks", multiple=True, default=(120_000, 1_200_000))
def main(workspace: Workspace, queries: str, scratch: str, blocks: tuple[int, ...]) -> None:
    from stack.index.search import Searcher

    places = {size: Workspace(f"{scratch}/{size}") for size in blocks}
    for size, place in places.items():
        if not place.names("index/manifests"):
            with ray_session():
                build(workspace, place, size)
    texts = read_queries(queries)[:QUERIES]
    searchers = {size: Searcher(place) for size, place in places.items()}
    for name, filters in FILTERS.items():
        times: dict[int, list[float]] = {size: [] for size in blocks}
        for text in texts:
            for size, searcher in searchers.items():
                searcher.search(text, filters)  # fills the page cache
                began = time.process_time()
                searcher.search(f"{text} {len(name) * ' '}", filters)  # a new text, so it is embedded again
                times[size].append(1000 * (time.process_time() - began))
        medians = {searchers[size].library.blocks: round(float(np.median(times[size])), 1) for size in blocks}
        ratio = round(medians[max(medians)] / medians[min(medians)], 2)
        click.echo(json.dumps({"filter": name, "median_ms": medians, "ratio": ratio}))


if __name__ == "__main__":
    main()
