"""From blocks to groups: the blocks that cite one work, drawn anew for each epoch. No Ray, no PyTorch.

Citations are first filed in parts by cited work. An epoch is those parts in a seeded order, each with its
groups in a seeded order, and every worker takes one stretch of it. How many groups a part gives doesn't
depend on the draw, so a place in the data is just a number, and a resumed run reads nothing before it.
"""

import hashlib
import itertools
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal, TypedDict

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from stack.corpus.tables import Corpus
from stack.summarizer.config import TrainConfig
from stack.summarizer.tokens import Cutter
from stack.workspace import Workspace

BLOCKS_PER_PART = 25_000
SLICE_GROUPS = 1024

Split = Literal["train", "validation"]
SPLITS: tuple[Split, ...] = ("train", "validation")

_NUMBERS, _TOKENS = pa.list_(pa.int64()), pa.list_(pa.list_(pa.int32()))
GROUPS = pa.schema(
    {
        "work": pa.int64(),
        "seed": pa.int64(),  # of its summary's noise, which is then the same on any worker
        "blocks": _TOKENS,
        "targets": _TOKENS,  # what the decoder is to write for each of the first blocks
        "cites": pa.list_(_NUMBERS),  # all the works that each block cites
        "trimmed": pa.int32(),  # blocks that lost context
        "cut": pa.int32(),  # blocks that lost some of their citing sentence
    }
)


class Slice(TypedDict):
    """Groups `start` to `stop` of a part, as they are drawn in an epoch."""

    epoch: int
    part: int
    start: int
    stop: int


def count(written: Iterable[dict[str, int]], parts: int) -> dict[Split, list[int]]:
    """Each part's groups in each split, from the rows of `Groups.write`. A part may have had no citations."""
    rows = {row["part"]: row for row in written}
    return {split: [rows[part][split] if part in rows else 0 for part in range(parts)] for split in SPLITS}


def key(name: str) -> int:
    """A positive 62-bit number that stands for an id."""
    return int.from_bytes(hashlib.blake2b(name.encode(), digest_size=8).digest()) // 4 + 1


def is_held_out(article: str, share: float) -> bool:
    return key(article) % 10_000 < share * 10_000


def citations(blocks: pa.Table, held_out: float, parts: int) -> pa.Table:
    """A row for each block and work that it cites, with the part that the work is filed in."""
    cites = pa.array([sorted(map(key, set(works))) for works in blocks["works"].to_pylist()], _NUMBERS)
    articles, works = blocks["article"].to_pylist(), cites.flatten().to_numpy()
    table = pa.table(
        {
            "article": pa.array(map(key, articles), pa.int64()),
            "held_out": pa.array((is_held_out(article, held_out) for article in articles), pa.bool_()),
            "cites": cites,
            **{name: blocks[name] for name in ("paragraph", "position", "text", "start", "end")},
        }
    ).take(pc.list_parent_indices(cites))
    return table.append_column("work", pa.array(works)).append_column("part", pa.array(works % parts))


def slices(
    counts: Sequence[int], seed: int, rank: int, workers: int, start: int, stop: int
) -> Iterator[Slice]:
    """Where groups `start` to `stop` of one worker's endless stream are. `counts` has each part's groups."""
    share = sum(counts) // workers
    for epoch in range(start // share, -(-stop // share)):
        first = rank * share + max(start - epoch * share, 0)
        last = rank * share + min(stop - epoch * share, share)
        for part in np.random.default_rng([seed, epoch]).permutation(len(counts)).tolist():
            edges = [*range(max(first, 0), min(last, counts[part]), SLICE_GROUPS), min(last, counts[part])]
            for low, high in itertools.pairwise(edges):
                yield Slice(epoch=epoch, part=part, start=low, stop=high)
            first, last = first - counts[part], last - counts[part]


def draw(
    works: np.ndarray, articles: np.ndarray, config: TrainConfig, seed: Sequence[int]
) -> list[np.ndarray]:
    """Shuffled groups of row numbers, for citations that are sorted by work and then by article."""
    random = np.random.default_rng(seed)
    new_work = np.diff(works, prepend=0) != 0
    new_article = new_work | (np.diff(articles, prepend=0) != 0)
    turn = random.random(len(works))
    if config.mix_articles:  # every article gives one block before any gives a second
        article = new_article.cumsum() - 1
        places = np.lexsort((turn, article)).argsort() - np.flatnonzero(new_article)[article]
        turn = places + turn[new_article][article]
    rows, groups = np.lexsort((turn, works)), []
    edges = np.append(np.flatnonzero(new_work), len(works))
    citing = np.diff(np.append(0, new_article.cumsum())[edges])
    usable = (np.diff(edges) >= config.min_blocks) & (citing >= config.min_articles)
    for first, last in zip(edges[:-1][usable].tolist(), edges[1:][usable].tolist(), strict=True):
        starts = range(first, last - config.min_blocks + 1, config.blocks_per_work)
        for start in starts[: config.groups_per_work or None]:
            groups.append(rows[start : min(start + config.blocks_per_work, last)])
    return [groups[number] for number in random.permutation(len(groups))]


@dataclass(frozen=True)
class Groups:
    """The parts of one run, in a folder of the workspace."""

    workspace: Workspace
    folder: str
    config: TrainConfig
    cutter: Cutter

    def citations(self, shards: pa.Table, corpus: Corpus, parts: int) -> Iterator[pa.Table]:
        for shard in shards["shard"].to_pylist():
            yield citations(corpus.blocks(shard), self.config.held_out, parts)

    def write(self, part: pa.Table) -> pa.Table:
        """Files all the citations of one part. Returns a row with its number of groups in each split."""
        number = part["part"][0].as_py()
        order = ("work", "article", "paragraph", "position")  # so that no draw depends on timing
        part, counts = part.sort_by([(name, "ascending") for name in order]), {"part": [number]}
        for split in SPLITS:
            table = part.filter(pc.field("held_out") == (split == "validation"))
            with self.workspace.create(self._path(split, number)) as file:
                pq.write_table(table, file)
            counts[split] = [len(self._draw(table, split, 0, number))]
        return pa.table(counts)

    def read(self, wanted: pa.Table, split: Split = "train") -> pa.Table:
        """The groups of a table of slices, tokenised, as GROUPS."""
        return pa.concat_tables(self._read(where, split) for where in wanted.to_pylist())

    def _read(self, where: Slice, split: Split) -> pa.Table:
        config, epoch, part = self.config, where["epoch"], where["part"]
        table = pq.read_table(self.workspace.path(self._path(split, part)), filesystem=self.workspace.fs)
        groups = self._draw(table, split, epoch, part)
        random, taken = (
            np.random.default_rng([config.seed, epoch, part, 1]),
            slice(where["start"], where["stop"]),
        )
        whole, seeds = (
            random.random(len(table)) < config.context_share,
            random.integers(2**62, size=len(groups)),
        )
        rows = np.concatenate(groups[taken])
        chosen = table.take(rows).to_pydict()
        spans = list(zip(chosen["start"], chosen["end"], strict=True))
        cuts = self.cutter.cut(chosen["text"], spans, whole[rows].tolist())
        found, first = [], 0
        for group, seed in zip(groups[taken], seeds[taken], strict=True):
            own = cuts[first : first + len(group)]
            targets = [cut.sentence if config.target == "sentence" else cut.block for cut in own]
            found.append(
                {
                    "work": chosen["work"][first],
                    "seed": seed,
                    "blocks": [cut.block for cut in own],
                    "targets": targets[: config.targets_per_work],
                    "cites": chosen["cites"][first : first + len(group)],
                    "trimmed": sum(cut.lost == "context" for cut in own),
                    "cut": sum(cut.lost == "sentence" for cut in own),
                }
            )
            first += len(group)
        return pa.Table.from_pylist(found, GROUPS)

    def _draw(self, table: pa.Table, split: Split, epoch: int, part: int) -> list[np.ndarray]:
        # The few held-out articles seldom cite one work often.
        config = self.config if split == "train" else replace(self.config, min_blocks=2)
        return draw(table["work"].to_numpy(), table["article"].to_numpy(), config, [config.seed, epoch, part])

    def _path(self, split: Split, part: int) -> str:
        return f"{self.folder}/{split}-{part:05}.parquet"
