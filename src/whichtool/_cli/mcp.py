"""`whichtool mcp`."""

import json
import os
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, NoReturn

import click

from whichtool import InputError, Router, WhichtoolError
from whichtool._cli.options import encoder_option
from whichtool._extras import needs_extra

if TYPE_CHECKING:
    import socket

    from whichtool._gateway.gateway import Settings

_SECONDS = click.FloatRange(min=0, min_open=True)
_pattern_option = partial(click.option, multiple=True, metavar="PATTERN")


@click.command("mcp")
@click.option(
    "--config",
    "configs",
    multiple=True,
    required=True,
    type=click.Path(path_type=Path),
    help="An MCP client's config file, which lists the servers. Repeat it for more.",
)
@_pattern_option("--allow", help="Offer only tools that match, such as 'git__*'. Repeat it.")
@_pattern_option("--deny", help="Never offer or call tools that match. Repeat it.")
@_pattern_option("--pin", help="List tools that match beside the gateway's three. Repeat it.")
@click.option(
    "--list", "only_list", is_flag=True, help="Print the servers' tools as JSON and exit."
)
@click.option("--json", hidden=True, is_flag=True, expose_value=False)  # --list always is
@click.option(
    "--router",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="Search with what this saved router has learned.",
)
@encoder_option
@click.option(
    "--log-usage",
    type=click.Path(path_type=Path),
    help="Append each search and the tool then called to this file, for `whichtool learn`.",
)
@click.option("--http", is_flag=True, help="Serve streamable HTTP at /mcp in place of stdio.")
@click.option("--host", help="[default: 127.0.0.1] Any but loopback needs WHICHTOOL_TOKEN.")
@click.option("--port", type=click.IntRange(0, 65535), help="[default: 8765]")
@click.option(
    "--start-timeout",
    type=_SECONDS,
    default=30,
    show_default=True,
    metavar="SECONDS",
    help="How long a server may take to start.",
)
@click.option(
    "--call-timeout",
    type=_SECONDS,
    default=600,
    show_default=True,
    metavar="SECONDS",
    help="How long a call may go without an answer or progress.",
)
def command(
    configs: tuple[Path, ...],
    allow: tuple[str, ...],
    deny: tuple[str, ...],
    pin: tuple[str, ...],
    only_list: bool,
    router: Path | None,
    encoder: str | None,
    log_usage: Path | None,
    http: bool,
    host: str | None,
    port: int | None,
    start_timeout: float,
    call_timeout: float,
) -> None:
    """Put many MCP servers behind three tools."""
    from whichtool._gateway.config import load_config
    from whichtool._gateway.entry import Timeouts
    from whichtool._gateway.logs import Secrets, StderrLog
    from whichtool._gateway.patterns import Patterns
    from whichtool._http_guard import token_for

    if router and encoder:
        raise click.UsageError("A saved router has its own encoder: leave out --encoder.")
    log = StderrLog()
    log.install()
    config = load_config(configs, Timeouts(start_timeout, call_timeout))
    token = listener = None
    if (http or host or port is not None) and not only_list:
        token = token_for(host := host or "127.0.0.1")
        listener = _listen(host, 8765 if port is None else port)
    log.secrets = Secrets(config.servers, token)
    with needs_extra("mcp"):
        from whichtool._gateway import serving
        from whichtool._gateway.gateway import Settings
        from whichtool._gateway.usage import UsageLog

    settings = Settings(
        config,
        log.secrets,
        partial(Router.load, router)
        if router
        else partial(Router, [], encoder=encoder or "default"),
        router_is_saved=router is not None,
        allow=Patterns(allow),
        deny=Patterns(deny),
        pin=Patterns(pin),
        usage=UsageLog(log_usage, log.secrets) if log_usage else None,
    )
    if only_list:
        _print_catalog(settings, log.finish)
    else:
        front = partial(serving.over_http, listener, token) if listener else serving.over_stdio
        _run_and_exit(serving.serve(settings, front), log.finish)


def _listen(host: str, port: int) -> "socket.socket":
    import socket

    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family)
    except OSError as error:
        raise InputError(f"Can't listen on {host}:{port}: {error.strerror}.") from error
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _print_catalog(settings: "Settings", finish_log: Callable[[], None]) -> None:
    import asyncio

    from whichtool._gateway.serving import live_catalog

    tools, down = asyncio.run(live_catalog(settings))
    finish_log()
    click.echo(json.dumps({"tools": tools}, indent=2))
    if down:
        raise click.ClickException(f"The list lacks the tools of {', '.join(down)}.")


def _run_and_exit(serving: Any, finish_log: Callable[[], None]) -> NoReturn:
    """Exits at once: threads that read stdin or fetch the model can't be told to stop."""
    import asyncio
    import logging

    status, log = 0, logging.getLogger(__name__)
    try:
        asyncio.new_event_loop().run_until_complete(serving)
    except WhichtoolError as error:
        status = 2
        log.error("Error: %s", error)
    except Exception:
        status = 1
        log.exception("The gateway failed.")
    finish_log()
    os._exit(status)
