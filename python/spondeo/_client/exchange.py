"""One request and its answer: what counts as a failure, and when to try again."""

from __future__ import annotations

import random
import re
import time
from collections.abc import Generator, Mapping
from dataclasses import dataclass, field
from email.utils import mktime_tz, parsedate_tz
from typing import Any, TypeVar

import httpx

from .._errors import Error, LimitError
from .._values import loads
from .errors import Unavailable, service_error

T = TypeVar("T")

FIRST_PAUSE = 0.05
LONGEST_PAUSE = 2.0
# More than any goal and parameters within the limits take, and less than httpx or the service would refuse bluntly.
LONGEST_QUERY = 60_000


@dataclass(frozen=True)
class Request:
    """A GET or, with a body, a POST. A parameter that is None is left out."""

    path: str
    parameters: Mapping[str, str | int | None] = field(default_factory=dict)
    body: str | None = None

    def arguments(self) -> dict[str, Any]:
        """As httpx takes a request."""
        query = httpx.QueryParams({name: value for name, value in self.parameters.items() if value is not None})
        if len(str(query)) > LONGEST_QUERY:
            raise LimitError("the goal, its parameters or a name is too long to send", "too_large")
        return {
            "method": "GET" if self.body is None else "POST",
            "url": self.path,
            "params": query,
            "content": self.body,
            "headers": {} if self.body is None else {"Content-Type": "application/json"},
        }


Outcome = httpx.Response | httpx.RequestError

# It yields a request and is sent its outcome, or yields the seconds to pause.
Exchange = Generator[Request | float, Any, T]


def connection_options(url: str, token: str | None, timeout: float) -> dict[str, Any]:
    """As httpx takes a client's settings. No message quotes them, since a token may be in the wrong place."""
    try:
        address = httpx.URL(url)
    except httpx.InvalidURL:
        address = httpx.URL()
    if address.scheme not in ("http", "https") or not address.host or address.query or address.userinfo:
        raise ValueError("the URL is as in http://127.0.0.1:7474, with no user, password or query")
    # httpx would refuse a bad header too, but it would quote it.
    if token is not None and not re.fullmatch(r"[!-~]+", token.strip()):
        raise ValueError("the token is empty, or has a space or a character that no token has")
    headers = {} if token is None else {"Authorization": f"Bearer {token.strip()}"}
    return {"base_url": address, "headers": headers, "timeout": timeout}


def failure(outcome: Outcome) -> Error:
    """What went wrong. An answer that is not the service's own is never quoted, as it may echo the request."""
    if isinstance(outcome, httpx.RequestError):
        address = outcome.request.url.netloc.decode()
        return Unavailable(f"no answer from {address}: {str(outcome) or type(outcome).__name__}", "no_answer")
    try:
        return service_error(loads(outcome.text)["error"], outcome.status_code)
    except (ValueError, LookupError, TypeError):
        message = f"the answer has the status {outcome.status_code}, and is not from a Spondeo service"
        return service_error({"code": "unexpected_answer", "message": message}, outcome.status_code)


def read_json(response: httpx.Response) -> Any:
    """The body of a success, with every digit of its numbers."""
    try:
        return loads(response.text)
    except ValueError:
        raise failure(response) from None


def asked_pause(outcome: Outcome) -> float:
    """The seconds in `Retry-After`, which a proxy may give as a date."""
    header = outcome.headers.get("Retry-After", "") if isinstance(outcome, httpx.Response) else ""
    if header.isdecimal():
        return float(header)
    date = parsedate_tz(header)
    return 0.0 if date is None else mktime_tz(date) - time.time()


class Backoff:
    """The pauses after failures in a row. They grow, and vary so that clients do not all come back at once."""

    def __init__(self, retry_for: float) -> None:
        self._retry_for = retry_for
        self._deadline: float | None = None
        self._pause = FIRST_PAUSE

    def renew(self) -> None:
        """Gives the next failure the whole time again, but no shorter pause."""
        self._deadline = None

    def after(self, error: Error, asked: float = 0.0) -> float:
        """How long to pause. It raises the error if that will not pass, or if the time is up."""
        if self._deadline is None:
            self._deadline = time.monotonic() + self._retry_for
        left = self._deadline - time.monotonic()
        if not isinstance(error, Unavailable) or left <= max(asked, 0):
            raise error
        # The system's generator leaves the sequence of a seeded simulation alone.
        pause = max(asked, 0) + self._pause * random.SystemRandom().uniform(0.5, 1)
        self._pause = min(2 * self._pause, LONGEST_PAUSE)
        return min(pause, left)


def send(request: Request, retry_for: float) -> Exchange[httpx.Response]:
    """Sends the same bytes until they get a lasting answer. Every request of ours is safe to repeat."""
    backoff = Backoff(retry_for)
    while True:
        outcome: Outcome = yield request
        if isinstance(outcome, httpx.Response) and outcome.is_success:
            return outcome
        yield backoff.after(failure(outcome), asked_pause(outcome))
