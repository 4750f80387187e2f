"""The FAISS index: exact when small, inverted lists of compressed vectors when large.

The large kind only makes a shortlist, which the vector store then orders. So its codes can be short: 160
principal components in a byte each. FAISS scans bytes and float32 about twice as fast as the 4-bit and
float16 codes of half their size. Both kinds are ones that faiss-gpu can hold.
"""

import math
import threading
from collections.abc import Iterable, Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import Any

import faiss
import numpy as np

from stack.index.vectors import VectorStore, read_part
from stack.workspace import Workspace

COMPONENTS = 160
SAMPLE_PER_LIST = 40  # FAISS asks for 39
OUTGROWN = 2  # centroids serve until the vectors are this many times those that they were trained for
MOST_NEIGHBOURS = 2048  # the limit of faiss-gpu
HAS_GPU_SUPPORT = hasattr(faiss, "StandardGpuResources")


def list_count(vectors: int) -> int:
    return max(16, min(round(2 * math.sqrt(vectors)), vectors // SAMPLE_PER_LIST))


def probe_count(lists: int) -> int:
    """The lists that a search reads. A larger index has nearer neighbours, so a smaller share will do."""
    return min(lists, max(64, round(2.5 * math.sqrt(lists))))


def train(workspace: Workspace, parts: Sequence[str], keys: np.ndarray, to: str) -> None:
    """Writes an empty index of the large kind, trained on a sample of the sorted `keys`."""
    lists = list_count(len(keys))
    # Keys are hashes, so the lowest are a fair sample, and the same one on every run.
    chosen = keys[: SAMPLE_PER_LIST * lists]
    sample = np.concatenate([read_part(workspace, part, chosen)[1] for part in parts])
    width = sample.shape[1]
    index = _on_gpus(faiss.index_factory(width, f"PCA{min(width, COMPONENTS)},IVF{lists},SQ8"))
    index.train(sample)
    _write(workspace, to, index)


def write_shard(workspace: Workspace, parts: Sequence[str], keys: np.ndarray, trained: str, to: str) -> None:
    """Fills a copy of the trained index with those of the parts' vectors that are among `keys`."""
    index = _on_gpus(_read(workspace, trained))
    for part in parts:
        its_keys, vectors = read_part(workspace, part, keys)
        index.add_with_ids(vectors, its_keys)
    _write(workspace, to, index)


def merge_shards(workspace: Workspace, shards: Iterable[str], to: str) -> None:
    whole, *rest = shards
    index = _read(workspace, whole)
    for shard in rest:
        faiss.merge_into(index, _read(workspace, shard), False)
    _write(workspace, to, index)


def write_exact(workspace: Workspace, parts: Sequence[str], keys: np.ndarray, to: str) -> None:
    index = None
    for part in parts:
        its_keys, vectors = read_part(workspace, part, keys)
        index = index or faiss.index_factory(vectors.shape[1], "IDMap,Flat", faiss.METRIC_INNER_PRODUCT)
        index.add_with_ids(vectors, its_keys)
    _write(workspace, to, index)


class Neighbours:
    def __init__(self, path: Path, store: VectorStore) -> None:
        index = faiss.read_index(str(path), faiss.IO_FLAG_MMAP_IFC | faiss.IO_FLAG_READ_ONLY)
        if lists := faiss.try_extract_index_ivf(index):
            lists.nprobe = probe_count(lists.nlist)
        self._store, self._exact, self._index = store, lists is None, _on_gpus(index)
        self._lock = threading.Lock() if faiss.get_num_gpus() else nullcontext()  # a GPU index takes turns

    def nearest(self, vector: np.ndarray, k: int) -> np.ndarray:
        """The keys of the k nearest vectors, nearest first."""
        shortlist = k if self._exact else k + max(100, k // 2)
        with self._lock:
            _, (keys,) = self._index.search(vector[None], min(shortlist, MOST_NEIGHBOURS))
        keys = keys[keys >= 0]
        return keys if self._exact else keys[np.argsort(-self._store.get(keys) @ vector)[:k]]


def _on_gpus(index: Any) -> Any:
    return faiss.index_cpu_to_all_gpus(index) if faiss.get_num_gpus() else index


def _read(workspace: Workspace, path: str) -> Any:
    with workspace.fs.open_input_stream(workspace.path(path)) as file:
        return faiss.read_index(faiss.PyCallbackIOReader(file.read))  # type: ignore[attr-defined]


def _write(workspace: Workspace, path: str, index: Any) -> None:
    index = faiss.index_gpu_to_cpu(index) if faiss.get_num_gpus() else index
    with workspace.create(path) as file:
        faiss.write_index(index, faiss.PyCallbackIOWriter(file.write))  # type: ignore[attr-defined]
