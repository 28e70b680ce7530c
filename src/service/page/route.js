/** The page's address, such as `#/conversation?name=l1&as=bob`, which says all that is being shown. */

/** Through whose eyes the reader looks, and whether terms are shown. They go from one view to the next. */
const KEPT = ["as", "terms"];

const parts = () => location.hash.slice(2).split(/\?(.*)/s);

export const viewName = () => parts()[0] || "overview";

/** @type {(name: string) => string} */
export const parameter = (name) => new URLSearchParams(parts()[1]).get(name) ?? "";

/** @type {(fields: Fields) => string} */
export function queryString(fields) {
  const given = Object.entries(fields).filter(([, value]) => value != null && value !== "");
  return given.length ? `?${new URLSearchParams(given.map(([name, value]) => [name, String(value)]))}` : "";
}

/** The address of a view. @type {(view: string, fields?: Fields) => string} */
export const address = (view, fields) =>
  `#/${view}${queryString({ ...Object.fromEntries(KEPT.map((name) => [name, parameter(name)])), ...fields })}`;

/** The present address, with some parameters changed. @type {(changes: Fields) => string} */
export const changed = (changes) =>
  address(viewName(), { ...Object.fromEntries(new URLSearchParams(parts()[1])), ...changes });

/** For changes that come in a stream, such as typing, and should not fill the browser's history. @param {Fields} changes */
export const adjust = (changes) => location.replace(changed(changes));
