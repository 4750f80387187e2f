"""`litstack train` on Ray."""

import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
import ray

from stack.cli import main
from stack.summarizer.commands import train_config
from stack.workspace import Workspace

JOB = Path(__file__).parents[2] / "jobs" / "train_summarizer.py"


@pytest.fixture(scope="module")
def workspace(cluster, articles, tmp_path_factory):
    folder = tmp_path_factory.mktemp("workspace")
    main(["ingest", str(articles), "-w", str(folder)])
    return Workspace(folder)


def checkpointed(workspace, job, after):
    """The history in a checkpoint that Ray Train has registered, once there is one past step `after`."""
    deadline = time.monotonic() + 600
    while job.poll() is None and time.monotonic() < deadline:
        for snapshot in Path(workspace.root).glob("summarizer/*/unfinished/checkpoints/*snapshot.json"):
            registered = workspace.read_json(str(snapshot.relative_to(workspace.root))) or {}
            if latest := registered.get("latest_checkpoint_result"):
                history = json.loads(
                    (snapshot.parent / latest["checkpoint_dir_name"] / "history.json").read_text()
                )
                if len(history) > after:
                    return history
        time.sleep(0.05)
    pytest.fail(f"no checkpoint after step {after}")


def train_workers():
    actors = ray._private.state.actors(actor_state_name="ALIVE").values()
    return [actor["Pid"] for actor in actors if actor["ActorClassName"] == "RayTrainWorker"]


def test_training_goes_on_after_a_killed_worker_and_a_killed_job(workspace, tiny_encoder, litstack):
    options = ["-w", workspace.uri, "--encoder", tiny_encoder, "--workers", "2", "--held-out", "0.35"]
    options += [
        "--max-steps",
        "28",
        "--checkpoint-every",
        "4",
        "--works-per-batch",
        "2",
        "--summary-tokens",
        "8",
    ]
    environment = os.environ | {"RAY_ADDRESS": ray.get_runtime_context().gcs_address}
    job = subprocess.Popen([sys.executable, JOB, *options], env=environment)
    try:
        first = checkpointed(workspace, job, after=0)
        assert len(train_workers()) == 2
        os.kill(train_workers()[0], signal.SIGKILL)
        second = checkpointed(workspace, job, after=len(first) + 4)  # one more may have been on its way
    finally:
        job.kill()
        job.wait()
    assert workspace.manifest("summarizer") is None
    stored = {path.suffix for path in Path(workspace.root).glob("summarizer/*/unfinished/checkpoints/*/*")}
    assert stored == {".safetensors", ".json"}

    code, _, messages = litstack("train", *options)
    assert code == 0
    assert "28 steps on 2 workers, loss " in messages
    manifest = workspace.require("summarizer")
    history = workspace.read_json(f"{manifest['run']}/history.json")
    # A step that was run again would have taken another number of seconds.
    assert history[: len(first)] == first
    assert history[: len(second)] == second
    assert len(history) == 28
    assert history[-1]["validation/reconstruction"] < history[3]["validation/reconstruction"]
    assert workspace.names(manifest["run"]) == [
        "history.json",
        "losses.png",
        "model",
        "samples.md",
        "tensorboard",
    ]
    events = Path(workspace.path(manifest["run"]), "tensorboard").iterdir()
    assert [file.read_bytes().count(b"train/loss") for file in events] == [4] * 7

    assert litstack("train", *options)[0] == 0
    assert workspace.require("summarizer") == manifest


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--preset", "gpu", "--workers", "99"], "training asks for 99 GPU workers, and this machine has"),
        (["--preset", "paper"], "0 groups of 16 or more blocks"),
        (["--min-blocks", "9"], "--min-blocks 9 is above --blocks-per-work 4"),
        (["--epochs", "0"], "nothing to train for"),
    ],
)
def test_a_run_that_cannot_start_says_why(workspace, tiny_encoder, litstack, options, message):
    code, _, messages = litstack("train", "-w", workspace.uri, "--encoder", tiny_encoder, *options)
    assert code == 1
    assert message in messages.splitlines()[-1]


def test_on_a_cluster_the_environment_asks_for_gpus_that_are_not_up_yet(workspace, litstack, monkeypatch):
    from stack.summarizer import train

    asked = []

    def stop(config, workspace):
        monkeypatch.setenv("RAY_ADDRESS", "auto")
        asked.extend([config, train.scaling_of(config, cpus=0, gpus=0)])
        raise KeyboardInterrupt

    monkeypatch.setattr(train, "train", stop)
    monkeypatch.setenv("LITSTACK_PRESET", "gpu")
    monkeypatch.setenv("LITSTACK_WORKERS", "8")
    assert "8 wanted, 0 up" in litstack("train", "-w", workspace.uri)[2]
    config, scaling = asked
    assert (config.encoder, scaling.num_workers, scaling.use_gpu) == ("dmis-lab/biobert-v1.1", 8, True)


def test_the_last_word_on_length_and_workers_is_the_command_lines(monkeypatch):
    monkeypatch.setenv("LITSTACK_WORKERS", "8")
    assert train_config("gpu", workers=2).workers == 2
    assert train_config("gpu", max_steps=7).steps(groups=10**6, workers=1) == 7
    assert train_config("small", epochs=2, works_per_batch=10).steps(groups=1000, workers=2) == 100
