"""The service's errors as exceptions. Those that an engine has too are the engine's."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from .._errors import Diagnostic, Error, EvaluationError, InputError, LimitError
from .._native import Utterance, Violation


class ServiceError(Error):
    """The service did not do what was asked. `code` is its own word for why, such as `unauthorized`."""

    status: int | None = None
    """The HTTP status, if there was one."""

    utterance: Utterance | None = None
    """If `apply` failed: what it sent, with its id. Applying that again records it at most once."""


class Refused(ServiceError):
    """An utterance was not recorded, because a point of it would have had no effect."""

    violations: tuple[Violation, ...] = ()


class Unavailable(ServiceError):
    """The service stayed unreachable, busy or failing for all of `retry_for`. An utterance may have been recorded."""


_AS_IN_AN_ENGINE: dict[str, type[Error]] = {
    "bad_request": InputError,
    "id_taken": InputError,
    "evaluation_failed": EvaluationError,
    "over_limit": LimitError,
    "too_large": LimitError,
}


def _may_pass(code: str, status: int | None) -> bool:
    if status is None:
        return code in ("unavailable", "too_many_requests")
    return status in (408, 429) or status >= 500


def service_error(problem: Mapping[str, Any], status: int | None = None) -> Error:
    """The exception for the `error` of an answer or, with no status, of the event that ends a stream."""
    code = problem["code"]
    message = problem["message"] + (f"\nhelp: {problem['help']}" if "help" in problem else "")
    if code in _AS_IN_AN_ENGINE:
        kind = _AS_IN_AN_ENGINE[code]
        diagnostics = [Diagnostic.from_json(it) for it in problem.get("diagnostics", ())]
        return kind(message, next((it.code for it in diagnostics if it.severity == "error"), code), diagnostics)
    error: ServiceError
    if code == "refused":
        error = Refused(message, code)
        error.violations = tuple(map(Violation.from_json, problem.get("violations", ())))
    elif _may_pass(code, status):
        error = Unavailable(message, code)
    else:
        error = ServiceError(message, code)
    error.status = status
    return error
