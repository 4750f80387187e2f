"""Decides which of an article's versions is current, from the versions alone and not from their order."""

import numpy as np
import pandas as pd

_IDS = ("pmid", "pmcid", "doi")
_NEWEST_LAST = ["retracted", "has_text", "version", "date", "modified", "digest"]


def choose_versions(articles: pd.DataFrame, entries: pd.DataFrame) -> pd.DataFrame:
    """For each stored article: its `id` if it is current, its other ids, `retracted`, and `distinct`.

    `distinct` marks the first copy of each version, so that a file given twice has one say in merging.
    """
    seen = entries[entries.reason.isna()].groupby("digest")[["modified", "version", "retracted"]].max()
    seen = seen.reindex(articles.digest).set_axis(articles.index)
    articles = articles.assign(
        modified=seen.modified,
        version=np.maximum(articles.version, seen.version),
        retracted=articles.retracted | seen.retracted,
        has_text=articles.blocks > 0,
        distinct=~articles.duplicated(["digest", "id"]),
    )
    # Among identical copies the first stays current, so that its vectors stay in use.
    ranked = articles[articles.distinct].sort_values([*_NEWEST_LAST, "id"])
    ranked["article"] = _identities(ranked)
    ids = ranked.groupby("article")[list(_IDS)].transform("last")
    current = ~ranked.article.duplicated(keep="last")
    named = {name: f"{name}:" + ids[name].astype("string") for name in _IDS}
    # A journal's supplement may give all its abstracts one DOI.
    shared = named["doi"].isin(named["doi"][current][lambda dois: dois.duplicated()].dropna())
    id = named["pmid"].fillna(named["doi"].mask(shared & ids.pmcid.notna())).fillna(named["pmcid"])
    notices = retracted_ids(articles)
    by_notice = np.logical_or.reduce([column.isin(notices) for column in named.values()])
    chosen = ids.assign(id=id.fillna(ranked.id).where(current), retracted=ranked.retracted | by_notice)
    chosen["retracted"] = chosen.retracted.astype("boolean")
    chosen = chosen.reindex(articles.index)
    return chosen.assign(retracted=chosen.retracted.fillna(False).astype(bool), distinct=articles.distinct)


def retracted_ids(articles: pd.DataFrame) -> list[str]:
    """What the corpus's retraction notices name."""
    return sorted(set(articles.retracts.explode().dropna()))


def _identities(articles: pd.DataFrame) -> pd.Series:
    """A name that an article's versions share: its PMID, if any version has one, else its PMCID or DOI."""
    pmid, pmcid = articles.pmid.astype("string"), articles.pmcid.astype("string")
    pmcid = pmcid.fillna(_agreed(pmcid, articles.doi))
    pmid = pmid.fillna(_agreed(pmid, pmcid))
    one_article = pmcid.groupby(articles.doi).transform("nunique").fillna(0) < 2
    pmid = pmid.fillna(_agreed(pmid, articles.doi).where(one_article))
    return pmid.fillna(pmcid).fillna(articles.id)


def _agreed(values: pd.Series, by: pd.Series) -> pd.Series:
    """The one value that rows with the same `by` have, where they have just one."""
    pairs = pd.DataFrame({"by": by, "value": values}).dropna().drop_duplicates()
    return by.map(pairs.drop_duplicates("by", keep=False).set_index("by").value).astype("string")
