"""A transformer that turns a text into one vector. Shapes: B texts, N tokens of all texts, D width."""

import copy
import itertools
import threading
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, Self

import numpy as np
import torch
from tokenizers import Tokenizer
from torch import Tensor, nn
from torch.nn import functional as F

from stack.models import best_device, has_bf16, load_pretrained
from stack.summarizer.packed import Packing, can_pack, packed_bert, padded_transformer, send

EMBED_TOKENS = 256  # of a text, unless the encoder was trained on more
TEXTS_AT_ONCE = 8192  # tokenised and sorted together
BATCH_TOKENS = {"cpu": 2048, "cuda": 65536}  # a CPU is quickest while a batch stays in its cache

_preparing = threading.Lock()


class Encoder(nn.Module):
    """Its folder is an ordinary `transformers` model, whose config also names the pooling."""

    def __init__(self, name: str | Path, pooling: str | None = None) -> None:
        super().__init__()
        self.transformer: Any
        self.transformer, self.tokenizer = load_pretrained(name)
        config = self.transformer.config
        config.pooling = self.pooling = pooling or getattr(config, "pooling", "mean")
        config.embed_tokens = getattr(config, "embed_tokens", EMBED_TOKENS)
        self.width: int = config.hidden_size
        self.max_tokens: int = min(config.max_position_embeddings, self.tokenizer.model_max_length)
        self._prepared: tuple[Any, Tokenizer] | None = None

    def forward(self, words_ND: Tensor, lengths: Sequence[int]) -> Tensor:
        """A vector for each text, from the word embeddings of the texts laid end to end."""
        return self._encode(self.transformer, words_ND, lengths)

    @torch.inference_mode()
    def embed(self, texts: Sequence[str]) -> np.ndarray:
        """Unit vectors in float32, a row for each text. Several threads may call it at once."""
        transformer, tokenizer = self._prepare()
        device, table = transformer.device, transformer.get_input_embeddings()
        vectors = np.empty((len(texts), self.width), np.float32)
        for start in range(0, len(texts), TEXTS_AT_ONCE):
            # A lone surrogate, which JSON and a command line can both carry, would stop the tokenizer.
            valid = [text.encode(errors="replace").decode() for text in texts[start : start + TEXTS_AT_ONCE]]
            ids = [text.ids for text in tokenizer.encode_batch_fast(valid)]
            order, found = sorted(range(len(ids)), key=lambda row: -len(ids[row])), []
            for batch in _batches([ids[row] for row in order], BATCH_TOKENS[device.type]):
                ids_N = send(np.fromiter(itertools.chain.from_iterable(batch), np.int64), device)
                found.append(self._encode(transformer, table(ids_N), [len(text) for text in batch]))
            vectors[start:][order] = F.normalize(torch.cat(found), dim=-1).cpu().numpy()
        return vectors

    def plain_tokenizer(self) -> Tokenizer:
        """A copy that neither pads nor cuts, and that reads "[SEP]" in a text as text."""
        tokenizer = Tokenizer.from_str(self.tokenizer.backend_tokenizer.to_str())
        tokenizer.no_padding()
        tokenizer.no_truncation()
        tokenizer.encode_special_tokens = True
        return tokenizer

    def save(self, folder: Path) -> None:
        self.transformer.save_pretrained(folder)
        self.tokenizer.save_pretrained(folder)

    def train(self, mode: bool = True) -> Self:
        self._prepared = None  # its weights are about to be, or have been, changed
        return super().train(mode)

    def _encode(self, transformer: Any, words_ND: Tensor, lengths: Sequence[int]) -> Tensor:
        packing, first = Packing(lengths, words_ND.device), self.pooling == "cls"
        if can_pack(transformer):
            states_ND = packed_bert(transformer, words_ND, packing, first_only=first).float()
            return states_ND if first else packing.mean(states_ND)
        states_ND = padded_transformer(transformer, words_ND, packing).float()
        return packing.first(states_ND) if first else packing.mean(states_ND)

    def _prepare(self) -> tuple[Any, Tokenizer]:
        """Copies for `embed` that no call changes. Casting the weights costs more than a query does."""
        with _preparing:
            if self._prepared is None:
                device = best_device()
                dtype = torch.bfloat16 if has_bf16(device) else torch.float32
                weights = {
                    id(weight): nn.Parameter(weight.detach().to(device, dtype), requires_grad=False)
                    for weight in self.transformer.parameters()
                }
                tokenizer = self.plain_tokenizer()
                tokenizer.enable_truncation(min(self.transformer.config.embed_tokens, self.max_tokens))
                self._prepared = copy.deepcopy(self.transformer, weights).to(device).eval(), tokenizer
            return self._prepared


def _batches(texts: list[list[int]], tokens: int) -> Iterator[list[list[int]]]:
    """Runs of texts, given longest first, that would fit in `tokens` even if they were padded."""
    start = 0
    while start < len(texts):
        count = max(1, tokens // len(texts[start]))
        yield texts[start : start + count]
        start += count
