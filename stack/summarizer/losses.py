"""The vocabulary loss, and the contrastive term with negatives from all workers.

Shapes: M words to predict, C of them in a chunk, V vocabulary, D width, B this worker's blocks, A all
workers' blocks, K works that a block cites.
"""

from typing import Any

import numpy as np
import torch
from torch import Tensor, distributed
from torch.nn import functional as F

from stack.summarizer.batch import Batch
from stack.summarizer.packed import send

CHUNK = {"cpu": 512, "cuda": 8192}


def workers() -> int:
    return distributed.get_world_size() if distributed.is_initialized() else 1


def mean_over_workers(values: Tensor) -> Tensor:
    if workers() > 1:
        distributed.all_reduce(values)
    return values / workers()


class VocabularyLoss(torch.autograd.Function):
    """The summed cross-entropy of a linear layer, which never holds more than a chunk's logits.

    A chunk's gradient is worked out with its loss, so nothing of the size MV is kept for the backward pass.
    """

    @staticmethod
    def forward(context: Any, states_MD: Tensor, weight_VD: Tensor, bias_V: Tensor, ids_M: Tensor) -> Tensor:
        loss, chunk = states_MD.new_zeros((), dtype=torch.float32), CHUNK[states_MD.device.type]
        state_gradients, weight_gradient, bias_gradient = (
            [],
            loss.new_zeros(weight_VD.shape),
            0 * bias_V.float(),
        )
        for states_CD, ids_C1 in zip(states_MD.split(chunk), ids_M[:, None].split(chunk), strict=True):
            errors_CV = F.linear(states_CD, weight_VD, bias_V).softmax(dim=1)
            right_C1 = errors_CV.gather(1, ids_C1)
            loss -= right_C1.float().clamp(min=1e-37).log().sum()
            if any(context.needs_input_grad):
                errors_CV.scatter_(1, ids_C1, right_C1 - 1)
                state_gradients.append(errors_CV @ weight_VD)
                weight_gradient += errors_CV.T @ states_CD
                bias_gradient += errors_CV.sum(dim=0)
        if state_gradients:
            context.save_for_backward(torch.cat(state_gradients), weight_gradient, bias_gradient)
        return loss

    @staticmethod
    def backward(context: Any, scale: Tensor) -> tuple[Tensor | None, ...]:
        return *(gradient * scale for gradient in context.saved_tensors), None


def contrast(vectors_BD: Tensor, batch: Batch, capacity: int, temperature: float) -> tuple[Tensor, Tensor]:
    """Each block's loss for telling its work's blocks from others', and its mean cosine with those others.

    A block that cites the other's work as well is no negative. No worker has more than `capacity` blocks.
    """
    device, blocks = vectors_BD.device, len(vectors_BD)
    units_BD = units_AD = F.normalize(vectors_BD, dim=1)
    labels = np.column_stack([batch.works_G.repeat(batch.sizes_G), batch.cites_BK])
    labels_B = labels_A = send(labels, device)
    own_B = torch.arange(blocks, device=device)
    if workers() > 1:
        units_AD, labels_A = (
            _Gather.apply(F.pad(x, (0, 0, 0, capacity - blocks))) for x in (units_BD, labels_B)
        )
        own_B += distributed.get_rank() * capacity
    work_B, work_A = labels_B[:, 0], labels_A[:, 0]
    related_BA = (labels_B[:, None] == work_A[:, None]).any(dim=2) | (labels_A == work_B[:, None, None]).any(
        dim=2
    )
    negative_BA = ~related_BA & (work_A != 0)
    positive_BA = (work_B[:, None] == work_A).scatter(1, own_B[:, None], False)

    cosines_BA = units_BD @ units_AD.T
    logits_BA = cosines_BA / temperature
    others_B1 = logits_BA.masked_fill(~negative_BA, -1e4).logsumexp(dim=1, keepdim=True)
    losses_B = (F.softplus(others_B1 - logits_BA) * positive_BA).sum(dim=1) / positive_BA.sum(dim=1)
    return losses_B, (cosines_BA.detach() * negative_BA).sum(dim=1) / negative_BA.sum(dim=1).clamp(min=1)


class _Gather(torch.autograd.Function):
    """All workers' rows. A row's gradient goes back to the worker that made it."""

    @staticmethod
    def forward(context: Any, rows: Tensor) -> Tensor:
        parts = [torch.empty_like(rows) for _ in range(workers())]
        distributed.all_gather(parts, rows.contiguous())
        return torch.cat(parts)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> Tensor:
        gradient = gradient.clone(memory_format=torch.contiguous_format)
        distributed.all_reduce(gradient)
        return gradient.chunk(workers())[distributed.get_rank()]
