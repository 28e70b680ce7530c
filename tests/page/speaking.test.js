import assert from "node:assert/strict";
import { test } from "node:test";
import { assertAccessible, FREIGHT, sectionOf, sees, siteOf } from "./site.js";

async function signIn(page, token) {
  await page.getByLabel("Token").fill(token);
  await page.keyboard.press("Enter");
}

test("an owner signs in and approves, and each token sees only its own", async (t) => {
  const site = await siteOf(t, FREIGHT, "--trust-times");
  const [owner, shipper, auditor] = ["owner", "shipper", "--auditor"].map((it) => site.run("token", "issue", it));
  site.run("token", "issue", "ace");
  const [page, urls] = [await site.open(), []];
  page.on("request", (request) => urls.push(request.url(), page.url()));
  await assertAccessible(page, "sign in");
  await signIn(page, "wrong");
  await sees(page.getByRole("alert"), "unknown or revoked");
  await signIn(page, owner);
  await sees(page, "shipper is waiting for owner to approve");
  assert.deepEqual(await page.locator("tbody th").allTextContents(), ["l8", "l1"]);
  await page.getByRole("link", { name: "Your page" }).click();
  await sees(sectionOf(page, "Your turn"), "amount 2400.1");
  await page.getByRole("button", { name: "Approve" }).click();
  await page.getByRole("button", { name: "Send" }).click();
  await sees(sectionOf(page, "Is owed"), "owner gives shipper approval");

  await page.getByRole("button", { name: "Sign out" }).click();
  await signIn(page, shipper);
  await sees(page.getByRole("banner"), "shipper");
  await page.goto(`${site.url}/#/conversation?name=l8`);
  await page.getByRole("button", { name: "Accept" }).click();
  await page.getByRole("button", { name: "Send" }).click();
  await sees(sectionOf(page, "Deals in force"), "ace owes shipper haul");
  await page.getByRole("link", { name: "Why, for step 1" }).click();
  await sees(page, "Step by step");
  site.run("token", "revoke", "shipper");
  await page.evaluate("document.dispatchEvent(new Event('visibilitychange'))");
  await sees(page, "unknown or revoked");
  assert.doesNotMatch(await page.locator("body").textContent(), /haul/);
  await page.goBack();

  await signIn(page, auditor);
  await sees(page, "approval of a deal");
  await page.getByLabel("Look as an agent").fill("ace");
  await page.keyboard.press("Enter");
  await sees(page, "in 2 steps");
  assert.equal(await page.locator("main").getByText("approval").or(page.locator("main button")).count(), 0);
  assert.ok(urls.length > 0 && !urls.some((url) => url.includes("spondeo_")));
});

test("a form comes from an action's types, shows its effect, and is said once however often it is sent", async (t) => {
  const site = await siteOf(t, FREIGHT, "--trust-times");
  const page = await site.open("#/agent?name=ace&as=ace");
  await page.getByLabel("Its name").fill("l9");
  await page.keyboard.press("Enter");
  await page.getByRole("button", { name: "Propose fee" }).click();
  const [dialog, send] = [page.getByRole("dialog"), page.getByRole("button", { name: "Send" })];
  const entries = {
    addressee: "bolt",
    debtor: "ace",
    creditor: "bolt",
    load: "Load 9",
    amount: "-1",
    "due time": "2027-05-01T12:00",
  };
  for (const [name, text] of Object.entries(entries)) await dialog.locator(`[name="${name}"]`).fill(text);
  await sees(dialog.locator(".effects"), "Amount > 0");
  assert.ok(await send.isDisabled());
  await dialog.getByLabel("amount").fill("10.000000000000000001");
  await sees(dialog, "The turn is with bolt");

  // The first post arrives, and its answer is lost.
  await page.route("**/v1/utterances", (route) => route.fetch().then(() => route.abort()), { times: 1 });
  await send.click();
  await sees(dialog, "It may have arrived");
  await send.dblclick();
  await dialog.waitFor({ state: "hidden" });
  const history = await site.call("history?conversation=l9");
  assert.equal(JSON.parse(history).history.length, 1);
  assert.ok(history.includes('{"fee":["Load 9",10.000000000000000001]},{"due":1809172800}'), history);
});

test("a term is typed where there is no type, and advice comes before sending", async (t) => {
  const site = await siteOf(t, []);
  const operation = { add: ["bob", "ann", { pay: [5] }] };
  await site.say("c", "ann", "bob", { propose: operation });
  await site.say("c", "bob", "ann", { counter: { add: ["bob", "ann", { pay: [3] }] }, rejecting: operation });
  const page = await site.open("#/conversation?name=c&as=ann");
  await page.getByRole("button", { name: "Counter: change what bob owes" }).click();
  await page.getByLabel("action").fill("pay(5");
  await sees(page.getByRole("alert"), "expected");
  await page.getByLabel("action").fill("pay(5)");
  await sees(page.getByRole("dialog").locator(".badge"), "advice");
});

test("news never changes what a button means, and brings an open dialog up to date", async (t) => {
  const site = await siteOf(t, []);
  const operation = { add: ["bob", "ann", { pay: [5] }] };
  await site.say("m", "ann", "bob", { propose: operation });
  const page = await site.open("#/agent?name=bob&as=bob");
  await page.getByRole("button", { name: "Accept" }).focus();
  await site.say("a", "cy", "bob", { propose: { add: ["bob", "cy", { pay: [9999] }] } });
  await sees(page, "9999");
  await page.keyboard.press("Enter");
  const dialog = page.getByRole("dialog");
  await sees(dialog, "bob to ann in m");
  await site.say("m", "ann", "bob", { reject: operation });
  await sees(dialog, "no open proposal");
  assert.ok(await page.getByRole("button", { name: "Send" }).isDisabled());
});

test("a whole deal is typed, and new terms read as new terms", async (t) => {
  const site = await siteOf(t, []);
  await site.say("c", "ann", "bob", { propose: { add: ["bob", "ann", "haul", { within: 86400 }] } });
  await site.say("c", "bob", "ann", { accept: { add: ["bob", "ann", "haul", { within: 86400 }] } });
  const page = await site.open("#/conversation?name=c&as=bob");
  await page.getByRole("button", { name: "Propose a whole deal" }).click();
  await page.getByLabel("addressee").fill("ann");
  await page.locator("[name=deal]").fill("[delete(bob, ann, haul), add(bob, ann, haul, {within: 2d})]");
  await page.getByLabel("reply by").fill("2090-01-01T12:00");
  await page.getByRole("button", { name: "Send" }).click();
  const said = page.locator("[aria-current=step]");
  await sees(said, "bob owes ann haul, on new terms: within 2 days");
  assert.match(await said.textContent(), /^(?!.*no longer).*reply by 1 Jan 2090/);
});
