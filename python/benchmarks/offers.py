"""Alternating offers in Spondeo and in NegMAS, and the cost of a fork. It prints the tables of docs/performance.md."""

import time
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import negmas

from spondeo import Compound, Engine, Rules, Utterance, accept, add, counter, propose

NEGOTIATIONS = 100
PLACES = [f"c{number}" for number in range(NEGOTIATIONS)]
ROUNDS = 5
AGENTS = ["seller", "buyer"]
# The seller comes down and the buyer goes up. The seller accepts the last.
PRICES = [price for step in range(20) for price in (100 - step, 60 + step)]
FORKS = 1000


class Scripted(negmas.SAONegotiator):
    def __init__(self, prices: list[int]) -> None:
        super().__init__()
        self.prices = iter(prices)

    def propose(self, state: Any, dest: str | None = None) -> tuple[int]:
        return (next(self.prices),)

    def respond(self, state: Any, source: str | None = None) -> negmas.ResponseType:
        is_last = state.current_offer == (PRICES[-1],)
        return negmas.ResponseType.ACCEPT_OFFER if is_last else negmas.ResponseType.REJECT_OFFER


def in_negmas() -> float:
    """The seconds for an offer. Making the sessions is not counted."""
    sessions = [negmas.SAOMechanism(issues=[negmas.make_issue(101, "price")], n_steps=100) for _ in range(NEGOTIATIONS)]
    for session in sessions:
        session.add(Scripted(PRICES[0::2]))
        session.add(Scripted(PRICES[1::2]))
    start = time.process_time()
    for session in sessions:
        session.run()
    seconds = time.process_time() - start
    for session in sessions:
        assert [offer[0] for _, offer in session.trace] == PRICES and session.agreement == (PRICES[-1],)
    return seconds / NEGOTIATIONS / len(PRICES)


def as_text(engine: Engine, place: str, prices: list[int] = PRICES, accepts: bool = True) -> None:
    last = ""
    for turn, price in enumerate(prices):
        offer = f"add(buyer, seller, pay({price}))"
        point = f"counter {offer} rejecting {last}" if last else f"propose {offer}"
        engine.apply(f"{AGENTS[turn % 2]} -> {AGENTS[1 - turn % 2]} in {place}: {point}")
        last = offer
    if accepts:
        engine.apply(f"seller -> buyer in {place}: accept {last}")


def utterances(place: str) -> Iterator[Utterance]:
    last = None
    for turn, price in enumerate(PRICES):
        offer = add("buyer", "seller", Compound("pay", price))
        point = propose(offer) if last is None else counter(offer, last)
        yield Utterance(AGENTS[turn % 2], AGENTS[1 - turn % 2], point, conversation=place)
        last = offer
    yield Utterance("seller", "buyer", accept(last), conversation=place)


MADE = {place: list(utterances(place)) for place in PLACES}


def made_beforehand(engine: Engine, place: str) -> None:
    for utterance in MADE[place]:
        engine.apply(utterance)


def as_objects(engine: Engine, place: str) -> None:
    for utterance in utterances(place):
        engine.apply(utterance)


def from_moves(engine: Engine, place: str) -> None:
    opening = engine.moves("seller", place).may[0]
    engine.apply(opening.fill(addressee="buyer", debtor="buyer", creditor="seller", action=Compound("pay", PRICES[0])))
    for turn, price in enumerate(PRICES[1:], 1):
        move = next(move for move in engine.moves(AGENTS[turn % 2], place) if move.kind == "counter")
        engine.apply(move.fill(action=Compound("pay", price)))
    engine.apply(next(move for move in engine.moves("seller", place) if move.kind == "accept"))


def in_spondeo(rules: Rules, negotiate: Callable[[Engine, str], None]) -> float:
    """The seconds for an offer. Each negotiation is a conversation of one new engine, whose making is not counted."""
    engine = Engine(rules)
    start = time.process_time()
    for place in PLACES:
        negotiate(engine, place)
    seconds = time.process_time() - start
    agreed = engine.query("commitment(C, _, _, _, Action)")
    assert [row["Action"] for row in agreed] == [Compound("pay", PRICES[-1])] * NEGOTIATIONS
    assert engine.seq == NEGOTIATIONS * (len(PRICES) + 1)
    return seconds / NEGOTIATIONS / len(PRICES)


def forking(rules: Rules, then_steps: bool) -> float:
    """The seconds to fork a conversation of ten offers, perhaps take a step in the fork, and drop it."""
    engine = Engine(rules)
    as_text(engine, "main", PRICES[:10], accepts=False)
    reply = f"seller -> buyer: counter add(buyer, seller, pay(0)) rejecting add(buyer, seller, pay({PRICES[9]}))"
    start = time.process_time()
    for _ in range(FORKS):
        trial = engine.fork()
        if then_steps:
            trial.apply(reply)
    seconds = time.process_time() - start
    assert [it.turns()[0].agent for it in (engine, trial)] == ["seller", AGENTS[then_steps]]
    return seconds / FORKS


def met(is_met: bool) -> str:
    return "yes" if is_met else "**no**"


def main() -> None:
    ways = [
        ("made beforehand", made_beforehand, 20),
        ("as text", as_text, 20),
        ("as objects", as_objects, 20),
        ("from listed moves", from_moves, 5),
    ]
    forks = [("a fork", False), ("a fork, and an offer in it", True)]
    rule_sets = {name: Rules(name) for name in ("pfp", "deals")}
    work: dict[object, Callable[[], float]] = {"negmas": in_negmas}
    for name, rules in rule_sets.items():
        work |= {(name, way): partial(in_spondeo, rules, negotiate) for way, negotiate, _ in ways}
        work |= {(name, way): partial(forking, rules, then_steps) for way, then_steps in forks}
    rounds = [{key: measure() for key, measure in work.items()} for _ in range(ROUNDS)]
    best = {key: min(times[key] for times in rounds) for key in work}

    print("| offers | a second | times NegMAS | must be | met |\n| --- | --- | --- | --- | --- |")
    print(f"| NegMAS {negmas.__version__} | {1 / best['negmas']:,.0f} | 1.0 | | |")
    for name in rule_sets:
        for way, _, least in ways:
            rate, ratio = 1 / best[name, way], best["negmas"] / best[name, way]
            print(f"| `{name}`, {way} | {rate:,.0f} | {ratio:.1f} | ≥ {least} | {met(ratio >= least)} |")
    print("\n| after ten offers | µs | in steps | must be | met |\n| --- | --- | --- | --- | --- |")
    for name in rule_sets:
        for way, then_steps in forks:
            steps, most = best[name, way] / best[name, "made beforehand"], 10 + then_steps
            print(f"| `{name}`, {way} | {best[name, way] * 1e6:.1f} | {steps:.1f} | ≤ {most} | {met(steps <= most)} |")


if __name__ == "__main__":
    main()
