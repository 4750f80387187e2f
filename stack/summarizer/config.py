"""The summarizer's settings. The defaults are the `small` preset."""

import math
from dataclasses import dataclass, replace
from typing import Literal

from stack.config import Config, setting
from stack.errors import ConfigError


@dataclass(frozen=True, kw_only=True)
class TrainConfig(Config):
    encoder: str = setting("sentence-transformers/all-MiniLM-L6-v2", "The encoder's hub name or folder.")
    pooling: Literal["mean", "cls"] = setting("mean", "How token vectors become the block's vector.")
    dropout: float = setting(0.0, "Dropout in the encoder.", least=0, most=0.9)
    decoder_layers: int = setting(1, "LSTM layers, each as wide as the encoder.", least=1, most=16)
    conditioned: bool = setting(True, "Give the decoder the vector at every step, not only at its start.")
    tied_words: bool = setting(True, "Start the decoder's input and output words from the encoder's.")
    word_dropout: float = setting(0.0, "Share of its input words hidden from the decoder.", least=0, most=1)

    min_blocks: int = setting(2, "The fewest blocks in a work's group.", least=2)
    blocks_per_work: int = setting(4, "The most blocks in a work's group.", least=2, most=256)
    groups_per_work: int = setting(8, "The most groups of one work in an epoch; 0 for no cap.", least=0)
    mix_articles: bool = setting(True, "Fill a group from different articles first.")
    min_articles: int = setting(2, "Leave out works that fewer articles cite.", least=1)
    context_share: float = setting(
        0.05, "Share of blocks encoded whole. The others are their citing sentence alone.", least=0, most=1
    )
    max_tokens: int = setting(128, "Tokens of a block that are encoded.", least=8)
    keep_sentence: bool = setting(True, "A longer block loses context, rather than its end.")
    held_out: float = setting(0.05, "Share of the articles kept for validation.", least=0, most=0.5)

    target: Literal["sentence", "block"] = setting("sentence", "What the decoder learns to write.")
    targets_per_work: int = setting(1, "Blocks of a group that the decoder reconstructs.", least=1)
    summaries: int = setting(2, "Groups in a batch that get the summary loss.", least=0)
    summary_tokens: int = setting(40, "The longest summary in training.", least=2, most=500)
    contrastive_weight: float = setting(1.0, "Weight of the term that keeps works apart.", least=0, most=1000)
    temperature: float = setting(0.05, "Temperature of that term.", least=0.001, most=10)

    works_per_batch: int = setting(24, "Groups in each worker's batch.", least=1, most=4096)
    accumulate: int = setting(1, "Batches whose gradients make one step.", least=1, most=1024)
    max_steps: int | None = setting(200, "Optimizer steps. They override --epochs.", least=1, most=10**6)
    epochs: float | None = setting(None, "Passes over the groups, in place of steps.", least=0, most=1000)
    encoder_lr: float = setting(1e-4, "The encoder's highest learning rate.", least=0, most=1)
    decoder_lr: float = setting(3e-3, "The decoder's highest learning rate.", least=0, most=1)
    decoder_warmup: float = setting(
        0.0, "Share of the steps before the decoder's losses reach the encoder.", least=0, most=1
    )
    clip: float = setting(5.0, "The longest gradient.", least=0.001)
    seed: int = setting(0, "Seeds the weights and the order of the data.", least=0, most=2**32)

    device: Literal["auto", "cpu", "gpu"] = setting("auto", "auto takes the GPUs that are up, if any.")
    workers: int | None = setting(
        None, "Training workers. By default LITSTACK_WORKERS, else one a GPU, or two on CPUs.", least=1
    )
    checkpoint_every: int = setting(50, "Steps between validations, each with a checkpoint.", least=1)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.min_blocks > self.blocks_per_work:
            raise ConfigError(
                f"--min-blocks {self.min_blocks} is above --blocks-per-work {self.blocks_per_work}. Lower it"
            )
        if not (self.max_steps or self.epochs):
            raise ConfigError("there is nothing to train for. Give --max-steps, or --epochs above 0")

    def steps(self, groups: int, workers: int) -> int:
        """The length of a run, when an epoch has so many groups."""
        groups_a_step = workers * self.accumulate * self.works_per_batch
        return self.max_steps or math.ceil((self.epochs or 0) * groups / groups_a_step)


def small() -> TrainConfig:
    return TrainConfig()


def paper() -> TrainConfig:
    """Section 4 of Teslyuk (2020), and nothing more."""
    return TrainConfig(
        encoder="dmis-lab/biobert-v1.1",
        pooling="cls",
        dropout=0.1,
        decoder_layers=4,
        conditioned=False,
        tied_words=False,
        word_dropout=0,
        min_blocks=16,
        blocks_per_work=16,
        groups_per_work=0,
        mix_articles=False,
        min_articles=1,
        context_share=1,
        max_tokens=512,
        keep_sentence=False,
        held_out=0.01,
        target="block",
        targets_per_work=16,
        summaries=2,
        summary_tokens=128,
        contrastive_weight=0,
        works_per_batch=2,
        max_steps=None,
        epochs=1,
        encoder_lr=2e-5,
        decoder_lr=5e-4,
        decoder_warmup=0,
        checkpoint_every=1000,
    )


def gpu() -> TrainConfig:
    """The paper's sizes, with all that `small` adds to its method."""
    sizes = paper()
    return replace(
        small(),
        encoder=sizes.encoder,
        pooling=sizes.pooling,
        dropout=sizes.dropout,
        decoder_layers=sizes.decoder_layers,
        blocks_per_work=sizes.blocks_per_work,
        context_share=0.25,
        max_tokens=256,
        held_out=0.01,
        targets_per_work=4,
        summaries=16,
        summary_tokens=64,
        works_per_batch=64,
        max_steps=None,
        epochs=3,
        encoder_lr=5e-5,
        decoder_lr=1e-3,
        device="gpu",
        checkpoint_every=1000,
    )


PRESETS = {"small": small, "paper": paper, "gpu": gpu}
