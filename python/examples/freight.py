"""A shipper, its owner and three carriers move one load, each through a client of its own.

    spondeo serve --rules examples/freight/freight.dl
    python python/examples/freight.py [URL]

If the service needs tokens, put them in TOKEN_SHIPPER, TOKEN_OWNER, TOKEN_ACE, TOKEN_BOLT and TOKEN_CRANE.
"""

import asyncio
import os
import sys
import uuid
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack
from datetime import timedelta

from spondeo import (
    AsyncClient,
    Compound,
    Event,
    Point,
    Proposal,
    Refused,
    Turn,
    Utterance,
    Value,
    accept,
    add,
    counter,
    done,
    inform,
    propose,
    reject,
)

LOAD = f"load-{uuid.uuid4().hex[:8]}"
HAUL = Compound("haul", LOAD)
DAY = timedelta(days=1)
ASKING_PRICES = {"ace": 2500, "bolt": 2600, "crane": 2900}
OWNERS_LIMIT = 2450


def deal(carrier: str, price: int) -> list[Compound]:
    payment = add(
        "shipper", carrier, Compound("pay", LOAD, price), when=done(carrier, "shipper", HAUL), within=30 * DAY
    )
    return [add(carrier, "shipper", HAUL, within=4 * DAY), payment]


def price_in(operation: Value) -> int:
    """The price in a deal, or in the deal that is to be approved."""
    match operation:
        case Compound("add", [_, _, Compound("pay", [_, int(price)]), _]):
            return price
        case Compound("add", [_, _, Compound("approval", [_, legs]), _]):
            return price_in(legs)
        case [*legs]:
            return sum(map(price_in, legs))
    return 0


class Agent:
    """One party's calls and events, in the conversation about the load."""

    def __init__(self, name: str, client: AsyncClient, events: AsyncIterator[Event]) -> None:
        self.name, self.client, self.events = name, client, events

    async def say(self, addressee: str, point: Point) -> None:
        await self.client.apply(Utterance(self.name, addressee, point, conversation=LOAD))

    async def hear(self, speaker: str) -> Point:
        """Waits for another agent's next utterance."""
        while (said := (await anext(self.events)).utterance) is None or said.speaker != speaker:
            pass
        return said.points[0]

    async def proposals(self, count: int = 1) -> list[Proposal]:
        """Waits until this many proposals await its reply."""
        while True:
            is_my_turn = isinstance((await anext(self.events)).data, Turn)
            if is_my_turn and len(waiting := await self.client.proposals(self.name, LOAD)) >= count:
                return waiting


async def shipper(me: Agent) -> None:
    for name in ASKING_PRICES:
        await me.say(name, inform(Compound("tender", LOAD)))
    best, *others = sorted(await me.proposals(len(ASKING_PRICES)), key=lambda bid: price_in(bid.operation))
    winner, price = best.proposer, price_in(best.operation) - 100
    try:
        await me.say(winner, counter(deal(winner, price), best))
    except Refused as refusal:
        print("refused:", refusal.violations[0].code)
        approval = Compound("approval", winner, deal(winner, price))
        await me.say("owner", propose(add("shipper", "owner", approval, optional=True, within=DAY)))
        await me.hear("owner")
        await me.say(winner, counter(deal(winner, price), best))
    if (await me.hear(winner)).kind != "accept":
        sys.exit(f"{winner} will not haul for {price}")
    for bid in others:
        await me.say(bid.proposer, reject(bid))
    (claim,) = await me.proposals()
    await me.say(winner, accept(claim))
    await me.say(winner, propose(done("shipper", winner, Compound("pay", LOAD, price))))
    await me.hear(winner)


async def owner(me: Agent) -> None:
    (request,) = await me.proposals()
    await me.say("shipper", accept(request) if price_in(request.operation) <= OWNERS_LIMIT else reject(request))


async def carrier(me: Agent) -> None:
    await me.hear("shipper")
    await me.say("shipper", propose(deal(me.name, ASKING_PRICES[me.name]), reply_in=timedelta(hours=1)))
    if (await me.hear("shipper")).kind != "counter":
        return
    (offer,) = await me.proposals()
    if price_in(offer.operation) < 0.95 * ASKING_PRICES[me.name]:
        return await me.say("shipper", reject(offer))
    await me.say("shipper", accept(offer))
    await me.say("shipper", propose(done(me.name, "shipper", HAUL)))
    (payment,) = await me.proposals()
    await me.say("shipper", accept(payment))


async def main(url: str = "http://127.0.0.1:7474") -> None:
    async with AsyncExitStack() as stack:
        agents = {}
        for name in ["shipper", "owner", *ASKING_PRICES]:
            client = AsyncClient(url, token=os.environ.get(f"TOKEN_{name.upper()}")).seen_by(name)
            await stack.enter_async_context(client)
            agents[name] = Agent(name, client, await stack.enter_async_context(client.events(conversation=LOAD)))
        # The owner waits for a request that may never come, so only the others are awaited.
        approving = asyncio.create_task(owner(agents["owner"]))
        await asyncio.gather(shipper(agents["shipper"]), *(carrier(agents[name]) for name in ASKING_PRICES))
        approving.cancel()
        await asyncio.wait([approving])
        goal = "outcome(Load, _, Debtor, Creditor, Action, Outcome, _)"
        for row in await agents["shipper"].client.query(goal, Load=LOAD):
            print("{Outcome}: {Debtor} owed {Creditor} {Action.name}".format(**row))


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
