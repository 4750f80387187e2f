from pathlib import Path

import faiss
import numpy as np
import pytest

from stack.index import neighbours, vectors
from stack.workspace import Workspace


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    """Clustered vectors in three parts. Every tenth belongs to a replaced article."""
    workspace, draw = Workspace(tmp_path_factory.mktemp("store")), np.random.default_rng(0)
    points = (draw.normal(size=(60, 32))[draw.integers(60, size=9050)] + draw.normal(size=(9050, 32))).astype(
        "f"
    )
    faiss.normalize_L2(points)
    keys, parts = draw.choice(2**62, 9000, replace=False), [f"store/a/{n}.arrow" for n in range(3)]
    for part, rows in zip(parts, np.split(np.arange(9000), 3), strict=True):
        vectors.write_part(workspace, part, keys[rows], points[rows])
    vectors.write_directory(workspace, "index", parts)
    live = np.arange(9000) % 10 > 0
    return workspace, parts, keys[live], points[:9000][live], points[9000:]


@pytest.mark.parametrize("large", [False, True])
def test_both_kinds_agree_with_comparing_every_live_vector(stored, large):
    workspace, parts, keys, points, queries = stored
    live, to = np.sort(keys), f"index/{large}.faiss"
    if large:
        neighbours.train(workspace, parts, live, "centroids")
        neighbours.write_shard(workspace, parts[:1], live, "centroids", "first")
        neighbours.write_shard(workspace, parts[1:], live, "centroids", "second")
        neighbours.merge_shards(workspace, ["first", "second"], to)
    else:
        neighbours.write_exact(workspace, parts, live, to)
    index = neighbours.Neighbours(Path(workspace.path(to)), vectors.VectorStore(workspace, "index"))
    found = np.array([index.nearest(query, 10) for query in queries])
    truth = keys[np.argsort(-queries @ points.T)[:, :10]]
    assert np.isin(found, keys).all()
    assert np.mean([np.isin(*pair).mean() for pair in zip(truth, found, strict=True)]) > 0.97


def test_the_store_gives_back_each_keys_vector_and_no_other(stored):
    workspace, _, keys, points, _ = stored
    store = vectors.VectorStore(workspace, "index")
    assert (store.get(keys) * points).sum(axis=1).min() > 0.9999
    with pytest.raises(KeyError):
        store.get([keys.max() + 1])


@pytest.mark.parametrize("kept", [0, 5, 100, -1])
def test_a_part_cut_short_anywhere_is_removed(tmp_path, kept):
    workspace = Workspace(tmp_path)
    for name in ("whole", "cut"):
        vectors.write_part(workspace, f"store/a/{name}", np.arange(4), np.eye(4, dtype="f"))
    cut = tmp_path / "store/a/cut"
    cut.write_bytes(cut.read_bytes()[:kept])
    assert vectors.whole_parts(workspace, "store") == ["store/a/whole"]
    assert not cut.exists()
