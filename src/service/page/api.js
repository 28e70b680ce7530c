/** Calls to the service. The token lasts as long as the tab, and is only ever sent in a header. */

import { parameter, queryString } from "./route.js";

const TOKEN = "spondeo token";

export const hasToken = () => sessionStorage.getItem(TOKEN) !== null;

/** @param {string | null} token */
export function setToken(token) {
  if (token === null) sessionStorage.removeItem(TOKEN);
  else sessionStorage.setItem(TOKEN, token);
}

/** A call failed. The status is 0 if nothing answered. */
export class Failure extends Error {
  /** @param {number} status @param {{ message: string, help?: string }} problem */
  constructor(status, { message, help }) {
    super(help ? `${message} (${help})` : message);
    this.status = status;
    /** Whether the same call may well work soon. */
    this.isPassing = status === 0 || status === 429 || status > 500;
  }
}

/** Keeps each number exact, since a move is sent back as it came. @type {(text: string) => any} */
export const parseJson = (text) =>
  JSON.parse(text, (_, value, { source }) =>
    typeof value === "number" && String(value) !== source ? JSON.rawJSON(source) : value,
  );

const unreachable = () => Promise.reject(new Failure(0, { message: "the service did not answer" }));

/** @type {(path: string, fields?: Fields, options?: RequestInit) => Promise<Response>} */
export async function call(path, fields, options) {
  const headers = new Headers(hasToken() ? { authorization: `Bearer ${sessionStorage.getItem(TOKEN)}` } : {});
  const signal = AbortSignal.timeout(60_000);
  const response = await fetch(`v1/${path}${queryString(fields ?? {})}`, { headers, signal, ...options }).catch(
    unreachable,
  );
  if (response.ok) return response;
  // A proxy's own errors are not JSON.
  const body = await response.json().catch(() => ({}));
  throw new Failure(response.status, body.error ?? { message: `the service answered ${response.status}` });
}

/** @type {(response: Response) => Promise<any>} */
const read = (response) => response.text().then(parseJson, unreachable);

/** Reads through the eyes that the address names. @type {(path: string, fields?: Fields) => Promise<any>} */
export const get = (path, fields) => call(path, { as: parameter("as"), ...fields }).then(read);

/** @type {(path: string, body: unknown, fields?: Fields) => Promise<any>} */
export const post = (path, body, fields) =>
  call(path, fields, { method: "POST", body: JSON.stringify(body) }).then(read);

/** What nearly every view needs. It is read again whenever anything may have changed. */
export const known = {
  /** @type {Identity} */
  caller: { agent: null, is_auditor: false, time: 0 },
  /** @type {Rules} */
  rules: { relations: [], rules: [], actions: [], activities: [] },
};

/** The agent that the reader can speak as, or "". With no tokens, that is whoever it looks as. */
export const speaker = () => known.caller.agent ?? (known.caller.is_auditor ? "" : parameter("as"));

/** Whether the rules take terms and lists. */
export const hasDeals = () => known.rules.relations.some((relation) => relation.name === "terms");

/**
 * The answers to a goal, of which there are none if the rules lack its first relation.
 * @type {(goal: string, given: Record<string, Value>, limit: number) => Promise<{ answers: any[], next: string | null }>}
 */
export async function query(goal, given, limit) {
  const isDefined = known.rules.relations.some((relation) => goal.startsWith(`${relation.name}(`));
  return isDefined ? get("query", { goal, parameters: JSON.stringify(given), limit }) : { answers: [], next: null };
}
