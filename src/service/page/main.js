/** The frame of the page: who is reading, whether the service is there, and which view is shown. */

import { agent } from "./agent.js";
import { Failure, get, hasToken, known, setToken, speaker } from "./api.js";
import { conversation } from "./conversation.js";
import { byId, form, h, update } from "./dom.js";
import { forgetHistory } from "./ledger.js";
import { follow, refreshSoon } from "./live.js";
import { overview } from "./overview.js";
import { address, changed, parameter, viewName } from "./route.js";
import { rules } from "./rules.js";
import { closeSpeaking, reconsider } from "./speaking.js";
import { visible } from "./terms.js";
import { forgetWhy, showWhy } from "./why.js";
import { name } from "./words.js";

const VIEWS = new Map([
  ["overview", overview],
  ["conversation", conversation],
  ["agent", agent],
  ["rules", rules],
]);
/** A change of rules sends no event, so they are read again this often. */
const RULES_LIFETIME = 10_000;

let connection = /** @type {"live" | "lost" | "locked"} */ ("locked");
let rulesRead = -RULES_LIFETIME;
/** Counts the times that a view was started, so that a slow one cannot replace a later one. */
let started = 0;
let shown = { place: "", as: parameter("as"), point: "" };

async function show() {
  const own = ++started;
  const content = await (VIEWS.get(viewName()) ?? overview)();
  if (own !== started) return;
  const [view, place] = [byId("view"), `${viewName()} ${parameter("name")}`];
  const isNew = place !== shown.place;
  const wasAtEnd = [...view.querySelectorAll(".steps")].every(
    (it) => it.scrollTop + it.clientHeight > it.scrollHeight - 40,
  );
  const hadFocus = view.contains(document.activeElement);
  if (isNew) view.replaceChildren();
  update(view, content);
  update(byId("header"), header());
  document.title = `${view.querySelector("h1")?.textContent} · Spondeo`;
  if ((isNew && shown.place) || (hadFocus && !view.contains(document.activeElement)))
    view.focus({ preventScroll: true });
  if (isNew) scrollTo(0, 0);
  const point = `${parameter("at")} ${parameter("seq")}`;
  const step = view.querySelector("[aria-current=step]");
  if (step instanceof HTMLElement && (isNew || point !== shown.point || (wasAtEnd && !point.trim())))
    step.parentElement?.scrollTo(0, step.offsetTop + step.offsetHeight - step.parentElement.clientHeight + 60);
  shown = { ...shown, place, point };
  showWhy();
}

async function refresh() {
  known.caller = await get("me");
  if (performance.now() - rulesRead >= RULES_LIFETIME)
    [known.rules, rulesRead] = [await get("rules"), performance.now()];
  connection = "live";
  reconsider();
  await show();
}

/** While the service is away, what was on the page stays there. @param {unknown} error */
function fail(error) {
  const status = error instanceof Failure ? error.status : null;
  connection = status === 401 ? "locked" : error instanceof Failure && error.isPassing ? "lost" : "live";
  update(byId("header"), header());
  if (connection === "lost") return;
  shown.place = "";
  if (connection === "locked") forget();
  const problem = h(
    "p",
    { class: "problem", role: "alert" },
    visible(error instanceof Error ? error.message : String(error)),
  );
  const back = h("a", { href: "#/overview" }, "Back to the overview");
  update(
    byId("view"),
    connection === "locked" ? signIn(hasToken() && problem) : [h("h1", {}, "This cannot be shown"), problem, back],
  );
}

/** Nothing that one token has read is left for the next. */
function forget() {
  started++;
  forgetHistory();
  forgetWhy();
  closeSpeaking();
}

/** @param {string | null} token */
function useToken(token) {
  setToken(token);
  forget();
  byId("view").replaceChildren();
  if (parameter("as")) location.replace(changed({ as: null }));
  refreshSoon();
}

/** @type {(problem: Child) => Child} */
const signIn = (problem) => [
  h("h1", {}, "Sign in"),
  h("p", {}, "An agent’s token lets you see and speak as that agent. An auditor’s shows everything."),
  form(
    useToken,
    h("input", {
      type: "password",
      "aria-label": "Token",
      placeholder: "Token",
      pattern: " *[!-~]+ *",
      required: true,
    }),
    h("button", { class: "primary" }, "Sign in"),
  ),
  h(
    "p",
    { class: "quiet" },
    h("code", {}, "spondeo token issue AGENT"),
    " makes one. It is kept until you close this tab.",
  ),
  problem,
];

function header() {
  const brand = h(
    "a",
    { class: "brand", href: address("overview") },
    h("img", { src: "page/icon.svg", alt: "" }),
    "Spondeo",
  );
  if (connection === "locked") return brand;
  /** @type {(view: string, label: string, agent?: string) => Child} */
  const tab = (view, label, agent = "") =>
    h(
      "a",
      {
        href: address(view, { name: agent }),
        "aria-current": viewName() === view && parameter("name") === agent && "page",
      },
      label,
    );
  const { agent: own, is_auditor } = known.caller;
  const label = is_auditor ? "Look as an agent" : "Act as an agent";
  const eyes = parameter("as")
    ? h(
        "span",
        {},
        is_auditor ? "Looking as " : "Acting as ",
        h("b", {}, name(parameter("as"))),
        " ",
        h("a", { href: changed({ as: null, seq: null, at: null, after: null }) }, "Stop"),
      )
    : form(
        (as) => location.assign(changed({ as, seq: null, at: null, after: null })),
        h("input", { "aria-label": label, placeholder: label, autocapitalize: "off" }),
      );
  return [
    brand,
    h(
      "nav",
      { "aria-label": "Views" },
      tab("overview", "Overview"),
      speaker() && tab("agent", "Your page", speaker()),
      tab("rules", "Rules"),
    ),
    h(
      "span",
      { class: `connection ${connection}`, role: "status" },
      connection === "live" ? "Live" : "The service is not answering. Trying again…",
    ),
    own ? h("b", {}, name(own)) : eyes,
    h(
      "a",
      { href: changed({ terms: parameter("terms") ? null : "on" }) },
      parameter("terms") ? "Hide terms" : "Show terms",
    ),
    hasToken() && h("button", { type: "button", onclick: () => useToken(null) }, "Sign out"),
  ];
}

addEventListener("hashchange", () => {
  closeSpeaking();
  // Another agent's eyes have another stream of events.
  if (shown.as !== parameter("as") || connection !== "live") refreshSoon();
  else show().catch(fail);
  shown.as = parameter("as");
});

if (Reflect.has(JSON, "rawJSON")) follow(refresh, fail);
else fail(new Error("this browser cannot read numbers exactly: use one from 2025 or later"));
