"""BERT on texts laid end to end, so that no work is spent on padding.

Only attention needs to know where a text ends. The weights stay in the `transformers` model, which
therefore saves and loads as usual. Shapes: B texts, N tokens of all texts, D width, H heads, E head width.
"""

import itertools
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F


def send(array: np.ndarray, device: torch.device) -> Tensor:
    """Copies to the device without waiting for the work that is queued there."""
    return torch.from_numpy(array).to(device, non_blocking=True)


class Packing:
    """Where each text lies among the tokens. Texts of equal length are quickest side by side."""

    def __init__(self, lengths: Sequence[int], device: torch.device) -> None:
        self.lengths = list(lengths)
        bounds = np.cumsum([0, *lengths])
        texts = np.repeat(np.arange(len(lengths)), lengths)
        self.bounds = send(bounds.astype(np.int32), device)
        self.text_N = send(texts, device)
        self.position_N = send(np.arange(len(texts)) - bounds[texts], device)
        self.runs = [(len(list(run)), length) for length, run in itertools.groupby(lengths)]

    def first(self, states_ND: Tensor) -> Tensor:
        return states_ND.index_select(0, self.bounds[:-1])

    def mean(self, states_ND: Tensor) -> Tensor:
        sums_BD = states_ND.new_zeros(len(self.lengths), states_ND.shape[1])
        return sums_BD.index_add(0, self.text_N, states_ND) / self.bounds.diff()[:, None]


def can_pack(transformer: Any) -> bool:
    return transformer.config.model_type in ("bert", "roberta") and not transformer.config.is_decoder


def packed_bert(bert: Any, words_ND: Tensor, packing: Packing, first_only: bool) -> Tensor:
    """The last layer's states. With `first_only`, those of each text's first token, which is less work."""
    tables = bert.embeddings
    states_ND = words_ND + tables.token_type_embeddings.weight[0]
    position_N = packing.position_N + getattr(tables, "padding_idx", -1) + 1  # RoBERTa's start after padding
    states_ND = tables.dropout(tables.LayerNorm(states_ND + tables.position_embeddings(position_N)))
    device = states_ND.device.type
    dtype = torch.get_autocast_dtype(device) if torch.is_autocast_enabled(device) else states_ND.dtype
    for layer in bert.encoder.layer:
        heads, inputs_ND = layer.attention.self, states_ND.to(dtype)
        query, key, value = (
            project(inputs_ND).unflatten(1, (heads.num_attention_heads, -1))
            for project in (heads.query, heads.key, heads.value)
        )
        mixed_ND = _attend(query, key, value, packing, heads.dropout.p if bert.training else 0.0).flatten(1)
        if first_only and layer is bert.encoder.layer[-1]:
            mixed_ND, states_ND = packing.first(mixed_ND), packing.first(states_ND)
        states_ND = layer.attention.output(mixed_ND, states_ND)
        states_ND = layer.output(layer.intermediate(states_ND), states_ND)
    return states_ND


def padded_transformer(transformer: Any, words_ND: Tensor, packing: Packing) -> Tensor:
    """The last layer's states by the model's own code, for any other architecture."""
    places = packing.text_N, packing.position_N
    shape = len(packing.lengths), max(packing.lengths)
    words_BTD = words_ND.new_zeros(*shape, words_ND.shape[1]).index_put(places, words_ND)
    mask_BT = packing.text_N.new_zeros(shape).index_put(places, torch.ones_like(packing.text_N))
    return transformer(inputs_embeds=words_BTD, attention_mask=mask_BT).last_hidden_state[places]


def _attend(query: Tensor, key: Tensor, value: Tensor, packing: Packing, dropout: float) -> Tensor:
    """Attention within each text. The three inputs and the result have the shape NHE."""
    if query.is_cuda and query.dtype == torch.bfloat16 and query.shape[2] % 8 == 0:
        # The kernel behind torch.nn.attention.varlen, whose wrapper offers no dropout.
        bounds, longest = packing.bounds, max(packing.lengths)
        return torch.ops.aten._flash_attention_forward(
            query, key, value, bounds, bounds, longest, longest, dropout, False, False
        )[0]
    sizes = [count * length for count, length in packing.runs]
    runs = zip(packing.runs, *(part.float().split(sizes) for part in (query, key, value)), strict=True)
    mixed = []
    with torch.autocast(query.device.type, enabled=False):  # the CPU's kernel is slower in bfloat16
        for run, *parts in runs:
            query_BHTE, key_BHTE, value_BHTE = (part.unflatten(0, run).transpose(1, 2) for part in parts)
            mixed_BHTE = F.scaled_dot_product_attention(query_BHTE, key_BHTE, value_BHTE, dropout_p=dropout)
            mixed.append(mixed_BHTE.transpose(1, 2).flatten(0, 1))
    return torch.cat(mixed).to(query.dtype)
