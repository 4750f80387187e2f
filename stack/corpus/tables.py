"""The corpus as later stages read it: shards of articles and blocks, and one table of works. No Ray."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from stack.workspace import Workspace

STRINGS = pa.list_(pa.string())
ARTICLES = pa.schema(
    {
        "id": pa.string(),
        "pmid": pa.string(),
        "pmcid": pa.string(),
        "doi": pa.string(),
        "title": pa.string(),
        "authors": STRINGS,  # each "Family, Given", or a group's name
        "venue": pa.string(),
        "year": pa.int32(),
        "abstract": pa.string(),
        "type": pa.string(),
        "licence": pa.string(),
        "retracted": pa.bool_(),
    }
)
BLOCKS = pa.schema(
    {
        "article": pa.string(),
        "section": pa.string(),
        "paragraph": pa.int32(),  # its number in the article
        "position": pa.int32(),  # the sentence's number in the paragraph
        "text": pa.string(),
        "start": pa.int32(),  # text[start:end] is the citing sentence
        "end": pa.int32(),
        "works": STRINGS,
        "narrative": pa.bool_(),  # the sentence names a work that it cites: "Smith et al. showed"
    }
)
WORKS = pa.schema(
    {
        "id": pa.string(),
        "pmid": pa.string(),
        "doi": pa.string(),
        "title": pa.string(),
        "authors": STRINGS,
        "venue": pa.string(),
        "year": pa.int32(),
        "aliases": STRINGS,
        "volume": pa.string(),
        "pages": pa.string(),
        "retracted": pa.bool_(),  # as far as the corpus's own articles and notices tell
    }
)


@dataclass(frozen=True)
class Work:
    """A row of WORKS."""

    id: str
    pmid: str | None = None
    doi: str | None = None
    title: str | None = None
    authors: tuple[str, ...] = ()
    venue: str | None = None
    year: int | None = None
    aliases: tuple[str, ...] = ()
    volume: str | None = None
    pages: str | None = None
    retracted: bool = False


@dataclass(frozen=True)
class Article:
    """A row of ARTICLES."""

    id: str
    pmid: str | None = None
    pmcid: str | None = None
    doi: str | None = None
    title: str | None = None
    authors: tuple[str, ...] = ()
    venue: str | None = None
    year: int | None = None
    abstract: str | None = None
    type: str | None = None
    licence: str | None = None
    retracted: bool = False


class Corpus:
    """One published state of the corpus. An article and all its blocks lie in one shard.

    A shard never changes. What later articles change (which version of an article is current, and which
    work a reference is) lies in the catalogue, whose small tables are laid over a shard as it is read.
    """

    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self.manifest = workspace.require("corpus")
        self.shards: list[str] = self.manifest["shards"]
        self.work_shards: list[str] = self.manifest["work_shards"]

    def articles(self, shard: str) -> pa.Table:
        """The shard's current articles, as ARTICLES."""
        articles = _overlay(self._stored(shard, "articles"), self._current(shard, "articles"), ARTICLES)
        return articles.filter(articles["id"].is_valid())

    def blocks(self, shard: str) -> pa.Table:
        """Their blocks, as BLOCKS, with the works' current ids."""
        blocks = self._stored(shard, "blocks")
        cited = blocks["references"].combine_chunks()
        ids = self._current(shard, "references", ["id"])["id"].combine_chunks().dictionary_encode()
        owners, works = cited.value_parent_indices().to_numpy(), ids.indices.take(cited.flatten()).to_numpy()
        # Two references of a sentence may have turned out to be one work.
        kept = np.sort(np.unique(owners.astype(np.int64) << 32 | works, return_index=True)[1])
        offsets = np.searchsorted(owners[kept], np.arange(len(blocks) + 1)).astype(np.int32)
        current = {
            "article": self._current(shard, "articles", ["id"])["id"].take(blocks["article"]),
            "works": pa.ListArray.from_arrays(offsets, ids.dictionary.take(works[kept])),
        }
        blocks = _overlay(blocks, pa.table(current), BLOCKS)
        return blocks.filter(blocks["article"].is_valid())

    def works(self, work_shard: str) -> pa.Table:
        """A part of WORKS. Each work that a current block cites is in one part."""
        current = self._current(work_shard, "references")
        return _overlay(self._stored(work_shard, "references"), current, WORKS).filter(current["describes"])

    def _stored(self, shard: str, name: str) -> pa.Table:
        return read_table(self.workspace, f"{shard}/{name}.parquet")

    def _current(self, shard: str, name: str, columns: list[str] | None = None) -> pa.Table:
        return read_table(self.workspace, overlay_path(self.manifest["catalogue"], shard, name), columns)


def overlay_path(catalogue: str, shard: str, name: str) -> str:
    return f"{catalogue}/{shard.rpartition('/')[2]}-{name}.parquet"


def read_table(workspace: Workspace, path: str, columns: list[str] | None = None) -> pa.Table:
    with workspace.fs.open_input_file(workspace.path(path)) as file:
        return pq.ParquetFile(file, pre_buffer=not workspace.is_local).read(columns, use_threads=False)


def write_table(workspace: Workspace, path: str, table: pa.Table) -> None:
    with workspace.create(path) as file:
        pq.write_table(table, file, compression="zstd", use_dictionary=False, write_statistics=False)


def _overlay(stored: pa.Table, current: pa.Table, schema: pa.Schema) -> pa.Table:
    columns = [(current if name in current.column_names else stored)[name] for name in schema.names]
    return pa.Table.from_arrays(columns, schema=schema)
