"""The part of the package that is written in Rust."""

from collections.abc import Iterator, Mapping, Sequence
from os import PathLike
from typing import Any, Literal, TypeAlias, final, type_check_only

from typing_extensions import Self, disjoint_base

from ._display import Diagram
from ._types import Number, Time, UtteranceLike, Value

_Path: TypeAlias = str | PathLike[str]
_PointLike: TypeAlias = Point | Compound | str | Mapping[str, Any]

__all__ = [
    "Advice",
    "Change",
    "Commitment",
    "Compound",
    "Duty",
    "Engine",
    "Explanation",
    "Game",
    "Move",
    "Moves",
    "Notice",
    "Obligation",
    "Overdue",
    "Point",
    "Proposal",
    "Rules",
    "Said",
    "Step",
    "Turn",
    "Update",
    "Utterance",
    "View",
    "Violation",
    "WhatIf",
    "explore",
    "parse_question",
    "parse_value",
    "run_command",
    "to_json",
    "to_value",
]
__version__: str

def to_value(value: object, /) -> Value:
    """Any value as the engine would give it back. A dict whose one key holds a list is a compound, as in JSON."""

def to_json(value: object, /) -> str:
    """The JSON text of any value, with every digit."""

def parse_value(text: str, /) -> Value:
    """Reads a value as rules spell it, such as `pay(10, {to: bob})`."""

def parse_question(text: str, /) -> str | int | Utterance:
    """Reads the text that `why` takes as a goal, the number of an utterance, or an utterance."""

def run_command(arguments: Sequence[str]) -> int: ...
def explore(
    scenario: _Path,
    rules: Sequence[_Path],
    bounds: dict[str, int | None],
    limits: Mapping[str, int] | None,
    states: int | None,
    transitions: int | None,
    trials: int | None,
) -> tuple[str, str, list[str]]: ...

@final
class Compound:
    """A value such as `pay(10)`, which is `Compound("pay", 10)` and matches `case Compound("pay", [amount])`."""

    __match_args__ = ("name", "args")
    def __new__(cls, name: str, /, *args: object) -> Self: ...
    @property
    def name(self) -> str: ...
    @property
    def args(self) -> tuple[Any, ...]: ...
    def __eq__(self, other: object, /) -> bool: ...
    def __hash__(self) -> int: ...
    def __lt__(self, other: Compound, /) -> bool: ...
    def __le__(self, other: Compound, /) -> bool: ...
    def __gt__(self, other: Compound, /) -> bool: ...
    def __ge__(self, other: Compound, /) -> bool: ...

@type_check_only
class _Data:
    """What every result has. Results cannot be changed, and they compare, hash, pickle, print and display."""

    @classmethod
    def from_json(cls, json: str | bytes | Mapping[str, Any], /) -> Self:
        """Reads the JSON form, which the service gives: as text, or parsed with `parse_float=Decimal`."""
    def to_json(self) -> str:
        """The JSON form, with every digit."""
    def to_dict(self) -> dict[str, Any]:
        """Its attributes by name, as for a row of a DataFrame."""
    def __eq__(self, other: object, /) -> bool: ...
    def __hash__(self) -> int: ...
    def _repr_html_(self) -> str: ...

@final
class Point(_Data):
    """One thing that an utterance does. `propose`, `accept` and the like make these."""

    __match_args__ = ("kind", "content", "rejecting", "reply_by", "reply_in")
    @property
    def kind(self) -> Literal["propose", "accept", "reject", "counter", "declare", "inform"]: ...
    @property
    def content(self) -> Value:
        """Its operation or, for `inform`, its data."""
    @property
    def rejecting(self) -> Value:
        """The operation that a counter rejects."""
    @property
    def reply_by(self) -> Number | None:
        """A reply is in time only before this."""
    @property
    def reply_in(self) -> Number | None:
        """The same, in seconds from the time of the utterance."""
    def __new__(
        cls,
        kind: str,
        content: object,
        rejecting: object = None,
        *,
        reply_by: Time | None = None,
        reply_in: Time | None = None,
    ) -> Self: ...

@final
class Utterance(_Data):
    """One message. It prints as a line of a transcript, and its JSON is a line of a log."""

    __match_args__ = ("speaker", "addressee", "points", "conversation", "time", "id", "force", "meta")
    @property
    def speaker(self) -> str: ...
    @property
    def addressee(self) -> str: ...
    @property
    def points(self) -> list[Point]: ...
    @property
    def conversation(self) -> str: ...
    @property
    def time(self) -> Number | None:
        """With none, it is said at the time on the clock."""
    @property
    def id(self) -> Value:
        """The speaker's own name for it. A repeat changes nothing, and gets the first step."""
    @property
    def force(self) -> Value: ...
    @property
    def meta(self) -> Any:
        """Any JSON to record with it. No rule sees this."""
    def __new__(
        cls,
        speaker: str,
        addressee: str,
        /,
        *points: _PointLike,
        conversation: str | None = None,
        time: Time | None = None,
        id: object = None,
        force: object = None,
        meta: object = None,
    ) -> Self: ...
    @staticmethod
    def parse(utterance: UtteranceLike, /) -> Utterance:
        """Reads anything that `Engine.apply` takes."""
    def replace(
        self,
        *,
        conversation: str | None = None,
        time: Time | None = None,
        id: object = None,
        force: object = None,
        meta: object = None,
        reply_by: Time | None = None,
        reply_in: Time | None = None,
    ) -> Utterance:
        """A copy with these details. A deadline goes to each proposal and counter in it."""

@final
class Said(_Data):
    """An utterance in history."""

    __match_args__ = ("seq", "clock", "utterance")
    @property
    def seq(self) -> int:
        """Its number, from 1, among those that the reader may see."""
    @property
    def clock(self) -> Number: ...
    @property
    def utterance(self) -> Utterance: ...

@final
class Step(_Data):
    """What one utterance did."""

    __match_args__ = (
        "seq",
        "conversation",
        "time",
        "added",
        "deleted",
        "notices",
        "violations",
        "advice",
        "turn",
        "ended",
    )
    @property
    def seq(self) -> int:
        """Its number, from 1."""
    @property
    def conversation(self) -> str: ...
    @property
    def time(self) -> Number: ...
    @property
    def added(self) -> list[Change]: ...
    @property
    def deleted(self) -> list[Change]: ...
    @property
    def notices(self) -> list[Notice]:
        """Under `deals`: changes of status, incidents and outcomes."""
    @property
    def violations(self) -> list[Violation]: ...
    @property
    def advice(self) -> list[Advice]:
        """The reasons not to say it. It is empty unless advice was asked for."""
    @property
    def turn(self) -> list[str]:
        """Those of the two who are now expected to speak to the other."""
    @property
    def ended(self) -> bool: ...

@final
class Update(_Data):
    """What a timer did, or what an utterance between others changed of an agent's view."""

    __match_args__ = ("timer", "conversation", "time", "added", "deleted", "notices", "gained", "lost", "turn", "error")
    @property
    def timer(self) -> Value: ...
    @property
    def conversation(self) -> str | None: ...
    @property
    def time(self) -> Number: ...
    @property
    def added(self) -> list[Change]: ...
    @property
    def deleted(self) -> list[Change]: ...
    @property
    def notices(self) -> list[Notice]:
        """Under `deals`: changes of status, incidents and outcomes."""
    @property
    def gained(self) -> list[Value]:
        """The other facts that were added."""
    @property
    def lost(self) -> list[Value]: ...
    @property
    def turn(self) -> list[str]: ...
    @property
    def error(self) -> str | None:
        """Why the timer failed, and so changed nothing."""

@final
class Change(_Data):
    """A commitment that a step added or deleted."""

    __match_args__ = ("debtor", "creditor", "action", "conversation", "among", "by")
    @property
    def debtor(self) -> str: ...
    @property
    def creditor(self) -> str: ...
    @property
    def action(self) -> Value: ...
    @property
    def conversation(self) -> str: ...
    @property
    def among(self) -> list[str]:
        """The agents who share it, sorted."""
    @property
    def by(self) -> list[str]:
        """The policies that caused it."""

@final
class Notice(_Data):
    """Something that happened to a commitment: it has one of `status`, `incident` and `outcome`."""

    __match_args__ = (
        "debtor",
        "creditor",
        "action",
        "conversation",
        "among",
        "status",
        "incident",
        "outcome",
        "due",
        "terms",
        "handle",
    )
    @property
    def debtor(self) -> str: ...
    @property
    def creditor(self) -> str: ...
    @property
    def action(self) -> Value: ...
    @property
    def conversation(self) -> str: ...
    @property
    def among(self) -> list[str]:
        """The agents who share it, sorted."""
    @property
    def status(self) -> str | None: ...
    @property
    def incident(self) -> str | None: ...
    @property
    def outcome(self) -> str | None: ...
    @property
    def due(self) -> Number | None:
        """The time before which it has to be done."""
    @property
    def terms(self) -> Value: ...
    @property
    def handle(self) -> str | None: ...

@final
class Violation(_Data):
    """Something wrong with one point."""

    __match_args__ = ("code", "message", "point", "stands")
    @property
    def code(self) -> str: ...
    @property
    def message(self) -> str: ...
    @property
    def point(self) -> int:
        """The index of the point, from 0."""
    @property
    def stands(self) -> bool:
        """Whether the point took effect all the same, as a late reply does."""

@final
class Advice(_Data):
    """A reason not to say a point or, among suggestions, a reason to say it."""

    __match_args__ = ("code", "message", "point", "remedies")
    @property
    def code(self) -> str: ...
    @property
    def message(self) -> str: ...
    @property
    def point(self) -> int: ...
    @property
    def remedies(self) -> list[Utterance]:
        """What the agent could say to remove the reason."""

@final
class Commitment(_Data):
    """A commitment that is held, and how it stands."""

    __match_args__ = ("debtor", "creditor", "action", "conversation", "among", "status", "terms", "due", "handle")
    @property
    def debtor(self) -> str: ...
    @property
    def creditor(self) -> str: ...
    @property
    def action(self) -> Value: ...
    @property
    def conversation(self) -> str: ...
    @property
    def among(self) -> list[str]:
        """The agents who share it, sorted."""
    @property
    def status(self) -> str | None:
        """Under `deals`: `conditional`, `breached`, `claimed`, `optional` or `active`."""
    @property
    def terms(self) -> Value: ...
    @property
    def due(self) -> Number | None:
        """The time before which it has to be done."""
    @property
    def handle(self) -> str:
        """Its handle or, for a reply, that of the proposal."""

@final
class Proposal(_Data):
    """A proposal that awaits a reply."""

    __match_args__ = ("proposer", "addressee", "operation", "conversation", "deadline", "handle")
    @property
    def proposer(self) -> str: ...
    @property
    def addressee(self) -> str: ...
    @property
    def operation(self) -> Value: ...
    @property
    def conversation(self) -> str: ...
    @property
    def deadline(self) -> Number | None: ...
    @property
    def handle(self) -> str: ...

@final
class Turn(_Data):
    """An agent that is expected to speak."""

    __match_args__ = ("agent", "conversation")
    @property
    def agent(self) -> str: ...
    @property
    def conversation(self) -> str: ...

@final
class Overdue(_Data):
    """A reply that is past its deadline."""

    __match_args__ = ("debtor", "creditor", "operation", "conversation")
    @property
    def debtor(self) -> str: ...
    @property
    def creditor(self) -> str: ...
    @property
    def operation(self) -> Value: ...
    @property
    def conversation(self) -> str: ...

@final
class Obligation(_Data):
    """An action that an agent has to perform."""

    __match_args__ = ("agent", "action", "conversation")
    @property
    def agent(self) -> str: ...
    @property
    def action(self) -> Value: ...
    @property
    def conversation(self) -> str: ...

@final
class Move(_Data):
    """Something that an agent can say. With no holes, `Engine.apply` takes it as it is."""

    __match_args__ = ("kind", "points", "holes", "speaker", "addressee", "conversation", "types", "advice", "suggested")
    @property
    def kind(self) -> str | None:
        """The kind of its first point, such as `accept`."""
    @property
    def points(self) -> list[Value]:
        """Its points as compounds, such as `accept(Op)`. A hole is `Compound("?", name)`."""
    @property
    def holes(self) -> list[str]: ...
    @property
    def speaker(self) -> str: ...
    @property
    def addressee(self) -> Value:
        """A name, or a hole."""
    @property
    def conversation(self) -> Value:
        """A name, or a hole."""
    @property
    def types(self) -> dict[str, str]:
        """What each hole takes, where a declared action says so."""
    @property
    def advice(self) -> list[Advice]:
        """The reasons not to make it. It is empty unless advice was asked for."""
    @property
    def suggested(self) -> list[Advice]:
        """The reasons to make it, likewise."""
    def fill(self, /, **holes: object) -> Utterance:
        """The utterance that this is with a value in each hole."""

@final
class Duty(_Data):
    """A speech act that an agent owes."""

    __match_args__ = ("act", "to", "conversation", "by", "handle", "moves")
    @property
    def act(self) -> Value: ...
    @property
    def to(self) -> str: ...
    @property
    def conversation(self) -> str: ...
    @property
    def by(self) -> Number | None:
        """It is in time only before this."""
    @property
    def handle(self) -> str | None: ...
    @property
    def moves(self) -> list[Move]:
        """The ways to do it."""

@final
class Moves(_Data):
    """An agent's choices. As a sequence it has every move, those that meet a duty first."""

    __match_args__ = ("must", "may")
    @property
    def must(self) -> list[Duty]:
        """What it must do, soonest first."""
    @property
    def may(self) -> list[Move]:
        """What else it may say."""
    def __len__(self) -> int: ...
    def __iter__(self) -> Iterator[Move]: ...
    def __getitem__(self, index: int, /) -> Move: ...

@final
class Explanation(_Data):
    """Why a goal holds or fails, or what an utterance did. It prints in plain words, and is true if it holds."""

    __match_args__ = ("holds", "summary", "roots", "more", "nodes", "rules", "utterances", "timers")
    @property
    def holds(self) -> bool: ...
    @property
    def summary(self) -> list[str]:
        """The short answer, line by line."""
    @property
    def roots(self) -> list[int]:
        """The positions of the nodes that answer the question."""
    @property
    def more(self) -> int:
        """How many more answers the goal has."""
    @property
    def nodes(self) -> list[dict[str, Any]]:
        """Every statement of the proof, in its JSON form."""
    @property
    def rules(self) -> list[dict[str, Any]]: ...
    @property
    def utterances(self) -> list[dict[str, Any]]: ...
    @property
    def timers(self) -> list[dict[str, Any]] | None: ...
    def __bool__(self) -> bool: ...

@final
class Rules:
    """Checked rules, which any number of engines can share: built-ins by name, files by path, and text."""

    def __new__(cls, *names: _Path, text: str | None = None) -> Self: ...
    @property
    def files(self) -> dict[str, str]:
        """The text of each file, imports included."""
    @property
    def activities(self) -> list[str]: ...
    def diagram(self, activity: str) -> Diagram:
        """Draws a declared activity."""

@disjoint_base
class View:
    """What an engine knows, or the part of it that one agent knows. It follows the engine as that changes."""

    @property
    def agent(self) -> str | None:
        """The agent whose view this is."""
    def query(self, goal: str, /, **parameters: object) -> list[dict[str, Any]]:
        """The answers to a goal, sorted, each by variable. A keyword gives its value to the variable of that name."""
    def commitments(self, agent: str | None = None, conversation: str | None = None) -> list[Commitment]:
        """The commitments held. The agent is the debtor."""
    def due(self, agent: str | None = None, conversation: str | None = None) -> list[Commitment]:
        """The commitments and replies that have a due time, soonest first. The agent is the debtor."""
    def breached(self, agent: str | None = None, conversation: str | None = None) -> list[Commitment]:
        """The commitments that are breached and still owed. The agent is the debtor."""
    def proposals(self, agent: str | None = None, conversation: str | None = None) -> list[Proposal]:
        """The open proposals. The agent is the one who is to reply."""
    def overdue(self, agent: str | None = None, conversation: str | None = None) -> list[Overdue]:
        """The replies past their deadline. The agent is the one who is to reply."""
    def turns(self, agent: str | None = None, conversation: str | None = None) -> list[Turn]:
        """Who is expected to speak."""
    def obligations(self, agent: str | None = None, conversation: str | None = None) -> list[Obligation]:
        """The actions that agents have to perform."""
    def has_ended(self, conversation: str = "main") -> bool:
        """Whether nobody is committed to say any more in the conversation."""
    def history(self, conversation: str | None = None) -> list[Said]:
        """The utterances so far."""
    def moves(self, agent: str | None = None, conversation: str | None = None, *, advice: bool = False) -> Moves:
        """What an agent must and may say now. The agent of a view need not be named."""
    def advice(self, utterance: UtteranceLike) -> list[Advice]:
        """The reasons not to say an utterance now, from what its speaker knows."""
    def why(
        self, question: UtteranceLike | int, /, *, depth: int | None = 0, point: int | None = None, **parameters: object
    ) -> Explanation:
        """Explains why a goal holds or fails, what the utterance of some number did, or what one would do.

        `depth` is how many levels of the proof to show, and `None` is all. `point` picks one point of an utterance.
        """
    def diagram(self, conversation: str = "main", *, first: int | None = None, last: int | None = None) -> Diagram:
        """Draws a conversation, or the utterances of it from one number to another."""

@final
class Engine(View):
    """Any number of conversations among any number of agents, under `deals` unless other rules are given.

    With `store`, a file or a postgres:// URL, each utterance is there before it is answered.
    With `history=False`, none is kept.
    """

    def __new__(
        cls,
        *rules: _Path | Rules,
        text: str | None = None,
        limits: Mapping[str, int] | None = None,
        history: bool = True,
        store: _Path | None = None,
    ) -> Self: ...
    @property
    def rules(self) -> Rules: ...
    @property
    def limits(self) -> dict[str, int]: ...
    @property
    def seq(self) -> int:
        """How many utterances it has applied."""
    @property
    def clock(self) -> Number:
        """The greatest time seen so far."""
    @property
    def next_timer(self) -> Number | None:
        """The next time at which a timer is set to fire."""
    def apply(self, utterance: UtteranceLike, *, advice: bool = False) -> Step:
        """Applies an utterance. A point with a violation is no error: it is in the step."""
    def enter(self, utterance: UtteranceLike) -> list[Step | Update]:
        """Applies an utterance, and gives its step in order with those of the timers before and after it."""
    def dry_run(self, utterance: UtteranceLike) -> Step:
        """The step that an utterance would take, with its advice. It leaves no trace."""
    def advance(self, time: Time) -> list[Update]:
        """Moves the clock to a time, or on by a `timedelta`, and gives what the timers on the way did."""
    def change_rules(self, rules: _Path | Rules, *, drop: bool = False) -> list[Value]:
        """Puts other rules in force. State that they have no place for is an error or, with `drop`, is given back."""
    def what_if(self) -> WhatIf:
        """A `with` block at whose end all that was done in it is undone. Other threads wait until then."""
    def fork(self) -> Engine:
        """An independent engine, in memory, with the same state and history."""
    def seen_by(self, agent: str) -> View:
        """What one agent knows: the commitments shared with it, the utterances that it witnessed, and public facts."""
    def close(self) -> None:
        """Frees the engine, and lets another process write to its store."""
    def __enter__(self) -> Self: ...
    def __exit__(self, *_exception: object) -> None: ...
    def __copy__(self) -> Engine: ...
    def __deepcopy__(self, _memo: object, /) -> Engine: ...

@final
class Game:
    """The states of a scenario by number, from 0, with what each agent sees and may say in them."""

    def __new__(
        cls, scenario: _Path, rules: Sequence[_Path], bounds: dict[str, int | None], max_states: int | None
    ) -> Self: ...
    @property
    def agents(self) -> list[tuple[str, list[Utterance], list[Compound]]]:
        """Each agent's name, all that it may ever say, and all the facts that it may ever see."""
    @property
    def opening(self) -> list[Utterance]:
        """What has been said at the start."""
    def state(self, state: int) -> tuple[tuple[str, int] | None, list[tuple[bool, dict[int, int], list[int]]]]:
        """The time that the clock may move to with the state that follows, and each agent's part of a state."""
    def query(self, state: int, goal: str) -> list[dict[str, Any]]:
        """The answers to a goal in a state."""

@final
class WhatIf:
    """The `with` block of `Engine.what_if`."""

    def __enter__(self) -> Engine: ...
    def __exit__(self, *_exception: object) -> None: ...
