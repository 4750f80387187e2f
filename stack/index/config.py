"""The settings of indexing."""

from dataclasses import dataclass

from stack.config import Config, setting


@dataclass(frozen=True, kw_only=True)
class IndexConfig(Config):
    encoder: str | None = setting(None, "A hub name or folder to embed with, instead of the trained model.")
