"""`litstack tag`, `train-tagger` and `tag-corpus`."""

import os
import re
import sys
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import click

from stack.cluster import ray_session
from stack.discourse.config import PRESETS, TaggerConfig
from stack.discourse.exports import FORMATS, render
from stack.discourse.labelled import read_labelled
from stack.errors import InputError
from stack.options import config_options, configure, read_text, verbose_option, workspace_option
from stack.progress import say
from stack.workspace import Workspace

if TYPE_CHECKING:
    from stack.discourse.inputs import Input

JATS_NAME = re.compile(r"\.(n?xml|tar|tgz|zip|gz|xz|bz2)$", re.IGNORECASE)
JATS_START = re.compile(r"\s*<(\?xml|!DOCTYPE|!--|article\b|pmc-articleset)")

section_option = click.option(
    "--section",
    metavar="TITLE",
    help="For JATS: part of a section's title, or `all`.  [default: the Results, else the body]",
)


@click.command()
@click.argument("files", nargs=-1, required=True, type=click.Path(exists=True, allow_dash=True))
@click.option("--clauses", is_flag=True, help="Read one clause a line, with a blank line between paragraphs.")
@section_option
@click.option(
    "--format", "form", type=click.Choice(list(FORMATS)), help="[default: by the suffix of -o, else text]"
)
@click.option("-o", "--output", type=click.Path(dir_okay=False), help="Write to this file.")
@click.option(
    "--splitter",
    type=click.Choice(["model", "stanza"]),
    default="model",
    show_default=True,
    help="What finds the clauses: the tagger itself, or a Stanza constituency parse.",
)
@workspace_option(required=False)
def tag(
    files: tuple[str, ...],
    clauses: bool,
    section: str | None,
    form: str | None,
    output: str | None,
    splitter: Literal["model", "stanza"],
    workspace: Workspace | None,
) -> None:
    """Tag the clauses of text or JATS FILES, and group them into experiments. `-` is standard input."""
    if output and Path(output).exists() and any(Path(output).samefile(f) for f in files if f != "-"):
        raise InputError(f"{output} is also an input. Give -o another name")
    if output and not Path(output).parent.is_dir():
        raise InputError(f"there is no folder {Path(output).parent}. Create it, or give -o another place")
    form = form or _format_of(output or "")
    inputs = _read_inputs(files, clauses, section)
    from stack.discourse.tagger import Tagger

    tagger = Tagger(workspace, splitter)
    results = (tagger.tag_many([one])[0] for one in inputs)
    colour = not output and sys.stdout.isatty() and not os.environ.get("NO_COLOR")
    pieces = (piece.encode(errors="replace") for piece in render(results, form, colour))
    if output:
        Path(output).write_bytes(b"".join(pieces))
    else:
        for piece in pieces:
            click.echo(piece, nl=False)


@click.command("train-tagger")
@click.argument("files", nargs=-1, required=True, type=click.Path(exists=True, dir_okay=False))
@click.option(
    "--test", type=click.Path(exists=True, dir_okay=False), help="Score the final model on this file."
)
@workspace_option()
@click.option(
    "--preset",
    type=click.Choice(list(PRESETS)),
    default="small",
    envvar="LITSTACK_TAGGER_PRESET",
    show_default=True,
    show_envvar=True,
    help="The settings that options then change.",
)
@config_options(TaggerConfig)
@verbose_option
def train_tagger(
    files: tuple[str, ...], test: str | None, workspace: Workspace, preset: str, verbose: bool, **options: Any
) -> None:
    """Cross-validate on the labelled clauses in FILES, then train the workspace's tagger on them all."""
    config = _anchored(configure(PRESETS[preset](), options))
    paragraphs = [paragraph for file in files for paragraph in read_labelled(file)]
    held_out = read_labelled(test) if test else []
    distinct = {paragraph.clauses for paragraph in paragraphs}
    if len(distinct) < max(2, 2 * config.folds):
        raise InputError(
            f"{len(distinct)} different paragraphs are too few for --folds {config.folds}. "
            "Label more, or give --folds 0; a blank line parts two paragraphs"
        )
    if seen := sum(paragraph.clauses in distinct for paragraph in held_out):
        say(f"warning: {seen} of the {len(held_out)} test paragraphs are also trained on")
    with ray_session(verbose, workspace):
        from stack.discourse.train import train

        manifest = train(config, paragraphs, held_out, workspace)
    click.echo(manifest["table"], nl=False)
    say(f"tagger: {manifest['summary']}")
    say(f"Scores by label, confusions and the plot of positions: {workspace.path(manifest['report'])}")


@click.command("tag-corpus")
@click.argument("sources", nargs=-1, required=True)
@click.option("--to", required=True, metavar="FOLDER", help="A folder or an object-store URI for the tables.")
@section_option
@click.option(
    "--gpus",
    type=click.IntRange(0),
    envvar="LITSTACK_GPUS",
    show_envvar=True,
    help="GPUs to ask for.  [default: those that the cluster has now]",
)
@workspace_option(required=False)
@verbose_option
def tag_corpus(
    sources: tuple[str, ...],
    to: str,
    section: str | None,
    gpus: int | None,
    workspace: Workspace | None,
    verbose: bool,
) -> None:
    """Tag every article in SOURCES on Ray, into Parquet tables of clauses and experiments."""
    from stack.corpus.sources import locate

    places = [locate(source) for source in sources]
    with ray_session(verbose, to):
        from stack.discourse.tag_corpus import tag_corpus

        counts = tag_corpus(places, Workspace(to), workspace, section, gpus)
    say(
        "tagged {articles:,} articles: {clauses:,} clauses, {experiments:,} experiments, "
        "{set_aside:,} files set aside".format_map(counts)
    )
    if not counts["articles"]:
        raise InputError(f"no article could be tagged. The reasons are in {to}/set_aside")


COMMANDS = (tag, train_tagger, tag_corpus)


def _format_of(name: str) -> str:
    fitting = [form for form in FORMATS if name.lower().endswith(FORMATS[form].suffix)]
    return max(fitting, key=lambda form: len(FORMATS[form].suffix), default="text")


def _read_inputs(files: Sequence[str], clauses: bool, section: str | None) -> list["Input"]:
    """All of them, before the model loads. Of several, an unusable one is skipped with a warning."""
    inputs, problems = [], []
    for file in files:
        for found in _read_file(file, clauses, section):
            if isinstance(found, str):
                problems.append(found)
            else:
                inputs.append(found)
    if not inputs:
        raise InputError(problems[0] if problems else "found no articles. Give text or JATS XML files")
    for problem in problems:
        say(f"warning: skipped {problem}")
    return inputs


def _read_file(file: str, clauses: bool, section: str | None) -> Iterator["Input | str"]:
    """Each text or article in the file, or why it can't be tagged."""
    from stack.corpus.jats import read_documents
    from stack.corpus.sources import Entry, iter_xml
    from stack.discourse.inputs import article_input, lines_input, text_input

    if file.lower().endswith((".pdf", ".docx", ".doc")):
        raise InputError(
            f"{file} is neither text nor JATS. Save it as text, or get its XML with litstack fetch"
        )
    text = None if JATS_NAME.search(file) or Path(file).is_dir() else read_text(file)
    if text is not None and not JATS_START.match(text):
        if section is not None:
            raise InputError(f"{file} is plain text, which has no sections. Leave out --section")
        try:
            yield replace(
                (lines_input if clauses else text_input)(text), article=None if file == "-" else file
            )
        except InputError as error:
            yield f"{file}: {error}"
        return
    if clauses:
        raise InputError(f"{file} is JATS, not one clause a line. Leave out --clauses")
    for entry in iter_xml([file]) if text is None else [Entry(file, 0, text.lstrip().encode())]:
        try:
            if entry.problem:
                raise entry.problem
            yield from (article_input(document, section) for document in read_documents(entry.xml))
        except InputError as error:
            yield f"{entry.name}: {error}"


def _anchored(config: TaggerConfig) -> TaggerConfig:
    """With absolute paths, which hold on a worker and wherever the model is loaded later."""
    from stack.corpus.sources import locate

    return replace(
        config,
        encoder=str(Path(config.encoder).resolve()) if Path(config.encoder).is_dir() else config.encoder,
        vectors=config.vectors and locate(config.vectors),
    )
