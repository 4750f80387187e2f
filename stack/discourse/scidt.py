"""The paper's model: frozen word vectors, attention within each clause, and an LSTM over the clauses."""

from collections.abc import Sequence
from itertools import accumulate

import numpy as np
import torch
from torch import Tensor, nn

from stack.discourse.labelled import LABELS
from stack.discourse.network import Network, Output, attend, recur
from stack.discourse.vectors import Lookup
from stack.discourse.words import Passage

PROJECTED = 50
HIDDEN = 64  # in each direction; the paper gives neither the size nor the direction


class NoAttention(nn.Module):
    """Equal scores, so a clause is the average of its words."""

    def __init__(self, width: int) -> None:
        super().__init__()

    def forward(self, words_ND: Tensor, lengths: Sequence[int]) -> Tensor:
        return words_ND.new_zeros(len(words_ND))


class OutOfContextAttention(nn.Module):
    """Scores each word alone (eq. 1-4)."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.projection = nn.Linear(width, PROJECTED, bias=False)
        self.scorer = nn.Linear(PROJECTED, 1, bias=False)

    def forward(self, words_ND: Tensor, lengths: Sequence[int]) -> Tensor:
        return self.scorer(self.projection(words_ND).tanh()).squeeze(-1)


class ClauseContextAttention(OutOfContextAttention):
    """Scores each word given the words before it in its clause (eq. 1 and 5-8)."""

    def __init__(self, width: int) -> None:
        super().__init__(width)
        self.rnn = nn.RNN(PROJECTED, PROJECTED, bias=False)

    def forward(self, words_ND: Tensor, lengths: Sequence[int]) -> Tensor:
        return self.scorer(recur(self.rnn, self.projection(words_ND).tanh(), lengths)).squeeze(-1)


ATTENTIONS = {"none": NoAttention, "simple": OutOfContextAttention, "recurrent": ClauseContextAttention}


class SciDT(Network):
    table_VD: Tensor

    def __init__(self, attention: str, table_VD: Tensor, lookup: Lookup, words: Sequence[str] = ()) -> None:
        super().__init__()
        self.lookup = lookup
        self.words = words  # those of a file of vectors, to be saved with the model
        self.register_buffer("table_VD", table_VD, persistent=False)
        self.attention = ATTENTIONS[attention](table_VD.shape[1])
        self.lstm = nn.LSTM(table_VD.shape[1], HIDDEN, bidirectional=True)
        self.labeller = nn.Linear(2 * HIDDEN, len(LABELS))

    def embed(self, passages: Sequence[Passage]) -> Tensor:
        """A word is the mean of its pieces, scaled so that one learning rate suits any table."""
        rows = [self.lookup(word) for passage in passages for word in passage.words]
        flat = torch.tensor([row for word in rows for row in word], dtype=torch.long, device=self.device)
        offsets = torch.tensor([0, *accumulate(map(len, rows[:-1]))], device=self.device)
        words_ND = nn.functional.embedding_bag(flat, self.table_VD, offsets)
        return nn.functional.layer_norm(words_ND, words_ND.shape[1:])

    def forward(self, passages: Sequence[Passage]) -> Output:
        words_ND = drop_half(self.embed(passages)) if self.training else self.embed(passages)
        scores_N = self.attention(words_ND, [length for passage in passages for length in passage.lengths])
        clauses_CD, attention_N = attend(words_ND, scores_N, passages)
        states = recur(self.lstm, clauses_CD, [len(passage.starts) for passage in passages])
        return Output(passages, self.labeller(states), attention_N, torch.zeros_like(attention_N))


def drop_half(words_ND: Tensor) -> Tensor:
    """Dropout with p = 0.5, from one random bit a value. On a CPU, nn.Dropout would take half the step."""
    draws = torch.randint(256, (words_ND.numel() // 8 + 1,), dtype=torch.uint8).numpy()
    kept_ND = torch.from_numpy(2 * np.unpackbits(draws, count=words_ND.numel())).view_as(words_ND)
    return kept_ND.to(words_ND).mul_(words_ND)
