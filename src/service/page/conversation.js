/** One conversation: its messages, and beside them what was owed at the point that the reader has stepped to. */

import { known, speaker } from "./api.js";
import { h, typed } from "./dom.js";
import { commitmentsAfter, effectsOf, history } from "./ledger.js";
import { moves } from "./moves.js";
import {
  agentLink,
  asTerm,
  badge,
  commitmentGoal,
  commitmentRow,
  list,
  moreLink,
  row,
  rowLimit,
  section,
  someAgents,
  whyAddress,
} from "./parts.js";
import { adjust, changed, parameter } from "./route.js";
import { compound, pointTerm, term, visible } from "./terms.js";
import { action, changes, counted, name, pointWords, sentence, time } from "./words.js";

/** How many entries are shown at once. */
const WINDOW = 50;

export async function conversation() {
  const title = parameter("name");
  const entries = await history(title);
  const linked = entries.findIndex((entry) => String(entry.seq) === parameter("seq")) + 1;
  const point = Math.max(1, Math.min(entries.length, Number(parameter("at")) || linked || entries.length));
  const isPresent = point >= entries.length;
  const parties = new Set(entries.flatMap(({ utterance: it }) => (it ? [it.speaker, it.addressee] : [])));
  const turn = speaker() && isPresent && (await moves(title));
  if (!entries.length)
    return [h("h1", {}, name(title)), h("p", { class: "empty" }, "Nothing that you can see has been said here."), turn];
  const first = Math.max(0, Math.min(entries.length - WINDOW, point - WINDOW / 2));
  const shown = entries
    .slice(first, first + WINDOW)
    .map((entry, index) => step(entry, first + index + 1, point, entries.length));
  return [
    h("h1", {}, "Conversation ", name(title)),
    h("p", { class: "quiet" }, "Between ", someAgents([...parties].sort()), `, in ${counted(entries.length, "step")}`),
    stepper(point, entries),
    h(
      "div",
      { class: "columns" },
      section(
        "Messages",
        h(
          "ol",
          { class: "steps" },
          first > 0 && h("li", {}, h("a", { href: at(first, entries.length) }, `${counted(first, "earlier step")}`)),
          shown,
          first + WINDOW < entries.length &&
            h("li", {}, h("a", { href: at(first + WINDOW + 1, entries.length) }, "Later steps")),
        ),
      ),
      h("div", { class: "beside" }, turn, standing(entries.slice(0, point))),
    ),
  ];
}

/** The last point has no number in its address, so that it moves on with the conversation. @type {(point: number, last: number) => string} */
const at = (point, last) => changed({ at: point < last ? Math.max(1, point) : null, seq: null });

/** @type {(point: number, entries: Entry[]) => Child} */
function stepper(point, entries) {
  const last = entries.length;
  /** @type {(label: string, target: number) => Child} */
  const button = (label, target) =>
    h(
      "a",
      {
        class: "button",
        href: at(target, last),
        "aria-disabled": (target < 1 || target > last || target === point) && "true",
      },
      label,
    );
  const oninput = (/** @type {Event} */ event) =>
    adjust({ at: Number(typed(event)) < last ? typed(event) : null, seq: null });
  const when =
    point < last
      ? `After step ${point.toLocaleString()}, ${time(effectsOf(entries[point - 1]).time)}`
      : `Now, ${time(known.caller.time)}`;
  return h(
    "div",
    { class: "stepper row" },
    button("Back", point - 1),
    button("Forward", point + 1),
    button("Now", last),
    h("input", { type: "range", min: 1, max: last, value: point, "aria-label": "Step", oninput }),
    h("span", {}, when),
  );
}

/** @type {(entry: Entry, number: number, point: number, last: number) => Child} */
function step(entry, number, point, last) {
  const [effects, said] = [effectsOf(entry), entry.utterance];
  const who = said
    ? [agentLink(said.speaker), " to ", agentLink(said.addressee)]
    : effects.timer
      ? "The clock"
      : "A step elsewhere";
  const facts = (effects.gained ?? []).map((fact) =>
    h("li", {}, h("a", { class: "why", href: whyAddress(term(fact)) }, action(fact))),
  );
  const kind = `${said ? "said" : "clock"} ${said?.speaker === (known.caller.agent ?? parameter("as")) ? "own" : ""}`;
  return h(
    "li",
    { class: `${kind} ${number > point ? "later" : ""}`, "aria-current": number === point && "step" },
    h(
      "div",
      { class: "row heading" },
      h("a", { class: "number", href: at(number, last), "aria-label": `Go to step ${number}` }, String(number)),
      h("span", { class: "who" }, who),
      h("span", { class: "quiet" }, time(effects.time)),
      said &&
        h("a", { href: changed({ said: entry.seq, why: null }), "aria-label": `Why, for step ${number}` }, "Why?"),
    ),
    said?.points.map((it) => [pointWords(it), asTerm(pointTerm(it))]),
    effects.timer != null && asTerm(term(effects.timer)),
    h(
      "ul",
      { class: "effects" },
      changes(effects).map(({ status, words, debt }) =>
        h("li", {}, badge(status), " ", h("a", { class: "why", href: whyAddress(commitmentGoal(debt)) }, words)),
      ),
      facts,
      effects.violations?.map((it) => h("li", {}, badge("violation"), " ", visible(it.message || it.code))),
      effects.error && h("li", {}, badge("fails"), " ", visible(effects.error)),
    ),
  );
}

/** The replies that are owed, and the deals, the latest first. @param {Entry[]} entries */
function standing(entries) {
  const all = commitmentsAfter(entries).reverse();
  const replies = all.filter((it) => it.isHeld && compound(it.action)[0] === "reply");
  const others = all.filter((it) => compound(it.action)[0] !== "reply");
  const deals = [...Map.groupBy(others, (it) => it.since)];
  const isLive = (/** @type {typeof deals[number]} */ [, legs]) => legs.some((leg) => leg.isHeld);
  /** @type {(deal: typeof deals[number]) => Child} */
  const deal = ([since, legs]) =>
    h(
      "div",
      { class: "deal" },
      h("h3", {}, "Agreed in ", h("a", { href: changed({ at: since, seq: null }) }, `step ${since}`)),
      list(
        legs
          .slice(0, rowLimit())
          .map((leg) =>
            commitmentRow(leg.isHeld ? leg : { outcome: "ended", ...leg }, leg.isDisputed && "a claim was disputed"),
          ),
        "",
        legs.length > rowLimit(),
      ),
    );
  /** @type {(title: string, chosen: typeof deals) => Child} */
  const group = (title, chosen) =>
    chosen.length > 0 &&
    section(title, chosen.slice(0, rowLimit()).map(deal), chosen.length > rowLimit() && h("p", {}, moreLink()));
  /** @type {(debt: Debt) => Child} */
  const reply = (debt) =>
    row(
      undefined,
      [name(debt.debtor), " is to answer ", name(debt.creditor)],
      commitmentGoal(debt),
      sentence(compound(debt.action)[1][0] ?? null),
    );
  return [
    replies.length > 0 &&
      section("Awaiting a reply", list(replies.slice(0, rowLimit()).map(reply), "", replies.length > rowLimit())),
    group("Deals in force", deals.filter(isLive)) ||
      section("Deals in force", h("p", { class: "empty" }, "None at this point.")),
    group(
      "Ended",
      deals.filter((it) => !isLive(it)),
    ),
  ];
}
