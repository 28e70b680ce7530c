"""Checking every compliant conversation of a scenario."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from decimal import Decimal
from os import PathLike
from typing import Any, Literal

from . import _native
from ._display import html
from ._errors import warn
from ._values import loads


@dataclass(frozen=True)
class Check:
    """One claim about a protocol. A counterexample is the transcript of a shortest conversation that breaks it."""

    kind: str
    claim: str
    result: Literal["holds", "fails", "undecided"]
    reason: str | None = None
    counterexample: str | None = None


@dataclass(frozen=True)
class Report:
    """What `verify` found. It is true if the scenario verified, and prints as the command's report.

    `runs` is `None` if they are unbounded or a limit was reached. `data` is all that `spondeo verify --json` gives.
    """

    outcome: Literal["verified", "verified_up_to_clock", "failed", "incomplete"]
    states: int
    runs: int | None
    checks: list[Check] = field(repr=False)
    data: dict[str, Any] = field(repr=False)
    text: str = field(repr=False)

    @property
    def failures(self) -> list[Check]:
        """The checks that fail."""
        return [check for check in self.checks if check.result == "fails"]

    def __bool__(self) -> bool:
        return self.outcome in ("verified", "verified_up_to_clock")

    def __str__(self) -> str:
        return self.text

    def _repr_html_(self) -> str:
        return html(self.text)


def verify(
    scenario: str | PathLike[str],
    *rules: str | PathLike[str],
    bounds: Mapping[str, int | None] | None = None,
    limits: Mapping[str, int] | None = None,
    max_states: int | None = None,
    max_transitions: int | None = None,
    max_trials: int | None = None,
) -> Report:
    """Explores a built-in scenario or a scenario file, as `spondeo verify` does. A bound of `None` is no bound."""
    budget = (max_states, max_transitions, max_trials)
    as_json, text, warnings = _native.explore(scenario, rules, dict(bounds or {}), limits, *budget)
    warn(warnings, stacklevel=3)
    data = loads(as_json)
    # `int` refuses text of thousands of digits, which a count of runs can have.
    runs = int(Decimal(data["runs"])) if data.get("runs", "").isdigit() else None
    return Report(data["outcome"], data["states"], runs, [Check(**check) for check in data["checks"]], data, text)
