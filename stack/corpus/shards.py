"""Parses a batch of XML into a shard. It is named by its input, so a rerun finds it and a retry is safe."""

import re
from collections.abc import Iterable, Iterator
from operator import attrgetter
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from stack.config import fingerprint
from stack.corpus.blocks import Block, read_blocks
from stack.corpus.identity import number, place_key, title_key
from stack.corpus.jats import Document, read_documents
from stack.corpus.markup import Unusable
from stack.corpus.report import problem
from stack.corpus.sources import SourceFile, read_files
from stack.corpus.tables import ARTICLES, BLOCKS, STRINGS, WORKS, Work, write_table
from stack.workspace import Workspace

FOLDER = "corpus/shards"
MAX_ENTRIES = 256
MAX_BYTES = 48 << 20
# PMC's bucket names a version PMC123.2.xml, and `fetch --all` adds what only its metadata knows.
_NAMED_VERSION = re.compile(r"PMC\d+\.(\d{1,4})(\.retracted)?\.n?xml(?:\.gz)?$")

ENTRIES = pa.schema(
    {
        "name": pa.string(),
        "file": pa.int64(),  # `file_key` of the file that it came in
        "digest": pa.int64(),
        "modified": pa.float64(),
        "version": pa.int32(),
        "retracted": pa.bool_(),
        "reason": pa.string(),  # why it was set aside
        "detail": pa.string(),
    }
)
_EDITION = {
    "digest": pa.int64(),
    "version": pa.int32(),
    "date": pa.int32(),
    "retracts": STRINGS,
    "blocks": pa.int32(),
    "citations": pa.int32(),
}
_STORED_ARTICLES = pa.schema([*ARTICLES, *pa.schema(_EDITION)])
_STORED_BLOCKS = pa.schema(
    {
        "article": pa.int32(),  # a row of the shard's articles
        **{
            name: BLOCKS.field(name).type
            for name in ("section", "paragraph", "position", "text", "start", "end")
        },
        "references": pa.list_(pa.int32()),  # rows of its references
        "narrative": pa.bool_(),
    }
)
_DESCRIPTION = ("id", "pmid", "doi", "title", "authors", "venue", "year", "volume", "pages")
REFERENCES = pa.schema(
    {
        **{name: WORKS.field(name).type for name in _DESCRIPTION},
        "article": pa.int32(),
        "own": pa.bool_(),  # the article's description of itself, for when others cite it
        "title_key": pa.int64(),  # 0 for none
        "place_key": pa.int64(),
        "merit": pa.int64(),  # the highest describes the work: the fullest, then by digest
    }
)


class Item(NamedTuple):
    """An entry on its way to a shard. `xml` is None if it needs no parsing."""

    name: str
    file: int
    digest: int
    modified: float
    xml: bytes | None
    problem: tuple[str, str] | None


def file_key(file: SourceFile) -> int:
    return number(f"{file.name} {file.size} {file.modified}".encode(errors="replace"))


def read_batches(files: Iterable[SourceFile], parsed: np.ndarray) -> Iterator[list[Item]]:
    """The files' entries. `parsed` holds the sorted digests of those that the corpus has already."""
    batch, size = list[Item](), 0
    for file, entry in read_files(files):
        digest = number(entry.xml)
        at = parsed.searchsorted(digest)
        known = at < len(parsed) and parsed[at] == digest
        unread = (entry.problem.reason, entry.problem.detail) if entry.problem else None
        xml = None if known or unread else entry.xml
        batch.append(Item(entry.name, file_key(file), digest, entry.modified, xml, unread))
        size += len(xml or b"")
        if len(batch) == MAX_ENTRIES or size >= MAX_BYTES:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def write_shard(batch: list[Item], workspace: Workspace) -> dict[str, Any]:
    """Returns the shard's name, its counts, and the first problem in it."""
    shard = f"{FOLDER}/{fingerprint([(*item[:4], item.xml is None, item.problem) for item in batch])}"
    if outcome := workspace.read_json(f"{shard}/done.json"):
        return outcome | {"shard": shard, "parsed": 0}
    rows = _Rows()
    for item in batch:
        rows.add(item)
    for name, table in rows.tables().items():
        write_table(workspace, f"{shard}/{name}.parquet", table)
    problems = [problem(name, reason, detail) for name, *_, reason, detail in rows.entries if reason]
    outcome = {
        "entries": len(batch),
        "usable": len(batch) - len(problems),
        "problem": min(problems, default=""),
    }
    workspace.write_json(f"{shard}/done.json", outcome)
    return outcome | {"shard": shard, "parsed": sum(item.xml is not None for item in batch)}


class _Rows:
    def __init__(self) -> None:
        self.entries: list[tuple] = []
        self.articles: list[tuple] = []
        self.blocks: list[tuple] = []
        self.references: list[tuple] = []

    def add(self, item: Item) -> None:
        aside = item.problem
        if item.xml is not None:
            try:
                documents = read_documents(item.xml, citing_only=True)
                read = [(document, list(read_blocks(document))) for document in documents]
            except Unusable as error:
                aside = error.reason, error.detail
            except (ValueError, LookupError, TypeError, AttributeError) as error:
                aside = (
                    "a fault in litstack",
                    repr(error),
                )  # one odd article in millions mustn't stop them all
            else:
                for document, blocks in read:
                    self._add_document(document, blocks, item.digest)
        named = _NAMED_VERSION.search(item.name)
        edition = (int(named[1]), bool(named[2])) if named else (0, False)
        self.entries.append((*item[:4], *edition, *(aside or (None, None))))

    def tables(self) -> dict[str, pa.Table]:
        return {
            "entries": _table(self.entries, ENTRIES),
            "articles": _table(self.articles, _STORED_ARTICLES),
            "blocks": _table(self.blocks, _STORED_BLOCKS),
            "references": _table(self.references, REFERENCES),
        }

    def _add_document(self, document: Document, blocks: list[Block], digest: int) -> None:
        article, edition, row = document.article, document.edition, len(self.articles)
        own = Work(
            article.id, article.pmid, article.doi, article.title, article.authors, article.venue, article.year
        )
        self.references.append(_reference(own, row, True))
        rows: dict[str, int] = {}
        for block in blocks:
            for key in block.references:
                if key not in rows:
                    rows[key] = len(self.references)
                    self.references.append(_reference(document.references[key], row, False))
            self.blocks.append((row, *block[:6], [rows[key] for key in block.references], block.narrative))
        counts = len(blocks), sum(len(block.references) for block in blocks)
        described = attrgetter(*ARTICLES.names)(article)
        self.articles.append((*described, digest, edition.version, edition.date, edition.retracts, *counts))


_describe = attrgetter(*_DESCRIPTION)


def _reference(work: Work, article: int, own: bool) -> tuple:
    described = _describe(work)
    by_title = title_key(work.title, work.authors, work.year, work.pages)
    by_place = place_key(work.authors, work.year, work.volume, work.pages)
    fullness = 4 * bool(work.title) + 2 * bool(work.authors) + sum(map(bool, described[5:]))
    merit = (
        fullness << 56 | min(len(work.authors), 255) << 48 | number(repr(described).encode()) & (1 << 48) - 1
    )
    keys = (number(by_title.encode()) if by_title else 0, number(by_place.encode()) if by_place else 0)
    return (*described, article, own, *keys, merit)


def _table(rows: list[tuple], schema: pa.Schema) -> pa.Table:
    if not rows:
        return schema.empty_table()
    columns = zip(zip(*rows, strict=True), schema.types, strict=True)
    return pa.Table.from_arrays([pa.array(column, kind) for column, kind in columns], schema=schema)
