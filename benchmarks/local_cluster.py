"""What the cluster drills share: a Ray that stays on this machine, `ray job submit`, and waiting."""

import contextlib
import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import psutil

from stack.cluster import LOOPBACK, embedded_home
from tests.ports import free_port

CHECKOUT = Path(__file__).resolve().parents[1]


@contextlib.contextmanager
def on_loopback() -> Iterator[None]:
    """Enter this before Ray is imported. Every Ray process started inside it stays on 127.0.0.1."""
    os.environ.update(LOOPBACK, AWS_EC2_METADATA_DISABLED="true")
    os.environ["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    os.environ.setdefault("HF_HOME", str(Path.home() / ".cache" / "huggingface"))
    os.chdir(CHECKOUT)
    with embedded_home():
        yield


@contextlib.contextmanager
def head(port: int, *options: str, **variables: str) -> Iterator[str]:
    """`ray start --head`, in the checkout. Yields the address that takes jobs."""
    dashboard, agent = free_port(), free_port()
    ports = [f"--port={port}", f"--dashboard-port={dashboard}", f"--dashboard-agent-listen-port={agent}"]
    command = ["ray", "start", "--head", "--block", *ports, *options]
    process = psutil.Popen(command, env=os.environ | variables, stdout=subprocess.DEVNULL)
    try:
        wait_for_ports(dashboard, agent)
        yield f"http://127.0.0.1:{dashboard}"
    finally:
        # `ray stop` would end every Ray on the machine.
        family = [process, *process.children(recursive=True)]
        process.terminate()
        for survivor in psutil.wait_procs(family, timeout=10)[1]:
            survivor.kill()


class Job:
    """One `ray job submit`, with its output in a file."""

    def __init__(self, dashboard: str, log: Path, *command: object, upload: bool = False) -> None:
        submit = ["ray", "job", "submit", "--address", dashboard, *(["--working-dir", "."] if upload else [])]
        self.log = log
        with log.open("w") as file:
            self.process = subprocess.Popen([*submit, "--", *map(str, command)], stdout=file, stderr=file)

    def running(self) -> bool:
        return self.process.poll() is None

    def finish(self) -> str:
        if self.process.wait(timeout=1800):
            sys.exit(f"the job failed:\n{self.log.read_text()}")
        return self.log.read_text()


def wait_until(what: str, reached: Callable[[], object], seconds: float = 600) -> float:
    """Returns the seconds that it took."""
    start = time.monotonic()
    while not reached():
        if time.monotonic() - start > seconds:
            sys.exit(f"gave up waiting until {what}")
        time.sleep(0.5)
    return time.monotonic() - start


def wait_for_ports(*ports: int) -> None:
    wait_until("Ray listens", lambda: set(ports) <= {c.laddr.port for c in psutil.net_connections()})
