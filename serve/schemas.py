"""The bodies of requests. Their options are derived from the configs, as the command line's are."""

import dataclasses
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, create_model, model_validator

from stack.config import Config
from stack.discourse.exports import FormatName as TagFormat
from stack.index.config import MAX_QUERY_CHARACTERS, Filters
from stack.review.config import MAX_SKETCH_CHARACTERS, ReviewConfig
from stack.review.exports import FormatName as ReviewFormat
from stack.review.exports import Style
from stack.review.results import Review

MAX_TEXT = 500_000


class Body(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    def given(self, config: type[Config]) -> dict[str, Any]:
        """The values of this body's options that belong to a config."""
        return {field.name: getattr(self, field.name) for field in dataclasses.fields(config)}


def _options(*configs: type[Config]) -> Any:
    fields: dict[str, Any] = {
        f.name: (
            f.type,
            Field(f.default, description=f.metadata["help"], ge=f.metadata["least"], le=f.metadata["most"]),
        )
        for config in configs
        for f in dataclasses.fields(config)
    }
    return create_model("Options", __base__=Body, **fields)


def _examples(*bodies: Any) -> ConfigDict:
    return ConfigDict(json_schema_extra={"examples": list(bodies)})


_SearchOptions: Any = _options(Filters)
_ReviewOptions: Any = _options(ReviewConfig, Filters)


class SearchRequest(_SearchOptions):
    model_config = _examples({"text": "Bed nets reduce malaria transmission", "from_year": 2005})

    text: str = Field(
        max_length=MAX_QUERY_CHARACTERS, description="A claim. None of it is read as search syntax."
    )
    limit: int = Field(10, ge=1, le=100, description="The most works, and the most first-hand articles.")


class ReviewRequest(_ReviewOptions):
    model_config = _examples({"sketch": "# Malaria control\n- Bed nets reduce transmission", "mode": "cited"})

    sketch: str = Field(
        max_length=MAX_SKETCH_CHARACTERS, description="A topic, or a draft in Markdown or plain text."
    )
    format: ReviewFormat = "json"
    style: Style = "numbered"


class ExportRequest(Body):
    review: Review = Field(description="What /v1/review answered, edited or not.")
    format: ReviewFormat = "markdown"
    style: Style = "numbered"


class TagRequest(Body):
    model_config = _examples(
        {"text": "To test whether Akt binds Bad, we mixed them. They formed a complex (Fig. 2A)."},
        {"clauses": [["To test whether Akt binds Bad,", "we mixed the two proteins."]]},
    )

    text: Annotated[str, Field(max_length=MAX_TEXT)] | None = Field(None, description="Plain text.")
    clauses: list[list[str]] | None = Field(None, description="For each paragraph, its clauses.")
    jats: str | None = Field(None, description="An article's XML.")
    section: str | None = Field(None, max_length=200, description="The part of `jats`; Results by default.")
    format: Literal["json"] | TagFormat = "json"

    @model_validator(mode="after")
    def _has_one_input(self) -> Self:
        if [self.text, self.clauses, self.jats].count(None) != 2:
            raise ValueError("give exactly one of text, clauses and jats")
        if self.section is not None and self.jats is None:
            raise ValueError("section applies only to jats")
        if sum(len(clause) + 1 for paragraph in self.clauses or () for clause in paragraph) > MAX_TEXT:
            raise ValueError(f"the clauses have over {MAX_TEXT:,} characters. Send fewer")
        return self


class Problem(BaseModel):
    detail: str = Field(description="The cause, and the cure.")


class Health(BaseModel):
    replicas: dict[str, int] = Field(description="Each model's running replicas.")
