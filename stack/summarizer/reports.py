"""What a run leaves for people to read: TensorBoard events, a plot, sample summaries and one line."""

import tempfile
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean

import numpy as np
import torch
from torch.nn import functional as F

from stack.summarizer.batch import Batch
from stack.summarizer.model import Summarizer
from stack.summarizer.step import Figures

SAMPLES = 3
COLLAPSE = 0.95  # the mean cosine between different works' blocks at which they can't be told apart
PLOTTED = {
    "reconstruction": "nats a token",
    "summary": "cosine distance",
    "contrastive": "nats a pair",
    "similarity": "cosine between different works",
}


@torch.no_grad()
def samples(model: Summarizer, batch: Batch) -> str:
    """Markdown: the summaries of the batch's first groups, each with the blocks that it stands for."""
    vectors_BD = F.normalize(model.eval().encode(batch.blocks), dim=1).cpu().numpy()
    ids = np.split(batch.blocks.ids, batch.blocks.lengths.cumsum())
    lines = []
    for rows in np.split(np.arange(len(vectors_BD)), batch.sizes_G.cumsum()[:-1])[:SAMPLES]:
        lines += [f"**Summary (unverified model output):** {model.generate(vectors_BD[rows])}", ""]
        lines += [*(f"- {model.cutter.tokenizer.decode(ids[row].tolist())}" for row in rows), ""]
    return "\n".join(lines)


def events(history: Sequence[Figures], since: int, text: str) -> bytes:
    """A TensorBoard file with the steps after `since`, and with `text` at the last."""
    from tensorboardX import SummaryWriter

    with tempfile.TemporaryDirectory() as scratch:
        with SummaryWriter(scratch) as writer:
            for step, figures in enumerate(history[since:], since + 1):
                for name, value in figures.items():
                    writer.add_scalar(name if "/" in name else f"train/{name}", value, step)
            writer.add_text("samples", text, len(history))
        return next(Path(scratch).iterdir()).read_bytes()


def plot(history: Sequence[Figures], path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(10, 6.5), layout="constrained")
    for axes, (name, unit) in zip(figure.subplots(2, 2, sharex=True).flat, PLOTTED.items(), strict=True):
        for key, label, style in (
            (name, "training", "-"),
            (f"validation/{name}", "held-out articles", "o--"),
        ):
            steps = [step for step, figures in enumerate(history, 1) if key in figures]
            axes.plot(steps, [history[step - 1][key] for step in steps], style, label=label, linewidth=1)
        axes.set(title=name, xlabel="step", ylabel=unit)
    figure.axes[0].legend()
    figure.savefig(path)


def summary(history: Sequence[Figures], workers: int) -> str:
    ends = max(1, len(history) // 20)
    first, last = (fmean(figures["loss"] for figures in part) for part in (history[:ends], history[-ends:]))
    blocks, trimmed, cut = (
        round(sum(step[name] for step in history)) for name in ("blocks", "trimmed", "cut")
    )
    line = f"{len(history):,} steps on {workers} worker{'s' * (workers > 1)}, loss {first:.2f} to {last:.2f}"
    if "validation/loss" in history[-1]:
        line += f" ({history[-1]['validation/loss']:.2f} on held-out articles)"
    line += f"; {blocks:,} blocks read ({trimmed:,} lost context, {cut:,} were cut in the citing sentence)"
    if len(history) > 1:  # the first step waits for the stream to start
        waiting, seconds = (sum(step[name] for step in history[1:]) for name in ("waiting", "seconds"))
        line += f"; {waiting / seconds:.1%} of the time spent waiting for data"
    if (similarity := fmean(figures["similarity"] for figures in history[-ends:])) > COLLAPSE:
        line += (
            f". Warning: the vectors have collapsed (cosine {similarity:.3f} between different works), "
            "so search will be poor. Train for longer, or raise --contrastive-weight"
        )
    return line
