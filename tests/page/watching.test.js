import assert from "node:assert/strict";
import { test } from "node:test";
import { assertAccessible, FREIGHT, sectionOf, sees, siteOf } from "./site.js";

const offer = (action) => ({ propose: { add: ["bob", "ann", action] } });

test("an empty store says how to begin, and the page follows the service through an outage", async (t) => {
  const site = await siteOf(t, []);
  const page = await site.open();
  await assertAccessible(page, "empty");
  await site.call("utterances", (await page.locator("pre").textContent()).split("'")[1]);
  await page.getByRole("link", { name: "order-1" }).click();
  await sees(page, "bob is to answer ann");

  await site.stop();
  await sees(page.getByRole("status"), "not answering");
  await sees(page, "bob is to answer ann");
  await site.serve();
  await site.say("order-1", "bob", "ann", { accept: { add: ["bob", "ann", { deliver: ["book"] }] } });
  await sees(sectionOf(page, "Deals in force"), "bob owes ann deliver (book)");
  await sees(page.getByRole("status"), "Live");
});

test("the overview puts trouble first, and finds conversations", async (t) => {
  const page = await (await siteOf(t, FREIGHT, "--trust-times")).open();
  const badges = await sectionOf(page, "Needs attention").locator(".badge").allTextContents();
  assert.deepEqual(badges, ["breached", "breached", "overdue", "disputed", "approval"]);
  const lists = (...names) =>
    page.waitForFunction(
      (wanted) => [...document.querySelectorAll("tbody th")].map((it) => it.textContent).join() === wanted,
      names.join(),
    );
  await lists("l6", "l8", "l7", "l5", "l4", "l3", "l2", "l1");
  await page.getByLabel("Search names").pressSequentially("CRA");
  await lists("l3", "l2", "l1");
  await page.getByLabel("Search names").fill("");
  await page.getByLabel("Only this agent").fill("ace");
  await lists("l8", "l7", "l5", "l1");
  await page.getByRole("link", { name: "agreed" }).click();
  await lists("l5");
  await page.reload();
  await lists("l5");
});

test("a conversation steps back by keyboard, and says why down to the rule and the utterance", async (t) => {
  const page = await (await siteOf(t, FREIGHT, "--trust-times")).open("#/conversation?name=l2");
  await sees(sectionOf(page, "Ended"), "late");
  await page.getByRole("slider").press("Home");
  await sees(page, "crane is to answer shipper");
  await page.keyboard.press("ArrowRight");
  const deals = sectionOf(page, "Deals in force");
  await sees(deals, "due 10 Jan 2027, 12:00");
  assert.deepEqual((await deals.locator(".badge").allTextContents()).sort(), ["active", "conditional", "conditional"]);
  await page.keyboard.press("ArrowRight");
  await sees(deals, "breached");
  assert.match(page.url(), /name=l2&at=3$/);

  await page.getByRole("link", { name: "Overview" }).click();
  await page.getByRole("link", { name: "shipper owes ace pay" }).press("Enter");
  const why = page.getByRole("dialog");
  await sees(why, "because utterance 37 accepted what utterance 36 proposed");
  await why.locator("summary").first().click();
  await sees(why, "+commitment(C, Among, Debtor, Creditor, Action)");
  await why.getByRole("link", { name: "Utterance 37" }).first().click();
  await sees(page.locator("[aria-current=step]"), "Accepts");
  await page.getByRole("link", { name: "Why, for step 1" }).click();
  await sees(why, "Step by step");
  await page.keyboard.press("Escape");
  await page.waitForURL((url) => !url.hash.includes("said"));
});

test("any goal is answered with why or why not, and an activity is drawn", async (t) => {
  const page = await (await siteOf(t, [], "--rules", "contract_net")).open("#/rules");
  assert.ok(
    await page.getByRole("img", { name: "contract_net" }).evaluate((it) => it.decode().then(() => it.naturalWidth)),
  );
  const ask = async (goal) => {
    await page.getByLabel("A goal").fill(goal);
    await page.keyboard.press("Enter");
  };
  await ask("X = 100000000000000000.01");
  await sees(page.getByRole("table"), "100000000000000000.01");
  await ask("trun(C, A)");
  await sees(page.getByRole("alert"), "did you mean `turn`");
  await ask("turn(main, bob)");
  await page.getByRole("link", { name: "Why not?" }).click();
  await sees(page.getByRole("dialog"), "Step by step");
});

test("agents' text stays text", async (t) => {
  const [site, markup] = [await siteOf(t, []), '<img src=x onerror="document.title=1">&as=x#\u202e")'];
  await site.say(markup, "ann", "bob", offer({ [markup]: [markup, { __proto__: null, constructor: markup, b: 1 }] }));
  await site.say(markup, markup, "ann", { inform: markup });
  const page = await site.open("#/overview?terms=on");
  await page.locator("tbody th a").click();
  await page.getByRole("link", { name: "bob is to answer ann" }).click();
  await sees(page.getByRole("dialog"), "Policy 1A");
  assert.equal(await page.locator("main img, dialog img").count(), 0);
  assert.doesNotMatch(await page.locator("body").textContent(), /\u202e/);
  await assert.rejects(page.evaluate("document.body.innerHTML = 'x'"), /TrustedHTML/);
  site.faults.length = 0;
});

test("every view is accessible, in light and dark and at a phone's width", async (t) => {
  const site = await siteOf(t, FREIGHT, "--trust-times");
  const looks = [{ colorScheme: "light" }, { colorScheme: "dark", viewport: { width: 360, height: 720 } }];
  for (const look of looks) {
    const page = await site.open("", look);
    for (const [address, text] of [
      ["#/overview?terms=on", "Hide terms"],
      ["#/conversation?name=l6&at=3", "After step 3"],
      ["#/rules?goal=turn(C, A)", "Why?"],
      ["#/conversation?name=l6&said=40", "Step by step"],
      ["#/agent?name=shipper&as=shipper", "Your turn"],
    ]) {
      await page.goto(`${site.url}/${address}`);
      await sees(page, text);
      await assertAccessible(page, address);
    }
    await page.getByRole("button", { name: "Confirm" }).click();
    await sees(page, "If you send this");
    await assertAccessible(page, "speaking");
  }
});
