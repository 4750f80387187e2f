"""The encoder, the LSTM decoder and the two losses of the paper's section 4.

Shapes: B blocks, G groups, T tokens, D width, L layers, V vocabulary.
"""

import json
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import load_file, save_file
from torch import Tensor, nn
from torch.nn import functional as F

from stack.summarizer.config import TrainConfig
from stack.summarizer.encoder import Encoder


class Decoder(nn.Module):
    def __init__(self, vocabulary: int, width: int, layers: int) -> None:
        super().__init__()
        self.embedding = nn.Embedding(vocabulary, width)
        self.starts = nn.ModuleList(nn.Linear(width, width) for _ in range(layers - 1))
        self.lstm = nn.LSTM(width, width, layers, batch_first=True)
        self.output = nn.Linear(width, vocabulary)

    def start(self, vectors_BD: Tensor) -> tuple[Tensor, Tensor]:
        hidden_LBD = torch.stack([vectors_BD, *(start(vectors_BD).relu() for start in self.starts)])
        return hidden_LBD, torch.zeros_like(hidden_LBD)


class Summarizer(nn.Module):
    def __init__(self, config: TrainConfig) -> None:
        super().__init__()
        self.config = config
        self.encoder = Encoder(config.encoder, config.pooling)
        self.encoder.transformer.pooler = None
        self.decoder = Decoder(
            self.encoder.transformer.config.vocab_size, self.encoder.width, config.decoder_layers
        )

    def forward(self, groups: list[list[str]]) -> dict[str, Tensor]:
        texts, limit = [t for group in groups for t in group], self.config.max_tokens
        batch = self.encoder.tokenizer(
            texts, padding=True, truncation=True, max_length=limit, return_tensors="pt"
        )
        ids_BT, mask_BT = (
            part.to(self.decoder.output.weight.device) for part in (batch.input_ids, batch.attention_mask)
        )
        table = self.encoder.transformer.get_input_embeddings()
        vectors_BD = F.normalize(self.encoder(table(ids_BT[mask_BT.bool()]), mask_BT.sum(1).tolist()), dim=-1)
        states_BTD, _ = self.decoder.lstm(
            self.decoder.embedding(ids_BT[:, :-1]), self.decoder.start(vectors_BD)
        )
        real_BT = mask_BT[:, 1:].bool()
        reconstruction = F.cross_entropy(self.decoder.output(states_BTD[real_BT]), ids_BT[:, 1:][real_BT])

        sources = vectors_BD.split([len(group) for group in groups])
        state = self.decoder.start(torch.stack([group.mean(dim=0) for group in sources]))
        inputs_GT, noise = ids_BT[: len(groups), :1], []
        with torch.no_grad():  # choose the words first; one pass over them then carries the gradient
            running = state
            for _ in range(self.config.summary_tokens):
                state_G1D, running = self.decoder.lstm(self.decoder.embedding(inputs_GT[:, -1:]), running)
                logits_G1V = self.decoder.output(state_G1D)
                noise.append(-torch.empty_like(logits_G1V).exponential_().log())
                inputs_GT = torch.cat([inputs_GT, (logits_G1V + noise[-1]).argmax(dim=-1)], dim=1)
        states_GTD, _ = self.decoder.lstm(self.decoder.embedding(inputs_GT[:, :-1]), state)
        soft_GTV = ((self.decoder.output(states_GTD) + torch.cat(noise, dim=1)) / 2).softmax(dim=-1)
        straight_GTD = (soft_GTV - soft_GTV.detach()) @ table.weight.detach()
        summary_GTD = table(inputs_GT) + F.pad(straight_GTD, (0, 0, 1, 0))
        summaries_GD = self.encoder(summary_GTD.flatten(0, 1), [summary_GTD.shape[1]] * len(groups))
        cosines = [
            F.cosine_similarity(s[None], g.detach()) for s, g in zip(summaries_GD, sources, strict=True)
        ]
        return {"reconstruction": reconstruction, "summary": 1 - torch.cat(cosines).mean()}

    @torch.inference_mode()
    def generate(self, vectors: np.ndarray, seed: int = 0, max_tokens: int = 60) -> str:
        """Decodes the mean of block vectors, as `Encoder.embed` gives them."""
        tokenizer, device = self.encoder.tokenizer, self.decoder.output.weight.device
        state = self.decoder.start(torch.as_tensor(vectors, device=device).mean(dim=0, keepdim=True))
        ids = [tokenizer.cls_token_id]
        while len(ids) <= max_tokens and ids[-1] != tokenizer.sep_token_id:
            output, state = self.decoder.lstm(
                self.decoder.embedding(torch.tensor([ids[-1:]], device=device)), state
            )
            ids.append(int(self.decoder.output(output).argmax()))
        return str(tokenizer.decode(ids, skip_special_tokens=True))

    def save(self, folder: Path) -> None:
        self.encoder.save(folder / "encoder")
        save_file(self.decoder.state_dict(), folder / "decoder.safetensors")
        (folder / "config.json").write_text(json.dumps(asdict(self.config), indent=1))

    @classmethod
    def load(cls, folder: Path) -> "Summarizer":
        config = TrainConfig(**json.loads((folder / "config.json").read_text()))
        model = cls(replace(config, encoder=str(folder / "encoder")))
        model.decoder.load_state_dict(load_file(folder / "decoder.safetensors"))
        return model.eval()
