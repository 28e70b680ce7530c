"""A seller and a buyer concede in turn, until an offer is as good as the next that its addressee would make."""

import spondeo
from spondeo import Compound, Utterance, add, propose

engine = spondeo.Engine()
prices = {"seller": iter(range(100, 59, -8)), "buyer": iter(range(40, 91, 12))}


def reply(agent: str) -> Utterance | spondeo.Move:
    view = engine.seen_by(agent)
    offered = view.query("open(_, _, Me, add(_, _, pay(Price)), _)", Me=agent)[0]["Price"]
    choices = {move.kind: move for move in view.moves().must[0].moves}
    price = next(prices[agent], None)
    if price is None:
        return choices["reject"]
    if offered >= price if agent == "seller" else offered <= price:
        return choices["accept"]
    return choices["counter"].fill(action=Compound("pay", price))


opening = add("buyer", "seller", Compound("pay", next(prices["seller"])))
step = engine.apply(Utterance("seller", "buyer", propose(opening)))
while step.turn:
    step = engine.apply(reply(step.turn[0]))

for said in engine.history():
    print(said.utterance)
print(*engine.commitments(), sep="\n")
