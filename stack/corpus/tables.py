"""The corpus as later stages read it: shards of articles and blocks, and one table of works. No Ray."""

from dataclasses import dataclass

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
    """One published state of the corpus. An article and all its blocks lie in one shard."""

    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self.manifest = workspace.require("corpus")
        self.shards: list[str] = self.manifest["shards"]
        self.work_shards: list[str] = self.manifest["work_shards"]

    def articles(self, shard: str) -> pa.Table:
        """The shard's current articles, as ARTICLES."""
        return self._read(f"{shard}/articles.parquet")

    def blocks(self, shard: str) -> pa.Table:
        """Their blocks, as BLOCKS, with the works' current ids."""
        return self._read(f"{shard}/blocks.parquet")

    def works(self, work_shard: str) -> pa.Table:
        """A part of WORKS. Each work is in one part."""
        return self._read(work_shard)

    def _read(self, path: str) -> pa.Table:
        return pq.read_table(self.workspace.path(path), filesystem=self.workspace.fs)
