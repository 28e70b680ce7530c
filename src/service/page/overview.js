/** The first view: what needs attention, and then the conversations. */

import { get, hasToken, query } from "./api.js";
import { h, typed } from "./dom.js";
import { badge, commitmentGoal, conversationLink, list, moment, row, rowLimit, section, someAgents } from "./parts.js";
import { adjust, changed, parameter } from "./route.js";
import { term } from "./terms.js";
import { action, name, owing, sentence } from "./words.js";

const PAGE = 30;

/** @type {(answer: any) => Debt} */
const debtOf = ({ C, Debtor, Creditor, Action }) => ({
  conversation: C,
  debtor: Debtor,
  creditor: Creditor,
  action: Action,
});

/** Each kind of trouble is a goal, and the way to show one of its answers. @type {[string, (answer: any) => Child][]} */
const TROUBLES = [
  [
    "status(C, _, Debtor, Creditor, Action, breached, Due)",
    (it) =>
      row(
        "breached",
        owing(debtOf(it)),
        commitmentGoal(debtOf(it)),
        ["in ", conversationLink(it.C)],
        ["due ", moment(it.Due)],
      ),
  ],
  [
    "overdue(C, Debtor, Creditor, Op)",
    (it) =>
      row(
        "overdue",
        [name(it.Debtor), " has not answered ", name(it.Creditor)],
        `overdue(${[it.C, it.Debtor, it.Creditor, it.Op].map(term).join(", ")})`,
        ["in ", conversationLink(it.C)],
        ["the offer that ", sentence(it.Op)],
      ),
  ],
  [
    "in_dispute(C, _, debt(Debtor, Creditor, Action))",
    (it) =>
      row(
        "disputed",
        [name(it.Creditor), " disputes that ", name(it.Debtor), " has done ", action(it.Action)],
        `in_dispute(${term(it.C)}, _, ${term({ debt: [it.Debtor, it.Creditor, it.Action] })})`,
        ["in ", conversationLink(it.C)],
      ),
  ],
  [
    "open(C, Agent, Owner, Op, _), Op = add(Agent, Owner, approval(Other, _), _)",
    (it) =>
      row(
        "approval",
        [name(it.Agent), " is waiting for ", name(it.Owner), " to approve a deal with ", name(it.Other)],
        `open(${[it.C, it.Agent, it.Owner, it.Op].map(term).join(", ")}, _)`,
        ["in ", conversationLink(it.C)],
      ),
  ],
];

export async function overview() {
  const filters = { search: parameter("search"), agent: parameter("agent"), status: parameter("status") };
  const { conversations, next } = await find(filters);
  const isFiltered = Object.values(filters).some(Boolean) || parameter("after");
  if (!conversations.length && !isFiltered) return howToBegin();
  /** @type {Child[]} */
  const rows = [];
  let hasMore = false;
  // In turn, since calls that come together would each have the service build a copy of its state.
  for (const [goal, show] of TROUBLES) {
    const found = await query(goal, {}, Math.ceil(rowLimit() / TROUBLES.length));
    rows.push(...found.answers.map(show));
    hasMore ||= found.next !== null;
  }
  return [
    h("h1", {}, "Overview"),
    section("Needs attention", list(rows, "Nothing is breached, overdue, disputed or waiting for approval.", hasMore)),
    section(
      "Conversations",
      filterFields(),
      table(conversations),
      h(
        "p",
        { class: "row" },
        parameter("after") && h("a", { href: changed({ after: null }) }, "Latest"),
        next && h("a", { href: changed({ after: next }) }, "Older"),
      ),
    ),
  ];
}

/** A page of a search may be short, or even empty, and yet not be the last. @param {Fields} filters */
async function find(filters) {
  /** @type {{ conversations: Conversation[], next: string | null }} */
  const found = { conversations: [], next: parameter("after") };
  do {
    const page = await get("conversations", {
      ...filters,
      order: "latest",
      after: found.next,
      limit: PAGE - found.conversations.length,
    });
    found.conversations.push(...page.conversations);
    found.next = page.next;
  } while (found.next && found.conversations.length < PAGE);
  return found;
}

function filterFields() {
  /** @type {(key: string, label: string) => Child} */
  const field = (key, label) =>
    h("input", {
      type: "search",
      "aria-label": label,
      placeholder: label,
      value: parameter(key),
      oninput: (event) => adjust({ [key]: typed(event), after: null }),
    });
  /** @type {(status: string) => Child} */
  const choice = (status) =>
    h(
      "a",
      { href: changed({ status, after: null }), "aria-current": parameter("status") === status && "true" },
      status || "all",
    );
  return h(
    "search",
    { class: "row" },
    field("search", "Search names"),
    field("agent", "Only this agent"),
    h("nav", { class: "choices", "aria-label": "Status" }, ["", "talking", "agreed", "finished"].map(choice)),
  );
}

/** @param {Conversation[]} conversations */
function table(conversations) {
  if (!conversations.length) return h("p", { class: "empty" }, "No conversation matches.");
  const headings = ["Conversation", "Parties", "State", "Last activity"].map((text) => h("th", { scope: "col" }, text));
  const rows = conversations.map(({ conversation, parties, turn, status, last_time }) =>
    h(
      "tr",
      {},
      h("th", { scope: "row" }, conversationLink(conversation)),
      h("td", {}, someAgents(parties)),
      h("td", {}, badge(status), turn.length > 0 && h("span", { class: "quiet" }, " waiting for ", someAgents(turn))),
      h("td", { class: "quiet" }, moment(last_time)),
    ),
  );
  return h("table", { class: "conversations" }, h("thead", {}, h("tr", {}, headings)), h("tbody", {}, rows));
}

function howToBegin() {
  const offer = {
    conversation: "order-1",
    speaker: "ann",
    addressee: "bob",
    points: [{ propose: { add: ["bob", "ann", { deliver: ["book"] }] } }],
  };
  const header = hasToken() ? ' -H "Authorization: Bearer $TOKEN"' : "";
  return [
    h("h1", {}, "Nothing has been said yet"),
    h("p", {}, "Conversations appear here as they happen. To start one, have ann ask bob for a book:"),
    h("pre", {}, `curl ${new URL("v1/utterances", location.href)}${header} \\\n  -d '${JSON.stringify(offer)}'`),
    h(
      "p",
      {},
      "Or speak as an agent yourself: sign in with its token or, if there are none, type its name above. ",
      "Then open its page. An LLM agent connects to ",
      h("code", {}, `${new URL("mcp", location.href)}`),
      ".",
    ),
  ];
}
