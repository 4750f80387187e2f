"""Retrieves a point's passages, and keeps those that are on its subject and can be quoted."""

import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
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
CITED_CREDIT = 0.75  # for one that is in both the block and the cited titles
PARTIAL = 0.2  # the weight of a sentence that lacks a key term, which may be there as a synonym
PASSING = 0.7  # the weight of a passing mention, beside PASSING + 2 for one whose titles are on the point
HALF_RANK = 100  # the place in the search's order at which relevance has halved


@dataclass(eq=False)
class Candidate:
    quotation: Quotation
    article: Article
    titles: tuple[str, ...]  # its article's, and those of the works that it cites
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
        glossary = Glossary((passage.article, passage.text) for passage in passages)
        subject = replace(subject, shorts=glossary.shorts_for(subject.query))
        whole = [row for row, passage in enumerate(passages) if not standalone.flaw(passage.sentence)]
        works = self.searcher.works({work for row in whole for work in passages[row].works})
        titles = {row: [works[id].title or "" for id in passages[row].works] for row in whole}
        coverages = ((row, _coverage(passages[row], titles[row], subject)) for row in whole)
        rows = [(row, coverage) for row, coverage in coverages if coverage >= subject.enough * on_topic]
        partial = {row for row, _ in rows if _lacks_a_key_term(passages[row], titles[row], subject)}
        if on_topic and len(partial) == len(rows):
            return []
        articles = self.searcher.articles(sorted({passages[row].article for row, _ in rows}))
        glossary.add((article.id, f"{article.title}. {article.abstract}") for article in articles.values())

        candidates = []
        for row, coverage in rows:
            passage, article = passages[row], articles[passages[row].article]
            trimmed, text = standalone.trim(passage.sentence)
            fit = subject.fit(
                text, (" ".join(titles[row]), passage.text[: passage.start], article.title or "")
            )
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
            # A passing mention stands in an article on something else, and cites works on something else.
            about = subject.aboutness(article.title or "") + max(map(subject.aboutness, titles[row]))
            relevance = nearness[row] * coverage * (0.5 + fit / 2) * (PASSING + about) / (PASSING + 2)
            relevance *= 0.9 ** len(abbreviations) * (PARTIAL if row in partial else 1.0)
            candidates.append(
                Candidate(
                    quotation,
                    article,
                    titles=(article.title or "", *titles[row]),
                    role=roles.by_cues(text, passage.section),
                    relevance=relevance,
                    acclaim=max(acclaim[id] for id in passage.works),
                    terms=self.terms(text),
                    vector=vectors[row],
                )
            )
        return sorted(candidates, key=lambda candidate: -candidate.relevance)

    def terms(self, text: str) -> dict[str, float]:
        weights = weigh(text, self.idf)
        length = math.hypot(*weights.values()) or 1.0
        return {stem: weight / length for stem, weight in weights.items()}


def overlap(a: dict[str, float], b: dict[str, float]) -> float:
    """The cosine of two texts' terms."""
    return sum(weight * b[stem] for stem, weight in a.items() if stem in b)


def _coverage(passage: Passage, cited: Sequence[str], subject: Subject) -> float:
    """How much of the point the sentence speaks of, with some credit for its surroundings.

    The most telling sentences seldom repeat the topic: "Saltol keeps sodium out of the shoot". They are
    known by a block that covers the point and cited titles that do too.
    """
    around = f"{passage.title or ''} {passage.text}"
    own, nearby = subject.coverage(passage.sentence), subject.coverage(around)
    implied = min(subject.coverage(passage.text), sum(map(subject.coverage, cited)) / len(cited))
    covered = max(own + CONTEXT_CREDIT * (nearby - own), own + CITED_CREDIT * (implied - own))
    return covered * (0.6 + 0.4 * subject.in_setting(around))


def _lacks_a_key_term(passage: Passage, cited: Sequence[str], subject: Subject) -> bool:
    lacking = subject.lacks(passage.sentence)
    return any(lacking & subject.lacks(text) for text in (passage.text, *cited)) if lacking else False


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
