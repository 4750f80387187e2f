"""How well references are merged into works, measured by hiding the PMIDs that some of them have.

python -m benchmarks.corpus_merging WORKSPACE

A pair of references is right if both had the same PMID. Only pairs with a hidden PMID count.
"""

import argparse

import numpy as np
import pandas as pd
import pyarrow as pa

from stack.corpus.catalogue import read_shards
from stack.corpus.merging import merge
from stack.corpus.tables import Corpus
from stack.workspace import Workspace


def pairs(references: pd.DataFrame, by: list[str]) -> int:
    groups = references.groupby(by).hidden.agg(["size", "sum"])
    shown = groups["size"] - groups["sum"]
    return int((groups["size"] * (groups["size"] - 1) - shown * (shown - 1)).sum() // 2)


def measure(references: pd.DataFrame, share: float, keep_doi: bool) -> tuple[float, float]:
    known = references.pmid.notna()
    hidden = known & (np.random.default_rng(0).random(len(references)) < share)
    doi = references.doi if keep_doi else references.doi.mask(hidden)
    key = references.title_key.where(references.title_key != 0, references.place_key)
    by_title = "title:" + key.where(key != 0, references.index.to_series()).astype(str)
    id = references.id.mask(hidden, ("doi:" + doi).fillna(by_title))
    # References that never had an id get theirs in the same way as those that lost it.
    id = id.mask(id.str.startswith("title:"), by_title)
    work = merge(pa.Table.from_pandas(references.assign(id=id, doi=doi))).work
    judged = references.assign(work=work, hidden=hidden)[known]
    right = pairs(judged, ["work", "pmid"])
    return right / pairs(judged, ["work"]), right / pairs(judged, ["pmid"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workspace")
    corpus = Corpus(Workspace(parser.parse_args().workspace))
    columns = ["id", "pmid", "doi", "title_key", "place_key"]
    references = read_shards(corpus.workspace, corpus.shards, "references", columns)[0].to_pandas()
    print(f"{len(references):,} references, {references.pmid.count():,} with a PMID")
    for share in (0.5, 1.0):
        for keep_doi in (True, False):
            precision, recall = measure(references, share, keep_doi)
            hidden = "PMID" if keep_doi else "PMID and DOI"
            print(f"{hidden:<12} hidden in {share:4.0%}: precision {precision:.4f}, recall {recall:.4f}")


if __name__ == "__main__":
    main()
