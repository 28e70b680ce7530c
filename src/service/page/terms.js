/** Values as the rule language spells them. In JSON, a compound is an object whose one key holds a list. */

/** @type {(value: Value | undefined) => value is Numeric} */
export const isNumber = (value) => typeof value === "number" || JSON.isRawJSON(value);

/** The nearest number that JavaScript has. @type {(value: Numeric) => number} */
export const roughly = (value) => (typeof value === "number" ? value : Number(value.rawJSON));

/** The fields of a record or a compound. Other values have none. @type {(value: Value | undefined) => [string, Value][]} */
export const fields = (value) =>
  value && typeof value === "object" && !Array.isArray(value) && !isNumber(value) ? Object.entries(value) : [];

/** A compound's name and arguments. Other values have the name "". @type {(value: Value) => [string, Value[]]} */
export function compound(value) {
  const [only, ...others] = fields(value);
  return only && !others.length && Array.isArray(only[1]) ? [only[0], only[1]] : ["", []];
}

/** The name of a hole in a template, or "". @type {(value: Value) => string} */
export function hole(value) {
  const [name, [only]] = compound(value);
  return name === "?" && typeof only === "string" ? only : "";
}

/** Shows the characters that are invisible, or that would reorder the text around them. @type {(text: string) => string} */
export const visible = (text) =>
  text.replace(
    /[\p{Cc}\p{Bidi_Control}\u200b\u2028\u2029\u2060\ufeff]/gu,
    (it) => `\\u${it.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );

/** @type {(value: Value) => string} */
export function term(value) {
  if (typeof value === "string")
    return /^(?!(true|false|null)$)[a-z]\w*$/.test(value) ? value : visible(JSON.stringify(value));
  if (Array.isArray(value)) return `[${value.map(term).join(", ")}]`;
  if (!value || typeof value !== "object" || isNumber(value)) return JSON.stringify(value);
  if (hole(value)) return `?${visible(hole(value))}`;
  const [name, parts] = compound(value);
  if (name) return `${term(name)}(${parts.map(term).join(", ")})`;
  return `{${fields(value)
    .map(([key, field]) => `${term(key)}: ${term(field)}`)
    .join(", ")}}`;
}

/** A point as a transcript has it. @type {(point: Point) => string} */
export const pointTerm = (point) =>
  Object.entries(point)
    .map(([key, value]) => `${key === "reply_by" ? "by" : key} ${term(value)}`)
    .join(" ");

/** Puts values in the holes of a template. @type {(value: Value, values: Map<string, Value>) => Value} */
export function fill(value, values) {
  if (hole(value)) return values.has(hole(value)) ? (values.get(hole(value)) ?? null) : value;
  if (Array.isArray(value)) return value.map((item) => fill(item, values));
  if (!fields(value).length) return value;
  return Object.fromEntries(fields(value).map(([key, field]) => [key, fill(field, values)]));
}

/** What tells one commitment of a conversation from the others. @type {(debt: Debt) => string} */
export const identify = ({ among, debtor, creditor, action }) => JSON.stringify([among, debtor, creditor, action]);
