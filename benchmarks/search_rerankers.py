"""Whether a second look at the best passages earns its time.

    python -m benchmarks.search_rerankers WORKSPACE QUERIES.jsonl [--count 400]

The queries are those of search_queries.py. A reranker's standardised score is added to that of each of the
best passages. Each reranker gets the best of several weights on these same queries, which favours it.
"""

import json
import time
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import click
import numpy as np
import torch
from sentence_transformers import CrossEncoder

from stack.index.config import Filters
from stack.index.results import Passage
from stack.index.search import DEPTH, Searcher
from stack.models import best_device, has_bf16

CROSS_ENCODER = "cross-encoder/ms-marco-MiniLM-L6-v2"
RERANKED = 20
WEIGHTS = (0.25, 0.5, 1, 2)


def recall(searcher: Searcher, query: dict, passages: list[Passage], gains: np.ndarray) -> float:
    rescored = [
        replace(passage, score=passage.score + gain) for passage, gain in zip(passages, gains, strict=False)
    ]
    ordered = sorted(rescored + passages[len(gains) :], key=lambda passage: -passage.score)
    scores = searcher.work_scores(query["query"], ordered)
    found = {work.lower() for work in sorted(scores, key=lambda work: -scores[work])[:10]}
    return float(np.mean([not found.isdisjoint(ids) for ids in query["works"]]))


@click.command(help=__doc__)
@click.argument("workspace")
@click.argument("queries", type=Path)
@click.option("--count", default=400)
def main(workspace: str, queries: Path, count: int) -> None:
    searcher = Searcher(workspace)
    dtype = torch.bfloat16 if has_bf16(best_device()) else torch.float32
    cross = CrossEncoder(CROSS_ENCODER, model_kwargs={"dtype": dtype})

    def by_cross_encoder(text: str, best: list[Passage]) -> np.ndarray:
        return cross.predict([(text, passage.sentence) for passage in best], batch_size=5)

    def by_block_vectors(text: str, best: list[Passage]) -> np.ndarray:
        vectors = searcher.encoder.embed([text, *(passage.text for passage in best)])
        return vectors[1:] @ vectors[0]

    rerankers, recalls, seconds = (by_cross_encoder, by_block_vectors), defaultdict(list), defaultdict(float)
    for query in map(json.loads, queries.read_text().splitlines()[:count]):
        filters, began = (
            Filters(exclude=(query["article"],) if "article" in query else ()),
            time.process_time(),
        )
        passages = searcher.passages(query["query"], DEPTH, filters)
        recalls["none", 0].append(recall(searcher, query, passages, np.empty(0)))
        seconds["none"] += time.process_time() - began
        for reranker in rerankers:
            began = time.process_time()
            scores = reranker(query["query"], passages[:RERANKED]) if passages else np.zeros(1)
            seconds[reranker.__name__] += time.process_time() - began
            standard = (scores - scores.mean()) / (scores.std() + 1e-6)
            for weight in WEIGHTS:
                recalls[reranker.__name__, weight].append(
                    recall(searcher, query, passages, weight * standard)
                )
    for (name, weight), found in recalls.items():
        figures = {
            "weight": weight,
            "recall@10": np.mean(found),
            "standard_error_of_the_gain": np.std(np.subtract(found, recalls["none", 0])) / len(found) ** 0.5,
            "cpu_ms": 1000 * seconds[name] / len(found),
        }
        click.echo(json.dumps({"reranker": name} | {key: round(value, 4) for key, value in figures.items()}))


if __name__ == "__main__":
    main()
