"""`litstack review`."""

import json
from dataclasses import asdict
from typing import IO, Any

import click

from stack.options import config_options, configure, read_text, workspace_option
from stack.review.config import ReviewConfig
from stack.workspace import Workspace


@click.command()
@click.argument("topic", required=False)
@click.option("--sketch", metavar="FILE", help="A draft, with a line for each point.")
@workspace_option()
@config_options(ReviewConfig)
@click.option("--format", "form", type=click.Choice(["markdown", "json"]), default="markdown")
@click.option("-o", "--output", type=click.File("w", encoding="utf-8", lazy=True), default="-")
def review(
    topic: str | None, sketch: str | None, workspace: Workspace, form: str, output: IO[str], **options: Any
) -> None:
    """Write a review of a TOPIC or a sketch."""
    if (topic is None) == (sketch is None):
        raise click.UsageError("Give either a TOPIC or --sketch FILE.")
    config = configure(ReviewConfig(), options)
    workspace.require("index")
    from stack.review.reviewer import Reviewer

    written = Reviewer(workspace).review(read_text(sketch) if sketch else topic or "", **asdict(config))
    click.echo(
        json.dumps(asdict(written), ensure_ascii=False) if form == "json" else written.markdown(), output
    )


COMMANDS = (review,)
