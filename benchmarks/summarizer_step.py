"""Times the training step against the obvious one, on the same batches of real blocks. Imports no Ray.

    python -m benchmarks.summarizer_step -w WORKSPACE [options of `litstack train`] [--timed 3]

The weights may be random. A GPU is timed by the clock, and a CPU in user seconds, which leave out other
processes and the first touch of memory. Prints one line of JSON.
"""

import json
import os
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import click
import torch

from benchmarks.summarizer_quality import plan, read_blocks
from benchmarks.summarizer_reference import reference_losses
from stack.models import best_device
from stack.options import config_options, workspace_option
from stack.summarizer.batch import Batch
from stack.summarizer.commands import preset_option, train_config
from stack.summarizer.config import TrainConfig
from stack.summarizer.run import batches
from stack.summarizer.step import KEEP_MEMORY
from stack.workspace import Workspace


def seconds(step: Callable[[Batch], Any], batch: Batch) -> float:
    clock = time.perf_counter if torch.cuda.is_available() else lambda: os.times().user
    began = clock()
    step(batch)
    if torch.cuda.is_available():
        torch.cuda.synchronize()
    return clock() - began


@click.command()
@workspace_option()
@preset_option
@config_options(TrainConfig)
@click.option("--warm", default=1, help="Batches that aren't timed.")
@click.option("--timed", default=3, help="Batches that are.")
def main(workspace: Workspace, warm: int, timed: int, **options: Any) -> None:
    config = replace(train_config(**options), max_steps=warm + timed, accumulate=1, decoder_warmup=0)
    with tempfile.TemporaryDirectory() as scratch:
        run = plan(config, read_blocks(workspace), scratch)
        taken = list(batches([run.groups.read(run.slices(0, 0))], run.batch_size()))
        trainer, model = run.trainer(best_device()), run.trainer(best_device()).model.train()
    rates = (model.encoder, config.encoder_lr), (model.decoder, config.decoder_lr)
    optimizer = torch.optim.Adam([{"params": part.parameters(), "lr": lr} for part, lr in rates])

    def obvious(batch: Batch) -> float:
        optimizer.zero_grad()
        loss = reference_losses(model, batch)["loss"]
        loss.backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), config.clip)
        optimizer.step()
        return loss.item()

    # In turns, so that both meet the same load on the machine.
    times = [(seconds(obvious, b), seconds(lambda b: trainer.step(iter([b])), b)) for b in taken][warm:]
    slow, fast = map(sum, zip(*times, strict=True))
    blocks = sum(len(batch.blocks.lengths) for batch in taken[warm:])
    figures = {
        "blocks_a_step": blocks / timed,
        "tokens_a_block": sum(len(batch.blocks.ids) for batch in taken[warm:]) / blocks,
        "baseline_blocks_a_second": blocks / slow,
        "blocks_a_second": blocks / fast,
        "ratio": slow / fast,
        "hours_for_12M_blocks": 12e6 / (blocks / fast) / 3600,
    }
    device = torch.cuda.get_device_name() if torch.cuda.is_available() else "cpu"
    print(json.dumps({"device": device} | {name: round(value, 2) for name, value in figures.items()}))


if __name__ == "__main__":
    if not torch.cuda.is_available() and not KEEP_MEMORY.items() <= os.environ.items():
        os.execve(sys.executable, sys.orig_argv, os.environ | KEEP_MEMORY)  # as a worker has, for both steps
    main()
