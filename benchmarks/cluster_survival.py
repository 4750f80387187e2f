"""Every job survives the loss of a worker node, on a cluster of several nodes with an S3 workspace.

The nodes are processes on this machine, and moto serves S3. Each stage runs through `ray job submit`, and
a node is killed while it works for that stage. The library is the tests' made-up one, with a tiny encoder.

    python -m benchmarks.cluster_survival
"""

import contextlib
import logging
import os
import re
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import boto3
import httpx
import psutil
from moto.server import ThreadedMotoServer

from benchmarks.local_cluster import Job, on_loopback, wait_for_ports, wait_until
from stack.corpus.tables import Corpus
from stack.workspace import Workspace
from tests.library import WORKS, write_articles, write_encoder
from tests.ports import free_port

ARTICLES, STEPS, FOLDS = 900, 40, 2


class Drill:
    def __init__(self, scratch: Path) -> None:
        from ray.cluster_utils import Cluster

        dashboard, agent = free_port(), free_port()
        ports = {"dashboard_port": dashboard, "dashboard_agent_listen_port": agent}
        self.cluster = Cluster(True, head_node_args={"num_cpus": 0, "include_dashboard": True, **ports})
        for _ in range(2):
            self.cluster.add_node(num_cpus=1)
        wait_for_ports(dashboard, agent)
        self.dashboard, self.scratch = f"http://127.0.0.1:{dashboard}", scratch

    def run(self, script: str, *options: object, task: str, when: Callable[[], object] = lambda: True) -> str:
        """Submits a job, and once `when` holds, kills a node that is running its `task`. Another joins."""
        start = time.monotonic()
        job = Job(self.dashboard, self.scratch / "job.log", script, *options)
        victim = None
        while job.running() and not (when() and (victim := self._running(task))):
            time.sleep(0.2)
        if victim is None:
            raise SystemExit(f"{script} ended before a node could be killed:\n{job.finish()}")
        node, process = victim
        self.cluster.remove_node(node, allow_graceful=False)
        self.cluster.add_node(num_cpus=1)
        log = job.finish()
        print(f"{script}: lost a node during {process}, and finished in {time.monotonic() - start:.0f} s")
        return log

    def _running(self, task: str) -> tuple | None:
        for node in self.cluster.worker_nodes:
            for worker in psutil.Process(node.all_processes["raylet"][0].process.pid).children():
                with contextlib.suppress(psutil.Error):
                    if re.match(f"ray::.*{task}", title := " ".join(worker.cmdline()).strip()):
                        return node, title
        return None


def write_clauses(path: Path) -> Path:
    paragraph = (
        "to test line {0}\tgoal\nwe grew it for {0} days\tmethod\nit was taller ( fig. {0} ) .\tresult\n"
    )
    path.write_text("\n".join(paragraph.format(number) for number in range(60)))
    return path


def drill(scratch: Path, cluster: Drill, workspace: Workspace) -> None:
    encoder, blocks = write_encoder(scratch / "encoder"), 3 * ARTICLES

    cluster.run("jobs/ingest.py", write_articles(scratch / "articles", ARTICLES), task="Map")
    corpus = Corpus(workspace)
    found = [
        (b["article"], b["paragraph"]) for shard in corpus.shards for b in corpus.blocks(shard).to_pylist()
    ]
    assert len(found) == len(set(found)) == blocks
    print(f"  {blocks:,} blocks, each once")

    def checkpointed() -> bool:
        runs = (f"summarizer/{run}/unfinished/checkpoints" for run in workspace.names("summarizer"))
        return any("step-0000020" in workspace.names(run) for run in runs)

    training = ("--encoder", encoder, "--max-steps", STEPS, "--workers", 2, "--checkpoint-every", 10)
    cluster.run("jobs/train_summarizer.py", *training, task="RayTrainWorker", when=checkpointed)
    summary = workspace.require("summarizer")["summary"]
    assert f"{STEPS} steps" in summary
    print(f"  {summary}")

    tagging = ("--encoder", encoder, "--folds", FOLDS, "--compare", "none", "--max-epochs", 5)
    cluster.run(
        "jobs/train_tagger.py", write_clauses(scratch / "clauses.txt"), *tagging, task="RayTrainWorker"
    )
    print(workspace.require("tagger")["table"])

    cluster.run("jobs/build_index.py", task="embed")
    assert workspace.require("index")["library"]["blocks"] == blocks
    print(f"  {workspace.require('index')['summary']}")

    port = free_port()
    service = Job(
        cluster.dashboard, scratch / "serve.log", "litstack", "serve", "--port", port, "--max-replicas", 1
    )
    wait_until("it serves", lambda: "Serving on" in service.log.read_text() or not service.running())
    for pmid, _, claim in (work for works in WORKS.values() for work in works):
        review = httpx.post(
            f"http://127.0.0.1:{port}/v1/review", json={"sketch": f"- {claim}"}, timeout=120
        ).json()
        assert review["sections"][0]["statements"][0]["works"] == [f"pmid:{pmid}"]
    service.process.kill()
    print("served from S3: each of the nine claims is answered with its own work")


if __name__ == "__main__":
    s3_port = free_port()
    os.environ.update(
        AWS_ENDPOINT_URL=f"http://127.0.0.1:{s3_port}",
        AWS_ACCESS_KEY_ID="test",
        AWS_SECRET_ACCESS_KEY="test",
        AWS_DEFAULT_REGION="us-east-1",
        LITSTACK_WORKSPACE=f"s3://bucket/library?endpoint_override=127.0.0.1:{s3_port}&scheme=http&region=us-east-1",
    )
    with on_loopback(), tempfile.TemporaryDirectory() as folder, contextlib.ExitStack() as stack:
        logging.getLogger("werkzeug").setLevel(logging.ERROR)
        ThreadedMotoServer("127.0.0.1", s3_port, verbose=False).start()
        boto3.client("s3").create_bucket(Bucket="bucket")
        nodes = Drill(Path(folder))
        stack.callback(nodes.cluster.shutdown)
        drill(Path(folder), nodes, Workspace(os.environ["LITSTACK_WORKSPACE"]))
