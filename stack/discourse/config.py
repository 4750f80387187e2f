"""The tagger's training settings. The defaults are the `small` preset."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal

from stack.config import Config, setting
from stack.errors import ConfigError

SHIPPED = Path(__file__).parent / "shipped"
SHIPPED_ENCODER: dict[str, Any] = {"encoder": "FacebookAI/roberta-base", "layers": 10, "frozen": True}

Row = Literal["crf", "none", "simple", "recurrent", "transformer"]


@dataclass(frozen=True, kw_only=True)
class TaggerConfig(Config):
    model: Literal["none", "simple", "recurrent", "transformer"] = setting(
        "recurrent", "The model to keep: the paper's with this kind of attention, or a transformer."
    )
    compare: tuple[Row, ...] = setting(
        ("crf", "none", "simple"), "Another model to cross-validate. Repeat it for more."
    )
    folds: int = setting(5, "Folds of cross-validation; 0 skips it.", least=0, most=100)
    encoder: str = setting(
        "sentence-transformers/all-MiniLM-L6-v2",
        "Hub name or folder of the transformer's encoder. Its embedding table is the default word vectors.",
    )
    vectors: str | None = setting(None, "Word vectors: a word2vec .bin or a text file, gzipped or not.")
    vocabulary: int = setting(300_000, "Words to read from the top of --vectors.", least=1)
    max_epochs: int = setting(100, "The most epochs of the paper's model.", least=1)
    patience: int = setting(8, "It stops after so many epochs with no gain on held-out data.", least=1)
    frozen: bool = setting(False, "Leave the transformer's encoder as it is, and train what lies on top.")
    layers: int | None = setting(None, "Use only so many of that encoder's layers.", least=1)
    epochs: int = setting(10, "Epochs of the transformer.", least=1)
    batch_size: int = setting(12, "Paragraphs and lone sentences in each of its steps.", least=1)
    encoder_lr: float = setting(5e-5, "The learning rate of its encoder.", least=0)
    head_lr: float = setting(2e-3, "The learning rate of what lies on top.", least=0)
    from_shipped: bool = setting(False, "Train the shipped tagger further.")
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
        if self.from_shipped and any(getattr(self, name) != its for name, its in SHIPPED_ENCODER.items()):
            raise ConfigError("the shipped tagger has its own encoder. Give --preset adapt, and no --encoder")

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
        gpu=True,
    )


def adapt() -> TaggerConfig:
    """The shipped tagger, taught a curator's corrections."""
    return replace(shipped(), folds=0, from_shipped=True, head_lr=5e-4)


def shipped() -> TaggerConfig:
    """How the shipped tagger was made."""
    return TaggerConfig(model="transformer", compare=(), **SHIPPED_ENCODER)


PRESETS = {"small": small, "paper": paper, "adapt": adapt, "shipped": shipped}
