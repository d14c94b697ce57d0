"""Running the gateway: over stdio, over HTTP, or just long enough to list its tools."""

import asyncio
import logging
import signal
import socket
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager, suppress

from mcp.server.stdio import stdio_server
from mcp.server.transport_security import TransportSecuritySettings

from whichtool._gateway.directory import Directory
from whichtool._gateway.gateway import Gateway, Settings
from whichtool._gateway.stdio import standard_streams
from whichtool._gateway.wire import MAX_MESSAGE_BYTES, Json
from whichtool._http_guard import Guard

_log = logging.getLogger(__name__)


async def serve(settings: Settings, front: Callable[[Gateway], Awaitable[None]]) -> None:
    """Serve until the client leaves or a signal comes, and then stop every server."""
    gateway, stop = Gateway(settings), asyncio.Event()
    with suppress(NotImplementedError, AttributeError):  # on Windows
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            asyncio.get_running_loop().add_signal_handler(number, stop.set)
    async with gateway.directory.running():
        jobs = map(asyncio.ensure_future, (front(gateway), gateway.work(), stop.wait()))
        done, _ = await asyncio.wait(list(jobs), return_when=asyncio.FIRST_COMPLETED)
    for job in done:
        job.result()


async def over_stdio(gateway: Gateway) -> None:
    try:
        async with stdio_server(*await standard_streams()) as (read, write):
            await gateway.server.run(read, write, gateway.server.create_initialization_options())
    except* ConnectionError:
        _log.info("The client has gone.")


async def over_http(listener: socket.socket, token: str | None, gateway: Gateway) -> None:
    import uvicorn

    class Server(uvicorn.Server):
        @contextmanager
        def capture_signals(self) -> Iterator[None]:  # it would wait for streams that never end
            yield

    app = gateway.server.streamable_http_app(
        transport_security=TransportSecuritySettings(enable_dns_rebinding_protection=False),
        max_request_body_size=MAX_MESSAGE_BYTES,
        session_idle_timeout=24 * 3600,
    )
    host, port = listener.getsockname()[:2]
    _log.info("Listening on http://%s:%d/mcp", f"[{host}]" if ":" in host else host, port)
    # The guard checks Host and Origin in the SDK's place, which would not for every address.
    config = uvicorn.Config(Guard(app, token), log_config=None, access_log=False, ws="none")
    await Server(config).serve([listener])


async def live_catalog(settings: Settings) -> tuple[list[Json], list[str]]:
    """Every allowed tool with its server, and the names of the servers that are down."""
    directory = Directory(settings.config, settings.secrets, settings.allow, settings.deny)
    async with directory.running():
        await directory.tried_all()
        settings.warn_of_unused("allow", "deny")
        tools = [
            {"server": live.upstream.name, **live.definition, "name": live.tool.name}
            for live in directory.tools.values()
        ]
        return tools, [each.name for each in directory.upstreams if each.fault]
