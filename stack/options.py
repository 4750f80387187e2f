"""Command-line options that several commands share, and those derived from a config."""

import dataclasses
from collections.abc import Callable, Mapping
from pathlib import Path
from types import NoneType, UnionType
from typing import Any, Literal, TypeVar, Union, get_args, get_origin

import click

from stack.config import Config, flag
from stack.errors import InputError
from stack.workspace import Workspace

Command = TypeVar("Command", bound=Callable[..., Any])
AnyConfig = TypeVar("AnyConfig", bound=Config)

verbose_option = click.option("--verbose", is_flag=True, help="Show Ray's own messages.")


def workspace_option(required: bool = True) -> Callable[[Command], Command]:
    return click.option(
        "-w",
        "--workspace",
        envvar="LITSTACK_WORKSPACE",
        show_envvar=True,
        required=required,
        callback=lambda _context, _option, location: None if location is None else Workspace(location),
        help="A folder, or an object-store URI such as s3://bucket/crops.",
    )


def config_options(config: type[Config], only: tuple[str, ...] = ()) -> Callable[[Command], Command]:
    """Adds an option for each field. One that isn't given arrives as None, so a preset's value stands."""

    def decorate(command: Command) -> Command:
        for field in reversed(dataclasses.fields(config)):
            if not only or field.name in only:
                command = _option(field)(command)
        return command

    return decorate


def configure(base: AnyConfig, options: Mapping[str, Any]) -> AnyConfig:
    """`base`, with those of its fields replaced that were given on the command line."""
    given = {field.name: options.get(field.name) for field in dataclasses.fields(base)}
    return dataclasses.replace(base, **{name: v for name, v in given.items() if v not in (None, ())})


def read_text(path: str | Path) -> str:
    """A user's text file, or standard input for `-`, with its line ends as they are."""
    with click.open_file(str(path), "rb") as file:
        content = file.read()
    try:
        return content.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is not UTF-8 text (see byte {error.start:,}). Save it as UTF-8") from None


def _option(field: dataclasses.Field) -> Callable[[Command], Command]:
    kind: Any = field.type
    if get_origin(kind) in (Union, UnionType):
        (kind,) = (arm for arm in get_args(kind) if arm is not NoneType)
    name, help = flag(field.name), field.metadata["help"]
    if field.default not in (None, ()):
        help += f"  [default: {field.default}]"
    if kind is bool:
        return click.option(f"{name}/--no-{name[2:]}", default=None, help=help)
    multiple = get_origin(kind) is tuple
    if multiple:
        kind = get_args(kind)[0]
    if get_origin(kind) is Literal:
        kind = click.Choice(get_args(kind))
    return click.option(name, type=kind, multiple=multiple, help=help)
