"""Clients of `spondeo serve`.

Each call is written once, in `calls`, as a generator that yields the requests to send and the pauses to make. It does
no input or output itself. `blocking` and `awaiting` run those generators, each in its own way.
"""

from .awaiting import AsyncClient, AsyncEvents
from .blocking import Client, Events
from .errors import Refused, ServiceError, Unavailable
from .subscription import Event

__all__ = ["AsyncClient", "AsyncEvents", "Client", "Event", "Events", "Refused", "ServiceError", "Unavailable"]
