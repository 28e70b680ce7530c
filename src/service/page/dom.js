/** Making elements, and changing those on screen to match. Text is only ever put in text nodes. */

const HANDLERS = /** @type {const} */ (["onclick", "oninput", "onsubmit", "ontoggle"]);

/**
 * An element. An attribute that is a function is a handler, and one that is false or missing is left out.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Record<string, string | number | boolean | null | undefined | ((event: Event) => unknown)>} attributes
 * @param {Child[]} children
 */
export function h(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") Reflect.set(element, name, value);
    else if (value !== false && value != null) element.setAttribute(name, value === true ? "" : String(value));
  }
  element.append(...nodes(children));
  return element;
}

/** @type {(child: Child) => Node[]} */
const nodes = (child) =>
  Array.isArray(child) ? child.flatMap(nodes) : !child ? [] : [typeof child === "string" ? new Text(child) : child];

/**
 * Gives an element these children, keeping those that it can, and so the focus, the scrolling and what is being typed.
 * One with a `data-key` is kept only for the same key, so a button never comes to mean something else under the reader.
 * @param {Element} parent
 * @param {Child} children
 */
export function update(parent, children) {
  const old = [...parent.childNodes];
  for (const node of nodes(children)) {
    const place = (keyOf(node) ? old : old.slice(0, 1)).findIndex((it) => keyOf(it) === keyOf(node));
    const shown = old.splice(0, place + 1);
    const kept = shown.pop();
    for (const gone of shown) gone.remove();
    if (!kept) parent.insertBefore(node, old[0] ?? null);
    else if (kept instanceof HTMLElement && node instanceof HTMLElement && kept.tagName === node.tagName)
      match(kept, node);
    else if (!kept.isEqualNode(node)) kept.replaceWith(node);
  }
  for (const gone of old) gone.remove();
}

/** @type {(node: Node) => string | undefined} */
const keyOf = (node) => (node instanceof HTMLElement ? node.dataset.key : undefined);

/** @type {(shown: HTMLElement, wanted: HTMLElement) => void} */
function match(shown, wanted) {
  const hasNewValue = shown.getAttribute("value") !== wanted.getAttribute("value");
  for (const name of new Set([...shown.getAttributeNames(), ...wanted.getAttributeNames()])) {
    const value = wanted.getAttribute(name);
    // Whether a `details` is open is up to the reader.
    if (name === "open" || value === shown.getAttribute(name)) continue;
    if (value === null) shown.removeAttribute(name);
    else shown.setAttribute(name, value);
  }
  for (const handler of HANDLERS) Reflect.set(shown, handler, wanted[handler]);
  if (shown instanceof HTMLInputElement && hasNewValue && shown !== document.activeElement)
    shown.value = shown.defaultValue;
  update(shown, [...wanted.childNodes]);
}

/** @type {(id: string) => HTMLElement} */
export const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/** What the field that an event came from holds. @type {(event: Event) => string} */
export const typed = (event) => /** @type {HTMLInputElement} */ (event.target).value;

/**
 * A form of one field, which never leaves the page.
 * @type {(use: (text: string) => unknown, ...children: Child[]) => HTMLFormElement}
 */
export function form(use, ...children) {
  /** @param {Event} event */
  function onsubmit(event) {
    event.preventDefault();
    use(/** @type {HTMLFormElement} */ (event.target).querySelector("input")?.value.trim() ?? "");
  }
  return h("form", { class: "row", onsubmit }, children);
}
