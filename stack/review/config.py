"""The settings of a review."""

from dataclasses import dataclass
from typing import Literal

from stack.config import Config, setting
from stack.corpus.identity import pasted_id
from stack.errors import ConfigError

MAX_SKETCH_CHARACTERS = 20_000
MAX_INCLUDED = 50


@dataclass(frozen=True, kw_only=True)
class ReviewConfig(Config):
    mode: Literal["cited", "generated"] = setting("cited", "Quote the literature, or decode model output.")
    statements: int = setting(4, "Most statements for each point or theme.", least=1, most=30)
    themes: int = setting(4, "Most themes that a bare topic is divided into.", least=1, most=12)
    questions: int = setting(2, "Most open questions that close a section.", least=0, most=10)
    further: int = setting(5, "Most works that a section lists for further reading.", least=0, most=50)
    recent: int = setting(2, "Most recent articles of the library that end a section.", least=0, most=10)
    methods: bool = setting(False, "Quote methods too, even for a point that doesn't ask for them.")
    include: tuple[str, ...] = setting((), "A work to cite, by PMID or DOI. Repeat it for more.")
    k: int = setting(16, "Nearest blocks that `generated` mode averages.", least=1, most=200)
    temperature: float = setting(0.0, "Above 0, `generated` mode samples its words.", least=0, most=5)
    seed: int = setting(0, "Seed of that sampling.", least=0, most=2**32 - 1)

    def __post_init__(self) -> None:
        super().__post_init__()
        given = (self.include,) if isinstance(self.include, str) else self.include
        if len(given) > MAX_INCLUDED:
            raise ConfigError(f"--include takes at most {MAX_INCLUDED} works. Give fewer")
        object.__setattr__(self, "include", tuple(dict.fromkeys(map(pasted_id, given))))
