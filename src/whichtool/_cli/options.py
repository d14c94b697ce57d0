"""The options that say which router a command works with."""

from collections.abc import Callable
from dataclasses import dataclass, fields
from functools import wraps
from pathlib import Path
from typing import Any

import click

from whichtool import Router, load_tools

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
encoder_option = click.option(
    "--encoder",
    metavar="NAME",
    help="'default', 'multilingual', a model on huggingface.co, or a folder.",
)
_ROUTER_OPTIONS = [
    click.option(
        "--tools",
        multiple=True,
        type=click.Path(path_type=Path),
        help="A catalog file or folder. Repeat it for more.",
    ),
    encoder_option,
]


@dataclass(frozen=True)
class RouterSource:
    """The router that the options describe. It can be built again when its files change."""

    tools: tuple[Path, ...]
    encoder: str | None

    @property
    def paths(self) -> tuple[Path, ...]:
        """The files and folders that it is built from."""
        return self.tools

    def build(self) -> Router:
        if not self.tools:
            raise click.UsageError("Name a catalog with --tools FILE.")
        return Router(load_tools(*self.tools), encoder=self.encoder or "default")


def router_options(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command the options, which reach it as one `source: RouterSource`."""

    @wraps(command)
    def with_source(**options: Any) -> None:
        chosen = {field.name: options.pop(field.name) for field in fields(RouterSource)}
        command(source=RouterSource(**chosen), **options)

    decorated: Callable[..., None] = with_source
    for option in reversed(_ROUTER_OPTIONS):
        decorated = option(decorated)
    return decorated
