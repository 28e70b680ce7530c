"""The values that are easier to handle in Python than in the native module, which calls on this one."""

from __future__ import annotations

import json
import numbers
from datetime import datetime, timedelta, timezone
from decimal import Decimal
from typing import Any, NoReturn

from ._errors import InputError

_EPOCH = datetime(1970, 1, 1, tzinfo=timezone.utc)
_MICROSECOND = timedelta(microseconds=1)
_TOO_LARGE = 10**40


class Record(dict[str, Any]):
    """A record, such as `{due: 10}`: a dict that cannot be changed, and so can be hashed."""

    __slots__ = ()

    def __hash__(self) -> int:  # type: ignore[override]
        return hash(frozenset(self.items()))

    def __reduce__(self) -> tuple[type[Record], tuple[dict[str, Any]]]:
        return Record, (dict(self),)

    def _refuse(self, *_arguments: object, **_keywords: object) -> NoReturn:
        raise TypeError("a Record cannot be changed: `record | {...}` makes a new dict")

    __setitem__ = __delitem__ = __ior__ = clear = pop = popitem = setdefault = update = _refuse


def to_datetime(seconds: int | Decimal) -> datetime:
    """The moment, in UTC, that a time of the engine stands for when it is read as Unix seconds."""
    numerator, denominator = seconds.as_integer_ratio()
    return _EPOCH + numerator * 1_000_000 // denominator * _MICROSECOND


def spell_number(value: object) -> str:
    """The digits of any number, time or duration, whatever the precision of the decimal context."""
    if isinstance(value, Decimal):
        return str(value)
    if isinstance(value, datetime):
        if value.utcoffset() is None:
            raise InputError("a datetime needs a time zone, such as `tzinfo=timezone.utc`", "bad_value")
        value -= _EPOCH
    if isinstance(value, timedelta):
        return f"{value // _MICROSECOND}e-6"
    if isinstance(value, numbers.Integral):
        # Printing a huge integer is slow, and the engine refuses this one in the same words.
        return str(max(-_TOO_LARGE, min(int(value), _TOO_LARGE)))
    if isinstance(value, numbers.Real):
        return str(value)
    raise TypeError(
        f"a value cannot be of type {type(value).__name__}: use None, a bool, a number, a str, a list, a dict, "
        "a Compound, a datetime or a timedelta"
    )


def loads(text: str) -> Any:
    """Reads JSON, and keeps every digit of its numbers."""
    return json.loads(text, parse_float=Decimal)
