/** The dialog in which a move is filled in, tried, and then said. */

import { Failure, get, hasDeals, parseJson, post } from "./api.js";
import { byId, h, update } from "./dom.js";
import { refreshSoon } from "./live.js";
import { asTerm, badge } from "./parts.js";
import { compound, fill, pointTerm, visible } from "./terms.js";
import { changes, joined, name, pointWords } from "./words.js";

/** The holes that take the name of an agent or a conversation. */
const NAMES = ["conversation", "addressee", "debtor", "creditor", "other"];
const NUMBER = "-?(0|[1-9][0-9]*)(\\.[0-9]+)?";
const TYPING_PAUSE = 250;

/** @type {Record<string, string>} */
const HINTS = {
  conversation: "A new name starts a new one.",
  addressee: "Whom you are speaking to.",
  debtor: "Who is to do it.",
  creditor: "For whom.",
  deal: "Such as [add(bob, ann, haul, {within: 2d}), add(ann, bob, pay(5), {when: done(bob, ann, haul)})].",
  terms: "Such as {due: 2030-01-31T12:00:00Z} or {within: 30d}.",
};

/** @type {(move: Move, hole: string) => string} */
const kindOf = (move, hole) => move.types?.[hole]?.kind ?? (NAMES.includes(hole) ? "text" : "_");

/** @type {(move: Move, hole: string) => Child} */
function field(move, hole) {
  const [kind, condition] = [kindOf(move, hole), move.types?.[hole]?.if];
  const usual =
    { number: "A number.", text: "", _: 'A term, such as deliver(book, 3) or "some text".' }[kind] ??
    `A term of the form ${kind}.`;
  const hint = [HINTS[hole] ?? usual, condition && `It needs ${condition}.`].filter(Boolean).join(" ");
  const input = h("input", {
    name: hole,
    required: true,
    autocomplete: "off",
    autocapitalize: "off",
    pattern: kind === "number" && NUMBER,
    inputmode: kind === "number" && "decimal",
  });
  return h("label", {}, h("b", {}, hole.replaceAll("_", " ")), input, h("small", { class: "quiet" }, hint));
}

/** The one commitment with no terms that a move proposes, if it is such a move. @type {(points: Point[]) => Value[] | null} */
function plainAddition(points) {
  const [verb, parts] = compound(points[0]?.propose ?? null);
  return hasDeals() && points.length === 1 && verb === "add" && parts.length === 3 ? parts : null;
}

/** @type {(move: Move, entered: FormData, id: string) => Promise<Utterance>} */
async function utteranceOf(move, entered, id) {
  /** @type {Map<string, Value>} */
  const values = new Map();
  for (const hole of move.holes ?? []) {
    const [text, kind] = [String(entered.get(hole)).trim(), kindOf(move, hole)];
    values.set(
      hole,
      kind === "text" ? text : kind === "number" ? parseJson(text) : (await get("value", { text })).value,
    );
  }
  const { conversation, speaker, addressee, points } = move;
  const said = /** @type {Utterance} */ (fill({ conversation, speaker, addressee, points, id }, values));
  const [due, reply_by] = ["due time", "reply time"].map((key) => Date.parse(String(entered.get(key))) / 1000);
  const [parts, [first, ...others]] = [plainAddition(said.points), said.points];
  const point = parts && due ? { propose: { add: [...parts, { due }] } } : first;
  return { ...said, points: [reply_by ? { ...point, reply_by } : point, ...others] };
}

/** The times that a move may be given, though it has no hole for them. @type {(move: Move) => Child} */
function optionalTimes({ points }) {
  /** @type {(key: string, label: string) => Child} */
  const field = (key, label) => h("label", {}, h("b", {}, label), h("input", { type: "datetime-local", name: key }));
  const offered = points[0]?.propose ?? points[0]?.counter;
  // A claim has its own deadline.
  const takesDeadline = offered !== undefined && compound(offered)[0] !== "done" && !("reply_by" in points[0]);
  return [
    plainAddition(points) && field("due time", "due, if ever"),
    takesDeadline && field("reply time", "reply by, if ever"),
  ];
}

/** @type {(said: Utterance, step: Effects) => Child} */
function preview(said, step) {
  /** @type {(status: string, words: Child) => Child} */
  const line = (status, words) => h("li", {}, badge(status), " ", words);
  return [
    h(
      "div",
      { class: "said own" },
      h("p", { class: "who" }, name(said.speaker), " to ", name(said.addressee), " in ", name(said.conversation)),
      said.points.map((point) => [pointWords(point), asTerm(pointTerm(point))]),
    ),
    h("h3", {}, "If you send this"),
    h(
      "ul",
      { class: "effects" },
      step.violations?.map((it) => line("violation", visible(it.message))),
      changes(step).map(({ status, words }) => line(status, words)),
      step.advice?.map((it) => line("advice", visible(it.message))),
      h(
        "li",
        {},
        step.turn.length
          ? ["The turn is with ", joined(step.turn.map(name), " and "), "."]
          : "Nobody is then waiting for a reply.",
      ),
    ),
  ];
}

let tryAgain = () => {};

/** Brings the effect that an open dialog shows up to date. */
export const reconsider = () => tryAgain();

export function closeSpeaking() {
  byId("speaking").replaceChildren();
  /** @type {HTMLDialogElement} */ (byId("speaking")).close();
}

/** @type {(error: unknown) => string} */
function complaint(error) {
  if (error instanceof Failure && error.status === 409)
    return "What you sent first did arrive. To say more, close this and start again.";
  return visible(/** @type {Error} */ (error).message);
}

/** @type {(move: Move, title: Child) => void} */
export function compose(move, title) {
  const dialog = /** @type {HTMLDialogElement} */ (byId("speaking"));
  // However often this is sent, the service records an id once.
  const id = `page-${crypto.getRandomValues(new BigUint64Array(2)).join("-")}`;
  const [effects, trouble] = [h("div", { "aria-live": "polite" }), h("p", { class: "problem", role: "alert" })];
  const send = h("button", { class: "primary", disabled: true }, "Send");
  /** What the reader has been shown, and so may send. @type {Utterance | null} */
  let ready = null;
  let [attempt, timer] = [0, 0];

  async function tryIt() {
    const own = attempt;
    if (!form.checkValidity())
      return update(effects, h("p", { class: "quiet" }, "Fill this in to see what it would do."));
    try {
      const said = await utteranceOf(move, new FormData(form), id);
      const { steps, first_refused } = await post("what-if", said, { as: said.speaker });
      if (own !== attempt) return;
      update(effects, preview(said, steps[0]));
      ready = first_refused === null ? said : null;
      send.disabled = !ready;
    } catch (error) {
      if (own !== attempt) return;
      // What was shown may still be sent once the service is back, which is when this is tried again.
      if (!(error instanceof Failure && error.isPassing)) {
        [ready, send.disabled] = [null, true];
        update(effects, []);
      }
      update(trouble, complaint(error));
    }
  }

  function oninput() {
    [attempt, ready, send.disabled] = [attempt + 1, null, true];
    update(trouble, []);
    clearTimeout(timer);
    timer = setTimeout(tryIt, TYPING_PAUSE);
  }

  /** @param {Event} event */
  async function onsubmit(event) {
    event.preventDefault();
    if (!ready) return;
    try {
      await post("utterances", ready);
      if (form.isConnected) dialog.close();
      refreshSoon();
    } catch (error) {
      const again =
        error instanceof Failure && error.isPassing ? " It may have arrived. Send it again: it counts only once." : "";
      update(trouble, again ? `${complaint(error)}.${again}` : complaint(error));
      if (!again) tryIt();
    }
  }

  const form = h(
    "form",
    { oninput, onsubmit },
    h("h2", {}, title),
    h(
      "div",
      { class: "fields" },
      move.holes?.map((hole) => field(move, hole)),
      optionalTimes(move),
    ),
    effects,
    trouble,
    h("div", { class: "row end" }, h("button", { type: "button", onclick: () => dialog.close() }, "Cancel"), send),
  );
  dialog.replaceChildren(form);
  dialog.showModal();
  tryAgain = () => dialog.open && tryIt();
  tryIt();
}
