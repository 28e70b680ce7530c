"""Names for what calls take and give, for use in annotations."""

from collections.abc import Mapping
from datetime import datetime, timedelta
from decimal import Decimal
from typing import Any, TypeAlias

from ._native import Compound, Move, Utterance
from ._values import Record

Number: TypeAlias = int | Decimal
"""An exact number. A whole one is always an `int`."""

Value: TypeAlias = bool | Number | str | tuple["Value", ...] | Compound | Record | None
"""A value as the engine gives it. All are hashable."""

Time: TypeAlias = Number | float | datetime | timedelta | str
"""Seconds, an aware `datetime`, or text such as `2030-01-31T12:00:00Z` or `90m`."""

UtteranceLike: TypeAlias = str | Mapping[str, Any] | Utterance | Move
"""A line of a transcript, a line of a log as text or as a dict, an `Utterance`, or a move with no holes."""
