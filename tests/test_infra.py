"""The files in infra/, against the schemas of the tools that read them."""

import copy
import gzip
import json
import re
from importlib.resources import files
from pathlib import Path

import jsonschema
import pytest
import yaml

CHECKOUT = Path(__file__).parents[1]
LAUNCHERS = ["aws.yaml", "gcp.yaml"]
MANIFESTS = ["kuberay/job.yaml", "kuberay/service.yaml"]


def documents(name):
    return list(yaml.safe_load_all((CHECKOUT / "infra" / name).read_text()))


def closed(schema):
    """The schema, refusing keys that it doesn't list. Kubernetes would drop them without a word."""
    if isinstance(schema, list):
        return [closed(part) for part in schema]
    if not isinstance(schema, dict):
        return schema
    result = {key: closed(part) for key, part in schema.items()}
    if schema.get("type") == "object" and "properties" in schema:
        result["additionalProperties"] = False
    return result


@pytest.fixture(scope="module")
def launcher_schema():
    return closed(json.loads((files("ray") / "autoscaler" / "ray-schema.json").read_text()))


@pytest.fixture(scope="module", params=MANIFESTS)
def manifest_and_schema(request, shared_data):
    manifest = documents(request.param)[0]
    with gzip.open(shared_data / "kuberay" / f"ray.io_{manifest['kind'].lower()}s.yaml.gz") as file:
        versions = yaml.load(file, yaml.CSafeLoader)["spec"]["versions"]
    (version,) = (v for v in versions if f"ray.io/{v['name']}" == manifest["apiVersion"])
    return manifest, jsonschema.Draft4Validator(closed(version["schema"]["openAPIV3Schema"]))


def cluster_of(manifest):
    return manifest["spec"].get("rayClusterSpec") or manifest["spec"]["rayClusterConfig"]


@pytest.mark.parametrize("name", LAUNCHERS)
def test_a_launcher_config_fits_rays_schema_and_a_misspelt_key_does_not(name, launcher_schema):
    (config,) = documents(name)
    jsonschema.validate(config, launcher_schema)
    config["provider"]["regoin"] = config["provider"].pop("region")
    with pytest.raises(jsonschema.ValidationError, match="regoin"):
        jsonschema.validate(config, launcher_schema)


def test_a_manifest_fits_kuberays_schema_and_a_misspelt_key_does_not(manifest_and_schema):
    manifest, validator = manifest_and_schema
    validator.validate(manifest)
    misspelt = copy.deepcopy(manifest)
    cluster_of(misspelt)["workerGroupSpecs"][0]["template"]["spec"]["containers"][0]["resorces"] = {}
    with pytest.raises(jsonschema.ValidationError, match="resorces"):
        validator.validate(misspelt)


@pytest.mark.parametrize("name", LAUNCHERS)
def test_the_head_does_no_work_and_workers_scale_from_zero(name):
    (config,) = documents(name)
    nodes = config["available_node_types"]
    assert nodes.pop(config["head_node_type"])["resources"] == {"CPU": 0}
    assert {node["min_workers"] for node in nodes.values()} == {0}
    assert sum(node["max_workers"] for node in nodes.values()) <= config["max_workers"]


@pytest.mark.parametrize("name", MANIFESTS)
def test_a_manifest_names_the_pinned_ray_and_asks_for_a_token(name):
    cluster = cluster_of(documents(name)[0])
    assert f"\nray=={cluster['rayVersion']}\n" in (CHECKOUT / "constraints.txt").read_text()
    assert cluster["authOptions"] == {"mode": "token"}


def test_the_image_copies_only_what_exists_and_is_not_ignored():
    copied = re.findall(r"^COPY (.+) \S+$", (CHECKOUT / "infra" / "Dockerfile").read_text(), re.MULTILINE)
    kept = (CHECKOUT / "infra" / "Dockerfile.dockerignore").read_text().split()
    assert "jobs" in copied
    for name in " ".join(copied).split():
        assert (CHECKOUT / name).exists()
        assert f"!{name}" in kept


def worker_types(name):
    """Each kind of worker node's resources and greatest number, and the nodes' LITSTACK_ variables."""
    config = documents(name)[0]
    if name in LAUNCHERS:
        nodes = [node for key, node in config["available_node_types"].items() if key != "head"]
        variables = re.findall(r"--env (\w+)=(\S+)", " ".join(config["docker"]["run_options"]))
        return [(node["resources"], node["max_workers"]) for node in nodes], dict(variables)
    kinds = []
    for group in cluster_of(config)["workerGroupSpecs"]:
        (container,) = group["template"]["spec"]["containers"]
        limits = container["resources"]["limits"]
        resources = {"CPU": int(limits["cpu"]), "GPU": int(limits.get("nvidia.com/gpu", 0))}
        kinds.append((resources, group["maxReplicas"]))
    return kinds, {variable["name"]: variable.get("value") for variable in container["env"]}


def room(kinds, wanted):
    """How many workers that each want these resources fit on the nodes."""
    wanted = {name: amount for name, amount in wanted.items() if amount}
    return sum(most * min(has.get(name, 0) // wanted[name] for name in wanted) for has, most in kinds)


@pytest.mark.parametrize("name", [*LAUNCHERS, "kuberay/job.yaml"])
@pytest.mark.parametrize("is_grown", [False, True])
def test_what_each_job_asks_for_fits_the_node_types(name, is_grown, monkeypatch):
    from stack.discourse import config as tagger_config
    from stack.discourse import train as tagger
    from stack.summarizer import train as summarizer
    from stack.summarizer.commands import train_config

    kinds, variables = worker_types(name)
    for variable, value in (variables | {"RAY_ADDRESS": "auto"}).items():
        monkeypatch.setenv(variable, value)
    up = [is_grown * int(room(kinds, {resource: 1})) for resource in ("CPU", "GPU")]
    config = train_config(variables["LITSTACK_PRESET"])
    training = summarizer.scaling_of(config, *up)
    assert training.use_gpu
    assert "biobert" in config.encoder
    folds = [tagger.scaling_of(preset(), 26, *up) for preset in tagger_config.PRESETS.values()]
    for scaling in (training, *folds):
        wanted = {"GPU": int(scaling.use_gpu)} | (scaling.resources_per_worker or {})
        assert room(kinds, wanted) >= scaling.num_workers
    assert room(kinds, {"GPU": 1}) >= int(variables["LITSTACK_GPUS"])  # index and tag-corpus, one an actor
    assert room(kinds, {"GPU": 5}) == 0


def test_the_services_replicas_fit_its_nodes():
    serving = yaml.safe_load(documents("kuberay/service.yaml")[0]["spec"]["serveConfigV2"])
    (arguments,) = (application["args"] for application in serving["applications"])
    kinds, _ = worker_types("kuberay/service.yaml")
    assert room(kinds, {"CPU": arguments["cpus"]}) >= 2 * arguments["max_replicas"]
