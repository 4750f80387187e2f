"""Blocks of the made-up library, and checks that the CPU's and the GPU's tests share."""

import random
import tempfile
from dataclasses import replace
from datetime import timedelta

import pyarrow as pa
import torch

from benchmarks.summarizer_quality import plan
from benchmarks.summarizer_reference import reference_losses
from stack.summarizer.batch import Batch
from stack.summarizer.config import PRESETS
from stack.summarizer.run import batches
from tests.library import ENDINGS, FILLER, WORKS

CPU = torch.device("cpu")
STEADY = {"dropout": 0, "word_dropout": 0, "decoder_warmup": 0}  # nothing random but the seeded noise


def blocks(articles=60):
    """Each article cites the three works of its topic. Some of its sentences cite two of them."""
    rows, draw = [], random.Random(0)
    for article in range(articles):
        topic = list(WORKS)[article % 3]
        for paragraph, (work, _, claim) in enumerate(WORKS[topic]):
            before, after = (f"{FILLER.format(topic=topic)} " * draw.randrange(3) for _ in range(2))
            sentence = f"{claim}{draw.choice(ENDINGS)}."
            works = {work, WORKS[topic][0][0] if draw.random() < 0.2 else work}
            place = {"article": f"pmid:{1000 + article}", "paragraph": paragraph, "position": 0}
            span = {"start": len(before), "end": len(before + sentence)}
            text = f"{before}{sentence} {after}".strip()
            rows.append({**place, **span, "text": text, "works": [f"pmid:{work}" for work in sorted(works)]})
    return pa.Table.from_pylist(rows)


def run(encoder, folder, preset="small", **changes):
    base = replace(PRESETS[preset](), encoder=str(encoder), summary_tokens=10, max_steps=20)
    base = replace(base, works_per_batch=min(base.works_per_batch, 6))
    return plan(replace(base, **changes), blocks(), tempfile.mkdtemp(dir=folder))


def stream(run, rank=0, step=0):
    return batches([run.groups.read(run.slices(rank, step))], run.batch_size())


def gradients(model):
    return {name: weight.grad.clone() for name, weight in model.named_parameters() if weight.grad is not None}


def distance(found, expected):
    """The relative error of the encoder's or of the decoder's gradient, whichever is worse."""
    assert found.keys() == expected.keys()
    errors = []
    for part in ("encoder", "decoder"):
        a, b = (
            torch.cat([g[name].flatten() for name in found if name.startswith(part)])
            for g in (found, expected)
        )
        errors.append(((a - b).norm() / b.norm()).item())
    return max(errors)


def against_reference(model, batch):
    """The real step's losses, the obvious step's, and the distance between their gradients."""
    results = []
    for losses in (model, lambda batch: reference_losses(model, batch)):
        model.train().zero_grad()
        terms = losses(batch)
        terms["loss"].backward()
        results.append(({name: term.item() for name, term in terms.items()}, gradients(model)))
    (found, fast), (expected, slow) = results
    return {name: found[name] for name in expected}, expected, distance(fast, slow)


def gradient_of(run, tables):
    """Of a first step in float32, on these tables of groups."""
    trainer = run.trainer(CPU)
    trainer.model.dtype = torch.float32
    trainer.backward([Batch.of(table) for table in tables])
    return gradients(trainer.model)


def as_worker(rank, folder, run, tables):
    meeting = {"init_method": f"file://{folder}/meeting", "timeout": timedelta(minutes=5)}
    torch.distributed.init_process_group("gloo", rank=rank, world_size=2, **meeting)
    try:
        return gradient_of(run, tables)
    finally:
        torch.distributed.barrier()
        torch.distributed.destroy_process_group()
