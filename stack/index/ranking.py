"""Orders passages, and the works that they cite."""

from collections.abc import Sequence

import numpy as np

from stack.index.results import Passage
from stack.index.shelf import Candidates


def relevance(candidates: Candidates) -> np.ndarray:
    """Both scores on one scale, since encoders and queries each have their own."""
    return _standard(candidates.cosine) + _standard(candidates.bm25)


def votes(passages: Sequence[Passage]) -> dict[str, list[Passage]]:
    """For each work, each citing article's best passage. `passages` come best first."""
    best: dict[str, dict[str, Passage]] = {}
    for passage in passages:
        for work in passage.works:
            best.setdefault(work, {}).setdefault(passage.article, passage)
    return {work: list(by_article.values()) for work, by_article in best.items()}


def work_score(its_votes: Sequence[Passage]) -> float:
    return float(sum(np.exp(vote.score / 2) / len(vote.works) ** 0.3 for vote in its_votes))


def _standard(scores: np.ndarray) -> np.ndarray:
    return (scores - scores.mean()) / (scores.std() + 1e-6) if len(scores) else scores
