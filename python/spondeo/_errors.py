"""What a call can fail with. A call that fails changes nothing."""

from __future__ import annotations

import json
import warnings
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, fields
from typing import Any


@dataclass(frozen=True)
class Diagnostic:
    """One problem with some text. `text` is the part that is wrong, and lines and columns count from 1."""

    severity: str
    code: str
    message: str
    text: str = ""
    help: str | None = None
    file: str | None = None
    line: int | None = None
    column: int | None = None

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> Diagnostic:
        """Reads the form that the service and `spondeo check --json` give."""
        return cls(**{field.name: data[field.name] for field in fields(cls) if field.name in data})


class Error(Exception):
    """The base of Spondeo's errors. `code` names the kind of problem, and `diagnostics` say where it is."""

    def __init__(self, message: str, code: str = "error", diagnostics: Iterable[Diagnostic] = ()) -> None:
        super().__init__(message)
        self.code = code
        self.diagnostics = tuple(diagnostics)


class InputError(Error, ValueError):
    """Rules, a goal, an utterance or a value were refused. A point with a violation is no error: it is in the step."""


class EvaluationError(Error):
    """A rule or a goal met a value that it cannot handle, as in a division by zero."""


class LimitError(EvaluationError):
    """A limit on work or size was reached."""


class StoreError(Error):
    """A store could not be opened, read or written."""


class InternalError(Error):
    """A bug in Spondeo. An engine in which it happened cannot be used again."""


class RuleWarning(UserWarning):
    """Rules were accepted, but probably do not say what was meant."""


def make_error(name: str, message: str, code: str, diagnostics: str) -> Error:
    """The error that the native module describes."""
    kind: type[Error] = globals()[name]
    return kind(message, code, map(Diagnostic.from_json, json.loads(diagnostics)))


def warn(messages: Iterable[str], stacklevel: int = 2) -> None:
    """Warns about rules, at the line that loaded them."""
    for message in messages:
        warnings.warn(message, RuleWarning, stacklevel=stacklevel)
