"""Waiting for the gateway's state to change."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from time import monotonic


class Changes:
    """Whoever changes anything announces it, and whoever waits looks again."""

    def __init__(self) -> None:
        self._next = asyncio.Event()

    def announce(self) -> None:
        self._next.set()
        self._next = asyncio.Event()

    async def until(self, condition: Callable[[], object]) -> None:
        while not condition():
            await self._next.wait()

    async def wait_out(self, deadline: Callable[[], float]) -> None:
        """Wait until a time on the monotonic clock, which changes may bring forward."""
        latest = deadline()
        while (left := min(latest, deadline()) - monotonic()) > 0:
            await set_within(self._next, left)


async def set_within(event: asyncio.Event, seconds: float) -> bool:
    with suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            await event.wait()
    return event.is_set()
