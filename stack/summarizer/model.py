"""The encoder and decoder of the paper's section 4, and their losses.

Shapes: B blocks, S summaries, M words that the decoder predicts, T steps, D width, V vocabulary.
"""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Self

import numpy as np
import torch
from safetensors.torch import load_file, save_file
from torch import Tensor, nn
from torch.nn import functional as F

from stack.errors import ConfigError, InputError, ModelError
from stack.models import has_bf16
from stack.summarizer.batch import Batch, Texts, places
from stack.summarizer.config import TrainConfig
from stack.summarizer.decoder import Decoder, next_ids
from stack.summarizer.decoding import Sampler, gumbel_noise, write
from stack.summarizer.encoder import Encoder
from stack.summarizer.losses import VocabularyLoss, contrast, mean_over_workers
from stack.summarizer.packed import Packing, send
from stack.summarizer.tokens import Cutter

GUMBEL_TEMPERATURE = 2  # as in MeanSum (Chu and Liu, 2019), whose loss the paper takes
MAX_BEAMS, MAX_TOKENS = 32, 1000


class Summarizer(nn.Module):
    def __init__(self, config: TrainConfig, encoder_folder: Path | None = None) -> None:
        """`encoder_folder` holds a copy of the config's encoder, or a trained one."""
        super().__init__()
        self.config = config
        self.encoder = Encoder(encoder_folder or config.encoder, config.pooling)
        self.cutter = cutter(self.encoder, config)
        transformer = self.encoder.transformer
        transformer.config.embed_tokens = max(transformer.config.embed_tokens, config.max_tokens)
        for name, module in transformer.named_modules():
            if isinstance(module, nn.Dropout):
                module.p = config.dropout
            if name == "pooler":  # unused, but kept so that the saved model is whole
                module.requires_grad_(False)
        self.decoder = Decoder(config, transformer.get_input_embeddings().weight)
        self.sampler = Sampler(self.decoder, self.cutter.start, self.cutter.end)
        self.dtype: torch.dtype | None = None  # by default bfloat16, where the hardware has it

    @property
    def device(self) -> torch.device:
        return self.decoder.bias.device

    def forward(self, batch: Batch, warming_up: bool = False) -> dict[str, Tensor]:
        """The "loss" and its terms. Their means over the workers are those of all their batches as one.

        While `warming_up`, the decoder learns to read the vectors without yet pulling on them.
        """
        config = self.config
        counts = np.array([len(batch.targets.ids) - len(batch.targets.lengths), len(batch.blocks.lengths)])
        words, blocks = mean_over_workers(send(counts, self.device).float())
        vectors_BD = self.encode(batch.blocks)
        if self.training:
            self.decoder.length.lerp_(vectors_BD.detach().norm(dim=1).mean(), 0.1)
        vocabulary = self.decoder.vocabulary(self._precision())

        # Scaled to nothing rather than cut off, since data-parallel training wants every weight's gradient.
        sources_BD = vectors_BD.detach().lerp(vectors_BD, 0.0 if warming_up else 1.0)
        sources_BD = sources_BD.index_select(0, send(batch.target_blocks, self.device))
        terms = {"reconstruction": self.reconstruct(sources_BD, batch.targets, vocabulary) / words}
        loss = terms["reconstruction"]

        capacity = len(batch.sizes_G) * config.blocks_per_work
        losses_B, cosines_B = contrast(vectors_BD, batch, capacity, config.temperature)
        terms |= {"contrastive": losses_B.sum() / blocks, "similarity": cosines_B.sum() / blocks}
        if config.contrastive_weight:
            loss = loss + config.contrastive_weight * terms["contrastive"]
        if config.summaries and not warming_up:
            terms["summary"] = self._summary_distance(vectors_BD, batch, vocabulary)
            loss = loss + terms["summary"]
        return {"loss": loss} | {name: term.detach() for name, term in terms.items()}

    def encode(self, texts: Texts, nudge_ND: Tensor | float = 0.0) -> Tensor:
        words_ND = self.encoder.transformer.get_input_embeddings()(send(texts.ids, self.device)) + nudge_ND
        with torch.autocast(self.device.type, torch.bfloat16, enabled=self._precision() == torch.bfloat16):
            return self.encoder(words_ND, texts.lengths.tolist())

    def reconstruct(self, vectors_BD: Tensor, texts: Texts, vocabulary: tuple[Tensor, Tensor]) -> Tensor:
        """The cross-entropy of writing each text from its vector, summed over all words."""
        states_MD = self.decoder(vectors_BD, texts, self.config.word_dropout if self.training else 0.0)
        ids_M = send(next_ids(texts), self.device)
        return VocabularyLoss.apply(states_MD.to(vocabulary[0].dtype), *vocabulary, ids_M)

    def _summary_distance(
        self, vectors_BD: Tensor, batch: Batch, vocabulary: tuple[Tensor, Tensor]
    ) -> Tensor:
        """Decodes each group's mean, encodes that summary, and takes its cosine distance to the blocks."""
        count, (weight_VD, bias_V) = self.config.summaries, vocabulary
        groups = Packing(batch.sizes_G[:count].tolist(), self.device)
        sources_BD = vectors_BD[: len(groups.text_N)]
        means_SD = groups.mean(sources_BD)
        steps = min(self.config.summary_tokens, self.encoder.max_tokens - 1)
        noise_STV = gumbel_noise(batch.seeds_G[:count], steps, len(bias_V), self.device)
        summaries = self.sampler(means_SD, noise_STV, weight_VD, bias_V)

        # With the words chosen, one pass over them gives the probabilities that carry the gradient.
        logits_MV = F.linear(self.decoder(means_SD, summaries).to(weight_VD.dtype), weight_VD, bias_V)
        taken = np.flatnonzero(np.arange(steps) < summaries.lengths[:, None] - 1)
        noise_MV = noise_STV.flatten(0, 1).index_select(0, send(taken, self.device))
        soft_MV = ((logits_MV + noise_MV) / GUMBEL_TEMPERATURE).softmax(dim=1).to(weight_VD.dtype)
        table_VD = self.encoder.transformer.get_input_embeddings().weight.detach().to(weight_VD.dtype)
        soft_MD = (soft_MV @ F.pad(table_VD, (0, 0, 0, len(bias_V) - len(table_VD)))).float()
        # Straight through: the encoder reads the chosen words, and the gradient goes to the soft ones.
        written = send(np.flatnonzero(places(summaries.lengths) > 0), self.device)
        nudge_ND = soft_MD.new_zeros(len(summaries.ids), soft_MD.shape[1])
        summaries_SD = self.encode(summaries, nudge_ND.index_copy(0, written, soft_MD - soft_MD.detach()))
        cosines_B = F.cosine_similarity(summaries_SD.index_select(0, groups.text_N), sources_BD.detach())
        return 1 - groups.mean(cosines_B[:, None]).mean()

    def _precision(self) -> torch.dtype:
        return self.dtype or (torch.bfloat16 if has_bf16(self.device) else torch.float32)

    @torch.inference_mode()
    def generate(
        self,
        block_vectors: np.ndarray,
        seed: int = 0,
        beams: int = 4,
        temperature: float = 0.0,
        max_tokens: int | None = None,
    ) -> str:
        """Decodes the mean of `Encoder.embed` vectors: by beam search, or at a temperature by sampling."""
        max_tokens = 2 * self.config.summary_tokens if max_tokens is None else max_tokens
        if not (1 <= beams <= MAX_BEAMS and 1 <= max_tokens <= MAX_TOKENS and 0 <= temperature <= 10):
            raise ConfigError(
                f"give 1 to {MAX_BEAMS} beams, 1 to {MAX_TOKENS:,} tokens and a temperature of 0 to 10"
            )
        vectors_BD = torch.tensor(np.asarray(block_vectors), dtype=torch.float32, device=self.device)
        if vectors_BD.shape[1:] != (self.encoder.width,) or not len(vectors_BD):
            raise InputError(
                f"a summary needs at least one vector of this encoder, {self.encoder.width} wide"
            )
        start, end, tokenizer = self.cutter.start, self.cutter.end, self.encoder.tokenizer
        ids = write(
            self.decoder,
            vectors_BD.mean(dim=0) * self.decoder.length,
            start=start,
            end=end,
            banned=[special for special in tokenizer.all_special_ids if special != end],
            max_tokens=max_tokens,
            beams=beams,
            temperature=temperature and max(temperature, 1e-3),
            seed=seed % 2**64,
        )
        return self.cutter.tokenizer.decode(ids)

    def save(self, folder: Path) -> None:
        self.encoder.save(folder / "encoder")
        weights = {name: weight.cpu() for name, weight in self.decoder.state_dict().items()}
        save_file(weights, folder / "decoder.safetensors")  # from the CPU: on a GPU, an LSTM's share storage
        (folder / "config.json").write_text(json.dumps(asdict(self.config), indent=1))

    @classmethod
    def load(cls, folder: Path) -> Self:
        config = TrainConfig(**json.loads((folder / "config.json").read_text()))
        model = cls(config, folder / "encoder")
        model.decoder.load_state_dict(load_file(folder / "decoder.safetensors"))
        return model.eval()


def cutter(encoder: Encoder, config: TrainConfig) -> Cutter:
    start, end = encoder.tokenizer.cls_token_id, encoder.tokenizer.sep_token_id
    if start is None or end is None:
        raise ModelError(
            f"{config.encoder} has no tokens that open and close a text. Give a BERT-like --encoder"
        )
    return Cutter(
        encoder.plain_tokenizer(), start, end, config.max_tokens, encoder.max_tokens, config.keep_sentence
    )
