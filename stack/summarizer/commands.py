"""`litstack train`."""

import os
from dataclasses import replace
from typing import Any

import click

from stack.cluster import ray_session
from stack.errors import ConfigError
from stack.options import config_options, configure, verbose_option, workspace_option
from stack.progress import say
from stack.summarizer.config import PRESETS, TrainConfig
from stack.workspace import Workspace

preset_option = click.option(
    "--preset",
    type=click.Choice(list(PRESETS)),
    default="small",
    envvar="LITSTACK_PRESET",
    show_envvar=True,
    help="The settings that options then change. The defaults shown are those of small.",
)


def train_config(preset: str, **options: Any) -> TrainConfig:
    """The preset, with the options that were given, and with LITSTACK_WORKERS if --workers wasn't."""
    config = configure(PRESETS[preset](), options)
    if options.get("epochs") is not None and options.get("max_steps") is None:
        config = replace(config, max_steps=None)
    if config.workers is None and (workers := os.environ.get("LITSTACK_WORKERS", "").strip()):
        if not workers.isdecimal() or not int(workers):
            raise ConfigError(f"LITSTACK_WORKERS must be a number of workers, not {workers!r}")
        config = replace(config, workers=int(workers))
    return config


@click.command()
@workspace_option()
@preset_option
@config_options(TrainConfig)
@verbose_option
def train(workspace: Workspace, verbose: bool, **options: Any) -> None:
    """Train the summarizer's encoder and decoder on the workspace's blocks.

    Run the same command again to go on from the last checkpoint.
    """
    config = train_config(**options)
    workspace.require("corpus")
    with ray_session(verbose, workspace):
        from stack.summarizer.train import train

        manifest = train(config, workspace)
    say(f"summarizer: {manifest['summary']}")
    say(f"  losses.png, samples.md and tensorboard/ are in {manifest['run']} of the workspace")


COMMANDS = (train,)
