"""Two carriers take turns to pick loads. One looks ahead on forks of the engine, and one takes the best price.

Neither knows which loads clash: `loads.dl` says that, and they only choose among their moves.
"""

import random
from collections.abc import Callable
from pathlib import Path

from spondeo import Compound, Engine, Move, Rules, Utterance, add, propose

RULES = Rules(Path(__file__).with_name("loads.dl"))
RIVAL = {"ace": "bolt", "bolt": "ace"}
Strategy = Callable[[Engine, str], Move]


def market(seed: int) -> Engine:
    """An engine in which a shipper has offered six loads to both carriers."""
    engine, chance = Engine(RULES), random.Random(seed)
    for number in range(6):
        start, hours = chance.randrange(10), chance.randint(2, 7)
        load = Compound("haul", f"l{number}", start, start + hours, 100 + 15 * hours + chance.randrange(40))
        for carrier in RIVAL:
            engine.apply(Utterance("shipper", carrier, propose(add(carrier, "shipper", load))))
    return engine


def picks(engine: Engine, carrier: str) -> list[Move]:
    return [move for move in engine.moves(carrier) if move.kind == "accept"]


def after(engine: Engine, move: Move) -> Engine:
    trial = engine.fork()
    trial.apply(move)
    return trial


def income(engine: Engine, carrier: str) -> int:
    goal = "Total = sum { Price : commitment(_, _, Carrier, _, haul(_, _, _, Price)) }"
    return int(engine.query(goal, Carrier=carrier)[0]["Total"])


def greedy(engine: Engine, carrier: str) -> Move:
    return max(picks(engine, carrier), key=lambda move: income(after(engine, move), carrier))


def searching(engine: Engine, carrier: str) -> Move:
    return max(picks(engine, carrier), key=lambda move: -lead(after(engine, move), RIVAL[carrier]))


def lead(engine: Engine, carrier: str, at_least: float = -1e9, at_most: float = 1e9, passed: bool = False) -> float:
    """By how much the carrier that is to pick ends ahead, if both play their best: negamax with alpha-beta pruning."""
    rival, moves = RIVAL[carrier], picks(engine, carrier)
    if not moves:
        if passed:
            return income(engine, carrier) - income(engine, rival)
        return -lead(engine, rival, -at_most, -at_least, passed=True)
    for move in moves:
        at_least = max(at_least, -lead(after(engine, move), rival, -at_most, -at_least))
        if at_least >= at_most:
            break
    return at_least


def play(engine: Engine, strategies: dict[str, Strategy]) -> dict[str, int]:
    """Lets the carriers pick in the order given, and gives what each earns."""
    while any(picks(engine, carrier) for carrier in strategies):
        for carrier, strategy in strategies.items():
            if picks(engine, carrier):
                engine.apply(strategy(engine, carrier))
    return {carrier: income(engine, carrier) for carrier in strategies}


if __name__ == "__main__":
    # Each market is played twice, so that each strategy has the first pick once.
    orders: list[dict[str, Strategy]] = [{"ace": searching, "bolt": greedy}, {"bolt": greedy, "ace": searching}]
    results = [play(market(seed), order) for seed in range(5) for order in orders]
    print("search earns", sum(result["ace"] for result in results))
    print("greedy earns", sum(result["bolt"] for result in results))
