/** The rules in force, and a box for any question. */

import { call, Failure, get, known } from "./api.js";
import { form, h, typed } from "./dom.js";
import { list, moreLink, rowLimit, section, whyAddress } from "./parts.js";
import { adjust, changed, parameter } from "./route.js";
import { term, visible } from "./terms.js";
import { ruleText } from "./why.js";
import { counted } from "./words.js";

export async function rules() {
  const { actions, activities, relations } = known.rules;
  const [wanted, limit] = [parameter("search").toLowerCase(), rowLimit()];
  /** @type {(...texts: (string | null)[]) => boolean} */
  const matches = (...texts) => texts.some((text) => text?.toLowerCase().includes(wanted));
  const found = known.rules.rules.filter((rule) => matches(rule.text, rule.doc, rule.policy));
  const files = [...Map.groupBy(found, (rule) => rule.place.file)].map(([file, all]) =>
    h("details", {}, h("summary", {}, file, h("span", { class: "quiet" }, ` (${all.length})`)), all.map(ruleText)),
  );
  const askable = relations.filter((it) => it.kind !== "event" && it.doc && matches(it.name, it.doc));
  /** @type {(relation: Rules["relations"][number]) => Child} */
  function relation({ name, columns, doc }) {
    const goal = columns.length ? `${name}(${columns.join(", ")})` : name;
    return h("li", {}, h("div", {}, h("a", { href: changed({ goal }) }, h("code", {}, goal)), h("p", {}, doc)));
  }
  const ask = (/** @type {string} */ goal) => location.assign(changed({ goal }));
  return [
    h("h1", {}, "Rules and questions"),
    section(
      "Ask",
      form(
        ask,
        h("input", {
          class: "goal",
          "aria-label": "A goal",
          placeholder: "turn(Conversation, Agent)",
          value: parameter("goal"),
          autocapitalize: "off",
          spellcheck: "false",
        }),
        h("button", { class: "primary" }, "Ask"),
      ),
      parameter("goal")
        ? await answers(parameter("goal"))
        : h("p", { class: "quiet" }, "A word with a capital is a variable, whose values are the answers."),
    ),
    await Promise.all(activities.filter((it) => it.is_outermost).map(picture)),
    actions.length > 0 &&
      section(
        "Actions",
        list(
          actions.map((it) => h("li", {}, h("div", {}, h("code", {}, it.signature), h("p", {}, it.doc)))),
          "",
        ),
      ),
    h(
      "search",
      {},
      h("input", {
        type: "search",
        "aria-label": "Search the rules",
        placeholder: "Search the rules",
        value: parameter("search"),
        oninput: (event) => adjust({ search: typed(event) }),
      }),
    ),
    h(
      "div",
      { class: "columns" },
      section(
        "Rules, by file",
        files.length ? h("div", { class: "files" }, files) : h("p", { class: "empty" }, "No rule matches."),
      ),
      section(
        "What you can ask about",
        list(askable.slice(0, limit).map(relation), "No relation matches.", askable.length > limit),
      ),
    ),
  ];
}

/** @type {(goal: string) => Promise<Child>} */
async function answers(goal) {
  try {
    /** @type {{ answers: Record<string, Value>[], next: string | null }} */
    const { answers: all, next } = await get("query", { goal, limit: rowLimit() });
    const variables = Object.keys(all[0] ?? {});
    const verdict = h(
      "p",
      {},
      !all.length ? "No. " : variables.length ? `${counted(all.length, "answer")}${next ? " so far" : ""}. ` : "Yes. ",
      h("a", { href: whyAddress(goal) }, all.length ? "Why?" : "Why not?"),
    );
    const rows = all.map((answer) =>
      h(
        "tr",
        {},
        variables.map((name) => h("td", {}, h("code", {}, term(answer[name] ?? null)))),
      ),
    );
    return [
      verdict,
      variables.length > 0 &&
        h(
          "table",
          {},
          h(
            "thead",
            {},
            h(
              "tr",
              {},
              variables.map((name) => h("th", { scope: "col" }, name)),
            ),
          ),
          h("tbody", {}, rows),
        ),
      next && h("p", {}, moreLink()),
    ];
  } catch (error) {
    if (!(error instanceof Failure) || error.isPassing || error.status === 401) throw error;
    return h("p", { class: "problem", role: "alert" }, visible(error.message));
  }
}

/** As an image, a picture can run nothing. @type {(activity: Rules["activities"][number]) => Promise<Child>} */
async function picture({ name, doc }) {
  const svg = await (await call("diagram", { activity: name })).text();
  const image = h("img", {
    src: `data:image/svg+xml,${encodeURIComponent(svg)}`,
    alt: `The roles and actions of ${name}, and how they are tied together`,
  });
  return section(`The activity ${name}`, h("p", {}, doc), h("div", { class: "picture" }, image));
}
