"""The service's settings and limits."""

import hashlib
import os
from dataclasses import dataclass
from ipaddress import ip_address

from stack.config import Config, setting

TOKEN_VARIABLE = "LITSTACK_TOKEN"
MAX_BODY_BYTES = 16 * 2**20
RETRY_AFTER_SECONDS = 2


@dataclass(frozen=True, kw_only=True)
class ServeConfig(Config):
    open: bool = setting(False, f"Answer other machines although {TOKEN_VARIABLE} is not set.")
    max_replicas: int = setting(2, "The most replicas of each model.", least=1)
    cpus: float | None = setting(None, "CPUs for each replica. By default they share the machine.", least=0)
    gpus: float = setting(0, "GPUs for each replica, such as 0.25.", least=0)
    max_queue: int = setting(32, "Requests that may wait for each model. More get 429.", least=1)
    idle_seconds: float = setting(300, "How long a spare replica stays.", least=0)
    refresh_seconds: float = setting(10, "How often replicas look for a new index or tagger.", least=0.1)


def digest(token: str) -> bytes:
    return hashlib.sha256(token.encode()).digest()


def token_digest() -> bytes | None:
    """Only this travels to replicas, since Ray shows their arguments to the cluster's users."""
    token = os.environ.get(TOKEN_VARIABLE, "").strip()
    return digest(token) if token else None


def is_loopback(host: str | None) -> bool:
    try:
        return host == "localhost" or ip_address(host or "").is_loopback
    except ValueError:
        return False
