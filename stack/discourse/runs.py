"""A training as independent runs: a model on a fold, or the final model. Each leaves its result."""

import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from stack.config import fingerprint
from stack.corpus.sources import find_files
from stack.discourse.config import TaggerConfig
from stack.discourse.labelled import Labelled
from stack.discourse.scores import split
from stack.workspace import Workspace

COSTLIEST_FIRST = ("transformer", "recurrent", "simple", "none", "crf")


@dataclass(frozen=True)
class Run:
    model: str
    fold: int | None  # None for the final model
    folder: str  # named by all that the result depends on

    @property
    def result(self) -> str:
        return f"{self.folder}/result.json"


def plan(config: TaggerConfig, paragraphs: Sequence[Labelled], test: Sequence[Labelled]) -> list[Run]:
    vectors = [(file.size, file.modified) for file in find_files([config.vectors])] if config.vectors else []
    settings = replace(config, model="transformer", compare=(), workers=None, gpu=None)
    common = fingerprint(settings, paragraphs, vectors)
    runs = [Run(config.model, None, f"tagger/models/{fingerprint(common, config.model, test)}")]
    runs += [
        Run(row, n, f"tagger/folds/{common}/{row}-{n + 1}")
        for row in config.rows
        for n in range(config.folds)
    ]
    return sorted(runs, key=lambda run: COSTLIEST_FIRST.index(run.model))


def carry_out(
    run: Run,
    config: TaggerConfig,
    paragraphs: Sequence[Labelled],
    test: Sequence[Labelled],
    workspace: Workspace,
    note: Callable[[str], None],
) -> None:
    """Trains on this process's device. The result is written last, and so marks a finished run."""
    if run.fold is not None:
        paragraphs, test = split(paragraphs, config.folds, run.fold, config.seed)
    if run.model == "crf":
        from stack.discourse.crf import crf_predictions

        labels, source = crf_predictions(paragraphs, test)
        workspace.write_json(run.result, {"labels": labels, "parts_of_speech": source})
        return
    from stack.discourse.models import predict, save_network, train_network  # the driver does without PyTorch
    from stack.models import best_device

    network = train_network(run.model, paragraphs, config, best_device(), note)
    if run.fold is None:
        with tempfile.TemporaryDirectory() as scratch:
            save_network(network, config, Path(scratch))
            workspace.upload(Path(scratch), f"{run.folder}/model")
    workspace.write_json(run.result, {"labels": predict(network, test)})
