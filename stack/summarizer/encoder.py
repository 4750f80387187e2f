"""A transformer that turns a text into one vector."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from stack.models import best_device, has_bf16, load_pretrained


class Encoder(nn.Module):
    """Its folder is an ordinary `transformers` model, whose config also names the pooling."""

    def __init__(self, name: str | Path, pooling: str | None = None) -> None:
        super().__init__()
        self.transformer: Any
        self.transformer, self.tokenizer = load_pretrained(name)
        config = self.transformer.config
        config.pooling = self.pooling = pooling or getattr(config, "pooling", "mean")
        self.width: int = config.hidden_size
        self.max_tokens: int = min(config.max_position_embeddings, self.tokenizer.model_max_length)

    def forward(self, embedded_BTD: Tensor, mask_BT: Tensor) -> Tensor:
        states_BTD = self.transformer(inputs_embeds=embedded_BTD, attention_mask=mask_BT).last_hidden_state
        if self.pooling == "cls":
            return states_BTD[:, 0]
        return (states_BTD * mask_BT[..., None]).sum(dim=1) / mask_BT.sum(dim=1, keepdim=True)

    def tokenize(self, texts: Sequence[str], max_tokens: int) -> tuple[Tensor, Tensor]:
        limit = min(max_tokens, self.max_tokens)
        batch = self.tokenizer(
            list(texts), padding=True, truncation=True, max_length=limit, return_tensors="pt"
        )
        return batch.input_ids.to(self.transformer.device), batch.attention_mask.to(self.transformer.device)

    @torch.inference_mode()
    def embed(self, texts: Sequence[str]) -> np.ndarray:
        """Unit vectors in float32, a row for each text."""
        device = best_device()
        self.eval().to(device)
        vectors = np.empty((len(texts), self.width), np.float32)
        order = np.argsort([len(text) for text in texts])
        for start in range(0, len(texts), 32):
            rows = order[start : start + 32]
            ids_BT, mask_BT = self.tokenize([texts[row] for row in rows], 256)
            with torch.autocast(device.type, torch.bfloat16, enabled=has_bf16(device)):
                vectors_BD = self(self.transformer.get_input_embeddings()(ids_BT), mask_BT)
            vectors[rows] = nn.functional.normalize(vectors_BD.float(), dim=-1).cpu().numpy()
        return vectors

    def save(self, folder: Path) -> None:
        self.transformer.save_pretrained(folder)
        self.tokenizer.save_pretrained(folder)
