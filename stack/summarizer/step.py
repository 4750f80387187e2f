"""One worker's training: the optimizer, its schedule, a step, validation and checkpoints. No Ray."""

import contextlib
import itertools
import json
import math
import time
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from statistics import fmean

import numpy as np
import torch
from safetensors.torch import load_file, save_file
from torch import Tensor, distributed
from torch.nn.parallel import DistributedDataParallel

from stack.errors import ConfigError
from stack.summarizer.batch import Batch
from stack.summarizer.losses import mean_over_workers, workers
from stack.summarizer.model import Summarizer

RISE = 0.05  # share of the steps in which the learning rates rise

# For the environment of a CPU worker. A step frees and takes again hundreds of megabytes, which glibc
# would hand back to the kernel each time, and the kernel would clear page by page.
KEEP_MEMORY = {"MALLOC_ARENA_MAX": "1", "MALLOC_MMAP_MAX_": "0", "MALLOC_TRIM_THRESHOLD_": str(2**34)}

Figures = dict[str, float]


def rate(step: int, steps: int) -> float:
    """The share of the highest learning rate at a step, counted from 0: straight up, then straight down."""
    rise = math.ceil(RISE * steps)
    return min((step + 1) / rise, (steps - step) / (steps - rise + 1))


class Trainer:
    """With several workers, all must make the same calls, with as many groups each."""

    def __init__(self, model: Summarizer, steps: int) -> None:
        self.model, self.config, self.steps = model, model.config, steps
        self.history: list[Figures] = []
        self.weights = {name: weight for name, weight in model.named_parameters() if weight.requires_grad}
        self.optimizer = torch.optim.Adam(
            [
                {"params": [weight for name, weight in self.weights.items() if name.startswith(part)]}
                for part in ("encoder", "decoder")
            ],
            fused=True,
        )
        self.parallel = (
            DistributedDataParallel(model, gradient_as_bucket_view=True) if workers() > 1 else None
        )

    def step(self, batches: Iterator[Batch]) -> Figures:
        """One update from the next batches. Its figures are added to the history."""
        config, step, began = self.config, len(self.history), time.perf_counter()
        taken = list(itertools.islice(batches, config.accumulate))
        waiting = time.perf_counter() - began
        figures = self.backward(taken)
        figures["gradient"] = torch.nn.utils.clip_grad_norm_(self.weights.values(), config.clip, foreach=True)
        for group, lr in zip(
            self.optimizer.param_groups, (config.encoder_lr, config.decoder_lr), strict=True
        ):
            group["lr"] = lr * rate(step, self.steps)
        self.optimizer.step()
        mine = {  # averaged over the workers below, which makes totals of the counts
            "blocks": workers() * sum(len(batch.blocks.lengths) for batch in taken),
            "trimmed": workers() * sum(batch.trimmed for batch in taken),
            "cut": workers() * sum(batch.cut for batch in taken),
            "waiting": waiting,
        }
        settled = _settle(figures | {name: torch.full_like(figures["loss"], n) for name, n in mine.items()})
        self.history.append(
            settled | {"rate": rate(step, self.steps), "seconds": time.perf_counter() - began}
        )
        if not math.isfinite(self.history[-1]["gradient"]):
            raise ConfigError(f"training diverged at step {step + 1:,}. Lower --encoder-lr and --decoder-lr")
        return self.history[-1]

    def backward(self, batches: Sequence[Batch]) -> dict[str, Tensor]:
        """Leaves the gradient of the next step on the weights."""
        step, rank = len(self.history), distributed.get_rank() if self.parallel else 0
        # Seeded by the step, so that a resumed run drops what an unbroken one would.
        torch.manual_seed(int(np.random.default_rng([self.config.seed, step, rank]).integers(2**62)))
        warming_up, found = step < int(self.config.decoder_warmup * self.steps), []
        if not self.model.training:
            self.model.train()
        self.optimizer.zero_grad()
        for number, batch in enumerate(batches, 1):
            with (
                self.parallel.no_sync()
                if self.parallel and number < len(batches)
                else contextlib.nullcontext()
            ):
                found.append((self.parallel or self.model)(batch, warming_up))
                (found[-1]["loss"] / len(batches)).backward()
        return {name: torch.stack([terms[name].detach() for terms in found]).mean() for name in found[0]}

    @torch.no_grad()
    def validate(self, batches: Iterable[Batch]) -> None:
        """Adds the losses on held-out batches to the last step's figures."""
        self.model.eval()
        found = [_settle(self.model(batch)) for batch in batches]
        for name in found[0] if found else ():
            self.history[-1][f"validation/{name}"] = fmean(terms[name] for terms in found)

    def save(self, folder: Path) -> None:
        """The weights, Adam's state, and the history, whose length is the position in the data."""
        moments = {
            f"{name}/{kind}": value.cpu()
            for name, weight in self.weights.items()
            for kind, value in self.optimizer.state[weight].items()
        }
        save_file(moments, folder / "optimizer.safetensors")
        save_file(
            {name: value.cpu() for name, value in self.model.state_dict().items()},
            folder / "model.safetensors",
        )
        (folder / "history.json").write_text(json.dumps(self.history))

    def restore(self, folder: Path) -> None:
        self.model.load_state_dict(load_file(folder / "model.safetensors"))
        for key, value in load_file(folder / "optimizer.safetensors").items():
            name, kind = key.split("/")
            self.optimizer.state[self.weights[name]][kind] = value.to(self.model.device, copy=True)
        self.history = json.loads((folder / "history.json").read_text())


def _settle(figures: dict[str, Tensor]) -> Figures:
    """Means over the workers, as numbers."""
    return dict(zip(figures, mean_over_workers(torch.stack(list(figures.values()))).tolist(), strict=True))
