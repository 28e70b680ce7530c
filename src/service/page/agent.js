/** One agent: what it may say, what it owes and is owed, what is due next, and its record. */

import { get, known, query, speaker } from "./api.js";
import { form, h } from "./dom.js";
import { moves } from "./moves.js";
import { commitmentRow, conversationLink, list, moment, rowLimit, section, whyAddress } from "./parts.js";
import { address, changed, parameter } from "./route.js";
import { term } from "./terms.js";
import { name } from "./words.js";

const RECORD = ["done", "late", "breached", "disputed", "cancelled"];

export async function agent() {
  const [who, limit] = [parameter("name"), rowLimit()];
  const owes = await get("commitments", { agent: who, limit });
  const owed = await get("commitments", { creditor: who, limit });
  const due = await get("due", { agent: who, limit });
  const record = await query("record(Agent, Kind, Count)", { Agent: who }, limit);
  /** @type {(held: Held) => Child} */
  const line = (held) =>
    commitmentRow(held, held.due != null && moment(held.due), ["in ", conversationLink(held.conversation)]);
  /** @type {(kind: string) => Child} */
  const count = (kind) =>
    h(
      "li",
      {},
      h(
        "a",
        { href: whyAddress(`record(${term(who)}, ${kind}, Count)`) },
        h("b", {}, term(record.answers.find((it) => it.Kind === kind)?.Count ?? 0)),
        " ",
        kind,
      ),
    );
  const canSwitch = !known.caller.agent && parameter("as") !== who;
  const viewer = known.caller.agent ?? parameter("as");
  return [
    h("h1", {}, "Agent ", name(who)),
    h(
      "p",
      { class: "row" },
      h("a", { href: address("overview", { agent: who }) }, "Its conversations"),
      canSwitch &&
        h(
          "a",
          { href: changed({ as: who }) },
          known.caller.is_auditor ? "Look through its eyes" : "See and speak as it",
        ),
      viewer && viewer !== who && h("span", { class: "quiet" }, "This is only what ", name(viewer), " knows of it."),
    ),
    record.answers.length > 0 && section("Record", h("ul", { class: "record" }, RECORD.map(count))),
    h(
      "div",
      { class: "columns" },
      h(
        "div",
        {},
        section("Owes", list(owes.commitments.map(line), "It owes nothing.", owes.next)),
        section("Is owed", list(owed.commitments.map(line), "It is owed nothing.", owed.next)),
      ),
      h(
        "div",
        { class: "beside" },
        speaker() === who && (await moves("")),
        section("Due next", list(due.due.map(line), "Nothing of its own has a due time.", due.next)),
        speaker() === who &&
          section(
            "Start a conversation",
            form(
              (title) => location.assign(address("conversation", { name: title })),
              h("input", { "aria-label": "Its name", placeholder: "Its name", required: true, autocapitalize: "off" }),
              h("button", {}, "Start"),
            ),
          ),
      ),
    ),
  ];
}
