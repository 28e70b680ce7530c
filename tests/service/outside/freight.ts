// Three agents carry a freight deal to payment through the official MCP client, which checks each result's schema.
// After the opening offer, each makes only calls that it was offered. Usage: node freight.js URL

import assert from "node:assert";
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";

type Call = { tool: string; arguments: Record<string, unknown> };
type Next = { must: { choices: Call[]; cannot_accept?: string }[]; may: Call[] };
type Result = Next & { status?: string; wait: Call; instead: Next; error?: object };

async function agent(name: string): Promise<(call: Call, more?: object) => Promise<Result>> {
  const client = new Client({ name: "freight", version: "1" });
  await client.connect(new StreamableHTTPClientTransport(new URL(`${process.argv[2]}/mcp?agent=${name}`)));
  await client.listTools();
  return async (call, more) => {
    const result = await client.callTool({ name: call.tool, arguments: { ...call.arguments, ...more } });
    console.log(name, JSON.stringify(call), "\n=>", JSON.stringify(result.structuredContent));
    return result.structuredContent as Result;
  };
}

function pick(next: Next, ...words: string[]): Call {
  const calls = [...next.must.flatMap((duty) => duty.choices), ...next.may];
  const has = (it: Call) => words.every((word) => `${it.tool} ${JSON.stringify(it.arguments)}`.includes(word));
  return calls.find(has) ?? assert.fail(`no call with ${words} in ${JSON.stringify(next)}`);
}

const [shipper, ace, owner] = await Promise.all(["shipper", "ace", "owner"].map(agent));
const wait = { tool: "wait_for_my_turn", arguments: { conversation: "*" } };
const deal = `propose [add(ace, shipper, haul(l1), {within: 3d}),
  add(shipper, ace, pay(l1, 2400), {when: done(ace, shipper, haul(l1)), within: 30d})]`;

await ace({ tool: "how_it_works", arguments: {} });
const offering = ace({ tool: "say", arguments: { conversation: "l1", to: "shipper", points: [deal], wait: 45 } });
const offered = await shipper(wait);
assert.match(offered.must[0].cannot_accept ?? "", /approval/);
await shipper(pick(offered, "approval"));
await owner(pick(await owner(wait), "accept"));
const agreed = await shipper(pick(await shipper(wait), "accept"));

await ace(pick(await offering, "propose", "done", "haul"));
const confirmed = await shipper(pick(await shipper(agreed.wait), "accept"));
const paying = shipper(pick(confirmed, "propose", "done", "pay"), { wait: 45 });
let news = await ace(wait);
while (news.status !== "your_turn") news = await ace(news.wait);
await ace(pick(news, "accept"));
assert.equal((await paying).status, "ended");
