"""Hands ingest to Ray: a task plans, Ray Data parses, and a task writes the catalogue.

Only the names of units and shards pass through the driver, one for every 256 articles. Nothing shuffles.
"""

import pickle
from collections.abc import Iterator, Sequence
from typing import Any

import ray.data

from stack.cluster import resources
from stack.config import fingerprint
from stack.corpus import plan, shards
from stack.corpus.catalogue import write_catalogue
from stack.corpus.report import summarize
from stack.corpus.sources import locate
from stack.errors import ConfigError, InputError
from stack.progress import progress_bar
from stack.workspace import Manifest, Workspace

CATALOGUES = "corpus/catalogues"
_WORKERS_PER_READER = 4  # one reader unpacks about as fast as this many workers parse
_CURE = "Give .xml or .nxml files, or folders or archives of them"

Row = dict[str, Any]


def ingest(sources: Sequence[str], workspace: Workspace) -> tuple[Manifest, int]:
    """Adds the sources' articles. Returns the corpus's manifest, and how many files were parsed."""
    sources = list(dict.fromkeys(map(locate, sources)))
    with workspace.writing("corpus"):
        last = workspace.manifest("corpus")
        stored: list[str] = last["stored"] if last else []
        try:
            units, familiar = ray.get(ray.remote(_plan).remote(sources, workspace, stored))
            written = _parse(units, sources, workspace)
        finally:
            workspace.remove(plan.FOLDER)
        if not (familiar or any(row["usable"] for row in written)):
            example = f" ({min(row['problem'] for row in written)})" if written else ""
            raise InputError(f"found no JATS article{example}. {_CURE}")
        added = sorted({row["shard"] for row in written} - set(stored))
        if last and not added:
            return last, 0
        stored = [*stored, *added]
        folder = f"{CATALOGUES}/{fingerprint(stored)}"
        counts = ray.get(ray.remote(write_catalogue).remote(workspace, stored, folder))
        if not counts["blocks"]:
            raise InputError("no article cites anything in its text. Give full texts, not abstracts or scans")
        manifest = counts | {"stored": stored, "catalogue": folder, "summary": summarize(counts)}
        manifest = workspace.publish("corpus", manifest)
        # The last catalogue stays for those who are reading it.
        _sweep(workspace, CATALOGUES, {folder, last["catalogue"] if last else folder})
        _sweep(workspace, shards.FOLDER, set(stored))
        return manifest, sum(row["parsed"] for row in written)


def _parse(units: list[plan.Unit], sources: list[str], workspace: Workspace) -> list[Row]:
    cpus = max(resources()[0], 2 * _WORKERS_PER_READER)  # workers may be yet to start
    large = [unit for unit in units if unit.large]
    shared = large if len(large) < 2 * cpus else []  # with more, each worker has archives of its own
    runs = []
    if whole := [unit for unit in units if not (shared and unit.large)]:
        runs.append(_dataset(whole).flat_map(_read_and_write, fn_args=(sources, workspace)))
    if shared:
        # Unequal requests keep Ray from fusing the two steps, and leave a reader room on a single CPU.
        # Ray holds resources back for each reader that may start, which would cost a parser its place.
        readers = ray.data.TaskPoolStrategy(size=min(len(shared), cpus // _WORKERS_PER_READER))
        batches = _dataset(shared)
        batches.context.target_max_block_size = 1  # each batch moves on as soon as it is read
        batches = batches.flat_map(_read, fn_args=(sources, workspace), num_cpus=0.05, compute=readers)
        runs.append(batches.map(_write, fn_args=(workspace,), num_cpus=0.95))
    written = []
    with progress_bar("ingest", None, "files") as bar:
        for run in runs:
            for row in run.iter_rows():
                written.append(row)
                bar.update(row["entries"])
    return written


def _dataset(units: list[plan.Unit]) -> Any:
    return ray.data.from_items([{"unit": unit.path} for unit in units], override_num_blocks=len(units))


def _plan(sources: list[str], workspace: Workspace, stored: list[str]) -> tuple[list[plan.Unit], bool]:
    _require_visible(sources)
    return plan.write_plan(sources, workspace, stored)


def _batches(row: Row, sources: list[str], workspace: Workspace) -> Iterator[list[shards.Item]]:
    files, parsed = plan.read_unit(row["unit"], sources, workspace)
    _require_visible({file.source for file in files if "://" not in file.source})
    return shards.read_batches(files, parsed)


def _read_and_write(row: Row, sources: list[str], workspace: Workspace) -> Iterator[Row]:
    return (shards.write_shard(batch, workspace) for batch in _batches(row, sources, workspace))


def _read(row: Row, sources: list[str], workspace: Workspace) -> Iterator[Row]:
    return ({"batch": pickle.dumps(batch)} for batch in _batches(row, sources, workspace))


def _write(row: Row, workspace: Workspace) -> Row:
    return shards.write_shard(pickle.loads(row["batch"]), workspace)


def _require_visible(sources: Sequence[str] | set[str]) -> None:
    for source in sources:
        try:
            locate(source)
        except InputError as error:
            raise ConfigError(
                f"on a worker node, {error}. Give an s3:// or gs:// URI, or a folder that every node mounts"
            ) from None


def _sweep(workspace: Workspace, folder: str, kept: set[str]) -> None:
    for name in workspace.names(folder):
        if f"{folder}/{name}" not in kept:
            workspace.remove(f"{folder}/{name}")
