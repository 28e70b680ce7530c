/** Actions, operations, points and times in plain words. */

import { known } from "./api.js";
import { h } from "./dom.js";
import { compound, fields, hole, identify, isNumber, roughly, term, visible } from "./terms.js";

/** September 2001. A smaller time is a simulation's, and stays a number. */
const EARLIEST_DATE = 1e9;
const LATEST_DATE = 253e9;
const DATE = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });
/** @type {[string, number][]} */
const UNITS = [
  ["day", 86400],
  ["hour", 3600],
  ["minute", 60],
  ["second", 1],
];

/** @type {(count: number, unit: string) => string} */
export const counted = (count, unit) => `${count.toLocaleString()} ${unit}${count === 1 ? "" : "s"}`;

/** @type {(value: Value) => string} */
export function time(value) {
  if (!isNumber(value)) return term(value);
  const seconds = roughly(value);
  return seconds < EARLIEST_DATE || seconds > LATEST_DATE ? `time ${term(value)}` : DATE.format(seconds * 1000);
}

/** How far a time is from the service's present. @type {(value: Numeric) => string} */
export function fromNow(value) {
  const ahead = roughly(value) - roughly(known.caller.time);
  const [unit, size] = UNITS.slice(0, -1).find(([, size]) => Math.abs(ahead) >= size) ?? [];
  if (!unit || !size) return roughly(value) < EARLIEST_DATE ? time(value) : ahead > 0 ? "within a minute" : "just now";
  const span = counted(Math.round(Math.abs(ahead) / size), unit);
  return ahead > 0 ? `in ${span}` : `${span} ago`;
}

/** @type {(value: Value) => string} */
function duration(value) {
  const found = typeof value === "number" && UNITS.find(([, size]) => value % size === 0);
  return found ? counted(value / found[1], found[0]) : term(value);
}

/** Text that could pass for our own words, or reorder them, is set apart in quotes. @type {(value: Value) => Child} */
export function name(value) {
  if (hole(value)) return h("i", {}, `(${visible(hole(value))})`);
  return h("bdi", {}, typeof value === "string" && /^[\p{L}\p{M}\p{N}_.@-]+$/u.test(value) ? value : term(value));
}

/** @type {(parts: Child[], separator: string) => Child[]} */
export const joined = (parts, separator) => parts.flatMap((part, index) => (index ? [separator, part] : [part]));

/** Such as "pay (load l1, amount 400)". @type {(value: Value) => Child} */
export function action(value) {
  const [verb, inputs] = compound(value);
  if (verb === "approval" && inputs.length === 2) return [h("b", {}, "approval"), " of a deal with ", name(inputs[0])];
  if (verb === "reply" && inputs.length === 1) return ["a ", h("b", {}, "reply")];
  if (verb === "propose" && inputs.length === 1) return ["a ", h("b", {}, "proposal"), " that ", sentence(inputs[0])];
  if (!verb || hole(value)) return h("b", {}, name(value));
  const labels = known.rules.actions.find((it) => it.name === verb && it.inputs.length === inputs.length)?.inputs ?? [];
  const label = (/** @type {number} */ index) =>
    labels[index]
      ?.replace(/\B(?=[A-Z])/g, " ")
      .toLowerCase()
      .concat(" ");
  const described = inputs.map((input, index) => (hole(input) ? "…" : [label(index), name(input)]));
  return [h("b", {}, name(verb)), inputs.some((it) => !hole(it)) && [" (", joined(described, ", "), ")"]];
}

/** @type {(debt: { debtor: Value, creditor: Value, action: Value }, verb?: string) => Child} */
export function owing({ debtor, creditor, action: owed }, verb = "owes") {
  if (compound(owed)[0] === "approval") return [name(creditor), " gives ", name(debtor), " ", action(owed)];
  return [name(debtor), ` ${verb} `, name(creditor), " ", action(owed)];
}

/** Such as "once ace’s haul is done, within 30 days". @type {(value: Value) => Child} */
export function conditions(value) {
  /** @type {(field: [string, Value]) => Child} */
  function condition([key, given]) {
    const [state, [debtor, , awaited]] = compound(given);
    if (key === "when" && awaited !== undefined)
      return ["once ", name(debtor), "’s ", action(awaited), ` is ${visible(state)}`];
    if (key === "due") return `due ${time(given)}`;
    if (key === "within") return `within ${duration(given)}`;
    if (key === "confirm_within") return `a claim to be answered within ${duration(given)}`;
    return key === "optional" && given === true ? "optional" : `${term(key)}: ${term(given)}`;
  }
  return hole(value) ? name(value) : joined(fields(value).map(condition), ", ");
}

/** A list changes a commitment's terms by deleting it and adding it, which reads as one leg. @type {(operation: Value) => Value[]} */
function legsOf(operation) {
  const all = Array.isArray(operation) ? operation : [operation];
  const debt = (/** @type {Value} */ leg) => JSON.stringify(compound(leg)[1].slice(0, 3));
  const [added, deleted] = ["add", "delete"].map(
    (verb) => new Set(all.filter((leg) => compound(leg)[0] === verb).map(debt)),
  );
  return all.flatMap((leg) => {
    const [verb, parts] = compound(leg);
    if (verb === "delete" && added.has(debt(leg))) return [];
    return [verb === "add" && deleted.has(debt(leg)) ? { change: parts } : leg];
  });
}

/** One operation, or a list of them, on one line. @type {(operation: Value) => Child} */
export function sentence(operation) {
  if (Array.isArray(operation)) return joined(legsOf(operation).map(sentence), "; ");
  const [verb, [debtor, creditor, owed, terms]] = compound(operation);
  if (owed === undefined) return name(operation);
  const debt = { debtor, creditor, action: owed };
  if (verb === "done") return [name(debtor), " has done ", action(owed), " for ", name(creditor)];
  if (verb === "change") return [owing(debt), ", on new terms: ", terms === undefined ? "none" : conditions(terms)];
  if (verb === "delete") return owing(debt, "no longer owes");
  return [owing(debt), terms !== undefined && h("span", { class: "quiet" }, ", ", conditions(terms))];
}

/** The deal that an operation asks approval for, if it does. @type {(operation: Value) => Value | undefined} */
export function toApprove(operation) {
  const [verb, [, , owed]] = compound(operation);
  const [kind, [, deal]] = compound(owed ?? null);
  return verb === "add" && kind === "approval" ? deal : undefined;
}

/** An operation with a line for each leg. @type {(operation: Value) => Child} */
export function legs(operation) {
  /** @type {(leg: Value) => Child} */
  const line = (leg) => h("li", {}, sentence(leg), toApprove(leg) !== undefined && legs(toApprove(leg) ?? null));
  return h("ul", { class: "legs" }, legsOf(operation).map(line));
}

/** A point's kind, and what it is about. @type {(point: Point) => [string, Value]} */
export function kindOf(point) {
  const kind = ["propose", "accept", "reject", "counter", "declare", "inform"].find((it) => it in point) ?? "";
  return [kind, point[kind] ?? null];
}

/** @type {(point: Point) => Child} */
export function pointWords(point) {
  const [kind, content] = kindOf(point);
  if (kind === "inform") return h("p", {}, "Says ", action(content));
  const heading = kind === "counter" ? "Counters with" : `${kind[0]?.toUpperCase()}${kind.slice(1)}s`;
  const deadline = point.reply_by != null && h("span", { class: "quiet" }, `, for a reply by ${time(point.reply_by)}`);
  return [h("p", {}, heading, deadline), legs(content)];
}

/**
 * What a step did to each commitment, apart from the replies that are owed.
 * @param {Effects} effects
 */
export function changes({ added, deleted, notices = [] }) {
  /** @type {Map<string, { status: string, debt: Notice, isOver: boolean }>} */
  const all = new Map();
  for (const debt of deleted) all.set(identify(debt), { status: "ended", debt, isOver: true });
  for (const debt of added) all.set(identify(debt), { status: "owed", debt, isOver: false });
  // Of several notices about one commitment, an incident says more than a status, and an outcome more than either.
  for (const key of /** @type {const} */ (["status", "incident", "outcome"]))
    for (const debt of notices)
      if (debt[key]) all.set(identify(debt), { status: debt[key], debt, isOver: key === "outcome" });
  const told = [...all.values()].filter(({ debt }) => compound(debt.action)[0] !== "reply");
  return told.map(({ status, debt, isOver }) => ({
    status,
    debt,
    words: [
      owing(debt, isOver ? "owed" : "owes"),
      status === "active" && debt.due != null && `, due ${time(debt.due)}`,
    ],
  }));
}
