"""Fits the weights in stack/index/ranking.py, by the likelihood of the works that held-out authors cited.

    python -m benchmarks.search_tuning WORKSPACE QUERIES.jsonl

The queries are those of search_queries.py. Each is searched with its own article left out.
"""

import json
from dataclasses import astuple
from pathlib import Path

import click
import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax

from stack.index.config import Filters
from stack.index.ranking import Weights, relevance
from stack.index.search import DEPTH, Searcher
from stack.index.shelf import Candidates


class Trial:
    """One query's candidates, with `ranking.work_scores` restated on arrays so that it is quick to repeat."""

    def __init__(self, searcher: Searcher, query: dict) -> None:
        question = searcher._question(query["query"])
        allowed, _ = searcher._conditions(Filters(exclude=(query["article"],)))
        found = searcher._candidates(question, allowed, DEPTH)
        cites = sorted((w, r["article"], row) for row, r in enumerate(found.records) for w in r["works"])
        works, articles, self.rows = (np.array(column) for column in zip(*cites, strict=True))
        self.votes = np.flatnonzero(np.r_[True, (works[1:] != works[:-1]) | (articles[1:] != articles[:-1])])
        ids, self.works = np.unique(works[self.votes], return_index=True)
        titles = searcher._title_matches(question, ids.tolist())
        self.candidates = Candidates([], found.scores)
        self.crowds = np.log([len(record["works"]) for record in found.records])
        self.titles = np.array([titles.get(id, 0) for id in ids])
        self.wanted = np.isin(ids, query["works"]) / len(query["works"])

    def scores(self, weights: Weights) -> np.ndarray:
        passages = weights.sharpness * relevance(self.candidates, weights) - weights.crowding * self.crowds
        votes = np.exp(np.maximum.reduceat(passages[self.rows], self.votes))
        return np.log(np.add.reduceat(votes, self.works)) + weights.title * self.titles

    def recall(self, weights: Weights) -> float:
        return self.wanted[np.argsort(-self.scores(weights))[:10]].sum()


def fit(trials: list[Trial]) -> Weights:
    def loss(values: np.ndarray) -> float:
        temperature, weights = values[0], Weights(*values[1:4], 1, *values[4:])
        return -np.mean([log_softmax(temperature * t.scores(weights)) @ t.wanted for t in trials])

    start = [1, 0.5, 0.2, 0.3, 0.3, 0.5]
    _, *shares, crowding, title = minimize(loss, start, method="SLSQP", options={"ftol": 1e-3}).x
    sharpness = sum(shares) / 2  # keeps a passage's score on one scale
    values = Weights(*np.divide(shares, sharpness), sharpness, crowding, title)
    return Weights(*(round(float(value), 2) for value in astuple(values)))


@click.command(help=__doc__)
@click.argument("workspace")
@click.argument("queries", type=Path)
def main(workspace: str, queries: Path) -> None:
    searcher = Searcher(workspace)
    trials = [Trial(searcher, json.loads(line)) for line in queries.read_text().splitlines()]
    for name, weights in (("present", Weights()), ("fitted", fit(trials))):
        click.echo(f"{name}: recall@10 {np.mean([t.recall(weights) for t in trials]):.3f} with {weights}")


if __name__ == "__main__":
    main()
