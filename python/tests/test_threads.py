"""Threads, signals and small stacks."""

import os
import signal
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import pytest

import spondeo
from spondeo import Engine

unix = pytest.mark.skipif(not hasattr(signal, "setitimer"), reason="it needs Unix's signals and fork")

# Each of these would take hours.
NO_LIMITS = {"work": 10**15, "timers": 10**15}
RULES = """
import pfp.
digit(D) :- D in [0, 1, 2, 3, 4, 5, 6, 7, 8, 9].
big(N) :- digit(A), digit(B), digit(C), digit(D), N = 1000 * A + 100 * B + 10 * C + D.
state wake(Time).
timer ring for wake at Time.
+wake(1) :- utters(_, inform(tick), _).
+wake(T + 1) :- ring(T).
-wake(T) :- ring(T).
"""
ENDLESS = "big(A), big(B), big(C), A + B + C < 0"


@contextmanager
def signalled(handler: Callable[..., object]) -> Iterator[None]:
    before = signal.signal(signal.SIGALRM, handler)
    signal.setitimer(signal.ITIMER_REAL, 0.2)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, before)


@unix
@pytest.mark.parametrize("is_stored", [False, True])
@pytest.mark.parametrize(
    "call",
    [
        lambda engine: engine.query(ENDLESS),
        lambda engine: engine.why(ENDLESS),
        lambda engine: engine.advance(10**12),
        lambda engine: engine.apply("a -> b at 1000000000000: inform late"),
    ],
    ids=["query", "why", "advance", "apply"],
)
def test_ctrl_c_stops_a_call_which_then_changes_nothing(
    call: Callable[[Engine], object], is_stored: bool, tmp_path: Path
) -> None:
    with Engine(text=RULES, limits=NO_LIMITS, store=tmp_path / "talks.db" if is_stored else None) as engine:
        engine.apply("a -> b: inform tick")
        with pytest.raises(KeyboardInterrupt), signalled(signal.default_int_handler):
            call(engine)
        assert (engine.seq, engine.clock, engine.query("wake(T)")) == (1, 0, [{"T": 1}])
        assert len(engine.advance(3)) == 3


@unix
def test_ctrl_c_stops_verify() -> None:
    with pytest.raises(KeyboardInterrupt), signalled(signal.default_int_handler):
        spondeo.verify("pfp", bounds={"counters": 10**9})


@unix
def test_other_threads_run_during_a_call() -> None:
    engine = Engine(text=RULES, limits=NO_LIMITS)
    # Only that thread can end the call.
    timer = threading.Timer(0.2, os.kill, [os.getpid(), signal.SIGINT])
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    with pytest.raises(KeyboardInterrupt):
        timer.start()
        engine.query(ENDLESS)
    timer.join()
    signal.signal(signal.SIGINT, before)


@unix
def test_a_signal_handler_that_uses_the_engine_gets_an_error() -> None:
    engine = Engine(text=RULES, limits=NO_LIMITS)
    with pytest.raises(spondeo.Error, match="another call"), signalled(lambda *_: engine.turns()):
        engine.query(ENDLESS)
    assert engine.turns() == []


@unix
def test_ctrl_c_stops_a_wait_for_the_engine() -> None:
    engine = Engine("pfp")
    with ThreadPoolExecutor(1) as other:
        block = engine.what_if()
        other.submit(block.__enter__).result()
        with pytest.raises(KeyboardInterrupt), signalled(signal.default_int_handler):
            engine.turns()
        other.submit(block.__exit__).result()
    assert engine.turns() == []


def test_a_what_if_undoes_nothing_of_other_threads() -> None:
    engine = Engine("pfp")

    def talk(name: str) -> None:
        for turn in range(100):
            with engine.what_if():
                engine.apply(f"{name} -> b: inform supposed")
            engine.apply(f"{name} -> b: inform {turn}")

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(talk, "wxyz"))
    assert sorted(said.utterance.points[0].content for said in engine.history()) == sorted([*range(100)] * 4)


def test_a_what_if_that_is_never_left_ends_with_its_object() -> None:
    engine = Engine("pfp")
    block = engine.what_if()
    block.__enter__().apply("a -> b: inform supposed")
    del block
    with ThreadPoolExecutor(1) as other:
        assert other.submit(engine.history).result() == []


def test_a_value_may_use_the_engine_while_it_is_read() -> None:
    engine = Engine("pfp")

    class Meddling(list[int]):
        def __iter__(self) -> Iterator[int]:
            yield engine.apply("a -> b: inform first").seq

    assert engine.apply({"speaker": "a", "addressee": "b", "points": [{"inform": Meddling()}]}).seq == 2


def run(program: str, *arguments: object) -> str:
    """In a process of its own, so that a crash is a failure of one test."""
    command = [sys.executable, "-c", program, *map(str, arguments)]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def test_the_deepest_value_fits_the_smallest_stack() -> None:
    program = """
import threading, spondeo

def talk():
    engine = spondeo.Engine(limits={"depth": 240})
    action = spondeo.parse_value("f(" * 230 + "x" + ")" * 230)
    step = engine.apply(f"a -> b: propose add(a, b, {action})")
    engine.apply(engine.moves("b", advice=True)[0])
    twin = spondeo.Step.from_json(step.to_json())
    shown = [str(engine.why(2, depth=None)), repr(step), engine.diagram().svg, engine.fork().__reduce__()]
    print(twin == step, {action} == {it.action for it in engine.obligations()}, len(engine.query("said(_, _, _, S, _, P)")))

threading.stack_size(32 << 10)
threading.Thread(target=talk).start()
"""
    assert run(program) == "True True 2\n"


@unix
def test_a_child_process_leaves_its_parents_store_alone(tmp_path: Path) -> None:
    program = """
import os, sys, spondeo

engine = spondeo.Engine("pfp", store=sys.argv[1])
engine.apply("a -> b: inform 1")
if os.fork() == 0:
    try:
        engine.apply("a -> b: inform child")
    except spondeo.StoreError as error:
        print(error.code)
    sys.exit()
os.wait()
engine.apply("a -> b: inform 2")
engine.close()
print([said.utterance.points[0].content for said in spondeo.Engine(store=sys.argv[1]).history()])
"""
    assert run(program, tmp_path / "talks.db") == "in_use\n[1, 2]\n"


def test_the_interpreter_exits_while_a_daemon_thread_works() -> None:
    program = """
import sys, threading, time, spondeo

engine = spondeo.Engine(text=sys.argv[1], limits={"work": 10**15})
threading.Thread(target=engine.query, args=[sys.argv[2]], daemon=True).start()
time.sleep(0.3)
print("done")
"""
    assert run(program, RULES, ENDLESS) == "done\n"
