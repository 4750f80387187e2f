"""Orders passages, and the works that they cite. benchmarks/search_tuning.py fits the weights."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from stack.index.results import Passage
from stack.index.shelf import Candidates


@dataclass(frozen=True)
class Weights:
    # A passage's score, from its cosine and from BM25 on its sentence and on its block.
    cosine: float = 1.0
    sentence: float = 0.25  # above the fit, so that a sentence outranks the neighbours that share its block
    block: float = 0.75
    # A work's score, from its votes and its title.
    sharpness: float = 0.55  # how much more a better passage's vote counts
    crowding: float = 0.1  # how much less, when the passage cites many works
    title: float = 0.75


def related(candidates: Candidates) -> Candidates:
    """Without those that share no word with the query and aren't near it, as a small library offers."""
    if not candidates.records:
        return candidates
    cosine, _, block = candidates.scores.T
    rows = np.flatnonzero((block > 0) | (cosine >= cosine.max() - np.ptp(cosine) / 4))
    return Candidates([candidates.records[row] for row in rows], candidates.scores[rows])


def relevance(candidates: Candidates, weights: Weights) -> np.ndarray:
    """The scores are standardised first, since each encoder and each query has a scale of its own."""
    scores = candidates.scores
    if len(scores):
        scores = (scores - scores.mean(axis=0)) / (scores.std(axis=0) + 1e-3)
    return scores @ [weights.cosine, weights.sentence, weights.block]


def votes(passages: Sequence[Passage]) -> dict[str, list[Passage]]:
    """For each work, each citing article's best passage: one vote an article. `passages` come best first."""
    best: dict[str, dict[str, Passage]] = {}
    for passage in passages:
        for work in passage.works:
            best.setdefault(work, {}).setdefault(passage.article, passage)
    return {work: list(by_article.values()) for work, by_article in best.items()}


def work_scores(
    by_work: Mapping[str, Sequence[Passage]], titles: Mapping[str, float], weights: Weights
) -> dict[str, float]:
    """`titles` says how well each work's title matches the query."""

    def strength(vote: Passage) -> float:
        return math.exp(weights.sharpness * vote.score) / len(vote.works) ** weights.crowding

    return {
        work: math.log(sum(map(strength, its_votes))) + weights.title * titles.get(work, 0)
        for work, its_votes in by_work.items()
    }
