"""The vector store: each distinct text's vector under one encoder, kept once, in a byte a dimension.

It is the build's memory of what has been embedded, and the search's source of exact scores. A part is an
Arrow file, whose footer is written last, so a part that a kill cut short can't be mistaken for a whole one.
"""

import functools
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa

from stack.config import fingerprint
from stack.workspace import Workspace

PART_SIZE = 4096


def store_of(encoder: str) -> str:
    """Each encoder has a store of its own, so no index can mix two."""
    return f"index/vectors/{fingerprint(encoder)}"


def write_part(workspace: Workspace, part: str, keys: np.ndarray, vectors: np.ndarray) -> None:
    # The vectors have unit length, so no scale needs storing.
    codes = np.rint(vectors * (127 / np.abs(vectors).max(axis=1, keepdims=True))).astype(np.int8)
    table = pa.table({"key": keys, "code": pa.FixedSizeListArray.from_arrays(codes.ravel(), codes.shape[1])})
    with workspace.create(part) as file, pa.ipc.new_file(file, table.schema) as writer:
        writer.write_table(table)


def read_keys(workspace: Workspace, part: str) -> np.ndarray:
    with workspace.fs.open_input_file(workspace.path(part)) as file:
        reader = pa.ipc.open_file(file, options=pa.ipc.IpcReadOptions(included_fields=[0]))
        return reader.get_batch(0)["key"].to_numpy()


def read_part(workspace: Workspace, part: str, wanted: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The keys and vectors of a part that are among the sorted keys `wanted`."""
    with workspace.fs.open_input_file(workspace.path(part)) as file:
        batch = pa.ipc.open_file(file).get_batch(0)
    keys = batch["key"].to_numpy()
    kept = is_among(keys, wanted)
    return keys[kept], _decode(_codes(batch)[kept])


def whole_parts(workspace: Workspace, store: str) -> list[str]:
    """The store's parts. Those left unfinished are removed."""
    parts = []
    for folder in workspace.names(store):
        for name in workspace.names(f"{store}/{folder}"):
            part = f"{store}/{folder}/{name}"
            try:
                read_keys(workspace, part)
                parts.append(part)
            except (pa.ArrowInvalid, EOFError):
                workspace.remove(part)
    return parts


def is_among(keys: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """`np.isin` for sorted `wanted`, in a time that doesn't grow with its length."""
    if not len(wanted):
        return np.zeros(len(keys), bool)
    return wanted[np.searchsorted(wanted, keys).clip(max=len(wanted) - 1)] == keys


def write_directory(workspace: Workspace, folder: str, parts: Sequence[str]) -> None:
    """Where each key's vector lies: the sorted keys, above their places."""
    keys = [read_keys(workspace, part) for part in parts]
    places = [number * PART_SIZE + np.arange(len(its_keys)) for number, its_keys in enumerate(keys)]
    directory = np.stack([np.concatenate(keys), np.concatenate(places)])
    with workspace.create(f"{folder}/places.npy") as file:
        np.save(file, np.ascontiguousarray(directory[:, directory[0].argsort()]))
    workspace.write_json(f"{folder}/parts.json", list(parts))


class VectorStore:
    """Reads vectors by key, through memory maps."""

    def __init__(self, workspace: Workspace, folder: str) -> None:
        self._keys, self._places = np.asarray(np.load(workspace.local(folder) / "places.npy", mmap_mode="r"))
        local = functools.cache(workspace.local)
        parts = (part.rpartition("/") for part in workspace.read_json(f"{folder}/parts.json"))
        self._parts = [_mapped(local(parent) / name) for parent, _, name in parts]

    def get(self, keys: Sequence[int] | np.ndarray) -> np.ndarray:
        """Unit vectors, a row for each key."""
        keys = np.asarray(keys, np.int64)
        at = np.searchsorted(self._keys, keys).clip(max=len(self._keys) - 1)
        if (self._keys[at] != keys).any():
            raise KeyError("a text is not in this index")
        codes = np.empty((len(keys), self._parts[0].shape[1]), np.int8)
        for row, place in enumerate(self._places[at].tolist()):
            codes[row] = self._parts[place // PART_SIZE][place % PART_SIZE]
        return _decode(codes)


def _mapped(path: Path) -> np.ndarray:
    with pa.memory_map(str(path)) as file:  # the map outlives the descriptor, so thousands can be open
        return _codes(pa.ipc.open_file(file).get_batch(0))


def _codes(batch: pa.RecordBatch) -> np.ndarray:
    return batch["code"].values.to_numpy().reshape(len(batch), -1)


def _decode(codes: np.ndarray) -> np.ndarray:
    vectors = codes.astype(np.float32)
    vectors /= np.sqrt(np.einsum("ij,ij->i", vectors, vectors))[:, None]
    return vectors
