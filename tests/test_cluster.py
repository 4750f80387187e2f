import os
import signal
import subprocess
import sys
from ipaddress import ip_address

import psutil
import pytest

from stack.cluster import LOOPBACK, ray_session
from stack.errors import InputError

EMBEDDED = """
import os, signal, time
from stack.cluster import ray_session
signal.signal(signal.SIGINT, signal.default_int_handler)  # a shell's background job starts with it ignored
with ray_session():
    import ray
    print(ray.get(ray.remote(lambda: os.environ["HOME"]).remote()), flush=True)
    time.sleep(300)
"""


def test_an_embedded_ray_stays_on_loopback_and_stops_on_ctrl_c(tmp_path):
    plain = {name: value for name, value in os.environ.items() if name not in LOOPBACK}
    driver = psutil.Popen([sys.executable, "-c", EMBEDDED], env=plain, stdout=subprocess.PIPE, text=True)
    try:
        assert driver.stdout.readline().strip() == os.environ["HOME"]
        family = [driver, *driver.children(recursive=True)]
        sockets = [c for c in psutil.net_connections("tcp") if c.pid in {process.pid for process in family}]
        addresses = {
            ip_address(end.ip.removeprefix("::ffff:")) for c in sockets for end in (c.laddr, c.raddr) if end
        }
        assert addresses
        assert all(address.is_loopback for address in addresses), addresses
        (gcs,) = (process for process in family if process.name() == "gcs_server")
        assert os.path.exists(f"{gcs.environ()['HOME']}/ray_bootstrap_config.yaml")  # noqa: PTH110
    finally:
        driver.send_signal(signal.SIGINT)
    _, left = psutil.wait_procs(family, timeout=60)
    assert [process for process in left if process.status() != psutil.STATUS_ZOMBIE] == []


def test_a_workers_own_error_comes_back_unwrapped(cluster):
    import ray.data

    def refuse(_row):
        raise InputError("one line")

    with pytest.raises(InputError) as raised, ray_session():
        ray.data.from_items([1]).map(refuse).take_all()
    assert str(raised.value) == "one line"


def test_a_jobs_address_is_refused_with_the_cure(litstack, monkeypatch, articles, tmp_path):
    monkeypatch.setenv("RAY_ADDRESS", "http://127.0.0.1:8265")
    code, _, errors = litstack("ingest", articles, "-w", tmp_path)
    assert code == 1
    assert "ray job submit" in errors


def test_a_workspace_in_rays_uploaded_copy_is_refused(litstack, monkeypatch, articles, tmp_path):
    uploaded = tmp_path / "runtime_resources" / "working_dir_files" / "_ray_pkg_1"
    uploaded.mkdir(parents=True)
    monkeypatch.chdir(uploaded)
    code, _, errors = litstack("ingest", articles, "-w", "crops")
    assert code == 1
    assert "Give an absolute path" in errors
    assert list(uploaded.iterdir()) == []
