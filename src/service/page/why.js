/** The panel that explains a goal or an utterance, from a summary down to each rule and each thing that was said. */

import { get } from "./api.js";
import { byId, h, update } from "./dom.js";
import { badge } from "./parts.js";
import { address, changed, parameter } from "./route.js";
import { visible } from "./terms.js";
import { name, pointWords, time } from "./words.js";

/** The nodes below a node, and what leads to each kind. */
const LINKS = /** @type {const} */ ([
  ["premises", "Because"],
  ["obstacles", "But"],
  ["nearest", "Nearest"],
  ["background", "Also"],
]);

/** What the panel is about, so that it is not rebuilt under the reader. */
let shown = "";

/** The address before the present one. */
let previous = "";
addEventListener("hashchange", (event) => {
  previous = new URL(event.oldURL).hash;
});

/** If the panel was opened by a link, closing it is going back, so that it leaves nothing in the browser's history. */
function leave() {
  const without = changed({ why: null, said: null });
  if (previous === without) history.back();
  else location.replace(without);
}

/** Empties the panel, and leaves the address as it is. */
export function forgetWhy() {
  shown = "";
  byId("why").replaceChildren();
  /** @type {HTMLDialogElement} */ (byId("why")).close();
}

/** Opens or closes the panel, as the address says. */
export async function showWhy() {
  const dialog = /** @type {HTMLDialogElement} */ (byId("why"));
  const [goal, utterance] = [parameter("why"), parameter("said")];
  const subject = goal || utterance ? JSON.stringify([goal, utterance, parameter("as")]) : "";
  if (subject === shown) return;
  shown = subject;
  if (!subject) return forgetWhy();
  const body = h("div", {}, h("p", { class: "quiet" }, "Working it out…"));
  const close = h("button", { type: "button", onclick: () => dialog.close() }, "Close");
  dialog.replaceChildren(h("div", { class: "row heading" }, h("h2", {}, "Why?"), close), body);
  dialog.onclose = () => shown && !dialog.open && leave();
  dialog.onclick = (event) => {
    if (event.target === dialog && event.offsetX < 0) dialog.close();
  };
  dialog.showModal();
  const failure = (/** @type {Error} */ error) => h("p", { class: "problem" }, visible(error.message));
  const content = await get("why", { goal, utterance }).then(explanation, failure);
  body.replaceChildren(
    h(
      "div",
      {},
      goal && h("code", { class: "term" }, visible(goal)),
      goal &&
        parameter("at") &&
        h("p", { class: "quiet" }, "This is about the present, not the step that you went back to."),
      content,
    ),
  );
}

/** @type {(rule: Rule) => Child} */
export const ruleText = ({ policy, doc, text, place }) =>
  h(
    "div",
    { class: "rule" },
    h(
      "p",
      {},
      policy && h("b", {}, `Policy ${policy}. `),
      doc,
      " ",
      h("span", { class: "quiet" }, `${place.file}, line ${place.line}`),
    ),
    h("code", { class: "term" }, text),
  );

/** The service writes times in UTC. Those in quotes are an agent's text. @type {(line: string) => string} */
const withDates = (line) =>
  visible(line).replace(/"(?:[^"\\]|\\.)*"|\d{4}-\d\d-\d\dT[\d:.]+Z/g, (it) =>
    it[0] === '"' ? it : time(Date.parse(it) / 1000),
  );

/** @param {Explanation} proof */
function explanation(proof) {
  /** @type {(seq: number | undefined) => Child} */
  function cited(seq) {
    const said = proof.utterances.find((it) => it.seq === seq)?.utterance;
    const link = said && address("conversation", { name: said.conversation, seq });
    return (
      said &&
      h(
        "div",
        { class: "said" },
        h(
          "p",
          { class: "who" },
          h("a", { href: link }, `Utterance ${seq}`),
          ": ",
          name(said.speaker),
          " to ",
          name(said.addressee),
        ),
        said.points.map(pointWords),
      )
    );
  }
  /** Proofs share parts and can be vast, so a node's content is made when it is opened. @type {(index: number) => Child} */
  function node(index) {
    const it = proof.nodes[index];
    const title = [
      !it.holds && [badge("no"), " "],
      it.words ? withDates(it.words) : h("code", {}, visible(it.statement)),
    ];
    const content = () => [
      it.rule !== undefined && ruleText(proof.rules[it.rule]),
      it.place && h("p", { class: "quiet" }, `Stated in ${it.place.file}, line ${it.place.line}.`),
      it.reason === "said" && cited(it.utterance),
      LINKS.map(([key, label]) => (it[key]?.length ? [h("p", { class: "quiet" }, label), it[key].map(node)] : null)),
    ];
    const isLeaf =
      it.rule === undefined && !it.place && it.reason !== "said" && LINKS.every(([key]) => !it[key]?.length);
    if (isLeaf) return h("p", { class: "leaf" }, title, it.reason === "withheld" && " (you may not see this)");
    const inside = h("div");
    return h(
      "details",
      { ontoggle: () => inside.firstChild ?? update(inside, content()) },
      h("summary", {}, title),
      inside,
    );
  }
  const mentioned = proof.utterances.filter(({ seq }) =>
    proof.summary.some((line) => new RegExp(`utterance ${seq}\\b`).test(line)),
  );
  return [
    h(
      "ul",
      { class: "summary" },
      proof.summary.map((line) =>
        h("li", { "data-depth": Math.min(3, line.search(/\S/) / 2) }, withDates(line.trim())),
      ),
    ),
    mentioned.length > 0 && [h("h3", {}, "What was said"), mentioned.map(({ seq }) => cited(seq))],
    h("h3", {}, "Step by step"),
    proof.roots.map(node),
  ];
}
