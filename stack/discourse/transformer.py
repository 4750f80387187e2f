"""A pretrained encoder over whole paragraphs, with attention within clauses and an LSTM on top.

The encoder is not told where clauses begin. So one pass over raw text serves twice: a small head finds
the clauses, and the same word vectors then label them.
"""

import functools
import math
from collections.abc import Hashable, Iterator, Sequence
from itertools import pairwise
from typing import Self

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.nn.functional import gelu

from stack.discourse.labelled import LABELS
from stack.discourse.network import Network, Output, attend, owners, recur, settle
from stack.discourse.scidt import drop_half
from stack.discourse.vectors import piece_lookup
from stack.discourse.words import Passage
from stack.errors import ConfigError
from stack.models import best_device, has_bf16, load_pretrained
from stack.summarizer.packed import Packing, can_pack, packed_bert, padded_transformer, send

WINDOW = 384  # word pieces
EDGE, PROJECTED, HIDDEN = 64, 256, 96
HEADS = 2  # of attention within a clause
TOKENS_AT_ONCE = {"cpu": 2048, "cuda": 65_536}
# Not cuDNN's, which makes a plan for each new shape: nearly every batch here has one.
KERNELS = [SDPBackend.FLASH_ATTENTION, SDPBackend.EFFICIENT_ATTENTION, SDPBackend.MATH]


class Transformer(Network):
    """A frozen encoder reads each training paragraph only once, so a CPU can train over a large one."""

    centre_D: Tensor
    spread_D: Tensor

    def __init__(self, encoder: str, layers: int | None, frozen: bool) -> None:
        super().__init__()
        self.name, self.frozen = (encoder, layers), frozen
        self.encoder, self.tokenizer = load_pretrained(encoder)
        self.encoder.pooler = None
        self.lookup = piece_lookup(self.tokenizer)
        # Some encoders keep two positions for themselves, and two more go to [CLS] and [SEP].
        self.window = min(WINDOW, self.encoder.config.max_position_embeddings - 2) - 2
        if layers:
            if not can_pack(self.encoder) or layers > self.encoder.config.num_hidden_layers:
                raise ConfigError(
                    f"--layers needs a BERT or RoBERTa with {layers} layers or more. Leave it out"
                )
            self.encoder.encoder.layer = self.encoder.encoder.layer[:layers]
        if frozen:
            self.encoder.requires_grad_(False).to(
                torch.bfloat16 if has_bf16(best_device()) else torch.float32
            )
        for name, layer in self.encoder.named_modules():
            if name.endswith("attention.self.dropout"):
                layer.p = 0.0  # it would rule out a CPU's fused attention
        width = self.encoder.config.hidden_size
        self.register_buffer("centre_D", torch.zeros(width))
        self.register_buffer("spread_D", torch.ones(width))
        self.edges = nn.Linear(width, 2 * EDGE)
        self.splitter = nn.Linear(EDGE, 1)
        self.projection = nn.Linear(width, PROJECTED)
        self.scorer = nn.Linear(PROJECTED, HEADS)
        self.dropout = nn.Dropout(0.3)
        self.lstm = nn.LSTM(HEADS * PROJECTED, HIDDEN, bidirectional=True)
        self.labeller = nn.Linear(HEADS * PROJECTED + 2 * HIDDEN, len(LABELS))

    def train(self, mode: bool = True) -> Self:
        super().train(mode)
        self.encoder.train(mode and not self.frozen)
        return self

    def stored(self) -> dict[str, Tensor]:
        return super().stored() | {"centre_D": self.centre_D, "spread_D": self.spread_D}

    @torch.no_grad()
    def standardise(self, passages: Sequence[Passage]) -> None:
        """A few of an encoder's dimensions are far larger than the rest, and would drown them."""
        words_ND = self.embed(passages).float()
        self.centre_D, self.spread_D = words_ND.mean(0), words_ND.std(0, correction=0) + 1e-3

    def forward(self, passages: Sequence[Passage]) -> Output:
        words_ND = (self.embed(passages) - self.centre_D) / self.spread_D
        words_ND = drop_half(words_ND) if self.training else words_ND
        # A paragraph's first word meets the end of another here, but it begins a clause whatever its score.
        own_NP, before_NP = self.edges(words_ND).chunk(2, dim=-1)
        start_logits_N = self.splitter(gelu(own_NP + before_NP.roll(1, dims=0))).squeeze(-1)
        passages = settle(passages, start_logits_N)
        words_NP = gelu(self.projection(words_ND)).float()
        pooled, weights = zip(
            *(attend(words_NP, s_N, passages) for s_N in self.scorer(words_NP).T), strict=True
        )
        clauses_CP = self.dropout(torch.cat(pooled, dim=-1))
        states = recur(self.lstm, clauses_CP, [len(passage.starts) for passage in passages])
        logits_CL = self.labeller(torch.cat([clauses_CP, self.dropout(states)], dim=-1))
        return Output(passages, logits_CL, torch.stack(weights).mean(0), start_logits_N)

    def embed(self, passages: Sequence[Passage]) -> Tensor:
        if not (self.frozen and self.training):
            return self._in_context(passages)
        known = _already_read(self.name, self.device)
        if new := [passage for passage in passages if tuple(passage.words) not in known]:
            vectors = self._in_context(new).bfloat16().split([len(passage.words) for passage in new])
            known.update(zip((tuple(passage.words) for passage in new), vectors, strict=True))
        return torch.cat([known[tuple(passage.words)] for passage in passages])

    def _in_context(self, passages: Sequence[Passage]) -> Tensor:
        """Each word's vector in context: the mean of its pieces, each from the window that keeps it."""
        rows, kept, counts = [], [], list[int]()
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


@functools.lru_cache(maxsize=1)
def _already_read(encoder: Hashable, device: torch.device) -> dict[tuple[str, ...], Tensor]:
    """A frozen encoder's word vectors by paragraph. The folds that one worker trains share them."""
    return {}


def windows(length: int, size: int) -> Iterator[tuple[int, int, int, int]]:
    """(first, start, end, last): a window reads first:last, and answers for start:end."""
    margin = size // 8
    count = 1 if length <= size else math.ceil(length / (size - 2 * margin))
    for start, end in pairwise(length * n // count for n in range(count + 1)):
        yield max(0, start - margin), start, end, min(length, end + margin)
