"""Operations and points as objects, so that no text has to be pieced together."""

from collections.abc import Sequence
from typing import TypeAlias

from ._native import Commitment, Compound, Point, Proposal
from ._types import Time, Value

Operation: TypeAlias = Value | Sequence[Compound] | Proposal
"""An `add`, `delete` or `done`, a list of them, the text or the handle of one, or an open proposal."""


def add(debtor: str, creditor: str, action: object, **terms: object) -> Compound:
    """The operation by which the debtor comes to owe the creditor an action, on terms such as `due=10`."""
    return Compound("add", debtor, creditor, action, *([terms] if terms else []))


def delete(debtor: str | Commitment, creditor: str | None = None, action: object = None) -> Compound:
    """The operation that discharges a commitment: give the commitment, its handle, or its three parts."""
    return _on_held("delete", debtor, creditor, action)


def done(debtor: str | Commitment, creditor: str | None = None, action: object = None) -> Compound:
    """The operation that ends a commitment as performed: give the commitment, its handle, or its three parts."""
    return _on_held("done", debtor, creditor, action)


def _on_held(verb: str, debtor: str | Commitment, creditor: str | None, action: object) -> Compound:
    if isinstance(debtor, Commitment):
        return Compound(verb, debtor.debtor, debtor.creditor, debtor.action)
    return Compound(verb, debtor) if creditor is None else Compound(verb, debtor, creditor, action)


def propose(operation: Operation, *, reply_by: Time | None = None, reply_in: Time | None = None) -> Point:
    """Puts an operation forward. A reply is due before `reply_by`, or within `reply_in` of the utterance."""
    return Point("propose", operation, reply_by=reply_by, reply_in=reply_in)


def accept(operation: Operation) -> Point:
    """Accepts the addressee's open proposal."""
    return Point("accept", operation)


def reject(operation: Operation) -> Point:
    """Rejects the addressee's open proposal, or withdraws the speaker's."""
    return Point("reject", operation)


def counter(
    operation: Operation, rejecting: Operation, *, reply_by: Time | None = None, reply_in: Time | None = None
) -> Point:
    """Proposes one operation and rejects another. The deadline is as in `propose`."""
    return Point("counter", operation, rejecting, reply_by=reply_by, reply_in=reply_in)


def declare(operation: Operation) -> Point:
    """Applies a `done` or a `delete` with no reply, where the rules let one party act alone."""
    return Point("declare", operation)


def inform(data: object) -> Point:
    """Passes on any value."""
    return Point("inform", data)
