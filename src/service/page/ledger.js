/** A conversation's history, and the commitments that it leads to at any point. */

import { get } from "./api.js";
import { parameter } from "./route.js";
import { identify } from "./terms.js";

/** The history that was read last, so that only its end is read again. */
let kept = { key: "", entries: /** @type {Entry[]} */ ([]) };

/** For when the token changes. */
export function forgetHistory() {
  kept = { key: "", entries: [] };
}

/** @type {(conversation: string) => Promise<Entry[]>} */
export async function history(conversation) {
  const [key, before] = [JSON.stringify([conversation, parameter("as")]), kept];
  const earlier = before.key === key ? before.entries : [];
  // An update has no number to read on from, so those after the last utterance are read again.
  let entries = earlier.slice(0, earlier.findLastIndex((entry) => entry.utterance) + 1);
  for (let after = String(entries.at(-1)?.seq ?? 0), as = parameter("as"); after; ) {
    const page = await get("history", { conversation, after, as, limit: 10_000 });
    [entries, after] = [entries.concat(page.history), page.next];
  }
  if (kept === before) kept = { key, entries };
  return entries;
}

/** @type {(entry: Entry) => Effects} */
export const effectsOf = (entry) => entry.step ?? entry.update;

/**
 * Every commitment that these entries made, oldest first, as it then stood. `since` counts the entry that added it.
 * @param {Entry[]} entries
 */
export function commitmentsAfter(entries) {
  /** @type {(Notice & { since: number, isHeld: boolean, isDisputed?: boolean })[]} */
  const all = [];
  /** @type {Map<string, typeof all[number]>} */
  const latest = new Map();
  for (const [index, { added, deleted, notices = [] }] of entries.map(effectsOf).entries()) {
    for (const debt of deleted) Object.assign(latest.get(identify(debt)) ?? {}, { isHeld: false });
    for (const debt of added) {
      const made = { ...debt, since: index + 1, isHeld: true };
      all.push(made);
      latest.set(identify(debt), made);
    }
    for (const { status, due, terms, incident, outcome, ...debt } of notices) {
      const news = status
        ? { status, due, terms }
        : outcome
          ? { outcome }
          : incident === "disputed" && { isDisputed: true };
      Object.assign(latest.get(identify(debt)) ?? {}, news);
    }
  }
  return all;
}
