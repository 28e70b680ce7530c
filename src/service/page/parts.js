/** Pieces that several views share. */

import { h } from "./dom.js";
import { address, changed, parameter } from "./route.js";
import { term } from "./terms.js";
import { conditions, fromNow, joined, name, owing, time } from "./words.js";

const FIRST_ROWS = 20;
const MOST_PARTIES = 6;
const MOST_ROWS = 10_000;

/** @type {Record<string, string[]>} */
const TONES = {
  bad: ["breached", "overdue", "broken", "violation", "fails"],
  warn: ["disputed", "approval", "late", "claimed", "advice"],
  good: ["done"],
  busy: ["active", "talking", "owed"],
};

/** @type {(status: string) => Child} */
export const badge = (status) =>
  h("span", { class: `badge ${Object.keys(TONES).find((tone) => TONES[tone]?.includes(status)) ?? ""}` }, status);

/** @type {(agent: string) => Child} */
export const agentLink = (agent) => h("a", { href: address("agent", { name: agent }) }, name(agent));

/** @type {(agents: string[]) => Child} */
export const someAgents = (agents) => [
  joined(agents.slice(0, MOST_PARTIES).map(agentLink), ", "),
  agents.length > MOST_PARTIES && ` and ${agents.length - MOST_PARTIES} more`,
];

/** @type {(conversation: string) => Child} */
export const conversationLink = (conversation) =>
  h("a", { href: address("conversation", { name: conversation }) }, name(conversation));

/** Shown only while the reader asks for terms. @type {(text: string) => Child} */
export const asTerm = (text) => parameter("terms") && h("code", { class: "term" }, text);

/** @type {(goal: string) => string} */
export const whyAddress = (goal) => changed({ why: goal, said: null });

/** Values are spelt so that they read back as themselves, and so cannot add to the goal. @type {(debt: Debt) => string} */
export const commitmentGoal = ({ conversation, among, debtor, creditor, action }) =>
  `commitment(${term(conversation)}, ${among ? term(among) : "_"}, ${[debtor, creditor, action].map(term).join(", ")})`;

/** @type {(value: Numeric) => Child} */
export const moment = (value) => h("span", { title: time(value) }, fromNow(value));

/** @type {(title: Child, ...content: Child[]) => Child} */
export const section = (title, ...content) => h("section", {}, h("h2", {}, title), content);

/** How many rows each list shows. */
export const rowLimit = () => Math.min(MOST_ROWS, Number(parameter("rows")) || FIRST_ROWS);

export const moreLink = () => h("a", { href: changed({ rows: 4 * rowLimit() }) }, "Show more");

/** @type {(rows: Child[], ifEmpty: string, hasMore?: unknown) => Child} */
export function list(rows, ifEmpty, hasMore) {
  if (!rows.length) return h("p", { class: "empty" }, ifEmpty);
  const more = Boolean(hasMore) && moreLink();
  return h("ul", { class: "list" }, rows, more && h("li", {}, more));
}

/**
 * A line with a status, words that lead to the reason, and details below.
 * @type {(status: string | undefined, words: Child, goal: string, ...details: Child[]) => Child}
 */
export const row = (status, words, goal, ...details) =>
  h(
    "li",
    {},
    status && badge(status),
    h(
      "div",
      {},
      h("a", { class: "why", href: whyAddress(goal), title: "Why?" }, words),
      h(
        "div",
        { class: "details" },
        details.filter(Boolean).map((detail) => h("span", {}, detail)),
      ),
      asTerm(goal),
    ),
  );

/** @type {(held: Notice, ...details: Child[]) => Child} */
export function commitmentRow(held, ...details) {
  const { status, outcome, terms, due } = held;
  const when = due != null ? `due ${time(due)}` : terms != null && conditions(terms);
  const words = owing(held, outcome ? "owed" : "owes");
  return row(outcome ?? status ?? "owed", words, commitmentGoal(held), !outcome && when, ...details);
}
