"""Polite downloads: a steady rate, retries with back-off, and files that appear whole or not at all."""

import threading
import time
import uuid
from collections import Counter
from collections.abc import Callable
from importlib.metadata import version
from pathlib import Path
from typing import TypeVar

import httpx
import tenacity

from stack.corpus.sources import MAX_BYTES
from stack.errors import InputError
from stack.workspace import Workspace

FIRST_PAUSE = 0.5
LONGEST_PAUSE = 120
GIVE_UP_AFTER = 20  # failed downloads in a row

FETCHED, PRESENT, MISSING = "fetched", "already there", "without full text"
EXCLUDED, FAILED = "under other licences", "failed"

Result = TypeVar("Result")


class Failure(Exception):
    """An answer that may be better next time."""

    def __init__(self, cause: str, status: int | None = None) -> None:
        super().__init__(cause)
        self.status = status


class Downloader:
    """Threads may share one."""

    def __init__(self, base: str, rate: float, attempts: int) -> None:
        agent = {"User-Agent": f"litstack/{version('litstack')}"}
        self._client = httpx.Client(base_url=base, headers=agent, timeout=60, follow_redirects=True)
        self._interval, self._attempts = 1 / rate, attempts
        self._lock = threading.Lock()
        self._next_turn = 0.0
        self._failures = 0

    def close(self) -> None:
        self._client.close()

    def get(self, path: str, read: Callable[[bytes], Result], **parameters: str | int) -> Result | None:
        """`read` of the body, or None if there is no such thing. `read` raises Failure to try again."""
        retrying = tenacity.Retrying(
            retry=tenacity.retry_if_exception_type(Failure),
            stop=tenacity.stop_after_attempt(self._attempts),
            wait=tenacity.wait_exponential(FIRST_PAUSE, LONGEST_PAUSE) + tenacity.wait_random(0, FIRST_PAUSE),
            reraise=True,
        )
        if self._failures >= GIVE_UP_AFTER:
            raise InputError(
                f"{GIVE_UP_AFTER} downloads in a row from {self._client.base_url.host} failed. "
                "Run the same command again later to go on"
            )
        try:
            result = retrying(lambda: None if (body := self._once(path, parameters)) is None else read(body))
        except Failure:
            self._failures += 1
            raise
        self._failures = 0
        return result

    def _once(self, path: str, parameters: dict[str, str | int]) -> bytes | None:
        self._wait_for_turn()
        try:
            with self._client.stream("GET", path, params=parameters) as response:
                if (status := response.status_code) in (404, 410):
                    return None
                if status != 200:
                    if (pause := response.headers.get("Retry-After", "")).isdecimal():
                        self._hold_all(min(int(pause), LONGEST_PAUSE))
                    raise Failure(f"HTTP {status}", status)
                body = bytearray()
                for chunk in response.iter_bytes():
                    body += chunk
                    if len(body) > 4 * MAX_BYTES:
                        raise Failure(f"over {4 * MAX_BYTES >> 20} MB")
                return bytes(body)
        except httpx.RequestError as error:
            raise Failure(str(error) or type(error).__name__) from None

    def _wait_for_turn(self) -> None:
        while True:
            with self._lock:
                if (wait := self._next_turn - time.monotonic()) <= 0:
                    self._next_turn = time.monotonic() + self._interval
                    return
            time.sleep(wait)

    def _hold_all(self, seconds: float) -> None:
        with self._lock:
            self._next_turn = max(self._next_turn, time.monotonic() + seconds)


def save(folder: Workspace, name: str, content: bytes) -> None:
    """An object store shows an upload only once it is whole. On a disk, ingest passes over hidden files."""
    scratch = f".{uuid.uuid4().hex}.partial" if folder.is_local else name
    with folder.create(scratch) as file:
        file.write(content)
    if folder.is_local:
        Path(folder.path(name)).parent.mkdir(exist_ok=True)
        Path(folder.path(scratch)).replace(folder.path(name))


def describe(counts: Counter[str]) -> str:
    parts = [f"{counts[name]:,} {name}" for name in (PRESENT, MISSING, EXCLUDED, FAILED) if counts[name]]
    line = ", ".join([f"{counts[FETCHED]:,} {FETCHED}", *parts])
    return f"{line}. Run the same command again to retry those" if counts[FAILED] else line
