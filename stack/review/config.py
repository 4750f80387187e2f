"""The settings of a review."""

from dataclasses import dataclass
from typing import Literal

from stack.config import Config, setting


@dataclass(frozen=True, kw_only=True)
class ReviewConfig(Config):
    mode: Literal["cited", "generated"] = setting("cited", "Quote the literature, or decode model output.")
    statements: int = setting(6, "Statements for each point.", least=1, most=100)
    k: int = setting(16, "Nearest blocks that `generated` mode averages.", least=1, most=1000)
