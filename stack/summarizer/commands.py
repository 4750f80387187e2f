"""`litstack train`."""

from typing import Any

import click

from stack.cluster import ray_session
from stack.options import config_options, configure, verbose_option, workspace_option
from stack.progress import say
from stack.summarizer.config import PRESETS, TrainConfig
from stack.workspace import Workspace

preset_option = click.option(
    "--preset",
    type=click.Choice(list(PRESETS)),
    default="small",
    help="The settings that options then change.",
)


def train_config(preset: str, **options: Any) -> TrainConfig:
    return configure(PRESETS[preset](), options)


@click.command()
@workspace_option()
@preset_option
@config_options(TrainConfig)
@verbose_option
def train(workspace: Workspace, verbose: bool, **options: Any) -> None:
    """Train the summarizer's encoder and decoder on the workspace's blocks."""
    config = train_config(**options)
    workspace.require("corpus")
    with ray_session(verbose):
        from stack.summarizer.train import train

        say(f"summarizer: {train(config, workspace)['summary']}")


COMMANDS = (train,)
