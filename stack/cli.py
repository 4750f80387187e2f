"""The `litstack` command. Each stage keeps its commands beside its code, and imports that code late."""

import errno
import os
import sys
from collections.abc import Sequence
from pkgutil import resolve_name
from typing import Any, NoReturn

import click

from stack.cluster import ray_session
from stack.corpus import commands as corpus
from stack.discourse import commands as discourse
from stack.errors import LitstackError
from stack.index import commands as index
from stack.options import config_options, verbose_option, workspace_option
from stack.review import commands as review
from stack.summarizer import commands as summarizer
from stack.summarizer.config import TrainConfig
from stack.workspace import Workspace


@click.group(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(package_name="litstack")
def cli() -> None:
    """Cited literature reviews and tagged experiments from PubMed Central."""


@cli.command()
@click.argument("sources", nargs=-1)
@workspace_option()
@click.option("--retrain", is_flag=True, help="Train even though the workspace has a model.")
@summarizer.preset_option
@config_options(TrainConfig, only=("encoder", "max_steps", "workers"))
@verbose_option
@click.pass_context
def build(
    context: click.Context, sources: tuple[str, ...], workspace: Workspace, retrain: bool, **options: Any
) -> None:
    """Ingest SOURCES, train if there is no model yet, and index."""
    shared = {"workspace": workspace, "verbose": options.pop("verbose")}
    summarizer.train_config(**options)  # a bad option fails now, not after the ingest
    with ray_session(shared["verbose"], workspace):
        if sources:
            context.invoke(corpus.ingest, sources=sources, **shared)
        if retrain or not workspace.manifest("summarizer"):
            context.invoke(summarizer.train, **shared, **options)
        context.invoke(index.index, **shared)


@cli.command()
@workspace_option()
def status(workspace: Workspace) -> None:
    """Show what a workspace holds, and what to run next."""
    from stack.status import describe

    click.echo(describe(workspace))


for stage in (corpus, summarizer, index, review, discourse):
    for command in stage.COMMANDS:
        cli.add_command(command)
cli.add_command(resolve_name("serve.commands:serve"))


def main(arguments: Sequence[str] | None = None) -> None:
    """Runs a command, and turns a user's mistake into one line on standard error."""
    try:
        cli.main(arguments, prog_name="litstack", standalone_mode=False)
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
        sys.exit(2)
    except click.UsageError as error:
        command = error.ctx.command_path if error.ctx else "litstack"
        _fail(f"{error.format_message()} See: {command} --help", 2)
    except click.Abort:
        _fail("interrupted. Run the same command again to go on", 130)
    except BrokenPipeError:  # the reader, such as `head`, has had enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except (LitstackError, OSError, click.ClickException) as error:
        _fail(_explain(error), 1)


def _explain(error: Exception) -> str:
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
        return "the disk is full. What was published is intact. Free some space and run the command again"
    return error.format_message() if isinstance(error, click.ClickException) else str(error)


def _fail(message: str, code: int) -> NoReturn:
    click.echo(f"error: {' '.join(message.split())}", err=True)
    sys.exit(code)
