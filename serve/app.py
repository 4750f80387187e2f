"""The Ray Serve application."""

import threading
from typing import Literal

from fastapi import FastAPI, HTTPException
from pydantic import BaseModel
from ray import serve

from stack.errors import LitstackError
from stack.progress import say
from stack.review.reviewer import Review, Reviewer
from stack.workspace import Workspace

api = FastAPI(title="litstack")


class ReviewRequest(BaseModel):
    sketch: str
    mode: Literal["cited", "generated"] = "cited"


@serve.deployment(ray_actor_options={"num_cpus": 0})
@serve.ingress(api)
class Service:
    def __init__(self, workspace: Workspace) -> None:
        self.reviewer = Reviewer(workspace)

    @api.post("/v1/review")
    def review(self, request: ReviewRequest) -> Review:
        try:
            return self.reviewer.review(request.sketch, mode=request.mode)
        except LitstackError as error:
            raise HTTPException(422, str(error)) from None


def start(workspace: Workspace, port: int) -> None:
    serve.start(http_options={"host": "127.0.0.1", "port": port})
    serve.run(Service.bind(workspace))  # type: ignore[attr-defined]


def run(workspace: Workspace, port: int) -> None:
    start(workspace, port)
    say(f"serving on http://127.0.0.1:{port}")
    threading.Event().wait()
