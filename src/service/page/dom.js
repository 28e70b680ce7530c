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
 * @param {Element} parent
 * @param {Child} children
 */
export function update(parent, children) {
  const [old, wanted] = [[...parent.childNodes], nodes(children)];
  for (const [index, node] of wanted.entries()) {
    const shown = old[index];
    if (!shown) parent.append(node);
    else if (shown instanceof HTMLElement && node instanceof HTMLElement && shown.tagName === node.tagName)
      match(shown, node);
    else if (!shown.isEqualNode(node)) shown.replaceWith(node);
  }
  for (const extra of old.slice(wanted.length)) extra.remove();
}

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
