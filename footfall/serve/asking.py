"""Runs each question in a thread, and stops it when it takes too long or nobody is waiting."""

import asyncio
import time
from collections.abc import Callable
from typing import TypeVar

from starlette.exceptions import HTTPException
from starlette.requests import Request

from etl.engine.machine import processors
from etl.errors import UsageError
from footfall.serve.readers import CachingReader, Readers

Answer = TypeVar("Answer")

LOOK_SECONDS = 0.05
WAIT_FOR_A_RUN_SECONDS = 20
CLIENT_LEFT = 499


class Asker:
    def __init__(self, readers: Readers, time_limit: float) -> None:
        self._readers, self._time_limit = readers, time_limit
        # More than the cores, so that a few slow questions do not hold up the quick ones.
        self._turns = asyncio.Semaphore(processors() + 4)

    async def reader(self) -> CachingReader:
        return await asyncio.to_thread(self._readers.current)

    async def ask(
        self, request: Request, work: Callable[[CachingReader], Answer]
    ) -> tuple[Answer, CachingReader]:
        """The answer, and the reader that gave it."""
        while True:
            async with self._turns:
                reader = await self.reader()
                try:
                    return await self._watch(request, work, reader), reader
                except (UsageError, HTTPException):
                    raise
                except Exception:
                    if await asyncio.to_thread(self._readers.stamp) == reader.stamp:
                        raise
            # A commit has deleted files that the reader knew.
            await self._wait_for_another(reader)

    async def _wait_for_another(self, reader: CachingReader) -> None:
        deadline = time.monotonic() + WAIT_FOR_A_RUN_SECONDS
        while await self.reader() is reader:
            if time.monotonic() > deadline:
                raise HTTPException(503, "A run is changing these days. Try again when it ends.")
            await asyncio.sleep(4 * LOOK_SECONDS)

    async def _watch(
        self, request: Request, work: Callable[[CachingReader], Answer], reader: CachingReader
    ) -> Answer:
        stops: list[Callable[[], None]] = []

        def run() -> Answer:
            with reader.engine.stoppable() as stop:
                stops.append(stop)
                try:
                    return work(reader)
                finally:
                    stops.clear()  # The thread goes on to another's question.

        deadline = time.monotonic() + self._time_limit
        why = await self._reason_to_stop(request, deadline)
        if why is None:
            task = asyncio.ensure_future(asyncio.to_thread(run))
            while not (await asyncio.wait([task], timeout=LOOK_SECONDS))[0]:
                if why := why or await self._reason_to_stop(request, deadline):
                    for stop in stops:
                        stop()
            if task.exception() is None or why is None:
                return task.result()
        raise why

    async def _reason_to_stop(self, request: Request, deadline: float) -> HTTPException | None:
        if await request.is_disconnected():
            return HTTPException(CLIENT_LEFT, "The client has left.")
        if time.monotonic() < deadline:
            return None
        return HTTPException(
            504,
            f"This took over {self._time_limit:g} s, and was stopped. "
            "Ask for fewer days, or raise --time-limit.",
        )
