"""Hands the folds and the final model to Ray Train.

The runs share nothing, so one group of workers deals them out among itself, and pays for one start. If a
node dies, Train starts the group again, and finished runs are skipped.
"""

import uuid
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

import ray.train
from ray.train.v2.api.data_parallel_trainer import DataParallelTrainer

from stack.cluster import is_embedded, remote_progress, resources
from stack.config import fingerprint
from stack.discourse.config import TaggerConfig
from stack.discourse.labelled import Labelled
from stack.discourse.report import write_report
from stack.discourse.runs import Run, carry_out, plan
from stack.errors import ConfigError, LitstackError, ModelError
from stack.progress import say
from stack.workspace import Manifest, Workspace


def train(
    config: TaggerConfig, paragraphs: Sequence[Labelled], test: Sequence[Labelled], workspace: Workspace
) -> Manifest:
    runs = plan(config, paragraphs, test)
    with workspace.writing("tagger"):
        pending = [run for run in runs if not workspace.read_json(run.result)]
        if len(pending) < len(runs):
            say(f"tagger: {len(runs) - len(pending)} of {len(runs)} runs are finished already")
        if pending:
            _fit(pending, len(runs), config, paragraphs, test, workspace)
        report = f"tagger/reports/{fingerprint(runs)}"
        table, scores = write_report(runs, config, paragraphs, test, workspace, report)
        name = "transformer" if config.model == "transformer" else f"SciDT ({config.model} attention)"
        summary = f"{name} on {len(paragraphs):,} paragraphs{scores and ', '}{scores}"
        folder = next(f"{run.folder}/model" for run in runs if run.fold is None)
        manifest = {"folder": folder, "report": report, "table": table, "summary": summary}
        return workspace.publish("tagger", manifest | {"config": asdict(config)})


def scaling_of(config: TaggerConfig, runs: int, cpus: int, gpus: int) -> ray.train.ScalingConfig:
    """What so many runs ask of a cluster that has so many CPUs and GPUs up."""
    gpu = bool(gpus and "transformer" in config.rows) if config.gpu is None else config.gpu
    workers = min(runs, config.workers or (gpus if gpu else cpus) or max(1, config.folds))
    if is_embedded() and workers > (gpus if gpu else cpus):
        lack = f"{gpus} GPUs" if gpu else f"{cpus} CPUs"
        raise ConfigError(
            f"this machine has {lack}. Give {'fewer --workers' if gpus or not gpu else '--no-gpu'}"
        )
    share = {"CPU": 1 if gpu else min(8, max(1, cpus // workers))}
    return ray.train.ScalingConfig(num_workers=workers, use_gpu=gpu, resources_per_worker=share)


def _fit(
    pending: list[Run],
    total: int,
    config: TaggerConfig,
    paragraphs: Sequence[Labelled],
    test: Sequence[Labelled],
    workspace: Workspace,
) -> None:
    scaling = scaling_of(config, len(pending), *resources())
    name = uuid.uuid4().hex  # of Train's own scratch folder; results are found by their runs' names
    job = {"runs": pending, "config": config, "paragraphs": paragraphs, "test": test, "workspace": workspace}
    job["refusal"] = refusal = f"tagger/train/{name}/refusal.json"
    try:
        with remote_progress("train-tagger", total, "runs") as advance:
            DataParallelTrainer(
                _work,
                train_loop_config=job | {"advance": advance, "before": total - len(pending)},
                scaling_config=scaling,
                run_config=ray.train.RunConfig(
                    name=name,
                    storage_path=workspace.path("tagger/train"),
                    storage_filesystem=workspace.fs,
                    failure_config=ray.train.FailureConfig(max_failures=3),
                ),
            ).fit()
        if message := workspace.read_json(refusal):
            raise ModelError(message)
    finally:
        workspace.remove(f"tagger/train/{name}")


def _work(job: dict[str, Any]) -> None:
    context, workspace, runs = ray.train.get_context(), job["workspace"], job["runs"]

    def finished() -> int:
        return job["before"] + sum(workspace.exists(run.result) for run in runs)

    for run in runs[context.get_world_rank() :: context.get_world_size()]:
        if workspace.exists(job["refusal"]) or workspace.read_json(run.result):
            continue
        name = f"{run.model}, {'final' if run.fold is None else f'fold {run.fold + 1}'}"

        def note(text: str, name: str = name) -> None:
            job["advance"](finished(), f"{name}: {text}")

        try:
            carry_out(run, job["config"], job["paragraphs"], job["test"], workspace, note)
        except LitstackError as error:  # raised, it would be tried again in vain
            workspace.write_json(job["refusal"], str(error))
        note("done")
