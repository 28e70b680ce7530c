"""The client whose calls are awaited."""

from __future__ import annotations

from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import aclosing
from typing import TYPE_CHECKING, TypeVar

import anyio
import httpx
from httpx_sse import EventSource

from .calls import Calls
from .exchange import Exchange, Outcome, Request
from .subscription import Event, Subscription, is_stream

if TYPE_CHECKING:
    from typing_extensions import Self

T = TypeVar("T")


class AsyncClient(Calls[httpx.AsyncClient]):
    """A `Client` whose calls are awaited. The tasks of one event loop may share it."""

    _connect = httpx.AsyncClient

    def events(self, *, conversation: str | None = None, after: int | None = None) -> AsyncEvents:
        """Follows what happens from when it is opened, or after the event with the id `after`; 0 is the beginning."""
        return AsyncEvents(self._http, self._subscription(conversation, after))

    async def close(self) -> None:
        """Closes its connections, which `seen_by` shares."""
        await self._http.aclose()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def _run(self, exchange: Exchange[T]) -> T:
        outcome: Outcome | None = None
        while True:
            try:
                wanted = exchange.send(outcome)
            except StopIteration as done:
                result: T = done.value
                return result
            if isinstance(wanted, Request):
                try:
                    outcome = await self._http.request(**wanted.arguments())
                except httpx.RequestError as error:
                    outcome = error
            else:
                await anyio.sleep(wanted)


class AsyncEvents(AsyncIterator[Event]):
    """Each event once and in order, through lost connections and restarts.

    `async with` opens it, and so does the first read. A read that is cancelled, as by a timeout, loses nothing.
    """

    def __init__(self, http: httpx.AsyncClient, subscription: Subscription) -> None:
        self._http = http
        self._subscription = subscription
        self._stream = _follow(http, subscription)
        self._is_closed = False

    @property
    def after(self) -> int | None:
        """The id to resume from."""
        return self._subscription.after

    async def __anext__(self) -> Event:
        try:
            while (event := await anext(self._stream)) is None:
                pass
        except BaseException:
            # An exception ends a generator, so the next read needs a new one.
            if not self._is_closed:
                self._stream = _follow(self._http, self._subscription)
            raise
        return event

    async def close(self) -> None:
        """Ends the stream."""
        self._is_closed = True
        await self._stream.aclose()

    async def __aenter__(self) -> Self:
        if self.after is None:
            await anext(self._stream)
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()


async def _follow(http: httpx.AsyncClient, subscription: Subscription) -> AsyncGenerator[Event | None, None]:
    """It yields None whenever a connection has opened."""
    subscription.restart()
    while True:
        outcome: Outcome
        try:
            async with http.stream(**subscription.arguments(http.timeout)) as outcome:
                if is_stream(outcome):
                    async with aclosing(EventSource(outcome).aiter_sse()) as messages:
                        async for message in messages:
                            for event in subscription.take(message):
                                yield event
                else:
                    await outcome.aread()
        except httpx.RequestError as error:
            outcome = error
        await anyio.sleep(subscription.pause_after(outcome))
