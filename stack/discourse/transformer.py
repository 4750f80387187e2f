"""A pretrained encoder over whole paragraphs, with the paper's attention and an LSTM on top.

The encoder is not told where clauses begin. So one pass over raw text serves twice: a small head finds
the clauses, and the same word vectors then label them.
"""

import math
from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.nn.utils import parametrize

from stack.discourse.labelled import LABELS
from stack.discourse.network import Network, Output, attend, owners, recur, settle
from stack.discourse.scidt import OutOfContextAttention
from stack.discourse.vectors import piece_lookup
from stack.discourse.words import Passage
from stack.models import load_pretrained
from stack.summarizer.packed import Packing, can_pack, packed_bert, padded_transformer, send

WINDOW = 384  # word pieces
HIDDEN = 96
TOKENS_AT_ONCE = {"cpu": 2048, "cuda": 65_536}
# Not cuDNN's, which makes a plan for each new shape: nearly every batch here has one.
KERNELS = [SDPBackend.FLASH_ATTENTION, SDPBackend.EFFICIENT_ATTENTION, SDPBackend.MATH]


class LowRank(nn.Module):
    """A trained change of low rank to a frozen matrix (LoRA: Hu et al., 2021)."""

    def __init__(self, outputs: int, inputs: int, rank: int) -> None:
        super().__init__()
        self.up = nn.Parameter(torch.zeros(outputs, rank))
        self.down = nn.Parameter(torch.randn(rank, inputs) / math.sqrt(inputs))

    def forward(self, weight: Tensor) -> Tensor:
        return torch.addmm(weight, self.up, self.down).to(weight.dtype)


class Transformer(Network):
    def __init__(self, encoder: str, rank: int) -> None:
        super().__init__()
        self.encoder, self.tokenizer = load_pretrained(encoder)
        self.encoder.pooler = None
        self.lookup = piece_lookup(self.tokenizer)
        # Some encoders keep two positions for themselves, and two more go to [CLS] and [SEP].
        self.window = min(WINDOW, self.encoder.config.max_position_embeddings - 2) - 2
        for name, layer in self.encoder.named_modules():
            if name.endswith("attention.self.dropout"):
                layer.p = 0.0  # it would rule out a CPU's fused attention
        if rank:
            for weight in self.encoder.parameters():
                weight.requires_grad = weight.ndim == 1
            for layer in [layer for layer in self.encoder.modules() if isinstance(layer, nn.Linear)]:
                change = LowRank(layer.out_features, layer.in_features, rank)
                parametrize.register_parametrization(layer, "weight", change, unsafe=True)
        width = self.encoder.config.hidden_size
        self.splitter = nn.Linear(width, 1)
        self.dropout = nn.Dropout(0.2)
        self.attention = OutOfContextAttention(width)
        self.lstm = nn.LSTM(width, HIDDEN, bidirectional=True)
        self.labeller = nn.Linear(width + 2 * HIDDEN, len(LABELS))

    def merge(self) -> None:
        """Folds the adapter into the encoder, after which it costs nothing and can't be trained."""
        for layer in [layer for layer in self.encoder.modules() if parametrize.is_parametrized(layer)]:
            parametrize.remove_parametrizations(layer, "weight")

    def forward(self, passages: Sequence[Passage]) -> Output:
        words_ND = self.embed(passages)
        start_logits_N = self.splitter(words_ND).squeeze(-1)
        passages = settle(passages, start_logits_N)
        clauses_CD, attention_N = attend(words_ND, self.attention(words_ND, ()), passages)
        clauses_CD = self.dropout(clauses_CD)
        states = recur(self.lstm, clauses_CD, [len(passage.starts) for passage in passages])
        logits_CL = self.labeller(torch.cat([clauses_CD, self.dropout(states)], dim=-1))
        return Output(passages, logits_CL, attention_N, start_logits_N)

    def embed(self, passages: Sequence[Passage]) -> Tensor:
        """Each word's vector in context: the mean of its pieces, each from the window that keeps it."""
        rows, kept, counts = [], [], []
        for passage in passages:
            words = [self.lookup(word) for word in passage.words]
            counts += map(len, words)
            pieces = [piece for word in words for piece in word]
            for first, start, end, last in windows(len(pieces), self.window):
                rows.append([self.tokenizer.cls_token_id, *pieces[first:last], self.tokenizer.sep_token_id])
                kept += [False] * (1 + start - first) + [True] * (end - start) + [False] * (1 + last - end)
        device = self.device
        size = TOKENS_AT_ONCE[device.type] // max(map(len, rows))
        states_TD = torch.cat([self._encode(rows[n : n + size]) for n in range(0, len(rows), size)])
        pieces_TD = states_TD.index_select(0, send(np.flatnonzero(kept), device)).float()
        words_ND = pieces_TD.new_zeros(len(counts), pieces_TD.shape[1])
        return (
            words_ND.index_add(0, owners(counts, device), pieces_TD) / send(np.array(counts), device)[:, None]
        )

    def _encode(self, rows: list[list[int]]) -> Tensor:
        packing = Packing([len(row) for row in rows], self.device)
        pieces_TD = self.encoder.get_input_embeddings()(send(np.concatenate(rows), self.device))
        if can_pack(self.encoder):
            return packed_bert(self.encoder, pieces_TD, packing, first_only=False)
        with sdpa_kernel(KERNELS):
            return padded_transformer(self.encoder, pieces_TD, packing)


def windows(length: int, size: int) -> Iterator[tuple[int, int, int, int]]:
    """(first, start, end, last): a window reads first:last, and answers for start:end."""
    margin = size // 8
    count = 1 if length <= size else math.ceil(length / (size - 2 * margin))
    for start, end in pairwise(length * n // count for n in range(count + 1)):
        yield max(0, start - margin), start, end, min(length, end + margin)
