"""A place in the stream of events, and what to do when the connection to it is lost."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import httpx
from httpx_sse import ServerSentEvent

from .._errors import Error
from .._native import Overdue, Step, Turn, Update, Utterance
from .._values import loads
from .errors import Unavailable, service_error
from .exchange import Backoff, Outcome, Request, asked_pause, failure

# The service sends a comment every 15 seconds, so a connection that is silent for longer is dead.
LONGEST_SILENCE = 45.0


@dataclass(frozen=True)
class Event:
    """Something that happened."""

    data: Step | Update | Turn | Overdue
    """What an utterance did, what else changed, who is now to speak, or a reply that is late."""

    id: int
    """Its number among the reader's events. To resume from here, give it as `after`."""

    utterance: Utterance | None = None
    """For a step, what was said."""


READERS: dict[str, Callable[[Any, int], Event]] = {
    "step": lambda data, id: Event(Step.from_json(data["step"]), id, Utterance.parse(data["utterance"])),
    "update": lambda data, id: Event(Update.from_json(data["update"]), id),
    "turn": lambda data, id: Event(Turn.from_json(data), id),
    "overdue": lambda data, id: Event(Overdue.from_json(data), id),
}


def is_stream(response: httpx.Response) -> bool:
    """Whether the answer has events, and not an error."""
    return response.is_success and response.headers.get("Content-Type", "").startswith("text/event-stream")


class Subscription:
    """It moves only past events that have arrived whole, so a new connection starts at the first that has not."""

    def __init__(self, reader: str | None, conversation: str | None, after: int | None, retry_for: float) -> None:
        self.after = after
        self._parameters = {"as": reader, "conversation": conversation}
        self._retry_for = retry_for
        self.restart()

    def restart(self) -> None:
        """Forgets the failures so far."""
        self._backoff = Backoff(self._retry_for)
        self._farewell: Error | None = None

    def arguments(self, timeout: httpx.Timeout) -> dict[str, Any]:
        """The next request, as httpx takes it."""
        request = Request("/v1/events", {**self._parameters, "after": self.after})
        return {**request.arguments(), "timeout": httpx.Timeout(timeout.connect, read=LONGEST_SILENCE)}

    def take(self, message: ServerSentEvent) -> Iterator[Event | None]:
        """Yields the event in a message, or None for the one that opens a stream."""
        if message.event == "start":
            self._backoff.renew()
            self.after = int(message.id)
            yield None
        elif message.event == "end":
            self._farewell = service_error(loads(message.data)["error"])
        elif message.event in READERS:
            event = READERS[message.event](loads(message.data), int(message.id))
            self.restart()
            self.after = event.id
            yield event

    def pause_after(self, outcome: Outcome) -> float:
        """How long to wait before connecting again. It raises a failure that will not pass."""
        error, self._farewell = self._farewell, None
        if error is None and isinstance(outcome, httpx.Response) and is_stream(outcome):
            error = Unavailable("the stream of events ended", "no_answer")
        return self._backoff.after(error or failure(outcome), asked_pause(outcome))
