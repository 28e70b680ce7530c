"""The calls of both clients."""

from __future__ import annotations

import copy
import uuid
from collections.abc import Callable
from datetime import timedelta
from typing import TYPE_CHECKING, Any, Generic, TypeVar

import httpx

from .._display import Diagram
from .._errors import InputError
from .._native import (
    Advice,
    Commitment,
    Explanation,
    Moves,
    Obligation,
    Overdue,
    Proposal,
    Said,
    Step,
    Turn,
    Utterance,
    parse_question,
    to_json,
    to_value,
)
from .._types import Number, Time, UtteranceLike
from .call import Call
from .errors import ServiceError
from .exchange import Exchange, Request, connection_options, read_json, send
from .subscription import Subscription

if TYPE_CHECKING:
    from typing_extensions import Self

Http = TypeVar("Http", httpx.Client, httpx.AsyncClient)
Parameter = str | int | None

# The most that the service gives. It works out a goal again for each page, so few pages are cheapest.
PAGE_ITEMS = 10_000


class Calls(Generic[Http]):
    """What `Client` and `AsyncClient` have in common."""

    _connect: Callable[..., Http]

    def __init__(
        self,
        url: str = "http://127.0.0.1:7474",
        *,
        token: str | None = None,
        timeout: float = 60,
        retry_for: float = 30,
    ) -> None:
        """It connects at its first call.

        One try may wait `timeout` seconds for an answer. After a failure that may pass, such as a lost connection, a
        call goes on trying for `retry_for` seconds.
        """
        self._http: Http = self._connect(**connection_options(url, token, timeout))
        self._retry_for = retry_for
        self._agent: str | None = None

    def __repr__(self) -> str:
        reader = "" if self._agent is None else f" as {self._agent!r}"
        return f"<{type(self).__name__} of {self._http.base_url}{reader}>"

    @property
    def agent(self) -> str | None:
        """The agent that was given to `seen_by`."""
        return self._agent

    def seen_by(self, agent: str) -> Self:
        """A client that reads only what one agent knows. With an agent's token, a client does so already."""
        view = copy.copy(self)
        view._agent = agent
        return view

    @Call
    def apply(self, utterance: UtteranceLike, *, record_all: bool = False) -> Exchange[Step]:
        """Records an utterance exactly once, under a new id if it has none.

        If a point would have no effect this raises `Refused`, unless `record_all` has it recorded as an engine would.
        """
        said = Utterance.parse(utterance)
        if said.id is None:
            said = said.replace(id=uuid.uuid4().hex)
        request = Request("/v1/utterances", {"record": "all" if record_all else None}, said.to_json())
        try:
            return Step.from_json(read_json((yield from send(request, self._retry_for))))
        except ServiceError as error:
            error.utterance = said
            raise

    @Call
    def what_if(self, *utterances: UtteranceLike) -> Exchange[list[Step]]:
        """The steps that some utterances would take, one after another, with their advice. It leaves no trace."""
        return self._try(*utterances)

    @Call
    def dry_run(self, utterance: UtteranceLike) -> Exchange[Step]:
        """The step that an utterance would take, with its advice. It leaves no trace."""
        return (yield from self._try(utterance))[0]

    @Call
    def advice(self, utterance: UtteranceLike) -> Exchange[list[Advice]]:
        """The reasons not to say an utterance now, from what its speaker knows."""
        return (yield from self._try(utterance))[0].advice

    @Call
    def clock(self) -> Exchange[Number]:
        """The time on the service's clock."""
        now: Number = (yield from self._answers("now(Time)", {}))[0]["Time"]
        return now

    @Call
    def advance(self, time: Time) -> Exchange[Number]:
        """Moves the clock of a service with `--trust-times` to a time, or on by a `timedelta`, and gives its time."""
        # Only a move to a fixed time is safe to repeat.
        if isinstance(time, timedelta):
            time = (yield from self._answers("now(Now), Time = Now + Wait", {"Wait": time}))[0]["Time"]
        request = Request("/v1/clock", body=to_json({"time": time}))
        now: Number = read_json((yield from send(request, self._retry_for)))["time"]
        return now

    @Call
    def query(self, goal: str, /, **parameters: object) -> Exchange[list[dict[str, Any]]]:
        """The answers to a goal, sorted, each by variable. A keyword gives its value to the variable of that name."""
        return self._answers(goal, parameters)

    @Call
    def commitments(self, agent: str | None = None, conversation: str | None = None) -> Exchange[list[Commitment]]:
        """The commitments held. The agent is the debtor."""
        return [Commitment.from_json(it) for it in (yield from self._list("commitments", agent, conversation))]

    @Call
    def due(self, agent: str | None = None, conversation: str | None = None) -> Exchange[list[Commitment]]:
        """The commitments and replies that have a due time, soonest first. The agent is the debtor."""
        return [Commitment.from_json(it) for it in (yield from self._list("due", agent, conversation))]

    @Call
    def breached(self, agent: str | None = None, conversation: str | None = None) -> Exchange[list[Commitment]]:
        """The commitments that are breached and still owed. The agent is the debtor."""
        held = yield from self._list("commitments", agent, conversation)
        return [Commitment.from_json(it) for it in held if it.get("status") == "breached"]

    @Call
    def proposals(self, agent: str | None = None, conversation: str | None = None) -> Exchange[list[Proposal]]:
        """The open proposals. The agent is the one who is to reply."""
        return [Proposal.from_json(it) for it in (yield from self._list("proposals", agent, conversation))]

    @Call
    def overdue(self, agent: str | None = None, conversation: str | None = None) -> Exchange[list[Overdue]]:
        """The replies past their deadline. The agent is the one who is to reply."""
        return [Overdue.from_json(it) for it in (yield from self._list("overdue", agent, conversation))]

    @Call
    def turns(self, agent: str | None = None, conversation: str | None = None) -> Exchange[list[Turn]]:
        """Who is expected to speak."""
        return [Turn.from_json(it) for it in (yield from self._list("turns", agent, conversation))]

    @Call
    def obligations(self, agent: str | None = None, conversation: str | None = None) -> Exchange[list[Obligation]]:
        """The actions that agents have to perform."""
        return [Obligation.from_json(it) for it in (yield from self._list("obligations", agent, conversation))]

    @Call
    def has_ended(self, conversation: str = "main") -> Exchange[bool]:
        """Whether nobody is committed to say any more in the conversation."""
        return not (yield from self._answers("ongoing(Conversation)", {"Conversation": conversation}))

    @Call
    def history(self, conversation: str | None = None) -> Exchange[list[Said]]:
        """The utterances so far."""
        said = [it for it in (yield from self._list("history", None, conversation)) if "utterance" in it]
        return [
            Said.from_json({"seq": it["seq"], "clock": it["step"]["time"], "utterance": it["utterance"]}) for it in said
        ]

    @Call
    def moves(
        self, agent: str | None = None, conversation: str | None = None, *, advice: bool = False
    ) -> Exchange[Moves]:
        """What an agent must and may say now. The agent of a token or of `seen_by` need not be named."""
        moves = yield from self._pages("/v1/moves", agent=agent, conversation=conversation)
        if not advice:
            for move in [move for duty in moves["must"] for move in duty["moves"]] + moves["may"]:
                move.pop("advice", None)
                move.pop("suggested", None)
        return Moves.from_json(moves)

    @Call
    def why(
        self, question: UtteranceLike | int, /, *, depth: int | None = 0, point: int | None = None, **parameters: object
    ) -> Exchange[Explanation]:
        """Explains why a goal holds or fails, what the utterance of some number did, or what one would do.

        `depth` is how many levels of the proof to show, and `None` is all. `point` picks one point of an utterance.
        """
        asked = parse_question(question) if isinstance(question, str) else question
        if point is not None if isinstance(asked, str) else parameters:
            raise InputError("only a goal has parameters, and only an utterance a `point`", "bad_question")
        detail: dict[str, Parameter] = {"depth": "full" if depth is None else depth, "point": point}
        if isinstance(asked, str):
            answer = yield from self._read("/v1/why", goal=asked, parameters=to_json(parameters), **detail)
        elif isinstance(asked, int):
            answer = yield from self._read("/v1/why", utterance=asked, **detail)
        else:
            answer = yield from self._read("/v1/why-not-say", Utterance.parse(asked).to_json(), **detail)
        return Explanation.from_json(read_json(answer))

    @Call
    def diagram(self, conversation: str = "main") -> Exchange[Diagram]:
        """Draws a conversation."""
        svg = yield from self._read("/v1/diagram", conversation=conversation)
        mermaid = yield from self._read("/v1/diagram", conversation=conversation, format="mermaid")
        return Diagram(svg.text, mermaid.text)

    def _subscription(self, conversation: str | None, after: int | None) -> Subscription:
        return Subscription(self._agent, conversation, after, self._retry_for)

    def _read(self, path: str, body: str | None = None, /, **parameters: Parameter) -> Exchange[httpx.Response]:
        return send(Request(path, {"as": self._agent, **parameters}, body), self._retry_for)

    def _pages(self, path: str, /, **parameters: Parameter) -> Exchange[dict[str, list[Any]]]:
        """Each list of a path, whole."""
        lists: dict[str, list[Any]] = {}
        after = None
        while True:
            page = read_json((yield from self._read(path, **parameters, limit=PAGE_ITEMS, after=after)))
            after = page.pop("next")
            for name, items in page.items():
                lists.setdefault(name, []).extend(items)
            if after is None:
                return lists

    def _list(self, name: str, agent: str | None, conversation: str | None) -> Exchange[list[Any]]:
        return (yield from self._pages(f"/v1/{name}", agent=agent, conversation=conversation))[name]

    def _answers(self, goal: str, parameters: dict[str, object]) -> Exchange[list[dict[str, Any]]]:
        pages = yield from self._pages("/v1/query", goal=goal, parameters=to_json(parameters))
        return [{variable: to_value(value) for variable, value in answer.items()} for answer in pages["answers"]]

    def _try(self, *utterances: UtteranceLike) -> Exchange[list[Step]]:
        body = "[" + ",".join(Utterance.parse(it).to_json() for it in utterances) + "]"
        return [Step.from_json(it) for it in read_json((yield from self._read("/v1/what-if", body)))["steps"]]
