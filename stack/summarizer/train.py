"""Hands the summarizer to Ray Train, with Ray Data grouping the blocks by cited work."""

import itertools
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from statistics import mean
from typing import Any
from zlib import crc32

import pyarrow as pa
import ray.data
import ray.train
import torch
from ray.train.torch import TorchTrainer, prepare_model

from stack.cluster import remote_progress, resources
from stack.config import fingerprint
from stack.corpus.tables import Corpus
from stack.errors import InputError
from stack.summarizer.config import TrainConfig
from stack.summarizer.encoder import Encoder
from stack.summarizer.model import Summarizer
from stack.workspace import Manifest, Workspace


def train(config: TrainConfig, workspace: Workspace) -> Manifest:
    corpus = Corpus(workspace)
    Encoder(config.encoder)  # a model that can't be had fails here, before any worker starts
    cpus, gpus = resources()
    workers = config.workers or gpus or min(2, max(1, cpus))
    with workspace.writing("summarizer"):
        groups = (
            ray.data.from_items([{"shard": shard} for shard in corpus.shards])
            .flat_map(_citations, fn_args=(corpus,))
            .groupby("part", num_partitions=2)
            .map_groups(_groups, fn_args=(config,), batch_format="pyarrow")
            .random_shuffle(seed=config.seed)
            .materialize()
        )
        if groups.count() < workers:
            raise InputError("too few works are cited twice to train on. Ingest more articles")
        run = fingerprint(config, corpus.manifest["serial"])
        folder = f"summarizer/{run}/model"
        with remote_progress("train", config.max_steps, "steps") as advance:
            TorchTrainer(
                _work,
                train_loop_config={
                    "config": config,
                    "workspace": workspace,
                    "to": folder,
                    "advance": advance,
                },
                # Half a CPU each, so that Ray Data always has one to feed them with.
                scaling_config=ray.train.ScalingConfig(
                    num_workers=workers, use_gpu=gpus > 0, resources_per_worker={"CPU": min(0.5, 1 / workers)}
                ),
                run_config=ray.train.RunConfig(
                    name=run, storage_path=workspace.path("summarizer"), storage_filesystem=workspace.fs
                ),
                datasets={"train": groups},
            ).fit()
        losses = workspace.read_json(f"summarizer/{run}/losses.json")
        first, last = mean(losses[:3]), mean(losses[-3:])
        summary = f"{len(losses):,} steps on {workers} workers, loss {first:.2f} to {last:.2f}"
        return workspace.publish(
            "summarizer", {"folder": folder, "config": asdict(config), "summary": summary}
        )


def _citations(row: dict[str, Any], corpus: Corpus) -> Iterator[dict[str, Any]]:
    for block in corpus.blocks(row["shard"]).to_pylist():
        for work in block["works"]:
            yield {"part": crc32(work.encode()) % 16, "work": work, "text": block["text"]}


def _groups(part: pa.Table, config: TrainConfig) -> pa.Table:
    texts = defaultdict(list)
    for row in part.to_pylist():
        texts[row["work"]].append(row["text"])
    groups = [group[: config.blocks_per_work] for group in texts.values() if len(group) > 1]
    return pa.table({"texts": pa.array(groups, pa.list_(pa.string()))})


def _work(job: dict[str, Any]) -> None:
    config, workspace = job["config"], job["workspace"]
    first = ray.train.get_context().get_world_rank() == 0
    torch.manual_seed(config.seed)
    model = Summarizer(config).train()
    parallel = prepare_model(model)
    optimizer = torch.optim.Adam(
        [
            {"params": model.encoder.parameters(), "lr": config.encoder_lr},
            {"params": model.decoder.parameters(), "lr": config.decoder_lr},
        ],
        fused=True,
    )
    shard = ray.train.get_dataset_shard("train")
    epochs = (
        shard.iter_batches(batch_size=config.works_per_batch, batch_format="pyarrow")
        for _ in itertools.count()
    )
    losses = []
    for batch in itertools.islice(itertools.chain.from_iterable(epochs), config.max_steps):
        loss = torch.stack(list(parallel(batch["texts"].to_pylist()).values())).sum()
        optimizer.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), 5)
        optimizer.step()
        losses.append(loss.item())
        if first:
            job["advance"](len(losses), f"loss {losses[-1]:.2f}")
    if first:
        with tempfile.TemporaryDirectory() as scratch:
            model.save(Path(scratch))
            workspace.upload(Path(scratch), job["to"])
        workspace.write_json(f"{job['to'].rpartition('/')[0]}/losses.json", losses)
