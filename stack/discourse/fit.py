"""The training loops. They know nothing of Ray."""

import random
from collections.abc import Callable, Sequence

import numpy as np
import torch
from torch import Tensor, nn
from transformers import get_linear_schedule_with_warmup

from stack.discourse.config import TaggerConfig
from stack.discourse.examples import batches, example, varied
from stack.discourse.labelled import Labelled
from stack.discourse.network import Network, Output, Reading
from stack.discourse.scidt import SciDT
from stack.discourse.transformer import Transformer

Note = Callable[[str], None]

HELD_OUT = 0.1
SCIDT_BATCH = 8
SCIDT_LR = 3e-3
AVERAGE = 0.99  # the decay of the running average of the weights


def fit_scidt(network: SciDT, paragraphs: Sequence[Labelled], config: TaggerConfig, note: Note) -> None:
    """Adam, until accuracy on held-out paragraphs stops rising. Keeps the best epoch's averaged weights."""
    draw = random.Random(config.seed)
    examples = [example(paragraph) for paragraph in draw.sample(paragraphs, len(paragraphs))]
    cut = max(1, round(HELD_OUT * len(examples)))
    held_out, examples = examples[:cut], examples[cut:]
    weights = list(network.parameters())
    optimizer = torch.optim.Adam(weights, SCIDT_LR, fused=True)
    average = [weight.detach().clone() for weight in weights]
    best, best_accuracy, best_epoch, steps = average, -1.0, 0, 0
    for epoch in range(config.max_epochs):
        network.train()
        for batch in batches(examples, SCIDT_BATCH, draw):
            optimizer.zero_grad()
            _label_loss(network([one.passage for one in batch]), batch).backward()
            optimizer.step()
            steps += 1
            for mean, weight in zip(average, weights, strict=True):
                mean.lerp_(weight.detach(), max(1 - AVERAGE, 1 / steps))
        _swap(weights, average)
        accuracy = _accuracy(network, held_out)
        _swap(weights, average)
        note(f"epoch {epoch + 1}, held-out accuracy {accuracy:.3f}")
        if accuracy > best_accuracy:
            best_accuracy, best_epoch = accuracy, epoch
        if accuracy == best_accuracy:  # of equals the latest is kept, but it earns no more patience
            best = [mean.clone() for mean in average]
        if epoch - best_epoch >= config.patience:
            break
    _swap(weights, best)


def fine_tune(network: Transformer, paragraphs: Sequence[Labelled], config: TaggerConfig, note: Note) -> None:
    """Learns labels and clause starts together."""
    draw = random.Random(config.seed)
    examples = [one for paragraph in paragraphs for one in varied(paragraph)]
    steps = []
    for _ in range(config.epochs):
        draw.shuffle(examples)
        steps += [examples[n : n + config.batch_size] for n in range(0, len(examples), config.batch_size)]
    network.train()
    if not config.from_shipped:
        network.standardise([one.passage for one in examples[:64]])
    trainable = network.trainable()
    groups = [
        {"params": [w for name, w in trainable.items() if name.startswith("encoder.") == inside], "lr": lr}
        for inside, lr in ((True, config.encoder_lr), (False, config.head_lr))
    ]
    optimizer = torch.optim.AdamW(groups, weight_decay=0.1, fused=True)
    schedule = get_linear_schedule_with_warmup(optimizer, len(steps) // 10, len(steps))
    for step, batch in enumerate(steps, 1):
        with network.precision():
            output = network([one.passage for one in batch])
        starts_N = torch.from_numpy(np.concatenate([one.starts_N for one in batch]))
        start_loss = nn.functional.binary_cross_entropy_with_logits(
            output.start_logits_N.float(), starts_N.to(network.device, non_blocking=True)
        )
        loss = _label_loss(output, batch, smoothing=0.05) + 4 * start_loss
        optimizer.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(trainable.values(), 1)
        optimizer.step()
        schedule.step()
        if step % 20 == 0:
            note(f"step {step} of {len(steps)}, loss {loss.item():.2f}")


def _label_loss(output: Output, batch: Sequence[Reading], smoothing: float = 0) -> Tensor:
    labels_CL = torch.from_numpy(np.concatenate([one.labels_CL for one in batch]))
    logits_CL = output.logits_CL.float()
    labels_CL = labels_CL.to(logits_CL.device, non_blocking=True)
    return nn.functional.cross_entropy(logits_CL, labels_CL, label_smoothing=smoothing)


def _accuracy(network: Network, examples: Sequence[Reading]) -> float:
    readings = network.read([one.passage for one in examples])
    found, true = (np.concatenate([one.labels_CL for one in side]).argmax(1) for side in (readings, examples))
    return float((found == true).mean())


def _swap(ours: Sequence[Tensor], theirs: Sequence[Tensor]) -> None:
    for one, other in zip(ours, theirs, strict=True):
        kept = one.data.clone()
        one.data.copy_(other)
        other.copy_(kept)
