/** How long the page takes on a large store. Run it with `SPONDEO_BINARY` set to a release build. */

import { writeFileSync } from "node:fs";
import { Site, sees } from "./site.js";

const [CONVERSATIONS, LONGEST] = [100_000, 10_000];

/** An offer, and its acceptance. */
function agreement(conversation, number) {
  const [buyer, seller] = [`buyer${number % 1000}`, `seller${number % 997}`];
  const operation = { add: [seller, buyer, { deliver: [number] }, { due: number % 100 ? 9e9 : 1000 }] };
  return [
    { conversation, speaker: buyer, addressee: seller, points: [{ propose: operation }] },
    { conversation, speaker: seller, addressee: buyer, points: [{ accept: operation }] },
  ];
}

async function time(label, work) {
  const start = performance.now();
  await work();
  console.log(`| ${label} | ${Math.round(performance.now() - start)} |`);
}

const site = new Site();
try {
  // Every tenth offer is unanswered, and every hundredth deal is breached.
  const many = Array.from({ length: CONVERSATIONS }, (_, n) =>
    agreement(`order-${n}`, n).slice(0, n % 10 === 1 ? 1 : 2),
  );
  const long = Array.from({ length: LONGEST / 2 }, (_, n) => agreement("long", 997_000 * n + 1));
  const lines = [...many.flat(), ...long.flat(), { time: 2000 }].map((entry) => JSON.stringify(entry));
  writeFileSync(site.path("log.jsonl"), lines.join("\n"));
  site.run("import", "log.jsonl");
  await site.serve("--trust-times");
  const page = await site.open("#/rules");
  const go = (address, text) => () => page.goto(`${site.url}/#/${address}`).then(() => sees(page, text));
  console.log("| from a click to the view | ms |\n| --- | --- |");
  await time("the overview, the first time after a start", go("overview", "Older"));
  await time("an agent", go("agent?name=seller7", "Agent seller7"));
  await time("the overview", go("overview", "Older"));
  await time("a search with one match", go("overview?search=order-0", "order-0"));
  await time("a status that none has", go("overview?status=finished", "No conversation matches"));
  await time("a conversation of 10,000 utterances", go("conversation?name=long", "10,000 steps"));
  await time("a step back in it", go("conversation?name=long&at=5000", "After step 5,000"));
} finally {
  await site.close();
}
