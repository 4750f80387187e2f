"""Trains the summarizer on one device without Ray, and measures it on the held-out articles.

    python -m benchmarks.summarizer_quality -w WORKSPACE [options of `litstack train`] [--save FOLDER]

It uses the groups and the step of `litstack train`. With --model FOLDER it measures a trained model instead.
Prints one line of JSON.
"""

import json
import random
import tempfile
import time
from collections import defaultdict
from pathlib import Path
from typing import Any

import click
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import torch
from torch.utils.data import DataLoader

from stack.corpus.tables import Corpus
from stack.models import best_device
from stack.options import config_options, workspace_option
from stack.summarizer.batch import Texts
from stack.summarizer.commands import preset_option, train_config
from stack.summarizer.config import TrainConfig
from stack.summarizer.encoder import Encoder
from stack.summarizer.groups import BLOCKS_PER_PART, Groups, citations, count, is_held_out
from stack.summarizer.model import Summarizer, cutter
from stack.summarizer.run import Run, batches
from stack.workspace import Workspace

Block = dict[str, Any]


def read_blocks(workspace: Workspace) -> pa.Table:
    corpus = Corpus(workspace)
    blocks = pa.concat_tables(map(corpus.blocks, corpus.shards))
    return blocks.sort_by([(name, "ascending") for name in ("article", "paragraph", "position")])


def plan(config: TrainConfig, blocks: pa.Table, scratch: str) -> Run:
    """What Ray Data does before training, for a corpus that fits in memory."""
    encoder, parts = Encoder(config.encoder), -(-len(blocks) // BLOCKS_PER_PART)
    encoder.save(Path(scratch, "run/unfinished/encoder"))
    groups = Groups(Workspace(scratch), "run/parts", config, cutter(encoder, config))
    table = citations(blocks, config.held_out, parts)
    written = [groups.write(table.filter(pc.field("part") == part)).to_pylist()[0] for part in range(parts)]
    counts = count(written, parts)
    return Run("run", groups, counts, config.steps(sum(counts["train"]), 1), workers=1)


def train(run: Run, readers: int) -> tuple[Summarizer, dict[str, Any]]:
    wanted = run.slices(0, 0)
    rows = [wanted[row : row + 1] for row in range(len(wanted))]
    tables = iter(DataLoader(rows, batch_size=None, collate_fn=run.groups.read, num_workers=readers))  # type: ignore[arg-type]
    trainer, stream, began = (
        run.trainer(best_device()),
        batches(tables, run.batch_size()),
        time.process_time(),
    )
    history = [trainer.step(stream) for _ in range(run.steps)]
    last = history[-max(1, run.steps // 20) :]
    return trainer.model.eval(), {
        "steps": run.steps,
        "groups": sum(run.counts["train"]),
        "cpu_seconds": time.process_time() - began,
        **{name: sum(step[name] for step in history) for name in ("blocks", "trimmed", "cut", "waiting")},
        **{name: np.mean([step[name] for step in last]) for name in ("reconstruction", "similarity")},
    }


def sentence(block: Block) -> str:
    return block["text"][block["start"] : block["end"]]


def answerable(library: list[Block], held_out: list[Block]) -> list[Block]:
    known = {work for block in library for work in block["works"]}
    return [block for block in held_out if known.intersection(block["works"])]


def recall(encoder: Encoder, library: list[Block], held_out: list[Block], queries: int) -> np.ndarray:
    asked = answerable(library, held_out)[:queries]
    stored, wanted = (encoder.embed([sentence(block) for block in part]) for part in (library, asked))
    return voted_recall(library, asked, stored, wanted)


def voted_recall(
    library: list[Block], asked: list[Block], stored: np.ndarray, wanted: np.ndarray
) -> np.ndarray:
    """For each held-out sentence, recall@10 of the works that it cites, among those in the library.

    The 50 nearest blocks vote for their works, and an article counts once for a work.
    """
    known = {work for block in library for work in block["works"]}
    every = torch.tensor(wanted, device=best_device()) @ torch.tensor(stored, device=best_device()).T
    cosines, rows = every.topk(min(50, len(library)))
    # By the neighbours' own spread, so that an encoder whose cosines are all high isn't at a disadvantage.
    weights = ((cosines - cosines[:, :1]) / cosines.std(dim=1, keepdim=True).clamp(min=1e-9)).exp()
    recalls = []
    for query, neighbours, votes in zip(asked, rows.tolist(), weights.tolist(), strict=True):
        voters: dict[str, dict[str, float]] = defaultdict(dict)
        for row, vote in zip(neighbours, votes, strict=True):
            for work in library[row]["works"]:
                voters[work].setdefault(library[row]["article"], vote)
        best = sorted(voters, key=lambda work: -sum(voters[work].values()))[:10]
        cited = known.intersection(query["works"])
        recalls.append(len(cited.intersection(best)) / len(cited))
    return np.array(recalls)


def as_trained(config: TrainConfig, block: Block) -> str:
    return block["text"] if config.target == "block" else sentence(block)


@torch.no_grad()
def decoder_losses(model: Summarizer, blocks: list[Block]) -> dict[str, float]:
    """Nats a token, when a text is decoded from its own vector, and from that of another block."""
    texts = [as_trained(model.config, block) for block in blocks]
    cuts = model.cutter.cut(texts, [(0, 0)] * len(texts), [True] * len(texts))
    tokens = Texts.of(pa.array([cut.block for cut in cuts]))
    vectors_BD, vocabulary = model.encode(tokens), model.decoder.vocabulary(torch.float32)
    return {
        name: model.reconstruct(source_BD, tokens, vocabulary).item() / (len(tokens.ids) - len(texts))
        for name, source_BD in (("own_vector", vectors_BD), ("other_vector", vectors_BD.roll(1, dims=0)))
    }


def summaries(model: Summarizer, judge: Encoder, held_out: list[Block], wanted: int) -> dict[str, Any]:
    """How near each summary is to its own group and to the others, by an encoder that wasn't trained."""
    citing: dict[str, dict[str, str]] = defaultdict(dict)
    for block in held_out:
        citing[min(block["works"])].setdefault(block["article"], as_trained(model.config, block))
    groups = [list(texts.values())[:16] for texts in citing.values() if len(texts) > 1]
    groups = random.Random(0).sample(groups, min(wanted, len(groups)))
    written = [model.generate(model.encoder.embed(group)) for group in groups]
    cosines = judge.embed(written) @ np.stack([judge.embed(group).mean(axis=0) for group in groups]).T
    return {
        "summaries": len(groups),
        "own_group": cosines.diagonal().mean(),
        "other_groups": cosines[~np.eye(len(groups), dtype=bool)].mean(),
        "own_is_nearest": (cosines.argmax(axis=1) == np.arange(len(groups))).mean(),
        "samples": [{"summary": text, "of": group} for text, group in zip(written[:3], groups, strict=False)],
    }


def split(blocks: pa.Table, share: float) -> tuple[list[Block], list[Block]]:
    """The blocks of the training articles and of the held-out ones, in a fixed random order."""
    rows = blocks.select(["article", "text", "start", "end", "works"]).to_pylist()
    random.Random(0).shuffle(rows)
    out = {article for article in {row["article"] for row in rows} if is_held_out(article, share)}
    held_out = [block for block in rows if block["article"] in out and block["works"]]
    return [block for block in rows if block["article"] not in out], held_out


def citing_the_same(library: list[Block], held_out: list[Block], per_work: int) -> list[Block]:
    """A few blocks for each work that the held-out ones cite: a small library that answers many queries."""
    wanted = dict.fromkeys((work for block in held_out for work in block["works"]), per_work)
    kept = []
    for block in library:
        if works := [work for work in block["works"] if wanted.get(work)]:
            kept.append(block)
            wanted.update({work: wanted[work] - 1 for work in works})
    return kept


@click.command()
@workspace_option()
@preset_option
@config_options(TrainConfig)
@click.option("--model", "folder", type=Path, help="Measure this trained model instead of training one.")
@click.option("--save", type=Path, help="Where to put the trained model.")
@click.option("--library", default=20_000, help="Blocks of the training articles to search.")
@click.option("--per-work", type=int, help="Search only so many blocks for each work that a query cites.")
@click.option("--queries", default=3000, help="The most held-out sentences to search with.")
@click.option("--groups", default=100, help="Held-out groups to summarise.")
@click.option("--untrained", is_flag=True, help="Give the gain in recall over the untrained encoder too.")
@click.option("--readers", default=0, help="Processes that tokenise.")
def main(workspace: Workspace, folder: Path | None, save: Path | None, **options: Any) -> None:
    blocks, figures = read_blocks(workspace), {}
    if folder:
        model = Summarizer.load(folder).to(best_device())
    else:
        with tempfile.TemporaryDirectory() as scratch:
            model, figures = train(plan(train_config(**options), blocks, scratch), options["readers"])
    if save:
        model.save(save)
    library, held_out = split(blocks, model.config.held_out)
    if options["per_work"]:
        library = citing_the_same(library, held_out, options["per_work"])
    search = library[: options["library"]], held_out, options["queries"]
    untrained = Encoder(model.config.encoder, model.config.pooling)
    recalls = recall(model.encoder, *search)
    figures |= {"library": len(search[0]), "queries": len(recalls), "recall": recalls.mean()}
    if options["untrained"]:
        gains = recalls - recall(untrained, *search)
        figures |= {"gain": gains.mean(), "gain_standard_error": gains.std() / len(gains) ** 0.5}
    figures |= decoder_losses(model, held_out[:128]) | summaries(
        model, untrained, held_out, options["groups"]
    )
    print(json.dumps(figures, default=lambda number: round(float(number), 4)))


if __name__ == "__main__":
    main()
