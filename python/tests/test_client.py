"""Both clients, against the real service."""

import asyncio
import inspect
import pickle
import threading
import time
import traceback
from datetime import timedelta
from decimal import Decimal
from email.utils import formatdate

import pytest
from serving import Answer, Cut, Proxy, Service

import spondeo
from spondeo import AsyncClient, Client, Compound, Engine, Step, Turn, Update, Utterance, add, inform, propose

OFFER = "ann -> bob: propose add(bob, ann, sing)"
LOG = [
    "ann -> bob in a at 1 id 1: propose [add(bob, ann, haul, {due: 9}), add(ann, bob, pay(0.1), {due: 50})]",
    "bob -> ann in a at 2 id 2: accept [add(bob, ann, haul, {due: 9}), add(ann, bob, pay(0.1), {due: 50})]",
    "cy -> bob at 3 id 3: propose add(bob, cy, pay(1234567890.1234567890123)) by 8",
    'bob -> "Zoë & co" in "a b?" at 4 id 4: propose add(bob, "Zoë & co", {sing: "\u2028", at: [1, 2]})',
]


class Awaited:
    """Makes the calls of an async object block, so that one test serves both clients."""

    def __init__(self, inner, loop):
        self.inner, self.loop = inner, loop

    def __getattr__(self, name):
        found = getattr(self.inner, name)
        return (lambda *args, **keywords: self.finish(found(*args, **keywords))) if callable(found) else found

    def finish(self, result):
        if isinstance(result, AsyncClient):
            return Awaited(result, self.loop)
        if isinstance(result, spondeo.AsyncEvents):
            return Awaited(self.run(result.__aenter__()), self.loop)
        return self.run(result) if inspect.isawaitable(result) else result

    def run(self, awaitable):
        return self.loop.run_until_complete(awaitable)

    def __next__(self):
        return self.run(self.inner.__anext__())

    def __repr__(self):
        return repr(self.inner)


@pytest.fixture(params=["blocking", "async"])
def connect(request):
    loop, clients = asyncio.new_event_loop(), []

    def connect(url, **options):
        is_async = request.param == "async"
        clients.append(Awaited(AsyncClient(url, **options), loop) if is_async else Client(url, **options))
        return clients[-1]

    yield connect
    for client in clients:
        client.close()
    loop.run_until_complete(loop.shutdown_asyncgens())
    loop.close()


@pytest.fixture
def service(tmp_path):
    with Service(tmp_path, "--rules", "pfp") as service:
        yield service


def tell(number):
    return Utterance("ann", "bob", inform(number))


def test_a_client_answers_as_an_engine_does_however_short_the_pages(connect, tmp_path, monkeypatch):
    monkeypatch.setattr("spondeo._client.calls.PAGE_ITEMS", 2)
    with Service(tmp_path, "--trust-times") as service:
        client, engine = connect(service.url), Engine()
        assert [client.apply(line) for line in LOG] == [engine.apply(line) for line in LOG]
        engine.advance(10)
        assert client.advance(timedelta(seconds=6)) == client.clock() == engine.clock
        reply = 'bob -> "Zoë & co" in "a b?": propose add(bob, "Zoë & co", dance)'
        assert client.dry_run(reply) == client.what_if(reply, OFFER)[0] == engine.dry_run(reply)
        for ours, theirs in [(client, engine), (client.seen_by("bob"), engine.seen_by("bob"))]:
            for name in ["commitments", "due", "breached", "proposals", "overdue", "turns", "obligations"]:
                assert getattr(ours, name)() == getattr(theirs, name)() != [], name
                assert getattr(ours, name)("bob", "main") == getattr(theirs, name)("bob", "main"), name
            for call in [
                lambda it: it.history(),
                lambda it: it.history("a b?"),
                lambda it: (it.has_ended(), it.has_ended("a")),
                lambda it: it.moves("bob"),
                lambda it: it.moves("bob", "a", advice=True),
                lambda it: it.advice(reply),
                lambda it: it.query("commitment(C, Among, Debtor, _, Action)"),
                lambda it: it.query("open(_, Who, _, Op, _)", Who="cy"),
                lambda it: it.query("X in Items", Items=[Decimal("1e-20"), 0.1, {"a": None}]),
            ]:
                assert call(ours) == call(theirs), inspect.getsource(call)
        assert client.seen_by("cy").query("open(_, _, _, add(_, _, pay(N)), _)") == [
            {"N": Decimal("1234567890.1234567890123")}
        ]
        assert len(client.seen_by("cy").commitments()) == 1


def test_explanations_and_diagrams_are_those_of_an_engine(connect, service):
    client, engine = connect(service.url), Engine("pfp")
    for line in ["cy -> ann: inform hello", OFFER]:
        client.apply(line)
    for said in client.history():
        engine.apply(said.utterance)
    reply = "bob -> ann: accept add(bob, ann, dance)"
    for call in [
        lambda it: it.why("turn(C, Who)", Who="bob", depth=None),
        lambda it: it.why("turn(C, Who)", Who="nobody"),
        lambda it: (it.why(1), it.why("1", point=0)),
        lambda it: (it.why(reply).summary, it.why(Utterance.parse(reply), depth=1).summary),
        lambda it: it.diagram(),
    ]:
        assert call(client.seen_by("bob")) == call(engine.seen_by("bob")), inspect.getsource(call)


def test_errors_are_those_of_an_engine_and_a_refusal_has_its_violations(connect, service):
    client = connect(service.url)
    client.apply(Utterance.parse(OFFER).replace(id="taken"))
    for call in [
        lambda it: it.query("turn(C, Agent)", Agnet="bob"),
        lambda it: it.query("trun(C, Agent)"),
        lambda it: it.query("X = 1 / Zero", Zero=0),
        lambda it: it.why(1, Who="bob"),
        lambda it: it.apply(tell(1).replace(id="taken")),
    ]:
        engine = Engine("pfp")
        engine.apply(Utterance.parse(OFFER).replace(id="taken"))
        with pytest.raises(spondeo.Error) as theirs:
            call(engine)
        with pytest.raises(theirs.type) as ours:
            call(client)
        assert ours.value.code == theirs.value.code

    for length in (10_000, 100_000):
        with pytest.raises(spondeo.LimitError, match="long"):
            client.query("turn(C, Agent)", Agent="x" * length)

    wrong = "bob -> ann: accept add(bob, ann, dance)"
    with pytest.raises(spondeo.Refused) as refusal:
        client.apply(wrong)
    assert [it.code for it in pickle.loads(pickle.dumps(refusal.value)).violations] == ["no_open_proposal"]
    step = client.apply(wrong, record_all=True)
    assert (step.seq, step.violations) == (2, list(refusal.value.violations))


def test_a_lost_answer_records_the_utterance_once_and_keeps_its_deadline(connect, service):
    with Proxy(service, [Cut(0), Cut(20), Answer(502, body="<html>"), Cut(300)]) as proxy:
        client = connect(proxy.url)
        step = client.apply(Utterance("ann", "bob", propose(add("bob", "ann", "sing"), reply_in=timedelta(hours=1))))
        assert not proxy.faults
        assert step.seq == len(client.history()) == 1
        assert client.proposals()[0].deadline == step.time + 3600
        assert [client.apply(tell(1)).seq for _ in range(2)] == [2, 3]


def test_a_call_that_gives_up_can_be_made_again_safely(connect, service):
    with Proxy(service, [Cut(0)]) as proxy:
        client = connect(proxy.url, retry_for=0)
        with pytest.raises(spondeo.Unavailable, match=r"no answer from 127\.0\.0\.1") as failure:
            client.apply(OFFER)
        assert client.apply(failure.value.utterance).seq == len(client.history()) == 1


def test_a_lost_answer_moves_the_clock_once(connect, tmp_path):
    with Service(tmp_path, "--trust-times", "--rules", "pfp") as service, Proxy(service, [Cut(250)] * 2) as proxy:
        connect(service.url).advance(5)
        # One answer fits in 250 bytes. So the clock is read, and the answer to its move is cut.
        assert connect(proxy.url).advance(timedelta(seconds=1.5)) == Decimal("6.5")
        assert not proxy.faults


def test_retry_after_is_obeyed(connect, service):
    with Proxy(service, [Answer(429, "Retry-After: 1\r\n")]) as proxy:
        start = time.monotonic()
        assert connect(proxy.url).apply(OFFER).seq == 1
        assert time.monotonic() - start >= 1
    for header in ["3600", formatdate(time.time() + 3600, usegmt=True)]:
        with Proxy(service, [Answer(503, f"Retry-After: {header}\r\n")]) as proxy:
            with pytest.raises(spondeo.Unavailable) as failure:
                connect(proxy.url).turns()
            assert failure.value.status == 503


def test_an_answer_from_something_else_is_a_clear_error(connect, service):
    for answer in [Answer(200, body="<html>"), Answer(302, "Location: /login\r\n"), Answer(404, body='{"error": 1}')]:
        for call in ["turns", "events"]:
            with Proxy(service, [answer]) as proxy, pytest.raises(spondeo.ServiceError, match="not from a Spondeo"):
                getattr(connect(proxy.url), call)()


def test_calls_and_events_go_on_through_restarts(connect, service):
    client = connect(service.url)
    client.apply(tell(0))
    events = client.events()
    for number in (1, 2):
        service.stop(kill=number == 1)
        starting = threading.Thread(target=service.start)
        starting.start()
        assert client.apply(tell(number)).seq == number + 1
        starting.join()
        event = next(events)
        assert (event.id, event.data.seq, event.utterance.points[0].content) == (number + 1, number + 1, number)
    events.close()


def test_events_have_no_gap_and_no_repeat_wherever_the_stream_is_cut(connect, service):
    client = connect(service.url)
    for number in range(12):
        client.apply(Utterance("ann", "bob", propose(add("bob", "ann", Compound("sing", number, "é\u2028\n")))))
    whole = client.events(after=0)
    expected = [next(whole) for _ in range(24)]
    assert [(it.id, type(it.data)) for it in expected] == list(enumerate([Step, Turn] * 12, 1))
    with Proxy(service, map(Cut, range(0, 1500, 150))) as proxy:
        cut = connect(proxy.url).events(after=0)
        assert [next(cut) for _ in range(24)] == expected
        assert not proxy.faults
        cut.close()
    resumed = client.events(after=expected[20].id)
    assert (next(resumed), whole.after) == (expected[21], 24)
    whole.close()
    resumed.close()


def test_a_stream_that_failed_goes_on_from_where_it_was(connect, service):
    client = connect(service.url, retry_for=0)
    events = client.events()
    service.stop()
    with pytest.raises(spondeo.Unavailable):
        next(events)
    service.start()
    connect(service.url).apply(tell(1))
    assert next(events).data.seq == 1
    events.close()


def test_timers_and_late_replies_are_events(connect, tmp_path):
    with Service(tmp_path, "--trust-times") as service:
        client = connect(service.url)
        for line in LOG[:3]:
            client.apply(line)
        events = client.seen_by("bob").events()
        client.advance(10)
        late, breach = next(events).data, next(events).data
        assert [late] == client.overdue()
        assert isinstance(breach, Update) and "breached" in [it.incident for it in breach.notices]
        events.close()


def test_a_read_of_events_that_times_out_loses_nothing(service):
    async def main():
        async with AsyncClient(service.url) as client, client.events() as events:
            with pytest.raises(asyncio.TimeoutError):
                await asyncio.wait_for(anext(events), 0.05)
            await asyncio.gather(*(client.apply(tell(number)) for number in range(10)))
            return [(await anext(events)).data.seq for _ in range(10)]

    assert asyncio.run(main()) == list(range(1, 11))


def test_a_token_gives_its_agents_view_and_never_shows(connect, service):
    token = service.run("token", "issue", "ann")
    service.run("token", "issue", "bob")
    client = connect(service.url, token=token + "\n")
    client.apply(OFFER)
    assert {move.speaker for move in client.moves()} == {"ann"}
    events = client.events()

    shown = [repr(client), repr(events), repr(vars(getattr(client, "inner", client)))]

    def fails(call, kind):
        with pytest.raises(kind) as failure:
            call()
        shown.extend([*traceback.format_exception(failure.value), repr(failure.value), repr(vars(failure.value))])
        return failure.value

    assert fails(lambda: client.apply("bob -> ann: inform hi"), spondeo.ServiceError).code == "forbidden"
    fails(lambda: connect(service.url, token=f"{token}\nX: 1"), ValueError)
    for url in [token, f"{service.url}?token={token}", service.url.replace("//", f"//ann:{token}@")]:
        fails(lambda url=url: connect(url), ValueError)
    with Proxy(service, [Answer(400, body=f"Authorization: Bearer {token}"), Cut(0)]) as proxy:
        fails(connect(proxy.url, token=token).turns, spondeo.ServiceError)
        fails(connect(proxy.url, token=token, retry_for=0).turns, spondeo.Unavailable)

    bob = connect(service.url, token=service.run("token", "issue", "bob"))
    service.run("token", "revoke", "ann")
    assert fails(client.turns, spondeo.ServiceError).status == 401
    bob.apply("bob -> ann: accept add(bob, ann, sing)")
    assert fails(lambda: next(events), spondeo.ServiceError).code == "unauthorized"
    assert token not in "".join(shown)


def test_a_client_has_each_call_of_a_view_with_the_same_parameters():
    for name in [name for name in vars(spondeo.View) if not name.startswith("_") and name not in ("agent", "diagram")]:
        ours, theirs = (inspect.signature(getattr(kind, name)).parameters.values() for kind in (Client, spondeo.View))
        assert [(it.name, it.default) for it in ours] == [(it.name, it.default) for it in theirs]
