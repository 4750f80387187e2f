"""The settings of indexing, and the filters of a search."""

import re
from dataclasses import dataclass

from stack.config import Config, flag, setting
from stack.corpus.identity import pasted_id
from stack.errors import ConfigError

MAX_QUERY_CHARACTERS = 10_000
MAX_FILTER_VALUES = 1000
MAX_TERM_CHARACTERS = 1000


@dataclass(frozen=True, kw_only=True)
class IndexConfig(Config):
    encoder: str | None = setting(None, "A hub name or folder to embed with, instead of the trained model.")
    gpus: int | None = setting(
        None, "GPUs to ask for, up or not. The default is LITSTACK_GPUS, else those that are up.", least=0
    )
    exact_up_to: int = setting(
        200_000, "The most vectors to search exactly. More get compressed inverted lists.", least=1000
    )


@dataclass(frozen=True, kw_only=True)
class Filters(Config):
    """Years, types and licences are those of the library's articles, from which passages are quoted."""

    require: tuple[str, ...] = setting(
        (), 'A term that each passage must hold, with alternatives: "finger millet|Eleusine". Repeatable.'
    )
    from_year: int | None = setting(None, "Only articles of this year or later.", least=0, most=9999)
    to_year: int | None = setting(None, "Only articles of this year or earlier.", least=0, most=9999)
    types: tuple[str, ...] = setting((), "Only articles of this type, such as review-article. Repeatable.")
    licences: tuple[str, ...] = setting((), 'Only articles under this licence, such as "CC BY". Repeatable.')
    exclude: tuple[str, ...] = setting((), "A work or article to leave out, such as pmid:123. Repeatable.")
    retracted: bool = setting(False, "Keep retracted articles.")

    def __post_init__(self) -> None:
        super().__post_init__()
        for name in ("require", "types", "licences", "exclude"):
            given = getattr(self, name)
            values = [encodable(value) for value in ([given] if isinstance(given, str) else given)]
            object.__setattr__(self, name, tuple(map(pasted_id, values) if name == "exclude" else values))
            if sum(value.count("|") + 1 for value in values) > MAX_FILTER_VALUES:
                raise ConfigError(f"{flag(name)} takes at most {MAX_FILTER_VALUES:,} values. Give fewer")
            for value in values:
                if len(value) > MAX_TERM_CHARACTERS:
                    raise ConfigError(
                        f"a value of {flag(name)} is over {MAX_TERM_CHARACTERS:,} characters. Shorten it"
                    )
                if not any(character.isalnum() for character in value):
                    raise ConfigError(f"{flag(name)} {value!r} has no letter or digit. Give a word")
        if self.from_year is not None and self.to_year is not None and self.from_year > self.to_year:
            raise ConfigError(f"--from-year {self.from_year} is after --to-year {self.to_year}. Swap them")


def encodable(text: str) -> str:
    """Without surrogates, which are what a shell or JSON makes of bytes that aren't text."""
    return re.sub("[\ud800-\udfff]", " ", text)
