"""The client whose calls block."""

from __future__ import annotations

import time
from collections.abc import Generator, Iterator
from typing import TYPE_CHECKING, TypeVar

import httpx
from httpx_sse import EventSource

from .calls import Calls
from .exchange import Exchange, Outcome, Request
from .subscription import Event, Subscription, is_stream

if TYPE_CHECKING:
    from typing_extensions import Self

T = TypeVar("T")


class Client(Calls[httpx.Client]):
    """The calls of an `Engine`, made on a service. Threads may share one."""

    _connect = httpx.Client

    def events(self, *, conversation: str | None = None, after: int | None = None) -> Events:
        """Follows what happens from now on, or after the event with the id `after`; 0 is the beginning."""
        return Events(self._http, self._subscription(conversation, after))

    def close(self) -> None:
        """Closes its connections, which `seen_by` shares."""
        self._http.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _run(self, exchange: Exchange[T]) -> T:
        outcome: Outcome | None = None
        while True:
            try:
                wanted = exchange.send(outcome)
            except StopIteration as done:
                result: T = done.value
                return result
            if isinstance(wanted, Request):
                try:
                    outcome = self._http.request(**wanted.arguments())
                except httpx.RequestError as error:
                    outcome = error
            else:
                time.sleep(wanted)


class Events(Iterator[Event]):
    """Each event once and in order, through lost connections and restarts.

    It is open as soon as it is made. A read that is interrupted, as by Ctrl-C, loses nothing.
    """

    def __init__(self, http: httpx.Client, subscription: Subscription) -> None:
        self._http = http
        self._subscription = subscription
        self._stream = _follow(http, subscription)
        self._is_closed = False
        next(self._stream)

    @property
    def after(self) -> int | None:
        """The id to resume from."""
        return self._subscription.after

    def __next__(self) -> Event:
        try:
            while (event := next(self._stream)) is None:
                pass
        except BaseException:
            # An exception ends a generator, so the next read needs a new one.
            if not self._is_closed:
                self._stream = _follow(self._http, self._subscription)
            raise
        return event

    def close(self) -> None:
        """Ends the stream."""
        self._is_closed = True
        self._stream.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def _follow(http: httpx.Client, subscription: Subscription) -> Generator[Event | None, None, None]:
    """It yields None whenever a connection has opened."""
    subscription.restart()
    while True:
        outcome: Outcome
        try:
            with http.stream(**subscription.arguments(http.timeout)) as outcome:
                if is_stream(outcome):
                    for message in EventSource(outcome).iter_sse():
                        yield from subscription.take(message)
                else:
                    outcome.read()
        except httpx.RequestError as error:
            outcome = error
        time.sleep(subscription.pause_after(outcome))
