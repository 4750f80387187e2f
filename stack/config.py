"""A stage's config is a frozen dataclass whose fields carry their own help and bounds."""

import dataclasses
import hashlib
import json
from typing import Any, Literal, get_args, get_origin

from stack.errors import ConfigError


def setting(default: Any, help: str, *, least: float | None = None, most: float | None = None) -> Any:
    """A config field. The command line and the job scripts make an option of it."""
    return dataclasses.field(default=default, metadata={"help": help, "least": least, "most": most})


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")


@dataclasses.dataclass(frozen=True, kw_only=True)
class Config:
    """Checks each field's bounds and choices on creation."""

    def __post_init__(self) -> None:
        for field in dataclasses.fields(self):
            value, least, most = getattr(self, field.name), field.metadata["least"], field.metadata["most"]
            if value is None:
                continue
            if least is not None and not value >= least:
                raise ConfigError(f"{flag(field.name)} must be at least {least:,}, not {value}")
            if most is not None and not value <= most:
                raise ConfigError(f"{flag(field.name)} must be at most {most:,}, not {value}")
            if get_origin(field.type) is Literal and value not in get_args(field.type):
                choices = ", ".join(get_args(field.type))
                raise ConfigError(f"{flag(field.name)} must be one of {choices}, not {value!r}")


def fingerprint(*parts: Any) -> str:
    """Names an output by what made it, so that a rerun finds its own unfinished work."""
    text = json.dumps(parts, sort_keys=True, default=dataclasses.asdict)
    return hashlib.sha256(text.encode()).hexdigest()[:16]
