"""Values on their way in and out."""

import json
import pickle
import random
from datetime import date, datetime, timedelta, timezone
from decimal import Decimal, localcontext
from typing import Any

import numpy
import pandas
import pytest

import spondeo
from spondeo import Compound, Record, to_json, to_value


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        (None, None),
        (True, True),
        (-(2**63) - 1, -(2**63) - 1),
        (10**40 - 1, 10**40 - 1),
        (0.1, Decimal("0.1")),
        (0.1 + 0.2, Decimal("0.30000000000000004")),
        (2.0, 2),
        (-0.0, 0),
        (1e22, 10**22),
        (Decimal("1.50"), Decimal("1.5")),
        (Decimal("1E+3"), 1000),
        (numpy.int64(7), 7),
        (numpy.float32(0.1), Decimal("0.1")),
        (numpy.float64(0.1), Decimal("0.1")),
        (numpy.True_, True),
        (timedelta(days=-1, microseconds=1), Decimal("-86399.999999")),
        (datetime(1970, 1, 1, 2, tzinfo=timezone(timedelta(hours=1))), 3600),
        (pandas.Timestamp("2030-01-31T12:00:00Z"), 1896091200),
        ("Zoë\0\n😀", "Zoë\0\n😀"),
        ([1, [2]], (1, (2,))),
        ({"pay": [10]}, Compound("pay", 10)),
        ({"to": ["a"], "n": 1}, Record(n=1, to=("a",))),
    ],
)
def test_a_value_comes_back_native(given: object, expected: object) -> None:
    [answer] = spondeo.Engine("pfp").query("Out = In", In=given)
    assert (answer["Out"], type(answer["Out"])) == (expected, type(expected))


@pytest.mark.parametrize(
    "value",
    [float("nan"), float("inf"), 1e300, 1e-300, Decimal("sNaN"), Decimal("1e999999999"), 10**40, -(1 << 10**7)],
    ids=range(8),
)
def test_a_number_that_cannot_be_held_exactly_is_refused(value: object) -> None:
    with pytest.raises(spondeo.InputError, match="number"):
        to_value(value)


@pytest.mark.parametrize("value", [b"bytes", {1, 2}, {1: 2}, object(), date(2030, 1, 1), 1j])
def test_other_types_are_refused(value: object) -> None:
    with pytest.raises(TypeError):
        to_value([value])


def test_a_time_needs_its_zone_and_ignores_the_decimal_context() -> None:
    with pytest.raises(spondeo.InputError, match="time zone"):
        to_value(datetime(2030, 1, 1))
    moment = datetime(2030, 1, 31, 12, 0, 0, 123456, tzinfo=timezone.utc)
    with localcontext() as context:
        context.prec = 3
        assert spondeo.to_datetime(to_value(moment)) == moment


def any_value(dice: random.Random, depth: int) -> Any:
    text = dice.choice(["a", "", "null", "X", 'q"\\', "?", "%", "\u202e\n", "two words", "é"])
    parts = [any_value(dice, depth - 1) for _ in range(dice.randrange(3))] if depth else []
    record = {f"{text}{index}": part for index, part in enumerate(parts)}
    return dice.choice([None, False, dice.randrange(-9, 9), dice.random(), text, parts, Compound(text, *parts), record])


def test_values_survive_json_and_pickle_and_hash_alike() -> None:
    dice = random.Random(1)
    for _ in range(500):
        value = to_value(any_value(dice, 3))
        copies = [to_value(json.loads(to_json(value), parse_float=Decimal)), pickle.loads(pickle.dumps(value))]
        assert copies == [value, value] and len({value, *copies}) == 1


def test_compounds_match_and_sort() -> None:
    match spondeo.parse_value("ship([a, b], {to: paris, kg: 2.5})"):
        case Compound("ship", [[first, _], {"kg": weight}]):
            assert (first, weight) == ("a", Decimal("2.5"))
        case other:
            pytest.fail(f"{other} did not match")
    assert Compound("pay", 2) < Compound("pay", 10) != Compound("pay", "10") != "pay(10)"


def test_a_record_cannot_be_changed() -> None:
    with pytest.raises(TypeError):
        Record(a=1)["a"] = 2


def test_answers_go_into_a_data_frame() -> None:
    engine = spondeo.Engine(text="sale(pay(1), [a], 0.1). sale(pay(1), [b], 0.2). sale(pay(2), {k: v}, 5).")
    frame = pandas.DataFrame(engine.query("sale(What, Tags, Price)"))
    assert list(frame.columns) == ["What", "Tags", "Price"] and frame["Tags"].nunique() == 3
    assert frame.groupby("What")["Price"].sum().to_dict() == {Compound("pay", 1): Decimal("0.3"), Compound("pay", 2): 5}
