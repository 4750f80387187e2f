"""Runs summarizer_quality.py for `small`, and with one thing changed at a time, at an equal number of steps.

    python -m benchmarks.summarizer_ablations [--first 3] [--jobs 8] -- -w WORKSPACE --max-steps 500

Prints a line of JSON for each run as it ends.
"""

import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor, as_completed
from typing import Any

import click

PAPER = (
    "--contrastive-weight 0 --min-blocks 16 --blocks-per-work 16 --works-per-batch 2 --groups-per-work 0 "
    "--no-mix-articles --min-articles 1 --context-share 1 --no-keep-sentence --target block "
    "--targets-per-work 16 --no-conditioned --no-tied-words --word-dropout 0 --decoder-warmup 0"
)
CHANGES = [
    "",
    PAPER,
    "--contrastive-weight 0",
    "--seed 1",
    "--context-share 1",
    "--context-share 1 --no-keep-sentence",
    "--contrastive-weight 5",
    "--min-blocks 4",
    "--blocks-per-work 16",
    "--groups-per-work 0",
    "--no-mix-articles",
    "--min-articles 1",
    "--context-share 0",
    "--no-conditioned",
    "--no-tied-words",
    "--word-dropout 0",
    "--decoder-warmup 0",
    "--summaries 0",
    "--dropout 0.1",
    "--encoder-lr 3e-4",
    "--temperature 0.1",
]


@click.command()
@click.option("--jobs", default=1, help="Runs at once.")
@click.option("--first", type=int, help="Run only so many of the changes.")
@click.argument("options", nargs=-1)
def main(jobs: int, first: int | None, options: tuple[str, ...]) -> None:
    def run(change: str) -> dict[str, Any]:
        command = [sys.executable, "-m", "benchmarks.summarizer_quality", *options, *change.split()]
        done = subprocess.run(command, stdout=subprocess.PIPE, check=False)
        return {"change": change} | ({"failed": True} if done.returncode else json.loads(done.stdout))

    with ThreadPoolExecutor(jobs) as pool:
        for finished in as_completed([pool.submit(run, change) for change in CHANGES[:first]]):
            print(json.dumps(finished.result()), flush=True)


if __name__ == "__main__":
    main()
