"""Retrieves a point's passages, and keeps those that are on its subject and can be quoted."""

import heapq
import itertools
import math
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from stack.corpus.tables import Article, Work
from stack.index.config import Filters
from stack.index.keywords import STOP_WORDS
from stack.index.results import Passage
from stack.review import roles, standalone
from stack.review.abbreviations import Glossary
from stack.review.results import Quotation
from stack.review.subject import Subject, weigh

if TYPE_CHECKING:
    from stack.index.search import Searcher

DEPTH = 300  # passages retrieved for a point; about a quarter can be quoted
HALF_RANK = 100  # the place in the search's order at which a passage's relevance has halved
HALF_VOTE = 50  # and at which its vote on the wording has
WORDING = 150  # of the passages, these vote on the wording
WEIGHED = 100  # of the best works, these are considered for further reading
FEWEST_WHOLE = 2  # passages with every term of a short point that can stand for it
UNLINKED = 0.5  # the weight of a work that a reader can't open, having neither PMID nor DOI
CONTEXT_CREDIT = 0.4  # for a term that is only in the block or the article's title
CITED_CREDIT = 0.65  # for one that is in both the block and the cited titles
PASSING = 0.25  # the weight of a mention in an article on something else, citing works on something else
_STOP_WORDS = frozenset(STOP_WORDS.split())


@dataclass(eq=False)
class Candidate:
    quotation: Quotation
    article: Article
    titles: tuple[str, ...]  # its article's, and those of the works that it cites
    role: roles.Role
    relevance: float
    acclaim: dict[str, float]  # for each of its works, 0 to 1: how much the point's passages cite it
    terms: dict[str, float]  # stems by rarity, of unit length
    wording: dict[str, float]  # its pairs of words that other articles use too, by their votes
    vector: np.ndarray  # less the mean of all that were retrieved, so that any encoder gets the same scale


class Evidence:
    """A searcher and its filters, for the length of one review."""

    def __init__(self, searcher: "Searcher", idf: Callable[[str], float], filters: Filters) -> None:
        self.searcher, self.idf, self.filters = searcher, idf, filters
        self.acclaim: dict[str, dict[str, float]] = {}  # for each query, of the works on its subject

    @property
    def none_found(self) -> str:
        return f"No evidence in this library{'' if self.filters == Filters() else ', within the filters'}."

    def acclaim_of(self, work: str) -> float:
        return max((acclaim.get(work, 0.0) for acclaim in self.acclaim.values()), default=0.0)

    def candidates(self, subject: Subject, depth: int = DEPTH) -> list[Candidate]:
        filters = subject.narrow(self.filters)
        passages = self.searcher.passages(subject.query, depth, filters)
        if not passages and subject.point != subject.query:  # the library may lack only a heading's words
            passages = self.searcher.passages(subject.point, depth, filters)
        return self.quotable(passages, subject)

    def quotable(
        self, passages: Sequence[Passage], subject: Subject, on_topic: bool = True
    ) -> list[Candidate]:
        """`passages` come best first, and so do the candidates."""
        ranks = {p: rank for rank, p in enumerate(passages) if not standalone.flaw(p.sentence)}
        if not ranks:
            return []
        glossary = Glossary((passage.article, passage.text) for passage in passages)
        subject = replace(subject, shorts=glossary.shorts_for(subject.query))
        scores = self.searcher.work_scores(subject.query, passages)
        wanted = {
            *heapq.nlargest(WEIGHED, scores, scores.__getitem__),
            *(id for p in ranks for id in p.works),
        }
        works = self.searcher.works(sorted(wanted))
        cited = {passage: tuple(works[id].title or "" for id in passage.works) for passage in ranks}
        weights = {p: weight for p in ranks if (weight := _on_subject(p, cited[p], subject)) or not on_topic}
        if on_topic and subject.is_short and not subject.setting:
            # Where no heading holds a point in place, passages on the whole of it displace those that have
            # only a part of it, or its words scattered.
            phrases = subject.phrases_in([passage.text for passage in passages[:WORDING]])
            named = [p for p in weights if subject.has_phrases(phrases, p.sentence, *cited[p])] or [*weights]
            whole = [p for p in named if subject.coverage(p.text, p.title or "", *cited[p]) == 1]
            kept = whole if len(whole) >= FEWEST_WHOLE and not subject.is_loose else named
            weights = {passage: weights[passage] for passage in kept}
        if not weights:
            return []

        articles = self.searcher.articles(sorted({passage.article for passage in weights}))
        glossary.add((article.id, f"{article.title}. {article.abstract}") for article in articles.values())
        acclaim = _acclaim(scores, works.values())
        if on_topic:
            self.acclaim[subject.query] = {
                id: its for id, its in acclaim.items() if subject.admits(works[id].title or "")
            }
        wording = _wording(passages[:WORDING])
        asked = set(_word_pairs(subject.query))
        vectors = _centred(self.searcher.vectors(passages))
        candidates = []
        for passage, weight in weights.items():
            trimmed, text = standalone.trim(passage.sentence)
            abbreviations = glossary.explain(text, passage.article, subject.query)
            if abbreviations is None:
                continue
            weight *= 0.9 ** len(abbreviations)
            candidate = Candidate(
                replace(quote(passage), text=text, trimmed=trimmed, abbreviations=abbreviations),
                articles[passage.article],
                titles=(passage.title or "", *cited[passage]),
                role=roles.by_cues(text, passage.section),
                relevance=(weight or 1e-3) * HALF_RANK / (HALF_RANK + ranks[passage]),
                acclaim={work: acclaim[work] for work in passage.works},
                terms=self._terms(text),
                wording={
                    pair: wording[pair]
                    for pair in _word_pairs(text)
                    if wording.get(pair, 0) > 1 and pair not in asked
                },
                vector=vectors[ranks[passage]],
            )
            candidates.append(candidate)
        return sorted(candidates, key=lambda candidate: -candidate.relevance)

    def _terms(self, text: str) -> dict[str, float]:
        weights = weigh(text, self.idf)
        length = math.hypot(*weights.values()) or 1.0
        return {stem: weight / length for stem, weight in weights.items()}


def quote(passage: Passage) -> Quotation:
    return Quotation(
        text=passage.sentence,
        works=passage.works,
        quoted_from=passage.article,
        passage=passage.text,
        section=passage.section,
    )


def overlap(a: dict[str, float], b: dict[str, float]) -> float:
    """The cosine of two texts' terms."""
    return sum(weight * b[stem] for stem, weight in a.items() if stem in b)


def _acclaim(scores: dict[str, float], works: Iterable[Work]) -> dict[str, float]:
    """The search's scores, which are logarithms, as shares of the best."""
    totals = {
        work.id: math.exp(scores[work.id]) * (1 if work.pmid or work.doi else UNLINKED) for work in works
    }
    most = max(totals.values())
    return {id: total / most for id, total in totals.items()}


def _wording(passages: Sequence[Passage]) -> dict[str, float]:
    """Each article votes once for a pair of words, whether or not its sentence can be quoted."""
    votes: dict[str, dict[str, float]] = defaultdict(dict)
    for rank, passage in enumerate(passages):
        for pair in _word_pairs(passage.sentence):
            votes[pair].setdefault(passage.article, HALF_VOTE / (HALF_VOTE + rank))
    return {pair: sum(by_article.values()) for pair, by_article in votes.items()}


def _word_pairs(sentence: str) -> list[str]:
    pairs = itertools.pairwise(re.findall(r"\w+", sentence.lower()))
    return [f"{a} {b}" for a, b in pairs if a not in _STOP_WORDS or b not in _STOP_WORDS]


def _on_subject(passage: Passage, cited: Sequence[str], subject: Subject) -> float:
    """From 0, for another subject, to 1, for a sentence on the whole point among titles that announce it.

    The most telling sentences seldom repeat the topic: "Saltol keeps sodium out of the shoot". They are
    known by a block that covers the point and cited titles that do too.
    """
    title = passage.title or ""
    if not (fit := subject.fit(passage.sentence, (" ".join(cited), passage.text[: passage.start], title))):
        return 0.0
    own = subject.coverage(passage.sentence)
    implied = min(subject.coverage(passage.text), sum(map(subject.coverage, cited)) / len(cited))
    nearby = subject.coverage(passage.text, title)
    covered = own + max(CONTEXT_CREDIT * (nearby - own), CITED_CREDIT * (implied - own))
    setting = subject.in_setting(passage.text, title)
    if covered < subject.enough or (subject.is_generic and setting < 1 / 3):
        return 0.0
    if subject.misses(passage.sentence):
        return 0.0
    covered **= 3 if subject.is_short and not subject.is_loose else 1
    setting = (setting + subject.in_setting(passage.sentence)) / 2
    about = (subject.aboutness(title) + max(map(subject.aboutness, cited))) / 2
    return covered * (0.15 + 0.85 * setting) * (0.5 + fit / 2) * (PASSING + (1 - PASSING) * about)


def _centred(vectors: np.ndarray) -> np.ndarray:
    """The mean of a few vectors is shrunk, or two that agree would come out as opposites."""
    vectors = vectors - vectors.sum(axis=0) / (len(vectors) + 10)
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(1e-6)
