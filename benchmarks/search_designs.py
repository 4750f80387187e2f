"""What to embed: recall@10 by vectors alone, for citing sentences, whole blocks, and both. No Ray or FAISS.

    python -m benchmarks.search_designs WORKSPACE ENCODER [--per-work 3]

The queries and the votes are those of summarizer_quality.py. Without --per-work, the library is every block
of the training articles, which wants a GPU.
"""

import json
import time

import click
import numpy as np

from benchmarks.summarizer_quality import (
    answerable,
    citing_the_same,
    read_blocks,
    sentence,
    split,
    voted_recall,
)
from stack.summarizer.config import TrainConfig
from stack.summarizer.encoder import Encoder
from stack.workspace import Workspace


@click.command(help=__doc__)
@click.argument("workspace", type=Workspace)
@click.argument("encoder", type=Encoder)
@click.option("--per-work", type=int, help="Search only so many blocks for each work that a query cites.")
def main(workspace: Workspace, encoder: Encoder, per_work: int | None) -> None:
    library, held_out = split(read_blocks(workspace), TrainConfig().held_out)
    if per_work:
        library = citing_the_same(library, held_out, per_work)
    asked = answerable(library, held_out)
    wanted, stored, seconds = encoder.embed(list(map(sentence, asked))), {}, {}
    for name, texts in (("sentence", map(sentence, library)), ("block", (b["text"] for b in library))):
        began = time.process_time()
        stored[name] = encoder.embed(list(texts))
        seconds[name] = time.process_time() - began
    stored["both"], seconds["both"] = sum(stored.values()), sum(seconds.values())
    recalls = {name: voted_recall(library, asked, vectors, wanted) for name, vectors in stored.items()}
    for name, found in recalls.items():
        figures = {
            "library": len(library),
            "queries": len(asked),
            "recall@10": found.mean(),
            "standard_error_of_the_gain": np.std(found - recalls["sentence"]) / len(found) ** 0.5,
            "cpu_seconds": seconds[name],
        }
        click.echo(json.dumps({"embedded": name} | {key: round(value, 4) for key, value in figures.items()}))


if __name__ == "__main__":
    main()
