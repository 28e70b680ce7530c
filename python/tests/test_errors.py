"""Bad input is an exception that says what is wrong."""

from collections.abc import Callable
from typing import Any

import pytest

import spondeo
from spondeo import Compound, Engine, InputError, LimitError, Utterance, inform

CASES: list[tuple[Callable[[Engine], object], type[Exception], str]] = [
    (lambda it: it.apply("a -> b: acept x"), InputError, "did you mean `accept`"),
    (lambda it: it.apply(""), InputError, "name"),
    (lambda it: it.apply('{"speaker": '), InputError, "line 1"),
    (lambda it: it.apply({"speeker": "a"}), InputError, "did you mean `speaker`"),
    (lambda it: it.apply(b"a -> b:"), TypeError, "not bytes"),
    (lambda it: it.apply("a -> b: accept p_" + "0" * 24), InputError, "no open proposal"),
    (lambda it: it.apply(Utterance("a", "b", *[inform(1)] * 1001)), LimitError, "`points` limit"),
    (lambda it: it.apply("a -> b: inform \ud800"), InputError, "surrogate"),
    (lambda it: it.apply(Utterance("a", "b", inform(["\ud800"]))), InputError, "surrogate"),
    (lambda it: it.seen_by("\ud800"), ValueError, "surrogate"),
    (lambda it: it.query("X = 1 / Y", Y=0), spondeo.EvaluationError, "division by zero"),
    (lambda it: it.query("X = " + "[" * 100_000), InputError, "deep"),
    (lambda it: it.why(9), InputError, "no utterance 9"),
    (lambda it: it.why("turn(C, A)", point=0), InputError, "only an utterance"),
    (lambda it: it.advance("soon"), InputError, "not a time"),
    (lambda it: it.moves(), TypeError, "name the agent"),
    (lambda _: spondeo.propose(Compound("add", 1, 2, 3)), InputError, "an operation is"),
    (lambda _: spondeo.propose("add(a, b, c)", reply_by=1, reply_in=1), InputError, "not both"),
    (lambda _: spondeo.Step.from_json({"seq": 1}), InputError, "missing field"),
    (lambda _: spondeo.verify("pfp", bounds={"countres": 1}), InputError, "countres"),
    (lambda _: Engine("dealz"), InputError, "did you mean `deals`"),
    (lambda _: Engine(limits={"wrok": 1}), InputError, "wrok"),
    (lambda _: Engine(limits={"depth": 10_000}), InputError, "at most"),
    (lambda _: Engine(store=__file__), spondeo.StoreError, "not a Spondeo store"),
]


@pytest.mark.parametrize(("call", "kind", "words"), CASES, ids=range(len(CASES)))
def test_bad_input_is_refused_and_changes_nothing(
    call: Callable[[Engine], object], kind: type[Exception], words: str
) -> None:
    engine = Engine("pfp")
    with pytest.raises(kind, match=words):
        call(engine)
    assert engine.apply("a -> b: inform 1").seq == 1


def test_an_error_in_rules_has_its_place() -> None:
    with pytest.raises(InputError) as raised:
        Engine(text="import pfp.\nlate(A) :- trun(_, A).")
    [problem] = raised.value.diagnostics
    assert (problem.file, problem.line, problem.column, problem.code) == ("<rules>", 2, 12, raised.value.code)


def test_suspicious_rules_warn_at_the_line_that_loads_them() -> None:
    with pytest.warns(spondeo.RuleWarning, match="Where") as caught:
        Engine(text="import pfp. waiting(A) :- turn(Where, A).")
    assert caught[0].filename == __file__


def test_a_value_without_end_is_refused() -> None:
    circle: list[Any] = []
    circle.append({"again": circle})
    doubled: Any = "x" * 1000
    for _ in range(100):
        doubled = [doubled, doubled]
    for value in [circle, doubled]:
        with pytest.raises(LimitError):
            spondeo.to_value(value)
    with pytest.raises(LimitError):
        nested = Compound("f")
        for _ in range(1000):
            nested = Compound("f", nested)


def test_a_panic_is_an_exception() -> None:
    engine = Engine("pfp")
    engine.apply("a -> b: propose add(a, b, x)")
    broken = engine.why("turn(_, b)").to_json().replace('"roots":[', '"roots":[9999,')
    with pytest.raises(spondeo.InternalError):
        str(spondeo.Explanation.from_json(broken))
