"""Progress bars and summaries. They go to standard error, which leaves standard output to results."""

import sys

from tqdm import tqdm


def progress_bar(description: str, total: int | None, unit: str) -> tqdm:
    # A log file keeps every redraw, so it gets few.
    interval = 0.2 if sys.stderr.isatty() else 15
    return tqdm(
        desc=description,
        total=total,
        unit=f" {unit}",
        mininterval=interval,
        maxinterval=60,
        dynamic_ncols=True,
        leave=False,
    )


def say(message: str) -> None:
    tqdm.write(message, file=sys.stderr)
