"""Finds the blocks nearest a text, in a published index."""

import os
from collections.abc import Iterable
from dataclasses import dataclass

import faiss
import pyarrow.parquet as pq

from stack.corpus.tables import Work
from stack.summarizer.encoder import Encoder
from stack.workspace import Workspace


@dataclass(frozen=True)
class Passage:
    """A citing sentence, inside its block."""

    article: str
    section: str
    sentence: str
    text: str
    works: tuple[str, ...]
    score: float


class Searcher:
    def __init__(self, workspace: str | os.PathLike[str] | Workspace) -> None:
        self.workspace = Workspace(workspace)
        self.manifest = self.workspace.require("index")
        self.encoder = Encoder(self.workspace.local(self.manifest["encoder"]))
        self._folder = self.workspace.local(f"{self.manifest['folder']}/search")
        self._index = faiss.read_index(str(self._folder / "blocks.faiss"))
        self._blocks = pq.read_table(self._folder / "blocks.parquet")

    def passages(self, text: str, k: int) -> list[Passage]:
        (scores,), (rows,) = self._index.search(self.encoder.embed([text]), min(k, self._index.ntotal))
        return [
            Passage(
                b["article"],
                b["section"],
                b["text"][b["start"] : b["end"]],
                b["text"],
                tuple(b["works"]),
                score,
            )
            for b, score in zip(self._blocks.take(rows).to_pylist(), scores.tolist(), strict=True)
        ]

    def works(self, ids: Iterable[str]) -> dict[str, Work]:
        rows = pq.read_table(self._folder / "works.parquet", filters=[("id", "in", list(ids))]).to_pylist()
        return {row["id"]: Work(**row) for row in rows}
