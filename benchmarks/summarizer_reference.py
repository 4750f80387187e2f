"""The obvious training step: eager, float32, padded to the batch's longest block, on one worker.

It shares only weights and noise with the real step. It is the baseline of summarizer_step.py, and the
reference of the parity tests. Shapes: B blocks, S summaries, T tokens, D width, V vocabulary.
"""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F
from torch.nn.utils.rnn import pad_sequence

from stack.summarizer.batch import Batch, Texts
from stack.summarizer.decoding import gumbel_noise
from stack.summarizer.model import GUMBEL_TEMPERATURE, Summarizer


def reference_losses(model: Summarizer, batch: Batch) -> dict[str, Tensor]:
    config, table = model.config, model.encoder.transformer.get_input_embeddings()
    ids_BT, mask_BT = _pad(batch.blocks, model.device)
    vectors_BD = _encode(model, table(ids_BT), mask_BT)

    ids_BT, mask_BT = _pad(batch.targets, model.device)
    state, reminder = _start(model, vectors_BD[batch.target_blocks])
    words_BTD = model.decoder.embed(ids_BT[:, :-1])
    if config.word_dropout:
        words_BTD = words_BTD * (torch.rand_like(words_BTD[..., :1]) >= config.word_dropout)
    logits_BTV, _ = _decode(model, words_BTD, state, reminder)
    labels_BT = ids_BT.masked_fill(~mask_BT, -100)[:, 1:]
    terms = {"reconstruction": F.cross_entropy(logits_BTV.flatten(0, 1), labels_BT.flatten())}

    terms["summary"] = _summary_distance(model, vectors_BD, batch)
    loss = terms["reconstruction"] + terms["summary"]
    if config.contrastive_weight:
        terms["contrastive"] = _contrast(vectors_BD, batch, config.temperature)
        loss = loss + config.contrastive_weight * terms["contrastive"]
    return {"loss": loss, **terms}


def _summary_distance(model: Summarizer, vectors_BD: Tensor, batch: Batch) -> Tensor:
    config, table = model.config, model.encoder.transformer.get_input_embeddings()
    groups = vectors_BD.split(batch.sizes_G.tolist())[: config.summaries]
    state, reminder = _start(model, torch.stack([group.mean(dim=0) for group in groups]))
    size = table.num_embeddings
    noise_STV = gumbel_noise(
        batch.seeds_G[: len(groups)], config.summary_tokens, size + -size % 64, model.device
    )
    ids, soft = [torch.full((len(groups),), model.cutter.start, device=model.device)], []
    for noise_SV in noise_STV[..., :size].unbind(dim=1):
        logits_S1V, state = _decode(model, model.decoder.embed(ids[-1][:, None]), state, reminder)
        soft.append(((logits_S1V[:, 0] + noise_SV) / GUMBEL_TEMPERATURE).softmax(dim=1))
        ids.append(soft[-1].argmax(dim=1))
    ids_ST, soft_STV = torch.stack(ids, dim=1), torch.stack(soft, dim=1)
    ids_ST[:, -1] = model.cutter.end
    ended_ST = (ids_ST == model.cutter.end).long()
    words_STD = table(ids_ST) + F.pad((soft_STV - soft_STV.detach()) @ table.weight.detach(), (0, 0, 1, 0))
    summaries_SD = _encode(model, words_STD, ended_ST.cumsum(dim=1) - ended_ST == 0)
    cosines = [
        F.cosine_similarity(s[None], g.detach()).mean() for s, g in zip(summaries_SD, groups, strict=True)
    ]
    return 1 - torch.stack(cosines).mean()


def _contrast(vectors_BD: Tensor, batch: Batch, temperature: float) -> Tensor:
    works_B = batch.works_G.repeat(batch.sizes_G)
    cites_BB = np.array([np.isin(works_B, cited) for cited in batch.cites_BK])
    positive = torch.tensor((works_B[:, None] == works_B) & ~np.eye(len(works_B), dtype=bool)).to(vectors_BD)
    negative = torch.tensor((works_B[:, None] != works_B) & ~cites_BB & ~cites_BB.T).to(vectors_BD)
    units_BD = F.normalize(vectors_BD, dim=1)
    odds_BB = (units_BD @ units_BD.T / temperature).exp()
    losses_BB = -(odds_BB / (odds_BB + (odds_BB * negative).sum(dim=1, keepdim=True))).log()
    return ((losses_BB * positive).sum(dim=1) / positive.sum(dim=1)).mean()


def _pad(texts: Texts, device: torch.device) -> tuple[Tensor, Tensor]:
    ids_BT = pad_sequence(list(torch.tensor(texts.ids).split(texts.lengths.tolist())), batch_first=True)
    return ids_BT.to(device), (torch.arange(ids_BT.shape[1]) < torch.tensor(texts.lengths)[:, None]).to(
        device
    )


def _encode(model: Summarizer, words_BTD: Tensor, mask_BT: Tensor) -> Tensor:
    states_BTD = model.encoder.transformer(inputs_embeds=words_BTD, attention_mask=mask_BT).last_hidden_state
    if model.config.pooling == "cls":
        return states_BTD[:, 0]
    return (states_BTD * mask_BT[..., None]).sum(dim=1) / mask_BT.sum(dim=1, keepdim=True)


def _start(model: Summarizer, vectors_BD: Tensor) -> tuple[tuple[Tensor, Tensor], Tensor]:
    hidden_LBD, reminder = model.decoder.start(vectors_BD)
    nothing = vectors_BD.new_zeros(1, 2, 1)
    return (hidden_LBD, torch.zeros_like(hidden_LBD)), nothing if reminder is None else reminder


def _decode(
    model: Summarizer, words_BTD: Tensor, state: tuple[Tensor, Tensor], reminder: Tensor
) -> tuple[Tensor, tuple[Tensor, Tensor]]:
    decoder = model.decoder
    states_TBD, state = decoder.lstm(words_BTD.transpose(0, 1) + reminder[:, 0], state)
    states_BTD = (states_TBD + reminder[:, 1]).transpose(0, 1)
    return F.linear(states_BTD, (decoder.output or decoder.words).weight, decoder.bias), state
