"""Hands the summarizer to Ray Data, which files and streams the groups, and to Ray Train.

Each worker runs its own Ray Data stream, in order. A dataset that Ray Train split among the workers would
come in no promised order, and would start from the top after a failure.
"""

import itertools
import math
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import asdict
from pathlib import Path
from typing import Any, cast

import ray.data
import ray.train
import torch
from ray.train.torch import TorchTrainer, get_device

from stack.cluster import is_embedded, remote_progress, resources
from stack.config import fingerprint
from stack.corpus.tables import Corpus
from stack.errors import ConfigError
from stack.progress import say
from stack.summarizer import reports
from stack.summarizer.batch import Batch
from stack.summarizer.config import TrainConfig
from stack.summarizer.encoder import Encoder
from stack.summarizer.groups import BLOCKS_PER_PART, SLICE_GROUPS, Groups, count
from stack.summarizer.model import cutter
from stack.summarizer.run import Run, batches
from stack.summarizer.step import KEEP_MEMORY
from stack.workspace import Manifest, Workspace

RESTARTS = 5
TOKENISERS = {"cpu": 1, "cuda": 8}  # data tasks at once for each worker


def train(config: TrainConfig, workspace: Workspace) -> Manifest:
    """Trains and publishes a model. The same config on the same corpus goes on from its last checkpoint."""
    corpus, scaling = Corpus(workspace), scaling_of(config, *resources())
    workers = cast(int, scaling.num_workers)  # mypy sees Train V1's class
    folder = f"summarizer/{fingerprint(config, corpus.manifest['serial'])}"
    with workspace.writing("summarizer"):
        if (last := workspace.manifest("summarizer")) and last.get("run") == folder:
            return last
        if workspace.read_json(f"{folder}/history.json") is None:
            _fit(_plan(config, corpus, folder, workers), scaling)
        workspace.remove(f"{folder}/unfinished")
        summary = reports.summary(workspace.read_json(f"{folder}/history.json"), workers)
        outputs = {"run": folder, "folder": f"{folder}/model", "corpus": corpus.manifest["serial"]}
        return workspace.publish("summarizer", {**outputs, "config": asdict(config), "summary": summary})


def scaling_of(config: TrainConfig, cpus: int, gpus: int) -> ray.train.ScalingConfig:
    """What training asks of a cluster that has so many CPUs and GPUs up."""
    if config.device == "cpu" or (config.device == "auto" and not gpus):
        workers = config.workers or min(2, max(1, cpus))
        # Together they reserve half a CPU at most, so that Ray Data always has room to feed them.
        share = {"CPU": max(500 // workers, 1) / 1000}
        return ray.train.ScalingConfig(
            num_workers=workers, resources_per_worker=share, placement_strategy="SPREAD"
        )
    workers = config.workers or gpus or 1
    if workers > gpus:
        if is_embedded():
            cure = "Lower --workers" if gpus else "Use --preset small, or `litstack train --device cpu`"
            raise ConfigError(
                f"training asks for {workers} GPU workers, and this machine has {gpus} GPUs. {cure}"
            )
        say(f"waiting for the cluster to start GPUs: {workers} wanted, {gpus} up")
    return ray.train.ScalingConfig(num_workers=workers, use_gpu=True)


def _plan(config: TrainConfig, corpus: Corpus, folder: str, workers: int) -> Run:
    """Stores the starting encoder and files the citations by work, unless an earlier attempt has."""
    workspace, unfinished = corpus.workspace, f"{folder}/unfinished"
    plan = workspace.read_json(f"{unfinished}/plan.json")
    encoder = Encoder(workspace.local(f"{unfinished}/encoder") if plan else config.encoder)
    groups = Groups(workspace, f"{unfinished}/parts", config, cutter(encoder, config))
    if plan:
        return Run(folder, groups, workers=workers, **plan)
    parts, written = math.ceil(corpus.manifest["blocks"] / BLOCKS_PER_PART), []
    if parts:
        written = (
            ray.data.from_items([{"shard": shard} for shard in corpus.shards])
            .map_batches(groups.citations, fn_args=(corpus, parts), batch_size=None, batch_format="pyarrow")
            .groupby("part", num_partitions=parts)
            .map_groups(groups.write, batch_format="pyarrow")
            .take_all()
        )
    counts = count(written, parts)
    run = Run(folder, groups, counts, config.steps(sum(counts["train"]), workers), workers)
    with tempfile.TemporaryDirectory() as scratch:  # workers may see neither the hub nor the user's folder
        encoder.save(Path(scratch))
        workspace.upload(Path(scratch), f"{unfinished}/encoder")
    workspace.write_json(f"{unfinished}/plan.json", {"counts": counts, "steps": run.steps})
    return run


def _fit(run: Run, scaling: ray.train.ScalingConfig) -> None:
    workspace = run.groups.workspace
    settings = ray.train.RunConfig(  # type: ignore[call-arg]  # mypy sees Train V1's class
        name="checkpoints",
        storage_path=workspace.path(f"{run.folder}/unfinished"),
        storage_filesystem=workspace.fs,
        failure_config=ray.train.FailureConfig(max_failures=RESTARTS),
        checkpoint_config=ray.train.CheckpointConfig(num_to_keep=2),
        worker_runtime_env={"env_vars": {} if scaling.use_gpu else KEEP_MEMORY},
    )
    with remote_progress("train", run.steps, "steps") as advance:
        job = {"run": run, "advance": advance}
        TorchTrainer(_work, train_loop_config=job, scaling_config=scaling, run_config=settings).fit()


def _work(job: dict[str, Any]) -> None:
    try:
        _train(job["run"], job["advance"])
    except torch.OutOfMemoryError:
        raise ConfigError(
            "a batch doesn't fit the GPU. Lower --works-per-batch, and raise --accumulate"
        ) from None


def _train(run: Run, advance: Callable[[int, str], None]) -> None:
    context, device = ray.train.get_context(), get_device()
    rank, every = context.get_world_rank(), run.groups.config.checkpoint_every
    if device.type == "cpu":
        node = next(node for node in ray.nodes() if node["NodeID"] == ray.get_runtime_context().get_node_id())
        torch.set_num_threads(max(1, int(node["Resources"]["CPU"]) // context.get_local_world_size()))
    else:
        torch.cuda.set_device(device)
    trainer = run.trainer(device)
    if checkpoint := ray.train.get_checkpoint():
        with checkpoint.as_directory() as saved:
            trainer.restore(Path(saved))
    validation, stream = run.validation(rank), _stream(run, rank, len(trainer.history), device)
    if not validation:  # the samples then come from training groups
        first = next(stream)
        stream = itertools.chain([first], stream)
    while (since := len(trainer.history)) < run.steps:
        for _ in range(min(every, run.steps - since)):
            figures = trainer.step(stream)
            if rank == 0:
                advance(len(trainer.history), f"loss {figures['loss']:.2f}")
        trainer.validate(validation)
        with tempfile.TemporaryDirectory() as scratch:
            checkpoint = None
            if rank == 0:
                run.report(trainer, since, validation[0] if validation else first)
                if len(trainer.history) < run.steps:
                    trainer.save(Path(scratch))
                    checkpoint = ray.train.Checkpoint.from_directory(scratch)
            ray.train.report(trainer.history[-1], checkpoint, f"step-{len(trainer.history):07}")


def _stream(run: Run, rank: int, step: int, device: torch.device) -> Iterator[Batch]:
    ray.data.DataContext.get_current().execution_options.preserve_order = True
    wanted = run.slices(rank, step).to_pylist()
    tasks = math.ceil(sum(where["stop"] - where["start"] for where in wanted) / SLICE_GROUPS)
    groups = ray.data.from_items(wanted, override_num_blocks=tasks).map_batches(
        run.groups.read,
        batch_size=None,
        batch_format="pyarrow",
        num_cpus=0.5,
        compute=ray.data.TaskPoolStrategy(size=TOKENISERS[device.type]),
    )
    return batches(groups.iter_batches(batch_size=None, batch_format="pyarrow"), run.batch_size())
