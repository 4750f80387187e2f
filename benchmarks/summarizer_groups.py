"""What the rules for drawing and cutting groups do to an epoch, with no training.

python -m benchmarks.summarizer_groups WORKSPACE
"""

import itertools
import json
from collections import Counter
from dataclasses import replace

import click
import numpy as np
import pyarrow as pa

from benchmarks.summarizer_quality import read_blocks
from stack.summarizer.config import TrainConfig
from stack.summarizer.encoder import Encoder
from stack.summarizer.groups import citations, draw
from stack.summarizer.model import cutter
from stack.workspace import Workspace

DRAWS: list[dict] = [
    {},
    {"min_blocks": 16, "blocks_per_work": 16},
    {"groups_per_work": 0},
    {"mix_articles": False},
    {"min_articles": 1},
    {"mix_articles": False, "min_articles": 1},
]
CUTS: list[dict] = [{}, {"keep_sentence": False}]


def epoch(table: pa.Table, config: TrainConfig) -> dict[str, float]:
    works, articles, paragraphs = (table[name].to_numpy() for name in ("work", "article", "paragraph"))
    groups = draw(works, articles, config, [config.seed])
    first, second = np.array([pair for group in groups for pair in itertools.combinations(group, 2)]).T
    counts = Counter(works[group[0]] for group in groups)
    same_article = articles[first] == articles[second]
    return {
        "works": len(counts),
        "groups": len(groups),
        "most_groups_of_a_work": max(counts.values()),
        "pairs_from_one_article": same_article.mean(),
        "pairs_from_one_paragraph": (same_article & (paragraphs[first] == paragraphs[second])).mean(),
    }


@click.command(help=__doc__)
@click.argument("workspace", type=Workspace)
def main(workspace: Workspace) -> None:
    blocks, small = read_blocks(workspace), TrainConfig()
    table = citations(blocks, 0, 1).sort_by([("work", "ascending"), ("article", "ascending")])
    for change in DRAWS:
        click.echo(json.dumps({"change": change} | epoch(table, replace(small, **change))))
    sample, encoder = blocks.take(np.arange(0, len(blocks), 20)).to_pydict(), Encoder(small.encoder)
    spans = list(zip(sample["start"], sample["end"], strict=True))
    for change in CUTS:
        cuts = cutter(encoder, replace(small, **change)).cut(sample["text"], spans, [True] * len(spans))
        lost = Counter(cut.lost for cut in cuts)
        click.echo(json.dumps({"change": change} | {f"lost_{n}": lost[n] / len(cuts) for n in lost}))


if __name__ == "__main__":
    main()
