"""The Ray Serve application: an ingress, and a deployment for each model, which batch and scale apart."""

import asyncio
import contextlib
import dataclasses
import functools
import logging
import os
from collections.abc import Iterator
from typing import Any

from fastapi import FastAPI
from pydantic import TypeAdapter, ValidationError
from ray import serve
from ray.exceptions import RayActorError
from ray.serve.exceptions import BackPressureError, DeploymentUnavailableError
from ray.serve.handle import DeploymentHandle

from serve.answers import Answers, LibraryAnswers, TaggerAnswers
from serve.api import create_api, retry_later
from serve.config import RETRY_AFTER_SECONDS, ServeConfig, token_digest
from stack.cluster import resources
from stack.errors import ConfigError
from stack.workspace import Workspace

NAME = "litstack"
BATCH = 8
MODELS: dict[str, type[Answers]] = {"summarizer": LibraryAnswers, "tagger": TaggerAnswers}

logger = logging.getLogger("ray.serve")


class Model:
    """A replica. It is running, and so counts for /healthz, only once its model is loaded."""

    def __init__(self, answers: type[Answers], workspace: Workspace | None, refresh_seconds: float) -> None:
        self.answers = answers(workspace)
        self.answers.refresh()
        self.watcher = asyncio.create_task(self._watch(refresh_seconds))

    @serve.batch(max_batch_size=BATCH, batch_wait_timeout_s=0.002)
    async def __call__(self, requests: list[Any]) -> list[Any]:
        return await asyncio.to_thread(self.answers.answer_all, requests)

    async def _watch(self, seconds: float) -> None:
        while True:
            await asyncio.sleep(seconds)
            try:
                await asyncio.to_thread(self.answers.refresh)
            except Exception:
                logger.exception("can't open what was just published; the earlier one goes on serving")


@serve.ingress()
class Ingress:
    def __init__(self, models: dict[str, DeploymentHandle], token: bytes | None, open: bool) -> None:
        ask = {name: functools.partial(_ask, name, handle) for name, handle in models.items()}
        replicas = functools.partial(_replicas, serve.get_replica_context().app_name)
        self.api = create_api(ask["summarizer"], ask["tagger"], replicas, token, open)

    def __serve_build_asgi_app__(self) -> FastAPI:
        return self.api


async def _ask(name: str, model: DeploymentHandle, request: Any) -> Any:
    try:
        answer = await model.remote(request)
    except BackPressureError:
        raise retry_later(429, f"the {name}'s queue is full") from None
    except (RayActorError, DeploymentUnavailableError):
        raise retry_later(503, f"the {name}'s replica stopped") from None
    if isinstance(answer, Exception):
        raise answer
    return answer


def _replicas(application: str) -> dict[str, int]:
    deployments: dict[str, Any] = serve.status().applications[application].deployments
    return {name: deployments[name].replica_states.get("RUNNING", 0) for name in MODELS}


def application(workspace: Workspace | None, config: ServeConfig) -> serve.Application:
    cpus = config.cpus
    if cpus is None:
        cpus = max(resources()[0], 1) / (len(MODELS) * config.max_replicas)
        cpus = int(cpus) or cpus  # Ray takes fractions only below one
    scaling = {"min_replicas": 1, "upscale_delay_s": 5, "downscale_delay_s": config.idle_seconds}
    scaling |= {"metrics_interval_s": 2, "look_back_period_s": 10, "max_replicas": config.max_replicas}
    models = {
        name: serve.deployment(
            Model,
            name=name,
            ray_actor_options={"num_cpus": cpus, "num_gpus": config.gpus},
            autoscaling_config=scaling | {"target_ongoing_requests": 2 * BATCH},
            max_ongoing_requests=2 * BATCH,  # one batch runs while the next one fills
            max_queued_requests=config.max_queue,
        ).bind(answers, workspace, config.refresh_seconds)
        for name, answers in MODELS.items()
    }
    # The ingress has room for all that the models hold, so that their refusals, which say more, come first.
    room = len(MODELS) * (2 * BATCH * config.max_replicas + config.max_queue) + 16
    return serve.deployment(
        Ingress,
        name="ingress",
        ray_actor_options={"num_cpus": 0},
        max_ongoing_requests=room,
        max_queued_requests=room,
        backpressure_config={"status_code": 429, "retry_after_s": RETRY_AFTER_SECONDS},
    ).bind(models, token_digest(), config.open)


def build(args: dict[str, Any]) -> serve.Application:
    """What Serve configs import. The arguments are `workspace` and the fields of ServeConfig."""
    options = dict(args)
    location = options.pop("workspace", os.environ.get("LITSTACK_WORKSPACE"))
    known = [field.name for field in dataclasses.fields(ServeConfig)]
    if unknown := options.keys() - known:
        raise ConfigError(f"no such argument: {', '.join(unknown)}. There are workspace, {', '.join(known)}")
    try:
        config = TypeAdapter(ServeConfig).validate_python(options)
    except ValidationError as error:
        raise ConfigError(" ".join(str(error).split())) from None
    return application(Workspace(location) if location else None, config)


@contextlib.contextmanager
def running(workspace: Workspace | None, config: ServeConfig, host: str, port: int) -> Iterator[None]:
    """Serves for the length of the block, which is entered when both models are ready."""
    serve.start(http_options={"host": host, "port": port, "request_timeout_s": 300})
    try:
        serve.run(application(workspace, config), name=NAME)
        yield
    finally:
        serve.delete(NAME)
        if not serve.status().applications:  # a joined cluster may serve other applications
            serve.shutdown()
