"""Hands the mirroring of PMC's bucket to Ray Data. Only the packs' names and counts reach the driver."""

from collections import Counter
from typing import Any

import ray.data

from stack.corpus import bucket
from stack.corpus.config import FetchConfig
from stack.corpus.download import EXCLUDED, FAILED, FETCHED, MISSING
from stack.progress import progress_bar
from stack.workspace import Workspace

_OUTCOMES = (FETCHED, MISSING, EXCLUDED, FAILED)


def mirror(folder: Workspace, config: FetchConfig) -> Counter[str]:
    try:
        packs, counts = ray.get(ray.remote(bucket.write_plan).remote(folder, config))
        if not packs:
            return counts
        workers = min(config.workers, len(packs))
        rate = (config.rate or bucket.RATE) / workers
        planned = ray.data.from_items([{"pack": pack} for pack in packs], override_num_blocks=len(packs))
        tasks = ray.data.TaskPoolStrategy(size=workers)
        # The tasks mostly wait for the network, so four share a CPU.
        written = planned.map(_write, fn_args=(folder, config, rate), num_cpus=0.25, compute=tasks)
        with progress_bar("fetch", len(packs), "packs") as bar:
            for row in written.iter_rows():
                counts.update(row)
                bar.update()
        return counts
    finally:
        folder.remove(bucket.PLAN)


def _write(row: dict[str, Any], folder: Workspace, config: FetchConfig, rate: float) -> dict[str, int]:
    counts = bucket.write_pack(row["pack"], folder, config, rate)
    return {outcome: counts[outcome] for outcome in _OUTCOMES}
