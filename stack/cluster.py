"""Joins a Ray cluster, or starts an embedded one that stays on this machine.

Ray reads some of its settings once, on import. So commands enter `ray_session` before they import a
module that imports Ray, and this one imports it late.
"""

import contextlib
import logging
import os
import secrets
import signal
import site
import tempfile
import threading
import warnings
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

from stack.errors import ConfigError, LitstackError
from stack.progress import progress_bar
from stack.workspace import Workspace

LOOPBACK = {
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # the node's address is 127.0.0.1, on Linux too
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_USAGE_STATS_REPORT_URL": "none",  # even "statistics are off" is otherwise reported
    "GLOO_SOCKET_IFNAME": "lo" if Path("/sys/class/net/lo").exists() else "lo0",
}


@contextlib.contextmanager
def ray_session(verbose: bool = False, output: Workspace | str | None = None) -> Iterator[None]:
    """Ray for the length of the block. Ray sets RAY_ADDRESS inside a job, so a job joins its cluster.

    `output` is the workspace or folder that workers will write to. It is refused if they can't see it.
    """
    place = None if output is None else Workspace(output)
    address = os.environ.get("RAY_ADDRESS") or "local"
    if address.startswith(("http://", "https://", "ray://")):
        raise ConfigError(
            f"RAY_ADDRESS={address} takes jobs, not drivers. Use `ray job submit -- jobs/...`, "
            "or set it to `auto` on one of the cluster's nodes"
        )
    with _environment(LOOPBACK if address == "local" else {}), warnings.catch_warnings():
        if not verbose:
            warnings.simplefilter("ignore")
        import ray

        ours, on_interrupt = not ray.is_initialized(), signal.getsignal(signal.SIGINT)
        try:
            if ours and address == "local":
                with embedded_home() as worker_variables:
                    _connect(address, verbose, worker_variables)
            elif ours:
                _connect(address, verbose, {})
                if place and place.is_local:
                    _require_shared(place)
            yield
        except SystemExit as exit:  # Ray Train answers Ctrl-C by exiting as if all were well
            raise exit if exit.code else KeyboardInterrupt from None
        except Exception as error:
            raise _mendable_cause(error) or error  # noqa: B904 - Ray's wrapping stays as the context
        finally:
            if signal.getsignal(signal.SIGINT) is not on_interrupt:  # Ray Train leaves its own handler
                signal.signal(signal.SIGINT, on_interrupt)
            if ours:
                ray.shutdown()


def is_embedded() -> bool:
    """Whether Ray is this machine alone. Only a cluster can grow to meet a request."""
    return (os.environ.get("RAY_ADDRESS") or "local") == "local"


@contextlib.contextmanager
def remote_progress(description: str, total: int, unit: str) -> Iterator[Callable[[int, str], None]]:
    """A bar on the driver, moved from any worker by calling the yielded function with (position, note)."""
    import ray
    from ray.util.queue import Queue
    from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

    here = NodeAffinitySchedulingStrategy(ray.get_runtime_context().get_node_id(), soft=False)
    updates = Queue(actor_options={"num_cpus": 0, "scheduling_strategy": here})  # outlives any worker node

    def draw() -> None:
        with progress_bar(description, total, unit) as bar, contextlib.suppress(Exception):
            for position, note in iter(updates.get, None):
                bar.set_postfix_str(note, refresh=False)
                bar.update(position - bar.n)

    drawer = threading.Thread(target=draw, daemon=True)
    drawer.start()
    try:
        yield lambda position, note: updates.put((position, note))
    finally:
        updates.put(None)
        drawer.join(timeout=5)
        updates.shutdown(force=True)


def resources() -> tuple[int, int]:
    """The CPUs and GPUs that the cluster has now."""
    import ray

    present = ray.cluster_resources()
    return int(present.get("CPU", 0)), int(present.get("GPU", 0))


def _mendable_cause(error: BaseException | None) -> BaseException | None:
    """A worker's own bad-input or storage error, from under the layers that Ray wraps it in."""
    from ray.exceptions import RayError

    while error and (isinstance(error, RayError) or not isinstance(error, LitstackError | OSError)):
        failures = getattr(error, "worker_failures", {}).values()
        error = next(iter(failures), None) or getattr(error, "cause", None) or error.__cause__
    return error


def _require_shared(place: Workspace) -> None:
    """Every worker node must see a file that the driver puts at the local path."""
    import ray
    from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

    here = ray.get_runtime_context().get_node_id()
    nodes = [node["NodeID"] for node in ray.nodes() if node["Alive"] and node["Resources"].get("CPU")]
    if nodes == [here]:
        return
    folder = next(path for path in (Path(place.root), *Path(place.root).parents) if path.is_dir())
    with tempfile.NamedTemporaryFile(dir=folder, prefix=".litstack-probe-") as probe:
        look: Any = ray.remote(lambda path: Path(path).exists())
        on_each = [NodeAffinitySchedulingStrategy(node, soft=True) for node in nodes]
        looks = [look.options(num_cpus=0, scheduling_strategy=on).remote(probe.name) for on in on_each]
        # With no worker yet, a task that needs a CPU makes the autoscaler start one.
        if not all(ray.get(looks or [look.remote(probe.name)])):
            raise ConfigError(
                f"{place.root} is on this node's own disk, and other nodes can't see it. "
                "Give an s3:// or gs:// URI, or a folder that every node mounts"
            )


def _is_error(record: logging.LogRecord) -> bool:
    return record.levelno >= logging.ERROR


def _connect(address: str, verbose: bool, worker_variables: dict[str, str]) -> None:
    import ray
    import ray.data

    if not verbose:
        for name in ("ray", "ray.data", "ray.train"):
            logging.getLogger(name).setLevel(logging.CRITICAL)
        logging.getLogger("ray.serve").addFilter(_is_error)  # Serve sets its own level when it is imported
    try:
        ray.init(
            address=address,
            include_dashboard=False if address == "local" else None,
            log_to_driver=verbose,
            logging_level=logging.INFO if verbose else logging.CRITICAL,
            runtime_env={"env_vars": worker_variables} if worker_variables else None,
        )
    except (ConnectionError, ValueError, ray.exceptions.AuthenticationError) as error:
        cause = " ".join(str(error).split())
        raise ConfigError(f"can't reach Ray at {address}: {cause} Check or unset RAY_ADDRESS") from None
    context = ray.data.DataContext.get_current()
    context.enable_progress_bars = False
    context.raise_original_map_exception = True  # or a worker's error arrives as mere text


@contextlib.contextmanager
def embedded_home() -> Iterator[dict[str, str]]:
    """A home for Ray's own start-up. Yields the variables that give workers the user's home back.

    A Ray head asks three cloud metadata addresses where it is, unless its home holds a launcher config.
    """
    home = Path(tempfile.gettempdir()) / f"litstack-ray-{os.getuid()}"
    home.mkdir(mode=0o700, exist_ok=True)
    if home.stat().st_uid != os.getuid():
        raise ConfigError(f"{home} belongs to another user. Set TMPDIR to a folder of your own")
    with tempfile.NamedTemporaryFile("w", dir=home, delete=False) as config:
        config.write("provider: {type: local}\n")
    Path(config.name).replace(home / "ray_bootstrap_config.yaml")
    os.environ.setdefault("RAY_AUTH_TOKEN", secrets.token_hex(32))
    user = {"HOME": str(Path.home())}
    with _environment({"HOME": str(home), "PYTHONUSERBASE": site.getuserbase()}):
        yield user


@contextlib.contextmanager
def _environment(variables: Mapping[str, str]) -> Iterator[None]:
    before = {name: os.environ.get(name) for name in variables}
    os.environ.update(variables)
    try:
        yield
    finally:
        for name, value in before.items():
            if value is None:
                os.environ.pop(name, None)
            else:
                os.environ[name] = value
