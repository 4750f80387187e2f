"""What to embed: recall@10 by vectors alone, for each choice of text. It wants a GPU, and no Ray or FAISS.

    python -m benchmarks.search_designs WORKSPACE QUERIES.jsonl ENCODER

The queries are those of search_queries.py. Each citing article votes once for a work, with its best passage.
"""

import json
import time
from collections import defaultdict
from pathlib import Path

import click
import numpy as np
import torch

from stack.corpus.tables import Corpus
from stack.models import best_device
from stack.summarizer.encoder import Encoder
from stack.workspace import Workspace

DEPTH = 200
SHARPNESS = (0.7, 1.0, 1.5)  # of the votes; each design gets its best


def recall(blocks: list[dict], queries: list[dict], cosines: torch.Tensor) -> float:
    found = defaultdict(list)
    for query, scores, rows in zip(queries, *(top.tolist() for top in cosines.topk(2 * DEPTH)), strict=True):
        others = [(s, blocks[row]) for s, row in zip(scores, rows, strict=True)]
        others = [(s, block) for s, block in others if block["article"] != query["article"]][:DEPTH]
        spread = np.std([score for score, _ in others])
        votes: dict[str, dict[str, float]] = defaultdict(dict)
        for score, block in others:
            for work in block["works"]:
                votes[work].setdefault(block["article"], float((score - others[0][0]) / spread))
        for sharpness in SHARPNESS:
            totals = {work: sum(2.718 ** (sharpness * v) for v in by.values()) for work, by in votes.items()}
            best = sorted(totals, key=totals.__getitem__, reverse=True)[:10]
            found[sharpness].append(np.mean([work in best for (work,) in query["works"]]))
    return round(max(float(np.mean(shares)) for shares in found.values()), 3)


def compare(blocks: list[dict], queries: list[dict], encoder: Encoder) -> dict:
    asked = torch.from_numpy(encoder.embed([query["query"] for query in queries])).to(best_device())
    texts = {
        "sentence": [block["text"][block["start"] : block["end"]] for block in blocks],
        "block": [block["text"] for block in blocks],
    }
    cosines, seconds = {}, {}
    for name, its_texts in texts.items():
        began = time.perf_counter()
        vectors = encoder.embed(its_texts)
        seconds[name] = round(time.perf_counter() - began, 1)
        cosines[name] = asked @ torch.from_numpy(vectors).to(asked.device).T
    cosines["both"] = cosines["sentence"] + cosines["block"]
    return {"seconds": seconds} | {name: recall(blocks, queries, found) for name, found in cosines.items()}


@click.command(help=__doc__)
@click.argument("workspace", type=Workspace)
@click.argument("queries", type=Path)
@click.argument("encoder")
def main(workspace: Workspace, queries: Path, encoder: str) -> None:
    corpus = Corpus(workspace)
    blocks = [block for shard in corpus.shards for block in corpus.blocks(shard).to_pylist()]
    asked = [json.loads(line) for line in queries.read_text().splitlines()]
    click.echo(json.dumps(compare(blocks, asked, Encoder(encoder))))


if __name__ == "__main__":
    main()
