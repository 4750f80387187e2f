"""Finds the files that the corpus lacks, and deals them into units of work. It runs on a worker. No Ray."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from stack.corpus.catalogue import read_shards
from stack.corpus.shards import MAX_BYTES, MAX_ENTRIES, file_key
from stack.corpus.sources import SourceFile, find_files
from stack.corpus.tables import read_table, write_table
from stack.workspace import Workspace

FOLDER = "corpus/plan"
LARGE = 4 << 20  # a compressed file of this size may fill several shards


class Unit(NamedTuple):
    path: str
    large: bool  # one file, worth parsing on several workers


def write_plan(
    sources: Sequence[str], workspace: Workspace, shards: Sequence[str]
) -> tuple[list[Unit], bool]:
    """The units, and whether the sources also hold a file that the corpus has already taken articles from."""
    files = find_files(sources)
    new, parsed, familiar = files, np.empty(0, np.int64), False
    if shards:
        entries = read_shards(workspace, shards, "entries", ["file", "digest", "reason"])[0].to_pandas()
        parsed = np.unique(entries.digest[entries.reason.isna()])
        known = set(entries.file[entries.reason != "unreadable"])  # permissions may have been mended
        new = [file for file in files if file_key(file) not in known]
        familiar = not set(entries.file[entries.reason.isna()]).isdisjoint(map(file_key, files))
    write_table(workspace, f"{FOLDER}/parsed.parquet", pa.table({"digest": parsed}))

    groups: list[list[SourceFile]] = []
    size = 0
    for file in sorted((file for file in new if file.size < LARGE), key=lambda file: file.name):
        if not groups or len(groups[-1]) == MAX_ENTRIES or size + file.size > MAX_BYTES:
            groups.append([])
            size = 0
        groups[-1].append(file)
        size += file.size
    groups += [[file] for file in new if file.size >= LARGE]
    units = [Unit(f"{FOLDER}/{n:06}.json", group[0].size >= LARGE) for n, group in enumerate(groups)]
    for unit, group in zip(units, groups, strict=True):
        # A source goes by its number, as its URI may hold an access key.
        workspace.write_json(unit.path, [(sources.index(file.source), *file[1:]) for file in group])
    return units, familiar


def read_unit(path: str, sources: Sequence[str], workspace: Workspace) -> tuple[list[SourceFile], np.ndarray]:
    """A unit's files, and the digests of what is parsed already."""
    files = [SourceFile(sources[source], *rest) for source, *rest in workspace.read_json(path)]
    return files, read_table(workspace, f"{FOLDER}/parsed.parquet")["digest"].to_numpy()
