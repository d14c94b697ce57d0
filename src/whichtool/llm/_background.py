"""Running calls where the caller can stop waiting for them."""

import asyncio
import os
from collections.abc import Callable
from concurrent.futures import Future
from threading import Lock, Thread
from typing import TypeVar

_Result = TypeVar("_Result")

_loops: dict[tuple[str, int], asyncio.AbstractEventLoop] = {}
_starting = Lock()


def background_loop(purpose: str) -> asyncio.AbstractEventLoop:
    """An event loop that lasts, as pooled connections need. A forked process gets its own."""
    key = (purpose, os.getpid())
    with _starting:
        if key not in _loops:
            _loops[key] = asyncio.new_event_loop()
            Thread(target=_loops[key].run_forever, name=f"whichtool-{purpose}", daemon=True).start()
        return _loops[key]


def in_thread(work: Callable[[], _Result]) -> Future[_Result]:
    """Unlike an executor's thread, one that hangs here delays neither other calls nor the exit."""
    future: Future[_Result] = Future()
    future.set_running_or_notify_cancel()

    def run() -> None:
        try:
            future.set_result(work())
        except BaseException as error:
            future.set_exception(error)

    Thread(target=run, name="whichtool-llm", daemon=True).start()
    return future
