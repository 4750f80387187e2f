"""Runs summarizer_quality.py for `small`, and with one thing changed at a time, at an equal number of steps.

    python -m benchmarks.summarizer_ablations RESULTS.jsonl [--jobs 8] -- -w WORKSPACE --max-steps 500

Each run adds a line to RESULTS.jsonl as it ends. Runs that are already there are not repeated.
"""

import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import click

from stack.summarizer.step import KEEP_MEMORY

PAPER = (
    "--contrastive-weight 0 --min-blocks 16 --blocks-per-work 16 --works-per-batch 2 --groups-per-work 0 "
    "--no-mix-articles --min-articles 1 --context-share 1 --no-keep-sentence --target block "
    "--targets-per-work 16 --no-conditioned --no-tied-words --decoder-warmup 0 --word-dropout 0"
)
CHANGES = (
    "",
    "--seed 1",  # the seeds show how large a difference is chance
    "--no-mix-articles --min-articles 1",
    "--min-blocks 16 --blocks-per-work 16 --works-per-batch 5 --targets-per-work 5",  # as many blocks a step
    "--decoder-warmup 0.2",
    "--no-conditioned",
    "--word-dropout 0.2",
    "--no-tied-words",
    "--groups-per-work 0",
    "--context-share 1",
    "--context-share 1 --no-keep-sentence",
    "--contrastive-weight 0",
    PAPER,
    "--seed 2",
    "--summaries 0",
    "--summaries 0 --works-per-batch 4 --accumulate 6",  # as many blocks, and a sixth of the negatives
)


@click.command(help=__doc__)
@click.argument("results", type=Path)
@click.argument("options", nargs=-1)
@click.option("--jobs", default=1, help="Runs at once.")
@click.option("--change", "changes", multiple=True, default=CHANGES, help="Run these changes instead.")
def main(results: Path, options: tuple[str, ...], jobs: int, changes: tuple[str, ...]) -> None:
    def run(change: str) -> None:
        done = [json.loads(line) for line in results.read_text().splitlines()]
        if any((row["options"], row["change"]) == (list(options), change) for row in done):
            return
        command = [sys.executable, "-m", "benchmarks.summarizer_quality", *options, *change.split()]
        figures = json.loads(subprocess.check_output(command, env=os.environ | KEEP_MEMORY))
        with results.open("a") as file:
            file.write(json.dumps({"options": options, "change": change} | figures) + "\n")

    results.touch()
    with ThreadPoolExecutor(jobs) as pool:
        list(pool.map(run, changes))


if __name__ == "__main__":
    main()
