"""Retrieves a point's passages, and keeps those that are on its subject and can be quoted."""

import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from stack.corpus.tables import Article
from stack.index.config import Filters
from stack.index.results import Passage
from stack.review import roles, standalone
from stack.review.abbreviations import Glossary
from stack.review.results import Quotation
from stack.review.subject import Subject, weigh

if TYPE_CHECKING:
    from stack.index.search import Searcher

DEPTH = 300  # passages retrieved for a point; about a fifth can be quoted
CONTEXT_CREDIT = 0.4  # for a term that is only in the block or the article's title
HALF_RANK = 40  # the place in the search's order at which relevance has halved


@dataclass(eq=False)
class Candidate:
    quotation: Quotation
    article: Article
    role: roles.Role
    relevance: float  # 0 to 1
    acclaim: float  # 0 to 1: how much all the point's passages cite this one's works
    terms: dict[str, float]  # stems by rarity, of unit length
    vector: np.ndarray  # less the mean of all that were retrieved, so that any encoder gets the same scale


class Evidence:
    """A searcher and its filters, for the length of one review."""

    def __init__(self, searcher: "Searcher", idf: Callable[[str], float], filters: Filters) -> None:
        self.searcher, self.idf, self.filters = searcher, idf, filters

    @property
    def none_found(self) -> str:
        return f"No evidence in this library{'' if self.filters == Filters() else ', within the filters'}."

    def candidates(self, subject: Subject, depth: int = DEPTH) -> list[Candidate]:
        passages = self.searcher.passages(subject.query, depth, subject.narrow(self.filters))
        return self.quotable(passages, subject)

    def quotable(
        self, passages: Sequence[Passage], subject: Subject, on_topic: bool = True
    ) -> list[Candidate]:
        """`passages` come best first, and so do the candidates."""
        if not passages:
            return []
        vectors = self.searcher.vectors(passages)
        vectors = _unit(vectors - vectors.mean(axis=0) * len(passages) / (len(passages) + 10))
        nearness = [HALF_RANK / (HALF_RANK + rank) for rank in range(len(passages))]
        acclaim = _acclaim(passages, nearness)
        rows = [
            (row, coverage)
            for row, passage in enumerate(passages)
            if (coverage := _coverage(passage, subject)) >= subject.enough * on_topic
            and not standalone.flaw(passage.sentence)
        ]
        articles = self.searcher.articles({passages[row].article for row, _ in rows})
        works = self.searcher.works({work for row, _ in rows for work in passages[row].works})
        abstracts = [(article.id, f"{article.title}. {article.abstract}") for article in articles.values()]
        glossary = Glossary([*sorted(abstracts), *((p.article, p.text) for p in passages)])

        candidates = []
        for row, coverage in rows:
            passage, article = passages[row], articles[passages[row].article]
            trimmed, text = standalone.trim(passage.sentence)
            cited = " ".join(works[id].title or "" for id in passage.works)
            fit = subject.fit(text, (cited, passage.text[: passage.start], article.title or ""))
            abbreviations = glossary.explain(text, article.id, subject.query)
            if abbreviations is None or (on_topic and not fit):
                continue
            quotation = Quotation(
                text=text,
                works=passage.works,
                quoted_from=article.id,
                trimmed=trimmed,
                passage=passage.text,
                section=passage.section,
                abbreviations=abbreviations,
            )
            relevance = nearness[row] * coverage * (0.5 + fit / 2) * 0.9 ** len(abbreviations)
            role, best = roles.by_cues(text, passage.section), max(acclaim[id] for id in passage.works)
            candidates.append(
                Candidate(quotation, article, role, relevance, best, self.terms(text), vectors[row])
            )
        return sorted(candidates, key=lambda candidate: -candidate.relevance)

    def terms(self, text: str) -> dict[str, float]:
        weights = weigh(text, self.idf)
        length = math.hypot(*weights.values()) or 1.0
        return {stem: weight / length for stem, weight in weights.items()}


def overlap(a: dict[str, float], b: dict[str, float]) -> float:
    """The cosine of two texts' terms."""
    return sum(weight * b[stem] for stem, weight in a.items() if stem in b)


def _coverage(passage: Passage, subject: Subject) -> float:
    """How much of the point the sentence speaks of, with some credit for its surroundings."""
    around = f"{passage.title or ''} {passage.text}"
    own = subject.coverage(passage.sentence)
    if own < (subject.enough - CONTEXT_CREDIT) / (1 - CONTEXT_CREDIT):
        return own  # too little, whatever its surroundings hold
    own += CONTEXT_CREDIT * (subject.coverage(around) - own)
    return own * (0.6 + 0.4 * subject.in_setting(around))


def _acclaim(passages: Sequence[Passage], nearness: Sequence[float]) -> dict[str, float]:
    votes: dict[str, dict[str, float]] = defaultdict(dict)
    for passage, weight in zip(passages, nearness, strict=True):
        for work in passage.works:
            votes[work].setdefault(passage.article, weight)
    totals = {work: sum(by_article.values()) for work, by_article in votes.items()}
    most = max(totals.values())
    return {work: total / most for work, total in totals.items()}


def _unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(1e-6)
