"""What a replica does with a batch of requests. Models are imported late, to keep the ingress small."""

import contextlib
import logging
import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Any

from serve.schemas import ReviewRequest, SearchRequest, TagRequest
from stack.discourse.inputs import Input, clauses_input, jats_input, text_input
from stack.errors import LitstackError, WorkspaceError
from stack.index.config import Filters
from stack.review.config import ReviewConfig
from stack.workspace import Stage, Workspace

logger = logging.getLogger("ray.serve")


class Answers(ABC):
    """Holds the model of what a stage last published. A batch finishes on the model that it began with."""

    stage: Stage

    def __init__(self, workspace: Workspace | None) -> None:
        self.workspace = workspace
        self.model: Any = None
        self._serial: int | None = None

    def refresh(self) -> None:
        """Loads what is new beside the old, and only then swaps them."""
        manifest = None
        if self.workspace and self.workspace.exists("workspace.json"):
            manifest = self.workspace.manifest(self.stage)
        serial = manifest["serial"] if manifest else 0
        if serial != self._serial:
            self.model, self._serial = self._load(self.workspace if manifest else None), serial

    @abstractmethod
    def _load(self, workspace: Workspace | None) -> Any: ...

    @abstractmethod
    def answer_all(self, requests: Sequence[Any]) -> list[Any]:
        """For each request its result or its exception, so that a bad one fails alone."""


class LibraryAnswers(Answers):
    """Reviews and searches. A request of None asks for the library's size."""

    stage = "index"

    def _load(self, workspace: Workspace | None) -> Any:
        if workspace is None:
            return None
        from stack.review.reviewer import Reviewer

        reviewer = Reviewer(workspace)
        reviewer.load()
        return reviewer

    def answer_all(self, requests: Sequence[ReviewRequest | SearchRequest | None]) -> list[Any]:
        if (reviewer := self.model) is None:
            missing = (
                "the service has no index yet. Its operator can run: litstack build ARTICLES -w WORKSPACE"
            )
            return [WorkspaceError(missing) for _ in requests]
        with contextlib.suppress(Exception):  # the request at fault meets the same error again, alone
            reviewer.searcher.prefetch(
                [request.text for request in requests if isinstance(request, SearchRequest)]
            )
        return [_attempt(self._answer, reviewer, request) for request in requests]

    @staticmethod
    def _answer(reviewer: Any, request: ReviewRequest | SearchRequest | None) -> Any:
        if request is None:
            return reviewer.searcher.library
        filters = Filters(**request.given(Filters))
        if isinstance(request, SearchRequest):
            return reviewer.searcher.search(request.text, filters, request.limit)
        return reviewer.review(request.sketch, filters, **request.given(ReviewConfig))


class TaggerAnswers(Answers):
    stage = "tagger"

    def _load(self, workspace: Workspace | None) -> Any:
        from stack.discourse.tagger import Tagger

        return Tagger(workspace)

    def answer_all(self, requests: Sequence[TagRequest]) -> list[Any]:
        tagger, inputs = self.model, [_attempt(_input, request) for request in requests]
        usable = [one for one in inputs if isinstance(one, Input)]
        tagged = _attempt(tagger.tag_many, usable)
        if isinstance(tagged, Exception):
            tagged = [_attempt(lambda one: tagger.tag_many([one])[0], one) for one in usable]
        results = iter(tagged)
        return [next(results) if isinstance(one, Input) else one for one in inputs]


def _input(request: TagRequest) -> Input:
    if request.jats is not None:
        # JSON has decoded it already, so the encoding that it declares no longer holds.
        xml = re.sub(r"^[\s\ufeff]*<\?xml\s[^>]*>", "", request.jats)
        return jats_input(xml.encode(), request.section)
    return text_input(request.text) if request.text is not None else clauses_input(request.clauses or [])


def _attempt(function: Callable[..., Any], *arguments: Any) -> Any:
    try:
        return function(*arguments)
    except LitstackError as error:
        return error
    except Exception as error:
        logger.exception("a request failed")
        return RuntimeError(repr(error))  # the original might not survive pickling
