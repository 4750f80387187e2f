"""Ray starts slowly, so the tests share one, and one built workspace."""

import contextlib
import os
import shutil
from pathlib import Path

import httpx
import pytest

from stack.cli import main
from stack.cluster import LOOPBACK, ray_session
from stack.workspace import Workspace
from tests import library
from tests.ports import free_port

os.environ.update(LOOPBACK, AWS_EC2_METADATA_DISABLED="true")  # before a test module imports Ray
os.environ.setdefault("OMP_NUM_THREADS", "1")
for name in ("RAY_ADDRESS", "LITSTACK_WORKSPACE"):
    os.environ.pop(name, None)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Under `--dist loadgroup`, one process has Ray, and a second runs the other tests while Ray waits."""
    for item in items:
        item.add_marker(pytest.mark.xdist_group("ray" if "cluster" in item.fixturenames else "plain"))


@pytest.fixture(scope="session")
def cluster():
    with ray_session():
        yield


@pytest.fixture(scope="session")
def shared_data():
    """Third-party data beside the checkout. Tests that need it are skipped without it."""
    folder = Path(__file__).resolve().parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("needs ../shared/data")
    return folder


@pytest.fixture(scope="session")
def tiny_encoder(tmp_path_factory):
    return str(library.write_encoder(tmp_path_factory.mktemp("encoder")))


@pytest.fixture(scope="session")
def articles(tmp_path_factory):
    return library.write_articles(tmp_path_factory.mktemp("articles"))


@pytest.fixture(scope="session")
def built(cluster, articles, tiny_encoder, tmp_path_factory):
    """The made-up library after `litstack build`. Copy it before you change it."""
    folder = tmp_path_factory.mktemp("built")
    options = ["--encoder", tiny_encoder, "--max-steps", "30", "--workers", "1"]
    main(["build", str(articles), "-w", str(folder), *options])
    return Workspace(folder)


@pytest.fixture(scope="session")
def served(built, tmp_path_factory):
    """The copy of `built` that the service reads."""
    return Workspace(shutil.copytree(built.root, tmp_path_factory.mktemp("served") / "workspace"))


@pytest.fixture(scope="session")
def service(served):
    """A client of the real service on Ray Serve, with its token."""
    from serve.app import running
    from serve.config import ServeConfig

    port = free_port()
    config = ServeConfig(
        cpus=0, max_replicas=1, max_queue=4, refresh_seconds=0.5
    )  # later tests need the CPUs
    with contextlib.ExitStack() as stack:
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("LITSTACK_TOKEN", "secret")
            stack.enter_context(running(served, config, "127.0.0.1", port))
        options = {"headers": {"Authorization": "Bearer secret"}, "timeout": 120}
        yield stack.enter_context(httpx.Client(base_url=f"http://127.0.0.1:{port}", **options))


@pytest.fixture
def litstack(capsys):
    """Runs a command in this process, and returns (exit code, standard output, standard error)."""

    def run(*arguments):
        capsys.readouterr()
        try:
            main([str(argument) for argument in arguments])
        except SystemExit as exit:
            return exit.code, *capsys.readouterr()
        return 0, *capsys.readouterr()

    return run


@pytest.fixture(scope="session")
def s3():
    """A moto server with a bucket. Returns a function from a key to a URI that any process can open."""
    import boto3
    from moto.server import ThreadedMotoServer

    address = f"127.0.0.1:{free_port()}"
    server = ThreadedMotoServer("127.0.0.1", int(address.split(":")[1]), verbose=False)
    server.start()
    keys = {"aws_access_key_id": "test", "aws_secret_access_key": "test", "region_name": "us-east-1"}
    boto3.client("s3", endpoint_url=f"http://{address}", **keys).create_bucket(Bucket="bucket")
    yield lambda key: f"s3://test:test@bucket/{key}?endpoint_override={address}&scheme=http&region=us-east-1"
    server.stop()
