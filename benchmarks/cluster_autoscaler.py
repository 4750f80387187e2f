"""Ray's own autoscaler adds a node for an ingest job, and removes it afterwards.

The provider is Ray's fake multi-node one, so the nodes are processes on this machine.

    python -m benchmarks.cluster_autoscaler
"""

import json
import tempfile
from pathlib import Path

from benchmarks.local_cluster import Job, head, on_loopback, wait_until
from stack.workspace import Workspace
from tests.library import write_articles
from tests.ports import free_port


def launcher_config(address: str) -> dict:
    commands = ("initialization", "setup", "head_setup", "worker_setup", "head_start_ray", "worker_start_ray")
    return {
        "cluster_name": "drill",
        "max_workers": 1,
        "upscaling_speed": 1,
        "idle_timeout_minutes": 0.2,
        "provider": {
            "type": "fake_multinode",
            "gcs_address": address,
            "use_node_id_as_ip": True,
            "disable_node_updaters": True,
            "disable_launch_config_check": True,
        },
        "head_node_type": "ray.head.default",  # the name that this provider expects
        "available_node_types": {
            "ray.head.default": {"resources": {"CPU": 0}, "node_config": {}, "max_workers": 0},
            "cpu": {"resources": {"CPU": 2}, "node_config": {}, "min_workers": 0, "max_workers": 1},
        },
        "auth": {},
        "file_mounts": {},
        "cluster_synced_files": [],
    } | {f"{name}_commands": [] for name in commands}


def drill(scratch: Path) -> None:
    import ray

    def workers() -> int:
        return sum(node["Alive"] and "CPU" in node["Resources"] for node in ray.nodes())

    port = free_port()
    (scratch / "cluster.json").write_text(json.dumps(launcher_config(f"127.0.0.1:{port}")))
    options = ("--num-cpus=0", f"--autoscaling-config={scratch}/cluster.json")
    with (
        head(port, *options, RAY_FAKE_CLUSTER="1", AUTOSCALER_UPDATE_INTERVAL_S="1") as dashboard,
        ray.init(address=f"127.0.0.1:{port}", logging_level="ERROR", log_to_driver=False),
    ):
        print(f"before the job: {workers()} workers")
        ingest = ("jobs/ingest.py", write_articles(scratch / "articles"), "-w", scratch / "workspace")
        job = Job(dashboard, scratch / "job.log", *ingest, upload=True)
        waited = wait_until("a worker is added", lambda: workers() or not job.running())
        print(f"{waited:.0f} s after the submission: {workers()} workers")
        job.finish()
        print(f"the job ingested {Workspace(scratch / 'workspace').require('corpus')['summary']}")
        waited = wait_until("the worker is removed", lambda: not workers())
        print(f"{waited:.0f} s after the job: {workers()} workers")


if __name__ == "__main__":
    with on_loopback(), tempfile.TemporaryDirectory() as folder:
        drill(Path(folder))
