"""Who owes what to whom, whose turn it is, what each may say next, and why.

>>> engine = Engine("ask_time")
>>> engine.apply("alice -> bob: propose add(bob, alice, get_time)").turn
['bob']
"""

from typing import TYPE_CHECKING

from ._display import Diagram
from ._errors import (
    Diagnostic,
    Error,
    EvaluationError,
    InputError,
    InternalError,
    LimitError,
    RuleWarning,
    StoreError,
)
from ._native import (
    Advice,
    Change,
    Commitment,
    Compound,
    Duty,
    Engine,
    Explanation,
    Move,
    Moves,
    Notice,
    Obligation,
    Overdue,
    Point,
    Proposal,
    Rules,
    Said,
    Step,
    Turn,
    Update,
    Utterance,
    View,
    Violation,
    WhatIf,
    __version__,
    parse_value,
    to_json,
    to_value,
)
from ._points import accept, add, counter, declare, delete, done, inform, propose, reject
from ._types import Number, Time, UtteranceLike, Value
from ._values import Record, to_datetime
from ._verify import Check, Report, verify

if TYPE_CHECKING:
    from ._client import AsyncClient, AsyncEvents, Client, Event, Events, Refused, ServiceError, Unavailable
else:

    def __getattr__(name: str) -> object:
        """Imports the clients when they are first named: httpx takes longer to import than all the rest."""
        if name not in __all__:
            raise AttributeError(f"module 'spondeo' has no attribute {name!r}")
        from . import _client

        return getattr(_client, name)


__all__ = [
    "Advice",
    "AsyncClient",
    "AsyncEvents",
    "Change",
    "Check",
    "Client",
    "Commitment",
    "Compound",
    "Diagnostic",
    "Diagram",
    "Duty",
    "Engine",
    "Error",
    "EvaluationError",
    "Event",
    "Events",
    "Explanation",
    "InputError",
    "InternalError",
    "LimitError",
    "Move",
    "Moves",
    "Notice",
    "Number",
    "Obligation",
    "Overdue",
    "Point",
    "Proposal",
    "Record",
    "Refused",
    "Report",
    "RuleWarning",
    "Rules",
    "Said",
    "ServiceError",
    "Step",
    "StoreError",
    "Time",
    "Turn",
    "Unavailable",
    "Update",
    "Utterance",
    "UtteranceLike",
    "Value",
    "View",
    "Violation",
    "WhatIf",
    "__version__",
    "accept",
    "add",
    "counter",
    "declare",
    "delete",
    "done",
    "inform",
    "parse_value",
    "propose",
    "reject",
    "to_datetime",
    "to_json",
    "to_value",
    "verify",
]
