"""Fetches a topic's full texts, or those of a list of PMCIDs, from Europe PMC. No Ray."""

import json
import re
import sys
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from itertools import islice
from pathlib import Path
from typing import Any

from stack.corpus.config import FetchConfig
from stack.corpus.download import EXCLUDED, FAILED, FETCHED, MISSING, PRESENT, Downloader, Failure, save
from stack.corpus.jats import read_documents
from stack.corpus.markup import Unusable
from stack.errors import InputError
from stack.options import read_text
from stack.progress import progress_bar, say
from stack.workspace import Workspace

RATE = 5
PAGE = 1000
_THREADS = 4
_WAVE = 64
_EXCLUDED = ".other-licences.json"  # so that what the filter refused isn't downloaded again
_PMCID = re.compile(r"\bPMC ?(\d{1,9})\b", re.IGNORECASE)


def fetch_articles(query: str, folder: Workspace, config: FetchConfig) -> Counter[str]:
    """`query` is in Europe PMC's syntax, or is the name of a file of PMCIDs."""
    with closing(Downloader(config.europe_pmc, config.rate or RATE, config.attempts)) as downloader:
        pmcids = iter(read_pmcids(query)) if _is_file(query) else _search(query, downloader)
        return _fetch(pmcids, folder, config, downloader)


def read_pmcids(path: str) -> list[str]:
    """The PMCIDs anywhere in a text file, so that a spreadsheet's or PubMed's export serves."""
    pmcids, without = list[str](), 0
    for number, line in enumerate(read_text(path).splitlines(), 1):
        content = line.strip(" \t\xa0,;\"'")
        if line.strip(' \xa0"').isdecimal():
            raise InputError(f"{path}, line {number}: {content} may be a PMID. Write PMCIDs as PMC1234567")
        if content and not content.startswith("#"):
            found = _PMCID.findall(content)
            without += bool(pmcids and not found)
            pmcids += (f"PMC{int(digits)}" for digits in found)
    if not pmcids:
        raise InputError(f"{path} holds no PMCID. Give one on each line, such as PMC1234567")
    if without:
        say(f"{path}: passed over {without:,} lines that have no PMCID")
    return list(dict.fromkeys(pmcids))


def _is_file(query: str) -> bool:
    if query == "-" or re.fullmatch(r"[^:\"]*\.(?:txt|csv|tsv)", query, re.IGNORECASE):
        return True
    return len(query.encode()) < 250 and Path(query).is_file()


def _search(query: str, downloader: Downloader) -> Iterator[str]:
    """Pages to the end by cursor, since `hitCount` can overstate."""
    terms = f"({query}) AND OPEN_ACCESS:y AND IN_EPMC:y"
    cursor, cursors, seen = "*", set(), set()
    while cursor and cursor not in cursors:
        cursors.add(cursor)
        try:
            page = downloader.get(
                "search", _page, query=terms, format="json", pageSize=PAGE, cursorMark=cursor
            )
        except Failure as failure:
            raise InputError(
                f"Europe PMC's search failed ({failure}). Check the query and the network, and run it again"
            ) from None
        if page is None:
            raise InputError("Europe PMC's search is not at that address. Check --europe-pmc")
        if not (results := page["resultList"].get("result")):
            return
        for result in results:
            if re.fullmatch(r"PMC\d{1,9}", pmcid := result.get("pmcid") or "") and pmcid not in seen:
                seen.add(pmcid)
                yield pmcid
        cursor = page.get("nextCursorMark") or ""


def _page(body: bytes) -> dict[str, Any]:
    try:
        page = json.loads(body)
    except ValueError:
        raise Failure("the answer is not JSON") from None
    if "errCode" in page or "resultList" not in page:
        raise Failure(str(page.get("errMsg") or f"error {page.get('errCode')}"))
    return page


def _fetch(
    pmcids: Iterator[str], folder: Workspace, config: FetchConfig, downloader: Downloader
) -> Counter[str]:
    present = set(folder.names(""))
    refused: dict[str, str | None] = folder.read_json(_EXCLUDED) or {}

    def fetch(pmcid: str) -> str:
        if f"{pmcid}.xml" in present:
            return PRESENT
        if pmcid in refused and not config.allows(refused[pmcid]):
            return EXCLUDED
        try:
            found = downloader.get(f"{pmcid}/fullTextXML", _full_text)
        except Failure as failure:
            return MISSING if failure.status == 500 else FAILED  # a lasting 500 means that there is no text
        if found is None:
            return MISSING
        xml, licence = found
        if not config.allows(licence):
            refused[pmcid] = licence
            return EXCLUDED
        save(folder, f"{pmcid}.xml", xml)
        return FETCHED

    counts = Counter[str]()
    with ThreadPoolExecutor(_THREADS) as pool, progress_bar("fetch", config.max, "articles") as bar:
        wanted = config.max or sys.maxsize
        while wave := list(islice(pmcids, min(_WAVE, wanted - counts[FETCHED] - counts[PRESENT]))):
            known = len(refused)
            for outcome in pool.map(fetch, wave):
                counts[outcome] += 1
                bar.update(outcome in (FETCHED, PRESENT))
            if len(refused) > known:
                save(folder, _EXCLUDED, json.dumps(refused).encode())
    return counts


def _full_text(body: bytes) -> tuple[bytes, str | None] | None:
    if not body.strip():
        return None
    try:
        return body, read_documents(body, citing_only=True)[0].article.licence
    except Unusable as problem:  # cut short, or an error sent as HTTP 200
        raise Failure(str(problem)) from None
