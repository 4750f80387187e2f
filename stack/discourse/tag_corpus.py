"""Hands the tagging of many articles to Ray Data. Tasks write their own parts, so only counts come back."""

import functools
import itertools
import pickle
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

import pyarrow as pa
import pyarrow.parquet as pq
import ray.data

from stack.cluster import resources
from stack.config import fingerprint
from stack.corpus.jats import read_documents
from stack.corpus.sources import Entry, SourceFile, find_files, read_files
from stack.discourse.exports import EXPERIMENT_COLUMNS, clause_rows, experiment_rows
from stack.discourse.inputs import Input, article_input
from stack.errors import InputError
from stack.progress import progress_bar
from stack.workspace import Workspace

if TYPE_CHECKING:
    from stack.discourse.tagger import Tagger

PART_SIZE = 32  # files that a task reads, and documents in a part of the output
STRING, NUMBER, STRINGS = pa.string(), pa.int32(), pa.list_(pa.string())
CLAUSES = pa.schema(
    {"article": STRING, "paragraph": NUMBER, "section": STRING, "start": NUMBER, "end": NUMBER}
    | {"text": STRING, "label": STRING, "confidence": pa.float64(), "figures": STRINGS, "cites": STRINGS}
)
EXPERIMENTS = pa.schema(dict.fromkeys(("article", *EXPERIMENT_COLUMNS), STRING) | {"figures": STRINGS})
SET_ASIDE = pa.schema({"source": STRING, "reason": STRING})


def tag_corpus(
    sources: Sequence[str],
    output: Workspace,
    workspace: Workspace | None,
    section: str | None,
    gpus: int | None,
) -> Counter[str]:
    """Returns the counts of the whole output, parts from an earlier try included."""
    if not (files := find_files(sources)):
        raise InputError("found no articles. Give JATS XML files, folders or archives")
    manifest = workspace.manifest("tagger") if workspace else None
    run = fingerprint([(f.name, f.size, f.modified) for f in files], manifest and manifest["folder"], section)
    if output.read_json("run.json") not in (None, {"run": run}):
        raise InputError(
            f"{output.name} holds the tags of other files or settings. Give a new folder with --to"
        )
    output.write_json("run.json", {"run": run})
    groups = [
        {"number": n, "files": pickle.dumps(files[start : start + PART_SIZE])}
        for n, start in enumerate(range(0, len(files), PART_SIZE))
    ]
    # One row is a part. The repartition spreads a single large archive's parts over the cluster.
    parts = (
        ray.data.from_items(groups, override_num_blocks=min(len(groups), 10_000))
        .flat_map(_parts, fn_args=(output, section))
        .repartition(target_num_rows_per_block=1)
    )
    job = (output, workspace if manifest else None, run)
    if gpus := resources()[1] if gpus is None else gpus:
        pool = ray.data.ActorPoolStrategy(min_size=1, max_size=gpus)
        done = parts.map(_GpuTagger, fn_args=job, compute=pool, num_gpus=1)
    else:  # tasks reuse Ray's processes, where each new actor would import PyTorch again
        done = parts.map(_tag_part, fn_args=job)
    counts = Counter[str]()
    with progress_bar("tag", None, "articles") as bar:
        for row in done.iter_rows():
            counts.update(row)
            bar.update(row["articles"] + row["set_aside"])
    return counts


def _parts(group: dict[str, Any], output: Workspace, section: str | None) -> Iterator[dict[str, Any]]:
    files: list[SourceFile] = pickle.loads(group["files"])
    entries = (entry for _, entry in read_files(files))
    for number in itertools.count():
        if not (some := list(itertools.islice(entries, PART_SIZE))):
            return
        name = f"{group['number']:06}-{number:05}"
        finished = output.read_json(f"done/{name}.json")
        yield {"name": name, "content": pickle.dumps(None if finished else _read(some, section))}


def _read(entries: Sequence[Entry], section: str | None) -> tuple[list[Input], list[dict[str, str]]]:
    inputs, set_aside = [], []
    for entry in entries:
        try:
            if entry.problem:
                raise entry.problem
            inputs += [article_input(document, section) for document in read_documents(entry.xml)]
        except InputError as error:
            set_aside.append({"source": entry.name, "reason": str(error)})
    return inputs, set_aside


def _tag_part(
    part: dict[str, Any], output: Workspace, workspace: Workspace | None, run: str
) -> dict[str, int]:
    marker = f"done/{part['name']}.json"
    if counts := output.read_json(marker):
        return counts
    inputs, set_aside = pickle.loads(part["content"])
    results = _tagger(workspace.uri if workspace else None, run).tag_many(inputs)
    tables = {
        "clauses": pa.Table.from_pylist([row for one in results for row in clause_rows(one)], CLAUSES),
        "experiments": pa.Table.from_pylist(
            [row for one in results for row in experiment_rows(one)], EXPERIMENTS
        ),
        "set_aside": pa.Table.from_pylist(set_aside, SET_ASIDE),
    }
    for folder, table in tables.items():
        with output.create(f"{folder}/{part['name']}.parquet") as file:
            pq.write_table(table, file)
    counts = {"articles": len(results)} | {folder: len(table) for folder, table in tables.items()}
    output.write_json(marker, counts)
    return counts


@functools.lru_cache(maxsize=1)
def _tagger(workspace: str | None, run: str) -> "Tagger":
    """Loaded once in each process, and again for another run."""
    from stack.discourse.tagger import Tagger

    return Tagger(workspace)


class _GpuTagger:
    __call__ = staticmethod(_tag_part)
