"""`litstack review`."""

import json
import sys
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from stack.errors import InputError
from stack.index.commands import read_queries
from stack.index.config import Filters
from stack.options import config_options, configure, read_text, workspace_option
from stack.progress import progress_bar, say
from stack.review.config import ReviewConfig
from stack.review.exports import FORMATS, STYLES, Style, export
from stack.workspace import Workspace

if TYPE_CHECKING:
    from stack.review.results import Review


@click.command()
@click.argument("topic", required=False)
@click.option("--sketch", metavar="FILE", help="A draft in Markdown or plain text, or - for standard input.")
@click.option(
    "--batch", metavar="FILE", help='Topics as JSON Lines of {"query": TOPIC}. Writes a line for each.'
)
@workspace_option()
@click.option(
    "--format", "form", type=click.Choice(list(FORMATS)), help="[default: by -o's suffix, or markdown]"
)
@click.option(
    "--style", type=click.Choice(STYLES), default="numbered", show_default=True, help="Of citations."
)
@click.option(
    "-o",
    "--output",
    type=click.Path(dir_okay=False, writable=True, allow_dash=True),
    default="-",
    help="A file to write, instead of standard output.",
)
@config_options(ReviewConfig)
@config_options(Filters)
def review(
    topic: str | None,
    sketch: str | None,
    batch: str | None,
    workspace: Workspace,
    form: str | None,
    style: Style,
    output: str,
    **options: Any,
) -> None:
    """Write a review of a TOPIC or a sketch, with every statement quoted and cited."""
    from stack.review.sketch import Sketch, read_sketch

    if [topic, sketch, batch].count(None) != 2:
        raise click.UsageError("Give one of a TOPIC, --sketch FILE and --batch FILE.")
    if batch is not None and form:
        raise click.UsageError("--batch writes JSON Lines, and takes no --format.")
    config, filters = asdict(configure(ReviewConfig(), options)), configure(Filters(), options)
    form = _format(form, output)
    if batch is not None:
        queries = read_queries(batch)
    else:
        outline = read_sketch(read_text(sketch) if sketch is not None else topic or "")
    workspace.require("index")
    from stack.review.reviewer import Reviewer

    reviewer = Reviewer(workspace)
    if batch is None:
        written = reviewer.review(outline, filters, **config)
        content = export(written, form, style)
        with click.open_file(output, "wb") as file:
            file.write(content)
        if output != "-":
            for note in written.notes:
                say(note)
            say(
                f"wrote {sum(len(section.statements) for section in written.sections)} statements to {output}"
            )
        return
    with click.open_file(output, "w") as lines, progress_bar("review", len(queries), "topics") as bar:
        for query in queries:
            try:
                line = answer(reviewer.review(Sketch.topic(query), filters, **config))
            except InputError as error:  # the lines must stay in step with the queries
                line = {"works": [], "text": "", "error": str(error)}
            click.echo(json.dumps({"query": query} | line), lines)
            bar.update()


def answer(review: "Review") -> dict[str, Any]:
    """A review's prose, and the works that it cites."""
    statements = [s for section in review.sections for s in (*section.statements, *section.open_questions)]
    return {"works": [work.id for work in review.references], "text": " ".join(s.text for s in statements)}


def _format(form: str | None, output: str) -> str:
    """Settled before the slow part, so that a mistake costs no time."""
    if output != "-" and not Path(output).parent.is_dir():
        raise InputError(f"can't write {output}: there is no folder {Path(output).parent}. Make it first")
    by_suffix = [name for name, (suffix, _) in FORMATS.items() if output.lower().endswith(suffix)]
    if not form and output.lower().endswith((".pdf", ".doc", ".odt", ".rtf", ".xlsx")):
        raise InputError(
            f"can't write {Path(output).suffix} files. Write .docx, .tex or .csv, and convert that"
        )
    form = form or max(by_suffix, key=lambda name: len(FORMATS[name].suffix), default="markdown")
    if form == "docx" and output == "-" and sys.stdout.isatty():
        raise click.UsageError("A Word file can't be shown in a terminal. Add -o review.docx.")
    return form


COMMANDS = (review,)
