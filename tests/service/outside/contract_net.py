"""Counts the calls and the bytes of results that one Contract Net with three bidders takes over MCP.

Each agent makes only calls that it was offered, through the official client. Every bid is evaluated and answered, and
the winner reports its result. Usage: contract_net.py URL [--verbose], with `spondeo serve --rules contract_net` there.
"""

import asyncio
import json
import sys
from collections.abc import Iterator
from contextlib import AsyncExitStack
from dataclasses import dataclass, field
from typing import Any

from mcp import Client
from mcp.types import TextContent

Json = dict[str, Any]

MOST_CALLS, MOST_BYTES = 35, 20_000
BIDS = {"ann": "90", "bob": "80", "cy": "95"}
HERE = {"conversation": "roof"}


@dataclass
class Agent:
    name: str
    client: Client
    sizes: list[int]
    offered: list[tuple[str, Json]] = field(default_factory=list)
    """The calls that it was offered and has not made, newest first, each with words to pick it by."""

    async def call(self, tool: str, arguments: Json) -> Json:
        result = await self.client.call_tool(tool, arguments)
        text = "".join(part.text for part in result.content if isinstance(part, TextContent))
        if "--verbose" in sys.argv:
            print(f"{self.name} calls {tool} {json.dumps(arguments)}\n=> {text}\n")
        assert not result.is_error, text
        self.sizes.append(len(text.encode()))
        answer: Json = json.loads(text)
        self.offered[:0] = offers(answer)
        return answer

    async def wait(self) -> None:
        answer = await self.call("wait_for_my_turn", HERE)
        assert answer["status"] == "your_turn", answer

    def find(self, words: tuple[str, ...]) -> Json | None:
        return next((call for about, call in self.offered if all(word in about for word in words)), None)

    async def make(self, *words: str, **fillings: str) -> Json:
        """Makes the simplest offered call that has all the words. If there is none, it asks what it may say."""
        if self.find(words) is None:
            await self.call("what_may_i_say", HERE)
        call = self.find(words)
        assert call is not None, (words, self.offered)
        arguments = json.dumps(call["arguments"])
        for hole in call.get("fill_in", []):
            arguments = arguments.replace(hole, fillings[hole[1:]])
        return await self.call(call["tool"], json.loads(arguments))


def offers(answer: Json) -> Iterator[tuple[str, Json]]:
    for duty in answer.get("must", []):
        for call in duty["choices"]:
            yield f"to {duty['to']}: {call['tool']} {duty['act']} {call['arguments']}", call
    for call in answer.get("may", []) + answer.get("to_start", []):
        yield f"may {call['tool']} {call['arguments']}", call


async def play(manager: Agent, bidders: list[Agent]) -> None:
    winner = min(bidders, key=lambda bidder: int(BIDS[bidder.name]))
    for bidder in bidders:
        await manager.make("may propose", "offer(?task)", addressee=bidder.name, task="roof")
    for bidder in bidders:
        await bidder.wait()
        await bidder.make("accept reply(add", "offer(roof)")
        await bidder.make("say propose(delete", "evaluate", bid=BIDS[bidder.name])
    await manager.wait()
    for bidder in bidders:
        await manager.make(f"to {bidder.name}: accept", "evaluate(roof")
        await manager.make(f"to {bidder.name}: accept", "offer(roof)")
        await manager.make(f"to {bidder.name}: {'say' if bidder is winner else 'propose'} propose(delete")
    for bidder in bidders:
        await bidder.wait()
        await bidder.make("accept reply(delete", "evaluate(roof")
    await winner.make("accept reply(add", "execute(roof")
    await winner.make("say propose(delete", "inform result", outcome="mended")
    await manager.wait()
    assert (await manager.make("accept reply(delete", "execute(roof"))["ended"]


async def main(url: str) -> None:
    sizes: list[int] = []
    async with AsyncExitStack() as stack:
        manager, *bidders = [
            Agent(name, await stack.enter_async_context(Client(f"{url}/mcp?agent={name}")), sizes)
            for name in ["meg", *BIDS]
        ]
        await play(manager, bidders)
    print(f"{len(sizes)} calls, {sum(sizes)} bytes of results, the longest {max(sizes)}")
    if len(sizes) > MOST_CALLS or sum(sizes) > MOST_BYTES:
        sys.exit(f"that is more than {MOST_CALLS} calls or {MOST_BYTES} bytes")


if __name__ == "__main__":
    asyncio.run(main(sys.argv[1]))
