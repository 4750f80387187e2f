"""Searches one published index. Threads can share a Searcher."""

import os
import threading
from collections import OrderedDict
from collections.abc import Iterable, Sequence
from typing import Any, TypeVar

import numpy as np

from stack.corpus.tables import Article, Work
from stack.errors import InputError
from stack.index import ranking
from stack.index.config import MAX_QUERY_CHARACTERS, Filters, encodable
from stack.index.coverage import Coverage
from stack.index.entries import Record, ids_of, text_key
from stack.index.keywords import (
    Conditions,
    Keywords,
    asked,
    conditions,
    keyed,
    matching,
    spellings,
    tagged,
    words,
)
from stack.index.results import CitedWork, Library, Passage, SearchResult
from stack.index.shelf import Candidates, Question, Shelf
from stack.index.vectors import VectorStore
from stack.summarizer.encoder import Encoder
from stack.workspace import Workspace

DEPTH = 150  # candidates from each index
PASSAGES_SHOWN = 3
REMEMBERED_QUERIES = 1024

Row = TypeVar("Row", Article, Work)


class Searcher:
    weights = ranking.Weights()

    def __init__(self, workspace: str | os.PathLike[str] | Workspace) -> None:
        self.workspace = Workspace(workspace)
        self.manifest = self.workspace.require("index")
        self.library = Library(**self.manifest["library"])
        self.encoder = Encoder(self.workspace.local(self.manifest["encoder"]))
        keywords, dense = (self.workspace.local(self.manifest[name]) for name in ("keywords", "folder"))
        self._store = VectorStore(self.workspace, self.manifest["folder"])
        self._passages = Shelf(keywords / "passages", dense / "passages.faiss", self._store)
        self._articles = Shelf(keywords / "articles", dense / "articles.faiss", self._store)
        self._works = Keywords(keywords / "works")
        self._remembered = OrderedDict[str, Question]()
        self._embedding = threading.Lock()

    def prefetch(self, texts: Iterable[str]) -> None:
        """Embeds queries in one batch, ahead of their searches, which are left to refuse those too long."""
        self._questions([text for text in texts if len(text) <= MAX_QUERY_CHARACTERS])

    def search(self, text: str, filters: Filters | None = None, limit: int = 10) -> SearchResult:
        """The works that the library cites for a claim, and its own articles on it."""
        question = self._question(text)
        coverage = self._coverage(question, filters)
        passages = self._ranked(question, coverage, filters, max(DEPTH, 3 * limit))
        votes = ranking.votes(passages)
        scores = ranking.work_scores(votes, self._title_matches(question, votes), self.weights)
        best = sorted(scores, key=lambda work: (-scores[work], work))[:limit]
        works = self.works(best)
        cited = [CitedWork(works[id], scores[id], len(votes[id]), votes[id][:PASSAGES_SHOWN]) for id in best]
        first_hand = self._first_hand(question, coverage, filters, limit)
        return SearchResult(text, cited, first_hand, self._unknown_words(question))

    def passages(self, text: str, k: int, filters: Filters | None = None) -> list[Passage]:
        """The best k by keywords and vectors together, or none if the library doesn't cover the text."""
        question = self._question(text)
        return self._ranked(question, self._coverage(question, filters), filters, max(DEPTH, k))[:k]

    def work_scores(self, text: str, passages: Sequence[Passage]) -> dict[str, float]:
        """How strongly the passages, best first, cite each of their works for the text."""
        votes = ranking.votes(passages)
        return ranking.work_scores(votes, self._title_matches(self._question(text), votes), self.weights)

    def nearest(self, text: str, k: int, filters: Filters | None = None) -> tuple[list[Passage], np.ndarray]:
        """The k passages nearest by vector alone, and the vectors of their whole blocks."""
        question, passages = self._question(text), []
        if self._ranked(question, self._coverage(question, filters), filters, DEPTH):
            allowed, left_out = self._conditions(filters)
            keys = self._passages.nearest(question.vector, allowed, k)
            hits = self._passages.keywords.find(allowed.apply(keyed(keys)), 4 * k)
            cosine = self._store.get([hit.key for hit in hits]) @ question.vector
            records = self._passages.records(hits)
            passages = _passages(records, cosine, left_out | self._retracted(records, filters))[:k]
        return passages, self.encoder.embed([passage.text for passage in passages])

    def first_hand(self, text: str, k: int, filters: Filters | None = None) -> list[Article]:
        """The library's own articles, by title and abstract, best first."""
        question = self._question(text)
        return self._first_hand(question, self._coverage(question, filters), filters, k)

    def citing(self, work_id: str, k: int, filters: Filters | None = None) -> list[Passage]:
        """Up to k passages that cite a work, those that cite little else first."""
        allowed, left_out = self._conditions(filters)
        cites = tagged(f"cites {work.id}" for work in self.works([work_id]).values())
        records = self._passages.records(self._passages.keywords.find(allowed.apply(cites), max(DEPTH, k)))
        left_out |= self._retracted(records, filters)
        return _passages(records, np.array([1 / len(record["works"]) for record in records]), left_out)[:k]

    def vectors(self, passages: Sequence[Passage]) -> np.ndarray:
        """The stored unit vectors of the passages' citing sentences."""
        return self._store.get([text_key(passage.sentence) for passage in passages])

    def works(self, ids: Iterable[str]) -> dict[str, Work]:
        """Works under the ids that were asked for, which may be aliases. Unknown ids are left out."""
        return _look_up(self._works, ids, Work)

    def articles(self, ids: Iterable[str]) -> dict[str, Article]:
        """Articles under the ids that were asked for. Unknown ids are left out."""
        return _look_up(self._articles.keywords, ids, Article)

    def idf(self, word: str) -> float:
        """How rare a word is among the blocks, as BM25 has it. A stop word gets 0."""
        return max((self._passages.keywords.idf(stem) for stem in words(word)), default=0.0)

    def _question(self, text: str) -> Question:
        if len(text) > MAX_QUERY_CHARACTERS:
            raise InputError(f"the query is over {MAX_QUERY_CHARACTERS:,} characters. Search for one claim")
        return self._questions([text])[0]

    def _questions(self, texts: Sequence[str]) -> list[Question]:
        texts = [encodable(text) for text in texts]
        with self._embedding:
            if new := [text for text in dict.fromkeys(texts) if text not in self._remembered]:
                for text, vector in zip(new, self.encoder.embed(new), strict=True):
                    self._remembered[text] = Question(text, words(asked(text)), vector)
            questions = [self._remembered[text] for text in texts]
            while len(self._remembered) > REMEMBERED_QUERIES:
                self._remembered.popitem(last=False)
        return questions

    def _unknown_words(self, question: Question) -> list[str]:
        """A slip of the hand, or a gene that the library lacks, which the results would hide."""
        return [
            word
            for stem, word in spellings(asked(question.text)).items()
            if not any(shelf.keywords.frequency("text", stem) for shelf in (self._passages, self._articles))
        ]

    def _conditions(self, filters: Filters | None) -> tuple[Conditions, set[str]]:
        """The filters as queries, and the current ids of the works to leave out."""
        filters = filters or Filters()
        works = self.works(filters.exclude).values()
        articles = [*filters.exclude, *(id for work in works for id in ids_of(vars(work)))]
        left_out = {work.id for work in works}
        return conditions(filters, articles, sorted(left_out)), left_out

    def _retracted(self, records: Sequence[Record], filters: Filters | None) -> set[str]:
        """Those of the passages' works that were retracted, unless the filters keep them."""
        if (filters and filters.retracted) or not self._works.frequency("tag", "retracted"):
            return set()
        cited = {work for record in records for work in record["works"]}
        query = tagged(["retracted"]).and_must_match(tagged(f"id {work.lower()}" for work in cited))
        return {self._works.record(hit)["id"] for hit in self._works.find(query, len(cited))}

    def _candidates(self, question: Question, allowed: Conditions, depth: int) -> Candidates:
        """Passages like the query, and passages that cite works whose titles are."""
        titled = self._works.find(matching(self._works.rarest(question.stems, "head"), "head"), depth // 5)
        citing = tagged(f"cites {self._works.record(hit)['id']}" for hit in titled)
        return ranking.related(self._passages.candidates(question, allowed, depth, also=citing))

    def _title_matches(self, question: Question, works: Iterable[str]) -> dict[str, float]:
        """BM25 of the best matching titles among `works`, standardised. The rest score 0."""
        among = tagged(f"id {work.lower()}" for work in works)
        hits = self._works.find(Conditions().apply(among, scored_by=matching(question.stems, "head")), DEPTH)
        spread = np.std([hit.score for hit in hits] or [0]) + 1
        return {self._works.record(hit)["id"]: float((hit.score - hits[-1].score) / spread) for hit in hits}

    def _coverage(self, question: Question, filters: Filters | None) -> Coverage:
        """Judged on the whole library, so that a narrow filter doesn't pass for a lack of evidence."""
        everything = conditions(Filters(retracted=bool(filters and filters.retracted)), (), ())
        return Coverage(self._passages.keywords, question.text, everything)

    def _ranked(
        self, question: Question, coverage: Coverage, filters: Filters | None, depth: int
    ) -> list[Passage]:
        if not coverage.best_share:
            return []
        allowed, left_out = self._conditions(filters)
        candidates = self._candidates(question, allowed, depth)
        left_out |= self._retracted(candidates.records, filters)
        passages = _passages(candidates.records, ranking.relevance(candidates, self.weights), left_out)
        return passages if coverage.is_near((passage.text for passage in passages), allowed) else []

    def _first_hand(
        self, question: Question, coverage: Coverage, filters: Filters | None, k: int
    ) -> list[Article]:
        candidates = self._articles.candidates(question, self._conditions(filters)[0], max(20, k))
        order = np.argsort(-ranking.relevance(candidates, self.weights), kind="stable")
        ranked = (_row(Article, candidates.records[row]) for row in order)
        return [a for a in ranked if coverage.is_subject_of(f"{a.title or ''} {a.abstract or ''}")][:k]


def _passages(records: Sequence[Record], scores: np.ndarray, left_out: set[str]) -> list[Passage]:
    """Best first. Ties go by place, so that the order doesn't depend on how the index was built."""
    passages = []
    for record, score in zip(records, scores.tolist(), strict=True):
        if works := tuple(work for work in record["works"] if work not in left_out):
            sentence = record["text"][record["start"] : record["end"]]
            fields: dict[str, Any] = record | {"works": works, "sentence": sentence, "score": round(score, 4)}
            passages.append(Passage(**fields))
    return sorted(passages, key=lambda p: (-p.score, p.article, p.paragraph, p.position))


def _look_up(keywords: Keywords, ids: Iterable[str], row: type[Row]) -> dict[str, Row]:
    wanted = list(ids)
    hits = keywords.find(tagged(f"id {id.lower()}" for id in wanted), 4 * len(wanted))
    records = [keywords.record(hit) for hit in hits]
    known = {id.lower(): record for record in records for id in ids_of(record)}
    known |= {record["id"].lower(): record for record in records}  # an id outranks another's alias
    return {id: _row(row, known[id.lower()]) for id in wanted if id.lower() in known}


def _row(row: type[Row], record: Record) -> Row:
    fields: dict[str, Any] = {name: tuple(v) if isinstance(v, list) else v for name, v in record.items()}
    return row(**fields)
