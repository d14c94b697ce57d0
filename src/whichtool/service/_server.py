"""The app on a socket, until it is told to stop."""

import os
import signal
import socket
import sys

import uvicorn

from whichtool import InputError
from whichtool._http_guard import App
from whichtool._text import quoted

# Longer than load balancers keep an idle connection, or they would reuse one as it closes.
_KEEP_ALIVE_SECONDS = 75


def listen(host: str, port: int) -> socket.socket:
    """A listening socket. Port 0 takes a free one."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family)
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno and error.errno > 0 else "no such host"
        raise InputError(
            f"Can't listen on {quoted(host)}, port {port}: {cause}. Change --port or --host."
        ) from error
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def url_of(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def run(app: App, listener: socket.socket, timeout: float) -> None:
    """Serve until SIGTERM or Ctrl-C, then finish the requests in hand and exit with 0."""
    for stop in (signal.SIGTERM, signal.SIGINT):
        signal.signal(stop, lambda *_: sys.exit(0))  # uvicorn raises it again once it has drained
    config = uvicorn.Config(
        app,
        ws="none",
        log_config=None,
        access_log=False,
        server_header=False,
        timeout_keep_alive=_KEEP_ALIVE_SECONDS,
        timeout_graceful_shutdown=int(timeout) + 1,
    )
    uvicorn.Server(config).run([listener])
