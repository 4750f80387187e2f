"""The summarizer's settings. The defaults are the `small` preset."""

from dataclasses import dataclass
from typing import Literal

from stack.config import Config, setting


@dataclass(frozen=True, kw_only=True)
class TrainConfig(Config):
    encoder: str = setting("sentence-transformers/all-MiniLM-L6-v2", "The encoder's hub name or folder.")
    pooling: Literal["mean", "cls"] = setting("mean", "How token vectors become the block's vector.")
    decoder_layers: int = setting(1, "LSTM layers, each as wide as the encoder.", least=1)
    max_tokens: int = setting(128, "Tokens of a block that are encoded.", least=8)
    summary_tokens: int = setting(24, "Length of the summary that is decoded in training.", least=1)
    works_per_batch: int = setting(4, "Cited works in each worker's batch.", least=1)
    blocks_per_work: int = setting(4, "The most blocks in a work's group.", least=2)
    max_steps: int = setting(200, "Optimizer steps.", least=1)
    encoder_lr: float = setting(2e-5, "The encoder's learning rate.", least=0)
    decoder_lr: float = setting(2e-3, "The decoder's learning rate.", least=0)
    workers: int | None = setting(None, "Training workers. By default one a GPU, or two on CPUs.", least=1)
    seed: int = setting(0, "Seeds the weights and the order of the data.", least=0)


def small() -> TrainConfig:
    return TrainConfig()


def paper() -> TrainConfig:
    return TrainConfig(
        encoder="dmis-lab/biobert-v1.1",
        pooling="cls",
        decoder_layers=4,
        max_tokens=512,
        works_per_batch=2,
        blocks_per_work=16,
    )


PRESETS = {"small": small, "paper": paper}
