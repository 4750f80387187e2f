"""`litstack index`."""

from typing import Any

import click

from stack.cluster import ray_session
from stack.index.config import IndexConfig
from stack.options import config_options, configure, verbose_option, workspace_option
from stack.progress import say
from stack.workspace import Workspace


@click.command()
@workspace_option()
@config_options(IndexConfig)
@verbose_option
def index(workspace: Workspace, verbose: bool, **options: Any) -> None:
    """Embed and index the workspace's blocks."""
    config = configure(IndexConfig(), options)
    workspace.require("corpus" if config.encoder else "summarizer")
    with ray_session(verbose):
        from stack.index.build import build_index

        say(f"index: {build_index(config, workspace)['summary']}")


COMMANDS = (index,)
