"""Queries to tune on: citing sentences from the library's articles that training holds out.

    python -m benchmarks.search_queries WORKSPACE > QUERIES.jsonl

A query's `works` are those that it cites and that another article cites too. Its `article` must be left
out of the search for it.
"""

import json
import random
from collections import defaultdict

import click

from stack.corpus.tables import Corpus
from stack.summarizer.groups import is_held_out
from stack.workspace import Workspace


@click.command(help=__doc__)
@click.argument("workspace", type=Workspace)
@click.option("--held-out", default=0.05, help="The share that the encoder was trained without.")
@click.option("--count", default=1500)
def main(workspace: Workspace, held_out: float, count: int) -> None:
    corpus = Corpus(workspace)
    blocks = [block for shard in corpus.shards for block in corpus.blocks(shard).to_pylist()]
    citers = defaultdict(set)
    for block in blocks:
        for work in block["works"]:
            citers[work].add(block["article"])
    queries = []
    for block in blocks:
        sentence = block["text"][block["start"] : block["end"]]
        works = [[work] for work in block["works"] if len(citers[work]) > 1]
        if works and is_held_out(block["article"], held_out) and 12 <= len(sentence.split()) <= 60:
            queries.append(json.dumps({"query": sentence, "works": works, "article": block["article"]}))
    queries.sort()
    random.Random(0).shuffle(queries)
    click.echo("\n".join(queries[:count]))


if __name__ == "__main__":
    main()
