"""Writes the catalogue: which articles are current, and which work each reference is. No Ray.

It runs as one task over the shards' ids and keys, never their text.
"""

import csv
import io
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from stack.corpus.merging import firsts, merge, most_common
from stack.corpus.tables import STRINGS, overlay_path, read_table, write_table
from stack.corpus.versions import choose_versions, retracted_ids
from stack.workspace import Workspace

_ARTICLE_KEYS = [
    "id",
    "pmid",
    "pmcid",
    "doi",
    "retracted",
    "digest",
    "version",
    "date",
    "retracts",
    "blocks",
    "citations",
]
_REFERENCE_KEYS = ["id", "doi", "article", "own", "title_key", "place_key", "merit"]
_CURRENT_ARTICLES = pa.schema(
    {
        "id": pa.string(),
        "pmid": pa.string(),
        "pmcid": pa.string(),
        "doi": pa.string(),
        "retracted": pa.bool_(),
    }
)
_REQUESTS = 8  # in flight to an object store
EXAMPLES = 5


def write_catalogue(workspace: Workspace, shards: list[str], folder: str) -> dict[str, Any]:
    """`shards` are in the order in which they were added. Returns the counts and lists of a manifest."""
    entries = read_shards(workspace, shards, "entries")[0].to_pandas()
    table, article_ends = read_shards(workspace, shards, "articles", _ARTICLE_KEYS)
    articles = table.to_pandas()
    aside = _still_aside(entries)
    _write_set_aside(workspace, f"{folder}/set-aside.csv", aside)
    report = {
        "set_aside": {reason: int(count) for reason, count in sorted(aside.reason.value_counts().items())},
        "examples": aside[["name", "reason", "detail"]].head(EXAMPLES).to_numpy().tolist(),
    }

    chosen = choose_versions(articles, entries)
    is_current = chosen.id.notna().to_numpy()
    references, ends = read_shards(workspace, shards, "references", _REFERENCE_KEYS)
    article = references["article"].to_numpy() + np.repeat(article_ends[:-1], np.diff(ends))
    retracted = pa.array(retracted_ids(articles), pa.large_string())
    overlay = _References(references, chosen, article, retracted)
    current = pa.Table.from_pandas(chosen, _CURRENT_ARTICLES, preserve_index=False).replace_schema_metadata()
    held = [n for n in range(len(shards)) if is_current[article_ends[n] : article_ends[n + 1]].any()]
    describing = [n for n in range(len(shards)) if overlay.describes[ends[n] : ends[n + 1]].any()]

    def write(n: int) -> None:
        its_articles = current[article_ends[n] : article_ends[n + 1]]
        write_table(workspace, overlay_path(folder, shards[n], "articles"), its_articles)
        write_table(
            workspace, overlay_path(folder, shards[n], "references"), overlay.rows(ends[n], ends[n + 1])
        )

    with ThreadPoolExecutor(_REQUESTS) as pool:
        list(pool.map(write, sorted({*held, *describing})))
    per_file = articles[chosen.distinct].digest.value_counts()
    found = int(entries[entries.reason.isna()].drop_duplicates(["name", "digest"]).digest.map(per_file).sum())
    return report | {
        "articles": int(is_current.sum()),
        "files": found + len(aside),
        "repeated": found - int(is_current.sum()),
        "retracted": int(chosen.retracted[is_current].sum()),
        "without_citations": int((articles.blocks[is_current] == 0).sum()),
        "citations": int(articles.citations[is_current].sum()),
        "blocks": int(articles.blocks[is_current].sum()),
        "works": int(overlay.describes.sum()),
        "shards": [shards[n] for n in held],
        "work_shards": [shards[n] for n in describing],
    }


def read_shards(
    workspace: Workspace, shards: Sequence[str], name: str, columns: list[str] | None = None
) -> tuple[pa.Table, np.ndarray]:
    """One table of all the shards' rows, and the rows at which shards start and end."""
    with ThreadPoolExecutor(_REQUESTS) as pool:
        tables = list(
            pool.map(lambda shard: read_table(workspace, f"{shard}/{name}.parquet", columns), shards)
        )
    return pa.concat_tables(tables), np.cumsum([0, *map(len, tables)])


class _References:
    """The work of each stored reference, and the one reference that describes each cited work."""

    def __init__(
        self, stored: pa.Table, chosen: pd.DataFrame, article: np.ndarray, retracted: pa.Array
    ) -> None:
        # Replaced versions count too, so that the ids that they gave stay valid.
        counted = chosen.distinct.to_numpy()[article]
        rows = np.flatnonzero(counted)
        references, article = stored if counted.all() else stored.filter(counted), article[rows]
        self.merged = merged = merge(references)
        self.work = np.zeros(len(stored), np.int32)  # those of a second copy are never read
        self.work[rows] = merged.work
        own, is_current = references["own"].to_numpy(), chosen.id.notna().to_numpy()[article]

        # A reference with a mistyped PMID must not lend that work its title, so the commonest title wins.
        title = np.unique(references["title_key"].to_numpy(), return_inverse=True)[1]
        titled = references["title_key"].to_numpy() != 0
        usual = np.full(len(merged.ids), -1)
        works, titles, _ = most_common(merged.work[titled], title[titled])
        usual[works] = titles
        merit = references["merit"].to_numpy()
        order = np.lexsort((-merit, usual[merged.work] != title, ~(own & is_current & titled), merged.work))
        best = order[firsts(merged.work[order])]
        cited = np.bincount(merged.work[is_current & ~own], minlength=len(merged.ids)) > 0
        self.describes = np.zeros(len(stored), bool)
        self.describes[rows[best[cited[merged.work[best]]]]] = True

        self.retracted = pc.is_in(merged.ids, retracted).to_numpy(zero_copy_only=False, writable=True)
        by_alias = merged.aliases.value_parent_indices().filter(pc.is_in(merged.aliases.values, retracted))
        self.retracted[by_alias.to_numpy()] = True
        self.retracted[merged.work[own & chosen.retracted.to_numpy()[article]]] = True

    def rows(self, start: int, end: int) -> pa.Table:
        work, describes = self.work[start:end], self.describes[start:end]
        described = pa.array(work, mask=~describes)
        ids, doi = self.merged.ids.take(work).cast(pa.string()), self.merged.doi[work]
        has_pmid = pc.and_(pc.starts_with(ids, "pmid:"), describes)
        return pa.table(
            {
                "id": ids,
                "describes": describes,
                "pmid": pc.if_else(has_pmid, pc.utf8_slice_codeunits(ids, len("pmid:")), None),
                "doi": self.merged.dois.take(pa.array(doi, mask=~describes | (doi < 0))).cast(pa.string()),
                "aliases": self.merged.aliases.take(described).cast(STRINGS),
                "retracted": self.retracted[work],
            }
        )


def _still_aside(entries: pd.DataFrame) -> pd.DataFrame:
    """What was set aside, less what was later read again: the file itself, or an archive's members."""
    latest = entries.drop_duplicates("name", keep="last").sort_values("name")
    aside = latest[latest.reason.notna()]
    names, files, order = latest.name.to_numpy(), latest.file.to_numpy(), latest.index.to_numpy()
    mended = []
    for position, name, file in aside[["name", "file"]].itertuples():
        members = slice(*names.searchsorted(np.array([f"{name}/", f"{name}0"], object)))  # 0 follows /
        if ((order[members] > position) & (files[members] != file)).any():
            mended.append(position)
    return aside.drop(mended)


def _write_set_aside(workspace: Workspace, path: str, aside: pd.DataFrame) -> None:
    text = io.StringIO()
    csv.writer(text).writerows(
        [("path", "reason", "detail"), *aside[["name", "reason", "detail"]].to_numpy()]
    )
    with workspace.create(path) as file:
        file.write(text.getvalue().encode())
