"""Makes queries of citing sentences, each with the works that it cites and that the library cites too.

    python -m benchmarks.search_queries WORKSPACE > QUERIES.jsonl
    python -m benchmarks.search_queries WORKSPACE --outside OTHER --apart-from USED.jsonl > QUERIES.jsonl

The first are to tune on. They come from the library's articles that training holds out, and a query's
`article` must be left out of the search for it. The second are to test on. They come from the articles of
another workspace, without those that gave a sentence to USED.jsonl.
"""

import json
import random
import re
from collections import defaultdict
from collections.abc import Iterator

import click

from stack.corpus.tables import Corpus
from stack.index.commands import read_queries
from stack.index.entries import ids_of
from stack.summarizer.groups import is_held_out
from stack.workspace import Workspace


def read_blocks(corpus: Corpus) -> list[dict]:
    blocks = [block for shard in corpus.shards for block in corpus.blocks(shard).to_pylist()]
    return [block | {"sentence": block["text"][block["start"] : block["end"]]} for block in blocks]


def work_ids(corpus: Corpus) -> dict[str, list[str]]:
    works = (work for shard in corpus.work_shards for work in corpus.works(shard).to_pylist())
    return {work["id"]: [id.lower() for id in ids_of(work)] for work in works}


def held_out_queries(library: Corpus, share: float) -> Iterator[dict]:
    blocks, citers = read_blocks(library), defaultdict(set)
    for block in blocks:
        for work in block["works"]:
            citers[work].add(block["article"])
    for block in blocks:
        if is_held_out(block["article"], share):
            works = [[work] for work in block["works"] if len(citers[work]) > 1]
            yield {"query": block["sentence"], "works": works, "article": block["article"]}


def outside_queries(library: Corpus, outside: Corpus, used: list[str]) -> Iterator[dict]:
    def opening(sentence: str) -> str:  # another parser leaves other spaces and brackets
        return re.sub(r"\W", "", sentence.lower())[:50]

    ours, theirs, blocks, openings = (
        work_ids(library),
        work_ids(outside),
        read_blocks(outside),
        set(map(opening, used)),
    )
    cited = {work for block in read_blocks(library) for work in block["works"]}
    known = {id: work.lower() for work in cited for id in ours[work]}
    left_out = {block["article"] for block in blocks if opening(block["sentence"]) in openings}
    for block in blocks:
        if block["article"] not in left_out:
            works = (sorted({known[id] for id in theirs[work] if id in known}) for work in block["works"])
            yield {"query": block["sentence"], "works": list(filter(None, works))}


@click.command(help=__doc__)
@click.argument("workspace", type=Workspace)
@click.option("--held-out", default=0.05, help="The share that the encoder was trained without.")
@click.option("--outside", type=Workspace)
@click.option("--apart-from")
@click.option("--count", default=1500)
def main(
    workspace: Workspace, held_out: float, outside: Workspace | None, apart_from: str | None, count: int
) -> None:
    if outside:
        found = outside_queries(
            Corpus(workspace), Corpus(outside), read_queries(apart_from) if apart_from else []
        )
    else:
        found = held_out_queries(Corpus(workspace), held_out)
    queries = sorted(json.dumps(q) for q in found if q["works"] and 12 <= len(q["query"].split()) <= 60)
    random.Random(0).shuffle(queries)
    click.echo("\n".join(queries[:count]))


if __name__ == "__main__":
    main()
