"""Mirrors the `pmc-oa-opendata` bucket into packs, through its inventory. No Ray.

    pmc-<first>-<last>-<digest>.tar.gz    up to PACK articles, each as PMC<id>.<version>.xml
    .ledger/<the pack's name>.parquet     what became of each article. It is written after the pack

A later run adds packs for what is new or changed, and touches no others.
"""

import gzip
import hashlib
import io
import json
import re
import tarfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from typing import Any, NamedTuple
from urllib.parse import parse_qs, urlsplit

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.parquet as pq

from stack.config import fingerprint
from stack.corpus.config import FetchConfig
from stack.corpus.download import EXCLUDED, FAILED, FETCHED, MISSING, PRESENT, Downloader, Failure, save
from stack.corpus.markup import parse
from stack.corpus.tables import read_table, write_table
from stack.errors import InputError
from stack.workspace import Workspace

RATE = 200
PACK = 1000
PLAN = ".plan"
_LEDGER = ".ledger"
_INVENTORIES = "inventory-reports/pmc-oa-opendata/metadata/"
_DATED = re.compile(r".*/\d{4}-\d\d-\d\dT\d\d-\d\dZ/")
_PACK_NAME = r"pmc-\d{9}-\d{9}-[0-9a-f]{16}\.tar\.gz"
_LEDGER_ROWS = pa.schema(
    {"pmcid": pa.int64(), "state": pa.int64(), "outcome": pa.string(), "licences": pa.string()}
)
_THREADS = 8


class _Outcome(NamedTuple):
    kind: str
    name: str = ""
    xml: bytes = b""


def write_plan(folder: Workspace, config: FetchConfig) -> tuple[list[str], Counter[str]]:
    """The names of the packs to fetch, and the count of the articles that need no fetching."""
    with closing(Downloader(config.bucket, config.rate or RATE, config.attempts)) as downloader:
        try:
            versions = _inventory(downloader)
        except Failure as failure:
            raise InputError(
                f"can't read the inventory of {config.bucket} ({failure}). Check --bucket and the network"
            ) from None
    # An article's state changes when any of its versions does.
    articles = versions.groupby("pmcid").state.sum().head(config.max or len(versions))
    ledger = _read_ledger(folder)
    ledger = ledger[ledger.state.to_numpy() == articles.reindex(ledger.pmcid, fill_value=0).to_numpy()]
    present = ledger.pmcid[ledger.outcome == FETCHED].unique()
    refused = ledger.pmcid[(ledger.outcome == EXCLUDED) & (ledger.licences == _filter(config))]
    refused = np.setdiff1d(refused, present)
    wanted = articles.index.difference(np.concatenate([present, refused]).astype(np.int64))
    versions = versions[versions.pmcid.isin(wanted)].sort_values(["pmcid", "version"])

    starts = versions.pmcid.searchsorted(wanted[::PACK])
    names = []
    for start, end in zip(starts, [*starts[1:], len(versions)], strict=False):
        part = versions[start:end]
        digest = fingerprint(part.state.tolist(), _filter(config))
        names.append(f"pmc-{part.pmcid.iloc[0]:09}-{part.pmcid.iloc[-1]:09}-{digest}")
        write_table(folder, f"{PLAN}/{names[-1]}.parquet", pa.Table.from_pandas(part, preserve_index=False))
    return names, Counter({PRESENT: len(present), EXCLUDED: len(refused)})


def write_pack(name: str, folder: Workspace, config: FetchConfig, rate: float) -> Counter[str]:
    planned: dict[int, list[dict[str, Any]]] = {}
    for row in read_table(folder, f"{PLAN}/{name}.parquet").to_pylist():
        planned.setdefault(row["pmcid"], []).append(row)
    packed, rows = io.BytesIO(), []
    with (
        closing(Downloader(config.bucket, rate, config.attempts)) as downloader,
        ThreadPoolExecutor(_THREADS) as pool,
        gzip.GzipFile(fileobj=packed, mode="wb", compresslevel=5, mtime=0) as compressed,
        tarfile.open(fileobj=compressed, mode="w") as pack,
    ):
        outcomes = pool.map(lambda versions: _fetch(versions, downloader, config), planned.values())
        for (pmcid, versions), outcome in zip(planned.items(), outcomes, strict=True):
            if outcome.kind == FETCHED:
                member = tarfile.TarInfo(outcome.name)
                member.size, member.mtime = len(outcome.xml), max(row["modified"] for row in versions)
                pack.addfile(member, io.BytesIO(outcome.xml))
            state = sum(row["state"] for row in versions)
            rows.append(
                {"pmcid": pmcid, "state": state, "outcome": outcome.kind, "licences": _filter(config)}
            )
    counts = Counter(str(row["outcome"]) for row in rows)
    if counts[FETCHED]:
        save(folder, f"{name}.tar.gz", packed.getvalue())
    if counts[FETCHED] or counts[EXCLUDED]:
        ledger = io.BytesIO()
        pq.write_table(pa.Table.from_pylist(rows, _LEDGER_ROWS), ledger)
        save(folder, f"{_LEDGER}/{name}.parquet", ledger.getvalue())
    return counts


def _filter(config: FetchConfig) -> str:
    return " ".join(sorted(set(config.licence)))


def _read_ledger(folder: Workspace) -> pd.DataFrame:
    """Drops what lacks its other half: a killed run's pack, or the ledger of a pack that was deleted."""
    packs = {name.removesuffix(".tar.gz") for name in folder.names("") if re.fullmatch(_PACK_NAME, name)}
    names = [name.removesuffix(".parquet") for name in folder.names(_LEDGER)]
    for name in packs.difference(names):
        folder.remove(f"{name}.tar.gz")
    with ThreadPoolExecutor(_THREADS) as pool:
        tables = list(pool.map(lambda name: read_table(folder, f"{_LEDGER}/{name}.parquet"), names))
    kept = [
        table if name in packs else table.filter(pc.field("outcome") != FETCHED)
        for name, table in zip(names, tables, strict=True)
    ]
    return pa.concat_tables([_LEDGER_ROWS.empty_table(), *kept]).to_pandas()


def _inventory(downloader: Downloader) -> pd.DataFrame:
    """A row for each version of each article, from the newest inventory that is finished."""
    for prefix in sorted(filter(_DATED.fullmatch, _folders(downloader)), reverse=True):
        if manifest := downloader.get(f"{prefix}manifest.json", _json):
            break
    else:
        raise Failure("there is none")
    parts = []
    for file in manifest["files"]:
        if (part := downloader.get(file["key"], _inventory_part)) is None:
            raise Failure(f"{file['key']} is missing")
        parts.append(part)
    return pd.concat(parts, ignore_index=True).drop_duplicates(["pmcid", "version"])


def _folders(downloader: Downloader) -> list[str]:
    folders, parameters = [], {"list-type": "2", "prefix": _INVENTORIES, "delimiter": "/"}
    while (page := downloader.get("", _listing, **parameters)) is not None:
        folders += [prefix.text for prefix in page.iterfind("{*}CommonPrefixes/{*}Prefix")]
        if not (token := page.findtext("{*}NextContinuationToken")):
            break
        parameters["continuation-token"] = token
    return folders


def _listing(body: bytes) -> Any:
    try:
        return parse(body)
    except InputError as error:
        raise Failure(str(error)) from None


def _json(body: bytes) -> dict[str, Any]:
    try:
        return json.loads(body)
    except ValueError:
        raise Failure("the answer is not JSON") from None


def _inventory_part(body: bytes) -> pd.DataFrame:
    names = pyarrow.csv.ReadOptions(column_names=["bucket", "key", "modified", "etag"], use_threads=False)
    types = pyarrow.csv.ConvertOptions(
        column_types={"modified": pa.timestamp("ms", "UTC"), "etag": pa.string()}
    )
    try:
        table = pyarrow.csv.read_csv(
            pa.input_stream(pa.py_buffer(body), "gzip"), names, convert_options=types
        )
    except (OSError, pa.ArrowInvalid) as error:
        raise Failure(str(error)) from None
    found = pc.extract_regex(table["key"], r"^metadata/PMC(?P<pmcid>\d{1,9})\.(?P<version>\d{1,4})\.json$")
    table, found = table.filter(found.is_valid()), found.drop_null()
    digests = pd.util.hash_pandas_object(table.select(["key", "etag"]).to_pandas(), index=False)
    return pd.DataFrame(
        {
            "pmcid": pc.struct_field(found, "pmcid").cast(pa.int64()).to_numpy(),
            "version": pc.struct_field(found, "version").cast(pa.int16()).to_numpy(),
            "modified": table["modified"].cast(pa.int64()).to_numpy() // 1000,
            "state": (digests.to_numpy() >> 16).astype(np.int64),  # leaves room to add them up
        }
    )


def _fetch(versions: list[dict[str, Any]], downloader: Downloader, config: FetchConfig) -> _Outcome:
    """The newest version that the filter allows, but a published one before any author's manuscript."""
    try:
        names = [f"PMC{row['pmcid']}.{row['version']}" for row in reversed(versions)]
        records = {
            name: record for name in names if (record := downloader.get(f"metadata/{name}.json", _json))
        }
        with_text = [name for name, record in records.items() if record.get("xml_url")]
        allowed = [name for name in with_text if config.allows(records[name].get("license_code"))]
        if with_text and not allowed:
            return _Outcome(EXCLUDED)
        for name in sorted(allowed, key=lambda name: bool(records[name].get("is_manuscript"))):
            if xml := _checked(records[name]["xml_url"], downloader):
                retracted = any(record.get("is_retracted") for record in records.values())
                return _Outcome(FETCHED, f"{name}.retracted.xml" if retracted else f"{name}.xml", xml)
    except Failure:
        return _Outcome(FAILED)
    return _Outcome(MISSING)


def _checked(url: str, downloader: Downloader) -> bytes | None:
    parts = urlsplit(url)
    expected = parse_qs(parts.query).get("md5")

    def check(body: bytes) -> bytes:
        if expected and hashlib.md5(body, usedforsecurity=False).hexdigest() != expected[0].lower():
            raise Failure("wrong MD5")
        return body

    return downloader.get(parts.path.lstrip("/"), check)
