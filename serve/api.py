"""The HTTP routes. They know the models only as functions, so this module needs neither Ray nor PyTorch."""

from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import Any

from fastapi import APIRouter, Depends, FastAPI, HTTPException, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse, JSONResponse
from fastapi.security import HTTPBearer
from fastapi.staticfiles import StaticFiles
from fastapi_offline import FastAPIOffline

from serve.config import RETRY_AFTER_SECONDS
from serve.guard import Guard
from serve.schemas import ExportRequest, Health, Problem, ReviewRequest, SearchRequest, TagRequest
from stack.discourse import exports as tag_exports
from stack.discourse.results import Tagged
from stack.errors import LitstackError, WorkspaceError
from stack.index.results import Library, SearchResult
from stack.review import exports as review_exports
from stack.review.results import Review

PAGE = Path(__file__).parent / "page"
REFUSALS = {
    400: "The body can't be read.",
    401: "The token is missing or wrong.",
    403: "The service has no token, and the request isn't for 127.0.0.1.",
    409: "The workspace lacks an index or a model.",
    413: "The body is too large.",
    422: "A value is wrong or too long.",
    429: "The queue is full. See Retry-After.",
    503: "The model isn't running. See Retry-After.",
}

Ask = Callable[[Any], Awaitable[Any]]


def retry_later(status: int, cause: str) -> HTTPException:
    return HTTPException(status, f"{cause}. Try again shortly", {"Retry-After": str(RETRY_AFTER_SECONDS)})


def create_api(
    summarizer: Ask, tagger: Ask, replicas: Callable[[], dict[str, int]], token: bytes | None, open: bool
) -> FastAPI:
    api = FastAPIOffline(title="litstack", summary="Cited reviews and tagged experiments.", redoc_url=None)
    api.add_middleware(Guard, token=token, open=open)
    api.add_exception_handler(RequestValidationError, _refuse_invalid)
    api.add_exception_handler(LitstackError, _refuse_mendable)
    # Guard checks the token, before the body is read. The dependency gives /docs its "Authorize" button.
    v1 = APIRouter(
        prefix="/v1", responses=_documented(*REFUSALS), dependencies=[Depends(HTTPBearer(auto_error=False))]
    )

    @v1.post("/review", response_model=Review)
    async def review(request: ReviewRequest) -> Any:
        """Writes a review of a topic or a sketch. Any `format` but json comes as a file."""
        written = await summarizer(request)
        if request.format == "json":
            return written
        return await _file("review", review_exports, written, request.format, request.style)

    @v1.post("/export", response_class=Response)
    async def export(request: ExportRequest) -> Response:
        """Turns a review into a document, an evidence table or a bibliography."""
        return await _file("review", review_exports, request.review, request.format, request.style)

    @v1.post("/search")
    async def search(request: SearchRequest) -> SearchResult:
        """Finds the works that the library cites for a claim. Two empty lists mean no evidence."""
        return await summarizer(request)

    @v1.get("/library")
    async def library() -> Library:
        """The size and years of the library that is being served."""
        return await summarizer(None)

    @v1.post("/tag", response_model=Tagged)
    async def tag(request: TagRequest) -> Any:
        """Tags the clauses of a text or an article, and groups them into experiments."""
        tagged = await tagger(request)
        return (
            tagged if request.format == "json" else await _file("tags", tag_exports, tagged, request.format)
        )

    @api.get("/healthz", responses=_documented(503))
    def healthz() -> Health:
        """Ready when each model has a running replica."""
        running = replicas()
        if down := [name for name, count in running.items() if not count]:
            raise retry_later(503, f"the {' and the '.join(down)} has no running replica")
        return Health(replicas=running)

    @api.get("/", include_in_schema=False)
    def page() -> FileResponse:
        policy = "default-src 'self'; frame-ancestors 'none'"
        return FileResponse(PAGE / "index.html", headers={"Content-Security-Policy": policy})

    api.include_router(v1)
    api.mount("/page", StaticFiles(directory=PAGE))
    return api


async def _file(name: str, exports: Any, result: Any, format: str, *options: str) -> Response:
    suffix, media_type = exports.FORMATS[format]
    content = await run_in_threadpool(exports.export, result, format, *options)
    return Response(
        content, 200, {"Content-Disposition": f'attachment; filename="{name}{suffix}"'}, media_type
    )


def _documented(*statuses: int) -> dict[int | str, dict[str, Any]]:
    return {status: {"model": Problem, "description": REFUSALS[status]} for status in statuses}


def _refuse_invalid(_request: Request, error: Any) -> Response:
    """FastAPI's own answer would send the whole input back."""
    causes = (f"{'.'.join(map(str, e['loc'][1:])) or 'body'}: {e['msg']}" for e in error.errors()[:3])
    return _problem(422, "; ".join(causes))


def _refuse_mendable(_request: Request, error: Exception) -> Response:
    return _problem(409 if isinstance(error, WorkspaceError) else 422, str(error))


def _problem(status: int, detail: str) -> Response:
    return JSONResponse({"detail": detail[:1000].encode(errors="replace").decode()}, status)
