"""What the paper's model and the fine-tuned encoder share: clauses from words, and labels from clauses.

The words of a whole batch lie along one axis, and so do its clauses. Shapes: N words, C clauses, W words
of the longest clause, D and P vector widths, L labels.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import embedding_bag
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence

from stack.discourse.words import Passage
from stack.models import has_bf16
from stack.summarizer.packed import send


class Output(NamedTuple):
    passages: Sequence[Passage]  # with the network's own clause starts, where they were left open
    logits_CL: Tensor
    attention_N: Tensor
    start_logits_N: Tensor


@dataclass(frozen=True)
class Reading:
    """A passage with a distribution over labels for each clause: a network's output, or its target."""

    passage: Passage
    labels_CL: np.ndarray
    starts_N: np.ndarray  # how likely each word is to begin a clause
    attention_N: np.ndarray


class Network(nn.Module):
    """Subclasses map a batch of passages to an Output."""

    @property
    def device(self) -> torch.device:
        return next(self.parameters()).device

    def precision(self) -> torch.autocast:
        """On a CPU the trained weights tag in float32, so that a label hardly depends on the batch."""
        halved = has_bf16(self.device) and (self.training or self.device.type == "cuda")
        return torch.autocast(self.device.type, torch.bfloat16, halved)

    def trainable(self) -> dict[str, nn.Parameter]:
        return {name: weight for name, weight in self.named_parameters() if weight.requires_grad}

    def stored(self) -> dict[str, Tensor]:
        """What a saved model must hold, beside the name of its encoder."""
        return dict(self.trainable())

    @torch.inference_mode()
    def read(self, passages: Sequence[Passage]) -> list[Reading]:
        self.eval()
        readings: dict[int, Reading] = {}
        for batch in _by_length(passages, 32_768 if self.device.type == "cuda" else 1024):
            with self.precision():
                output = self([passages[n] for n in batch])
            clauses = list(accumulate(len(passage.starts) for passage in output.passages))
            words = list(accumulate(len(passage.words) for passage in output.passages))
            parts = (
                np.split(output.logits_CL.float().softmax(-1).cpu().numpy(), clauses),
                np.split(output.start_logits_N.float().sigmoid().cpu().numpy(), words),
                np.split(output.attention_N.float().cpu().numpy(), words),
            )
            readings.update(zip(batch, map(Reading, output.passages, *parts), strict=True))
        return [readings[n] for n in range(len(passages))]


def settle(passages: Sequence[Passage], start_logits_N: Tensor) -> Sequence[Passage]:
    """Begins a clause at each candidate word that is more likely than not to begin one."""
    if not any(passage.candidates for passage in passages):
        return passages
    edges = list(accumulate(len(passage.words) for passage in passages))
    likely = np.split((start_logits_N > 0).cpu().numpy(), edges[:-1])
    return [
        replace(p, starts=sorted({*p.starts, *(n for n in p.candidates if begins[n])}), candidates=())
        for p, begins in zip(passages, likely, strict=True)
    ]


def owners(lengths: Sequence[int], device: torch.device) -> Tensor:
    """For each item, the number of its group."""
    return send(np.repeat(np.arange(len(lengths)), lengths), device)


def attend(words_ND: Tensor, scores_N: Tensor, passages: Sequence[Passage]) -> tuple[Tensor, Tensor]:
    """A softmax within each clause, and the words' sum by those weights (eq. 3, 7 and 9)."""
    lengths = [length for passage in passages for length in passage.lengths]
    device = words_ND.device
    clause_N, scores_N = owners(lengths, device), scores_N.float()
    zeros_C = scores_N.new_zeros(len(lengths))
    highest_C = zeros_C.scatter_reduce(0, clause_N, scores_N.detach(), "amax", include_self=False)
    odds_N = (scores_N - highest_C[clause_N]).exp()
    attention_N = odds_N / zeros_C.index_add(0, clause_N, odds_N).index_select(0, clause_N)
    every_N, firsts_C = (
        torch.arange(len(words_ND), device=device),
        send(np.cumsum([0, *lengths[:-1]]), device),
    )
    return embedding_bag(every_N, words_ND, firsts_C, mode="sum", per_sample_weights=attention_N), attention_N


def recur(rnn: nn.RNNBase, items_ND: Tensor, lengths: Sequence[int]) -> Tensor:
    """Runs a recurrent layer over each run of `lengths` items. No item's state has seen any padding."""
    longest, device = max(lengths), items_ND.device
    runs, steps = np.nonzero(np.arange(longest) < np.array(lengths)[:, None])
    places_N = send(steps * len(lengths) + runs, device)
    padded = items_ND.new_zeros(longest * len(lengths), items_ND.shape[1]).index_copy(0, places_N, items_ND)
    padded = padded.view(longest, len(lengths), -1)
    with torch.autocast(device.type, enabled=False):
        if rnn.bidirectional:
            packed, _ = rnn(pack_padded_sequence(padded, list(lengths), enforce_sorted=False))
            states, _ = pad_packed_sequence(packed)
        else:  # the padding comes last, and packing is slow
            states, _ = rnn(padded)
    return states.flatten(0, 1).index_select(0, places_N)


def _by_length(passages: Sequence[Passage], most_words: int) -> Iterator[list[int]]:
    batch: list[int] = []
    for n in sorted(range(len(passages)), key=lambda n: len(passages[n].words)):
        if batch and (len(batch) + 1) * len(passages[n].words) > most_words:
            yield batch
            batch = []
        batch.append(n)
    if batch:
        yield batch
