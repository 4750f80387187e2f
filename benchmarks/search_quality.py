"""Recall@10 of the whole search and of its parts.

    python -m benchmarks.search_quality WORKSPACE QUERIES.jsonl [--method whole ...]

A query is {"query": text, "works": [[id, ...], ...]}, with each cited work under all its ids. One that names
its `article`, as those of search_queries.py do, is searched with that article left out.
"""

import json
import time
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from statistics import mean
from unittest.mock import patch

import click

from stack.index.config import Filters
from stack.index.search import Searcher

METHODS = {
    "whole": {},
    "keywords": {"cosine": 0},
    "bm25": {"cosine": 0, "sentence": 0, "title": 0, "block": 2},
    "vectors": {"sentence": 0, "block": 0, "title": 0},
}


def recall(searcher: Searcher, query: dict) -> float:
    filters = Filters(exclude=(query["article"],) if "article" in query else ())
    found = {cited.work.id.lower() for cited in searcher.search(query["query"], filters).works}
    return mean(not found.isdisjoint(ids) for ids in query["works"])


@click.command(help=__doc__)
@click.argument("workspace")
@click.argument("queries", type=Path)
@click.option("--method", "methods", type=click.Choice(list(METHODS)), multiple=True, default=list(METHODS))
def main(workspace: str, queries: Path, methods: tuple[str, ...]) -> None:
    searcher, asked = Searcher(workspace), [json.loads(line) for line in queries.read_text().splitlines()]
    searcher.prefetch(query["query"] for query in asked)
    for method in methods:
        searcher.weights = weights = replace(Searcher.weights, **METHODS[method])
        with ExitStack() as unused:  # a part with no weight proposes no candidates either
            unused.enter_context(patch.object(searcher, "_first_hand", lambda *_: []))
            if not weights.cosine:
                unused.enter_context(patch.object(searcher._passages, "nearest", lambda *_: []))
            if not weights.block:
                unused.enter_context(patch.object(searcher._passages.keywords, "rarest", lambda *_: []))
                unused.enter_context(patch("stack.index.ranking.related", lambda candidates: candidates))
            if not weights.title:  # the two baselines, which refuse no query
                unused.enter_context(patch("stack.index.coverage.Coverage._best_share", lambda *_: 1e-9))
                unused.enter_context(patch.object(searcher._works, "rarest", lambda *_: []))
            began = time.process_time()
            figure = mean(recall(searcher, query) for query in asked)
        spent = 1000 * (time.process_time() - began) / len(asked)
        click.echo(json.dumps({"method": method, "recall@10": round(figure, 4), "cpu_ms": round(spent)}))


if __name__ == "__main__":
    main()
