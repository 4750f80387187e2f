"""The tagger's training settings. The defaults are the `small` preset."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from stack.config import Config, setting
from stack.errors import ConfigError

SHIPPED = Path(__file__).parent / "shipped"

Row = Literal["crf", "none", "simple", "recurrent", "transformer"]


@dataclass(frozen=True, kw_only=True)
class TaggerConfig(Config):
    model: Literal["none", "simple", "recurrent", "transformer"] = setting(
        "recurrent", "The model to keep: the paper's with this kind of attention, or a fine-tuned encoder."
    )
    compare: tuple[Row, ...] = setting(
        ("crf", "none", "simple"), "Another model to cross-validate. Repeat it for more."
    )
    folds: int = setting(5, "Folds of cross-validation; 0 skips it.", least=0, most=100)
    encoder: str = setting(
        "sentence-transformers/all-MiniLM-L6-v2",
        "Hub name or folder of the encoder to fine-tune. Its embedding table is the default word vectors.",
    )
    vectors: str | None = setting(None, "Word vectors: a word2vec .bin or a text file, gzipped or not.")
    vocabulary: int = setting(300_000, "Words to read from the top of --vectors.", least=1)
    max_epochs: int = setting(100, "The most epochs of the paper's model.", least=1)
    patience: int = setting(8, "It stops after so many epochs with no gain on held-out data.", least=1)
    epochs: int = setting(5, "Epochs of fine-tuning.", least=1)
    batch_size: int = setting(4, "Paragraphs in a step of fine-tuning.", least=1)
    encoder_lr: float = setting(7e-4, "The learning rate of the encoder, or of its adapter.", least=0)
    rank: int = setting(48, "Rank of the encoder's adapter; 0 fine-tunes every weight.", least=0, most=1024)
    from_shipped: bool = setting(False, "Fine-tune the shipped tagger further.")
    workers: int | None = setting(
        None, "Models trained at once. By default one a GPU, or one a CPU.", least=1
    )
    gpu: bool | None = setting(None, "Ask for GPUs. By default, if the cluster has some and a model gains.")
    seed: int = setting(0, "Seeds the folds, the weights and the order of the data.", least=0, most=2**31)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.folds == 1:
            raise ConfigError("--folds must be 0 or at least 2, not 1")
        if self.from_shipped and "transformer" not in self.rows:
            raise ConfigError("--from-shipped is for fine-tuning. Add --model transformer")
        if self.from_shipped and (self.encoder, self.rank) != (TaggerConfig.encoder, TaggerConfig.rank):
            raise ConfigError("the shipped tagger has its own --encoder and --rank. Leave them out")

    @property
    def rows(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys((*self.compare, self.model)))


def small() -> TaggerConfig:
    """The paper's Table 2, on CPUs."""
    return TaggerConfig()


def paper() -> TaggerConfig:
    """That table with a row for BioBERT, which is the model kept. For GPUs."""
    return TaggerConfig(
        model="transformer",
        compare=("crf", "none", "simple", "recurrent"),
        encoder="dmis-lab/biobert-v1.1",
        rank=0,
        batch_size=8,
        encoder_lr=5e-5,
        gpu=True,
    )


def adapt() -> TaggerConfig:
    """The shipped tagger, taught a curator's corrections."""
    return TaggerConfig(model="transformer", compare=(), folds=0, from_shipped=True, encoder_lr=3e-4)


def shipped() -> TaggerConfig:
    """How the shipped tagger was made."""
    return TaggerConfig(model="transformer", compare=())


PRESETS = {"small": small, "paper": paper, "adapt": adapt, "shipped": shipped}
