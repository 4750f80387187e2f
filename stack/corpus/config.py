"""What `fetch` takes."""

from dataclasses import dataclass
from typing import Literal

from stack.config import Config, flag, setting
from stack.errors import ConfigError

Licence = Literal["cc0", "cc-by", "cc-by-sa", "cc-by-nd", "cc-by-nc", "cc-by-nc-sa", "cc-by-nc-nd"]


@dataclass(frozen=True, kw_only=True)
class FetchConfig(Config):
    max: int | None = setting(None, "Stop at this many articles, counting those already there.", least=1)
    licence: tuple[Licence, ...] = setting((), "Keep only articles under this licence. May be repeated.")
    rate: float | None = setting(
        None, "Requests a second, in all.  [default: 5, or 200 with --all]", least=0.01, most=5000
    )
    attempts: int = setting(
        5, "Tries for each request, with a doubling pause between them.", least=1, most=20
    )
    workers: int = setting(8, "With --all, how many tasks download at once.", least=1, most=1000)
    europe_pmc: str = setting("https://www.ebi.ac.uk/europepmc/webservices/rest", "Europe PMC's REST API.")
    bucket: str = setting("https://pmc-oa-opendata.s3.amazonaws.com", "The bucket that --all mirrors.")

    def __post_init__(self) -> None:
        super().__post_init__()
        for name in ("europe_pmc", "bucket"):
            if not getattr(self, name).startswith(("http://", "https://")):
                raise ConfigError(f"{flag(name)} must be an http:// or https:// URL")

    def allows(self, licence: str | None) -> bool:
        """`licence` is a code as PMC writes it, such as "CC BY-NC"."""
        return not self.licence or (licence or "").lower().replace(" ", "-") in self.licence
