/** What the reader's agent must say and may say, as buttons. */

import { get, hasDeals, speaker } from "./api.js";
import { h } from "./dom.js";
import { conversationLink, list, moment, moreLink, rowLimit, section } from "./parts.js";
import { compose } from "./speaking.js";
import { compound, hole } from "./terms.js";
import { action, kindOf, legs, name, sentence, toApprove } from "./words.js";

/** So many other moves are shown without being asked for. */
const FEW = 6;

/** @type {(move: Move) => Child} */
function label({ points, holes = [] }) {
  const [kind, operation] = kindOf(points[0] ?? {});
  const all = Array.isArray(operation) ? operation : [operation];
  const [verb, [debtor, , owed = null]] = compound(
    all.find((leg) => JSON.stringify(leg).includes('"?"')) ?? all[0] ?? null,
  );
  const isApproval = toApprove(operation) !== undefined;
  if (kind === "accept") return isApproval ? "Approve" : verb === "done" ? "Confirm" : "Accept";
  if (kind === "reject") return isApproval ? "Decline" : verb === "done" ? "Dispute" : "Reject";
  if (kind === "counter" && !holes.length) return ["Counter that ", sentence(operation)];
  if (kind === "counter" && hole(owed)) return ["Counter: change what ", name(debtor ?? null), " owes"];
  if (kind === "counter") return [`Counter: change the ${holes.join(" or ")} of `, action(compound(owed)[0] || owed)];
  if (kind === "inform") return ["Say ", action(operation)];
  if (hole(debtor ?? null)) return hole(owed) ? "Propose" : ["Propose ", action(owed)];
  if (isApproval) return hole(compound(owed)[1][0] ?? null) ? "Ask for approval" : ["Ask for ", action(owed)];
  if (verb === "add" && all.length === 2 && compound(all[0] ?? null)[0] === "delete")
    return ["Propose new terms for ", action(owed)];
  return [kind === "declare" ? "Declare that " : "Propose that ", sentence(operation)];
}

/** @type {(move: Move, text?: Child) => Child} */
const button = (move, text = label(move)) =>
  h(
    "button",
    {
      type: "button",
      "data-key": JSON.stringify([move.conversation, move.addressee, move.points]),
      class: "accept" in (move.points[0] ?? {}) && "primary",
      onclick: () => compose(move, text),
    },
    text,
  );

/** Moves offer one leg at a time, so a deal of several is typed whole. @type {(may: Move[]) => Child} */
function anyDeal(may) {
  const opening = hasDeals() && may.find((move) => hole(move.addressee));
  const points = [{ propose: { "?": ["deal"] } }];
  return opening && button({ ...opening, points, holes: ["addressee", "deal"], types: {} }, "Propose a whole deal");
}

/** With no conversation, only the duties, in all of them. @type {(conversation: string) => Promise<Child>} */
export async function moves(conversation) {
  /** @type {{ must: Duty[], may: Move[], next: string | null }} */
  const { must, may, next } = await get("moves", { agent: speaker(), conversation, limit: rowLimit() });
  /** @type {(place: Value) => Child} */
  const where = (place) => !conversation && typeof place === "string" && [" in ", conversationLink(place)];
  /** @type {(duty: Duty) => Child} */
  function duty({ act, to, by, conversation: place, moves: ways }) {
    const [kind, [operation = null]] = compound(act);
    return h(
      "li",
      { "data-key": JSON.stringify([place, to, act]) },
      h(
        "div",
        {},
        h(
          "p",
          {},
          kind === "reply" ? ["Answer ", name(to)] : ["Give ", name(to), " ", action(act)],
          where(place),
          by != null && h("span", { class: "quiet" }, ", due ", moment(by)),
        ),
        kind === "reply" && [h("p", { class: "quiet" }, "The proposal is that"), legs(operation)],
        h(
          "div",
          { class: "row" },
          ways.map((move) => button(move)),
        ),
      ),
    );
  }
  /** @type {(move: Move) => Child} */
  const other = (move) =>
    button(
      move,
      "reject" in (move.points[0] ?? {}) ? ["Withdraw: ", sentence(move.points[0]?.reject ?? null)] : label(move),
    );
  const others = h(
    "details",
    { class: "others", open: !must.length && may.length <= FEW },
    h("summary", {}, must.length ? "Say something else" : "Say something"),
    h("div", { class: "row" }, may.map(other), anyDeal(may), next && moreLink()),
  );
  return [
    must.length > 0 && section("Your turn", list(must.map(duty), "", !may.length && next)),
    conversation && may.length > 0 && others,
  ];
}
