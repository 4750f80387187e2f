"""Blocks embedded in a CPU second, by litstack and by sentence-transformers with its defaults.

    python -m benchmarks.index_embedding WORKSPACE [--model NAME] [--blocks 512]

Both get the same texts: first whole blocks, then the citing sentences, which are what `index` embeds.
"""

import json
import random
import time

import click
import numpy as np
import torch
from sentence_transformers import SentenceTransformer

from stack.corpus.tables import Corpus
from stack.index.entries import entries
from stack.summarizer.encoder import Encoder
from stack.workspace import Workspace

ROUNDS = 2


@click.command(help=__doc__)
@click.argument("workspace", type=Workspace)
@click.option("--model", default="sentence-transformers/all-MiniLM-L6-v2")
@click.option("--blocks", default=512)
def main(workspace: Workspace, model: str, blocks: int) -> None:
    torch.set_num_threads(1)
    corpus = Corpus(workspace)
    every = [entry for shard in corpus.shards for entry in entries(corpus, "passages", shard)]
    sample = random.Random(0).sample(every, blocks)
    embedders = {"litstack": Encoder(model).embed, "peer": SentenceTransformer(model).encode}
    for name, texts in (("blocks", [e.text for e in sample]), ("sentences", [e.embedded for e in sample])):
        seconds, found = dict.fromkeys(embedders, np.inf), {}
        for _ in range(ROUNDS):  # in turns, and the best of each, since the first round warms up
            for who, embed in embedders.items():
                began = time.process_time()
                found[who] = embed(texts)
                seconds[who] = min(seconds[who], time.process_time() - began)
        cosine = (found["litstack"] * found["peer"]).sum(axis=1) / np.linalg.norm(found["peer"], axis=1)
        figures = {f"{who}_per_second": round(len(texts) / spent, 1) for who, spent in seconds.items()}
        figures["ratio"] = round(seconds["peer"] / seconds["litstack"], 2)
        click.echo(json.dumps({"texts": name, **figures, "least_cosine": round(float(cosine.min()), 4)}))


if __name__ == "__main__":
    main()
