"""`litstack serve`."""

import signal
import socket
import threading
from typing import Any

import click

from serve.config import TOKEN_VARIABLE, ServeConfig, is_loopback, token_digest
from stack.cluster import ray_session
from stack.errors import ConfigError, WorkspaceError
from stack.options import config_options, configure, verbose_option, workspace_option
from stack.progress import say
from stack.workspace import Workspace


@click.command()
@workspace_option(required=False)
@click.option("--host", default="127.0.0.1", show_default=True, help=f"Another one needs {TOKEN_VARIABLE}.")
@click.option("--port", type=click.IntRange(1, 65535), default=8000, show_default=True)
@config_options(ServeConfig)
@verbose_option
def serve(workspace: Workspace | None, host: str, port: int, verbose: bool, **options: Any) -> None:
    """Serve both models, the API and the web page, until interrupted."""
    config = configure(ServeConfig(), options)
    if not (is_loopback(host) or token_digest() or config.open):
        raise ConfigError(f"other machines could reach {host}. Set {TOKEN_VARIABLE}, or say --open")
    try:
        socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET).close()
    except OSError as error:
        raise ConfigError(f"can't listen on {host}:{port} ({error.strerror}). Try another --port") from None
    try:
        if workspace:
            workspace.require("index")
    except WorkspaceError as error:
        say(f"Only the tagger answers for now: {error}")
    with ray_session(verbose):
        from serve.app import running

        signal.signal(signal.SIGTERM, signal.default_int_handler)  # how a supervisor says Ctrl-C
        say("Loading the models")
        with running(workspace, config, host, port):
            say(f"Serving on http://{f'[{host}]' if ':' in host else host}:{port} (Ctrl-C stops it)")
            try:
                threading.Event().wait()
            except KeyboardInterrupt:
                say("Stopping")
