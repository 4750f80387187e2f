"""A planned run: where each worker's groups are, and what it stores. No Ray.

summarizer/<run>/model/            the trained model
summarizer/<run>/history.json      every step's figures; written last
summarizer/<run>/losses.png, samples.md, tensorboard/
summarizer/<run>/unfinished/       the starting encoder, the parts, the plan and the checkpoints
"""

import tempfile
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa
import torch

from stack.errors import InputError
from stack.summarizer import reports
from stack.summarizer.batch import Batch
from stack.summarizer.groups import Groups, Split, slices
from stack.summarizer.model import Summarizer
from stack.summarizer.step import Trainer

VALIDATION_GROUPS = 128  # on each worker, or one batch if that is more


@dataclass(frozen=True)
class Run:
    folder: str
    groups: Groups
    counts: dict[Split, list[int]]
    steps: int
    workers: int

    def __post_init__(self) -> None:
        config, found = self.groups.config, sum(self.counts["train"])
        if found < self.workers:
            cure = "Lower --min-blocks, or ingest" if config.min_blocks > 2 else "Ingest"
            raise InputError(
                f"the corpus gives {found} groups of {config.min_blocks} or more blocks that cite one work, "
                f"and training needs one for each of its {self.workers} workers. {cure} more articles"
            )

    def batch_size(self, split: Split = "train") -> int:
        """Less than was asked for only where a worker's share of the whole epoch is."""
        return min(self.groups.config.works_per_batch, sum(self.counts[split]) // self.workers)

    def slices(self, rank: int, step: int) -> pa.Table:
        """A worker's slices from a step on."""
        a_step = self.batch_size() * self.groups.config.accumulate
        return self._slices("train", rank, step * a_step, self.steps * a_step)

    def validation(self, rank: int) -> list[Batch]:
        """The same batches each time. None if the held-out articles have too few works in common."""
        if not (size := self.batch_size("validation")):
            return []
        wanted = max(size, min(VALIDATION_GROUPS, sum(self.counts["validation"]) // self.workers))
        return list(
            batches([self.groups.read(self._slices("validation", rank, 0, wanted), "validation")], size)
        )

    def trainer(self, device: torch.device) -> Trainer:
        torch.manual_seed(self.groups.config.seed)
        start = self.groups.workspace.local(f"{self.folder}/unfinished/encoder")
        return Trainer(Summarizer(self.groups.config, start).to(device), self.steps)

    def report(self, trainer: Trainer, since: int, shown: Batch) -> None:
        """Stores the logs of the steps after `since`; and the model, if training is over."""
        workspace, history = self.groups.workspace, trainer.history
        text = reports.samples(trainer.model, shown)
        with tempfile.TemporaryDirectory() as scratch:
            folder = Path(scratch)
            (folder / "samples.md").write_text(text, encoding="utf-8")
            reports.plot(history, folder / "losses.png")
            if len(history) == self.steps:
                trainer.model.save(folder / "model")
            workspace.upload(folder, self.folder)
        # Named by the step, so that steps that are run again after a failure replace their events.
        with workspace.create(f"{self.folder}/tensorboard/events.out.tfevents.{since:010}") as file:
            file.write(reports.events(history, since, text))
        if len(history) == self.steps:
            workspace.write_json(f"{self.folder}/history.json", history)

    def _slices(self, split: Split, rank: int, start: int, stop: int) -> pa.Table:
        found = slices(self.counts[split], self.groups.config.seed, rank, self.workers, start, stop)
        return pa.Table.from_pylist(list(found))


def batches(tables: Iterable[pa.Table], size: int) -> Iterator[Batch]:
    """Whole batches from tables of GROUPS."""
    rest = None
    for table in tables:
        rest = table if rest is None else pa.concat_tables([rest, table])
        while len(rest) >= size:
            yield Batch.of(rest[:size])
            rest = rest[size:]
