// Two agents agree through a client whose types are generated from the OpenAPI document.

import createClient from "openapi-fetch";
import type { components, paths } from "./api.js";

type Schemas = components["schemas"];

/** Gives the code of a refusal, and then a line for each commitment that is held at the end. */
export async function agree(baseUrl: string): Promise<string[]> {
  const client = createClient<paths>({ baseUrl });
  const say = (speaker: string, addressee: string, point: Schemas["Point"]) =>
    client.POST("/v1/utterances", { body: { speaker, addressee, points: [point] } });

  await say("alice", "bob", { propose: { add: ["bob", "alice", { deliver: ["book"] }] }, reply_in: 3600 });
  const open = await client.GET("/v1/proposals", { params: { query: { agent: "bob", limit: 5 } } });
  for (const proposal of open.data?.proposals ?? []) {
    // openapi-fetch widens the tuples of an answer to arrays.
    await say(proposal.addressee, proposal.proposer, { accept: proposal.operation as Schemas["Operation"] });
  }
  const refused = await say("bob", "alice", { accept: { add: ["bob", "alice", "pen"] } });
  const code: Schemas["Code"] | undefined = refused.error?.error.code;
  const held = await client.GET("/v1/commitments");
  return [`${code}`, ...(held.data?.commitments ?? []).map((it) => `${it.debtor} owes ${it.creditor}`)];
}

// @ts-expect-error An operation has a debtor, a creditor and an action.
export const short: Schemas["Point"] = { accept: { add: ["bob", "alice"] } };
// @ts-expect-error An utterance has an addressee.
export const unaddressed: Schemas["Utterance"] = { speaker: "bob", points: [] };
