"""The service on Ray Serve."""

import os
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx
import pytest
import yaml

from stack.cli import main
from stack.errors import ConfigError
from tests.library import article

CHECKOUT = Path(__file__).parents[2]


def test_it_is_ready_and_wants_its_token(service):
    assert service.get("/healthz").json() == {"replicas": {"summarizer": 1, "tagger": 1}}
    assert service.get("/v1/library", headers={"Authorization": ""}).status_code == 401


def test_a_full_queue_is_refused_with_retry_after(service):
    body = {"text": "The cells were lysed and the proteins were counted. " * 10}
    with ThreadPoolExecutor(80) as pool:
        responses = list(pool.map(lambda _: service.post("/v1/tag", json=body), range(80)))
    assert {response.status_code for response in responses} == {200, 429}
    assert all("retry-after" in response.headers for response in responses if response.status_code == 429)


def test_a_new_index_is_taken_up_with_no_failed_request(service, served, tmp_path):
    (tmp_path / "new.xml").write_text(article(2000, "rice"))
    statuses = set()

    def ask_until_it_is_served():
        for _ in range(1500):
            statuses.add(service.post("/v1/search", json={"text": "rice survives submergence"}).status_code)
            if service.get("/v1/library").json()["articles"] == 25:
                return True
            time.sleep(0.2)
        return False

    with ThreadPoolExecutor(1) as pool:
        taken_up = pool.submit(ask_until_it_is_served)
        main(["build", str(tmp_path / "new.xml"), "-w", served.uri])
    assert taken_up.result()
    assert statuses == {200}


def test_counts_and_latencies_reach_prometheus(service):
    import ray

    assert service.post("/v1/tag", json={"text": "Cells were lysed."}).status_code == 200
    url = f"http://127.0.0.1:{ray.nodes()[0]['MetricsExportPort']}/metrics"
    token = {"Authorization": f"Bearer {os.environ['RAY_AUTH_TOKEN']}"}
    wanted = {"ray_serve_num_http_requests_total", "ray_serve_http_request_latency_ms_sum"}
    for _ in range(40):  # they are exported every ten seconds
        lines = httpx.get(url, headers=token, timeout=60).raise_for_status().text.splitlines()
        if wanted <= (found := {line.partition("{")[0] for line in lines if 'route="/v1/tag"' in line}):
            break
        time.sleep(1)
    assert wanted <= found, [line for line in lines if "http_requests" in line]


def serve_configs():
    yield from (yaml.safe_load(path.read_text()) for path in sorted((CHECKOUT / "serve").glob("*.yaml")))
    manifest = next(yaml.safe_load_all((CHECKOUT / "infra/kuberay/service.yaml").read_text()))
    yield yaml.safe_load(manifest["spec"]["serveConfigV2"])


@pytest.mark.parametrize("config", list(serve_configs()))
def test_a_serve_config_has_only_known_keys_and_builds(config):
    from pkgutil import resolve_name

    from ray.serve import Application
    from ray.serve.schema import HTTPOptionsSchema, ServeApplicationSchema, ServeDeploySchema

    ServeDeploySchema.model_validate(config)  # which lets misspelt keys through
    (application,) = config["applications"]
    assert config.keys() <= ServeDeploySchema.model_fields.keys()
    assert config["http_options"].keys() <= HTTPOptionsSchema.model_fields.keys()
    assert application.keys() <= ServeApplicationSchema.model_fields.keys()
    build = resolve_name(application["import_path"])
    assert isinstance(build(application["args"]), Application)
    with pytest.raises(ConfigError, match="max_replicaz"):
        build(application["args"] | {"max_replicaz": 1})


def test_another_address_is_refused_without_a_token(litstack, monkeypatch):
    monkeypatch.delenv("LITSTACK_TOKEN", raising=False)
    code, _, errors = litstack("serve", "--host", "0.0.0.0")
    assert code == 1
    assert "Set LITSTACK_TOKEN" in errors
