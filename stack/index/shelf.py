"""One kind of entry with its two indexes, searched together."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from tantivy import Query

from stack.index.entries import Record
from stack.index.keywords import Conditions, Hit, Keywords, keyed, matching
from stack.index.neighbours import MOST_NEIGHBOURS, Neighbours
from stack.index.vectors import VectorStore

FEW = 4000  # when filters leave no more entries than this, each one's vector is compared


@dataclass(frozen=True)
class Question:
    """A query, as each index reads it."""

    text: str
    stems: list[str]
    vector: np.ndarray


@dataclass(frozen=True)
class Candidates:
    """Entries that either index proposed, with both indexes' scores."""

    records: list[Record]
    scores: np.ndarray  # a row for each: the cosine, BM25 on the head, and BM25 on the text


class Shelf:
    def __init__(self, keywords: Path, neighbours: Path, store: VectorStore) -> None:
        self.keywords = Keywords(keywords)
        self._neighbours = Neighbours(neighbours, store)
        self._store = store

    def candidates(
        self, question: Question, conditions: Conditions, depth: int, also: Query | None = None
    ) -> Candidates:
        """The best `depth` by each index, and the best by keywords among the entries that match `also`."""
        rarest = matching(self.keywords.rarest(question.stems, "text"), "head", "text")
        hits = self.keywords.find(conditions.apply(rarest), depth)
        if also is not None:
            hits += self.keywords.find(conditions.apply(also, scored_by=rarest), depth // 2)
        chosen = keyed([*(hit.key for hit in hits), *self.nearest(question.vector, conditions, depth)])
        # Several entries may have one text, and so one key.
        hits, by_head = (
            self.keywords.find(conditions.apply(chosen, scored_by=matching(question.stems, field)), 5 * depth)
            for field in ("text", "head")
        )
        heads = {hit.key: hit.score for hit in by_head}
        cosines = self._store.get([hit.key for hit in hits]) @ question.vector
        scores = np.column_stack([cosines, [heads.get(h.key, 0) for h in hits], [h.score for h in hits]])
        return Candidates(self.records(hits), scores)

    def nearest(self, vector: np.ndarray, conditions: Conditions, k: int) -> list[int]:
        """The keys of the k nearest texts that meet the conditions."""
        for asked in (k + k // 4, MOST_NEIGHBOURS):
            keys = self._neighbours.nearest(vector, asked).tolist()
            passed = {hit.key for hit in self.keywords.find(conditions.apply(keyed(keys)), 4 * len(keys))}
            if len(passed) >= k:
                return [key for key in keys if key in passed][:k]
        passed |= {hit.key for hit in self.keywords.find(conditions.apply(Query.all_query()), FEW)}
        keys = sorted(passed)
        return [keys[row] for row in np.argsort(-self._store.get(keys) @ vector)[:k]]

    def records(self, hits: Sequence[Hit]) -> list[Record]:
        return [self.keywords.record(hit) for hit in hits]
