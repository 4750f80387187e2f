"""Decides which references are one work, from all of them at once, so that their order can't matter.

References with the same id form a group. A group joins a better one (PMID over DOI over title, then the more
cited) that shares its DOI, title key or place key, unless that key is in dispute. A PMID's group joins
nothing, so two PMIDs never merge. All is done on integer columns.
"""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

_PMID, _DOI, _TITLE = 0, 1, 2
AGREEMENT = 2 / 3  # the share of a key's references that must name the same PMID, or the same DOI


@dataclass(frozen=True)
class Merged:
    ids: pa.Array  # every id, best first. A work's number is the place here of its own
    dois: pa.Array
    work: np.ndarray  # for each reference, its work's number
    doi: np.ndarray  # for each work, its place in `dois`, or -1
    aliases: pa.LargeListArray  # for each work


def merge(references: pa.Table) -> Merged:
    """`references` has the columns id, doi, title_key and place_key."""
    ids, group = _encode(references["id"])
    dois, doi = _encode(references["doi"])
    kind = np.full(len(ids), _TITLE, np.int8)
    kind[pc.starts_with(ids, "doi:").to_numpy(zero_copy_only=False)] = _DOI
    kind[pc.starts_with(ids, "pmid:").to_numpy(zero_copy_only=False)] = _PMID
    order = np.lexsort((-np.bincount(group, minlength=len(ids)), kind))
    ids, kind, group = ids.take(order), kind[order], np.argsort(order).astype(np.int32)[group]
    has_doi = np.bincount(group[doi >= 0], minlength=len(ids)) > 0

    parent = np.arange(len(ids), dtype=np.int32)
    for name in ("doi", "title_key", "place_key"):
        key = doi + 1 if name == "doi" else references[name].to_numpy()
        rows = np.flatnonzero(key)
        present = parent[group[rows]]
        target = _favourites(np.unique(key[rows], return_inverse=True)[1], present, kind, name == "doi")
        moves = (target >= 0) & (target < present) & (kind[present] != _PMID)
        if name != "doi":  # two DOIs are two works: a preprint and its article, or two parts
            moves &= (kind[present] == _TITLE) | ~has_doi[target]
        movers, targets, _ = most_common(present[moves], target[moves])
        parent[movers] = targets
        while not np.array_equal(parent[parent], parent):
            parent = parent[parent]
        has_doi[parent[has_doi]] = True
    work = parent[group]

    # A DOI belongs to the work that took in its group, else to the one that most references give it for.
    with_doi = np.flatnonzero(doi >= 0)
    owner = np.full(len(dois), -1, np.int32)
    numbers, works, _ = most_common(doi[with_doi], work[with_doi])
    owner[numbers] = works
    alone = with_doi[kind[group[with_doi]] == _DOI]
    owner[doi[alone]] = work[alone]
    agreed = with_doi[owner[doi[with_doi]] == work[with_doi]]
    its_doi = np.full(len(ids), -1, np.int32)
    works, numbers, _ = most_common(work[agreed], doi[agreed])
    its_doi[works] = numbers

    joined = np.flatnonzero(parent != np.arange(len(ids)))
    unnamed = np.setdiff1d(np.arange(len(dois)), doi[alone])
    prefix, nothing = pa.scalar("doi:", dois.type), pa.scalar("", dois.type)
    names = pa.concat_arrays(
        [ids.take(joined), pc.binary_join_element_wise(prefix, dois.take(unnamed), nothing)]
    )
    owners = np.concatenate([parent[joined], owner[unnamed]])
    order = pc.sort_indices(
        pa.table({"work": owners, "id": names}), [("work", "ascending"), ("id", "ascending")]
    )
    offsets = np.searchsorted(np.sort(owners), np.arange(len(ids) + 1))
    return Merged(ids, dois, work, its_doi, pa.LargeListArray.from_arrays(offsets, names.take(order)))


def most_common(keys: np.ndarray, values: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each distinct key, its commonest value (the lowest, in a tie), and that value's count."""
    pairs, counts = np.unique(keys.astype(np.int64) << 32 | values, return_counts=True)
    order = np.lexsort((-counts, pairs >> 32))
    best = order[firsts(pairs[order] >> 32)]
    return pairs[best] >> 32, pairs[best] & 0xFFFFFFFF, counts[best]


def firsts(ordered: np.ndarray) -> np.ndarray:
    """Where each run of equal values starts."""
    return np.flatnonzero(np.concatenate([[True], ordered[1:] != ordered[:-1]])[: len(ordered)])


def _favourites(key: np.ndarray, group: np.ndarray, kind: np.ndarray, is_doi: bool) -> np.ndarray:
    """For each reference, the group that its key stands for, or -1 if that is in dispute."""
    best_kind = np.full(key.max(initial=-1) + 1, _TITLE, np.int8)
    for better in (_DOI, _PMID):
        best_kind[key[kind[group] == better]] = better
    votes = kind[group] == best_kind[key]
    _, favourite, count = most_common(key[votes], group[votes])
    total = np.bincount(key[votes], minlength=len(best_kind))
    settled = (2 * count > total if is_doi else count >= AGREEMENT * total) | (best_kind == _TITLE)
    return np.where(settled, favourite, -1)[key]


def _encode(column: pa.ChunkedArray) -> tuple[pa.Array, np.ndarray]:
    """The distinct strings in order, and each row's place among them, or -1."""
    encoded = column.cast(pa.large_string()).combine_chunks().dictionary_encode()
    order = pc.sort_indices(encoded.dictionary).to_numpy()
    places = np.append(np.argsort(order), -1).astype(np.int32)
    return encoded.dictionary.take(order), places[encoded.indices.fill_null(-1).to_numpy()]
