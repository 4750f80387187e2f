"""A batch of groups as flat arrays, with no padding. Shapes: G groups, B blocks, K works cited."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

CITES = 8  # of the works that a block cites, so many are kept from being its negatives


def places(lengths: np.ndarray) -> np.ndarray:
    """Each item's place in its own run, for runs of these lengths laid end to end."""
    return np.arange(lengths.sum()) - np.repeat(lengths.cumsum() - lengths, lengths)


@dataclass(frozen=True)
class Texts:
    """Token ids laid end to end."""

    ids: np.ndarray
    lengths: np.ndarray

    @classmethod
    def of(cls, lists: pa.Array | pa.ChunkedArray) -> Self:
        return cls(_numbers(pc.list_flatten(lists)), _numbers(pc.list_value_length(lists)))


@dataclass(frozen=True)
class Batch:
    blocks: Texts
    targets: Texts
    target_blocks: np.ndarray  # the block that each target is decoded from
    sizes_G: np.ndarray
    works_G: np.ndarray
    seeds_G: np.ndarray
    cites_BK: np.ndarray  # filled up with zeros
    trimmed: int
    cut: int

    @classmethod
    def of(cls, groups: pa.Table) -> Self:
        """From rows of GROUPS."""
        sizes_G, targets_G = (_numbers(pc.list_value_length(groups[name])) for name in ("blocks", "targets"))
        cites = Texts.of(pc.list_flatten(groups["cites"]))
        cites_BK = np.zeros((len(cites.lengths), max(CITES, cites.lengths.max())), np.int64)
        cites_BK[np.arange(cites_BK.shape[1]) < cites.lengths[:, None]] = cites.ids
        return cls(
            blocks=Texts.of(pc.list_flatten(groups["blocks"])),
            targets=Texts.of(pc.list_flatten(groups["targets"])),
            target_blocks=np.flatnonzero(places(sizes_G) < targets_G.repeat(sizes_G)),
            sizes_G=sizes_G,
            works_G=_numbers(groups["work"]),
            seeds_G=_numbers(groups["seed"]),
            cites_BK=cites_BK[:, :CITES],
            trimmed=pc.sum(groups["trimmed"]).as_py(),
            cut=pc.sum(groups["cut"]).as_py(),
        )


def _numbers(column: pa.Array | pa.ChunkedArray) -> np.ndarray:
    return column.to_numpy().astype(np.int64)
