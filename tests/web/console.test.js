// The operator's console in a real browser, against a real daemon on the simulator.

import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { after, afterEach, before, test } from "node:test";
import { button, chooseList, goTo, importList, openPerson } from "./console-support.js";
import { openPage, startDaemon } from "./support.js";

/** @import { Page } from "playwright-core" */

const MARKUP = `<img src=x onerror="document.title='run'"><b>Eve</b> & </td>`;

/** @type {Awaited<ReturnType<typeof startDaemon>>} */
let daemon;
let admin = "";
/** @type {Page[]} */
const pages = [];
/** @type {string[]} */
const complaints = [];

before(async () => {
  daemon = await startDaemon();
  admin = daemon.token("admin");
  const staff = Array.from({ length: 60 }, (_, n) => `staff-${100 + n},Staff Member ${100 + n},${5000 + n},`);
  const markup = `"${MARKUP.replaceAll('"', '""')}"`;
  await importList(daemon.url, admin, ["zoe,Zoë O'Neil,,", "gone,Gil Gone,,", `<i>eve</i>,${markup},,`, ...staff]);
});
afterEach(async () => {
  await Promise.all(pages.splice(0).map((page) => page.close()));
  assert.deepEqual(complaints.splice(0), []);
});
after(() => daemon.stop());

/** Opens the console. An exception, or a breach of the content security policy, fails the test. @param {string} token */
async function open(token = admin) {
  const page = await openPage(`${daemon.url}/`, {
    token,
    prepare(page) {
      page.on("pageerror", (error) => complaints.push(error.message));
      page.on("console", (line) => /Content Security/.test(line.text()) && complaints.push(line.text()));
    },
  });
  pages.push(page);
  return page;
}

/** @param {string} person */
const stored = (person) => JSON.parse(daemon.run("people", "show", person, "--json"));

/** @param {Page} page */
const rows = (page) => page.locator("tbody tr");

test("without a token there is only the sign-in form, and signing out returns to it", async () => {
  const page = await open("");
  await page.getByLabel("Token").fill("wrong");
  assert.equal(await page.getByRole("navigation").count(), 0);
  await page.keyboard.press("Enter");
  await page.getByText("That token was not accepted").waitFor();
  await page.keyboard.type(` ${admin} `);
  await page.keyboard.press("Enter");
  await page.getByText("Staff Member 100").waitFor();
  await button(page, "Sign out").click();
  await page.getByLabel("Token").waitFor();
  assert.equal(await rows(page).count(), 0);
  assert.equal(await page.evaluate(() => sessionStorage.length), 0);
});

test("a role is shown only what it may do, until its token is revoked", async () => {
  const expected = {
    enroller: { links: ["People", "Camera"], buttons: ["Close", "Edit", "Add samples"] },
    auditor: { links: ["People", "Events", "Camera"], buttons: ["Close", "Events"] },
  };
  for (const [role, { links, buttons }] of Object.entries(expected)) {
    const { id, token } = JSON.parse(daemon.run("tokens", "create", role, "--role", role, "--json"));
    const page = await open(token);
    const details = await openPerson(page, "Zoë O'Neil");
    assert.deepEqual(await page.getByRole("link").allTextContents(), links);
    assert.deepEqual(await details.getByRole("button").allTextContents(), buttons);
    daemon.run("tokens", "revoke", id);
    await page.getByText("Your token is no longer valid").waitFor();
    assert.equal(await rows(page).count(), 0);
  }
});

test("the daemon searches and pages", async () => {
  const page = await open();
  await page.getByLabel("Search people").fill("staff");
  await page.getByText("60 people, page 1").waitFor();
  assert.equal(await rows(page).count(), 25);
  for (const number of [2, 3]) {
    await button(page, "Next").press("Enter");
    await page.getByText(`page ${number}`).waitFor();
  }
  assert.equal(await rows(page).count(), 10);
  await page.keyboard.press("Enter");
  await page.getByText("page 2").waitFor();
  await page.getByLabel("Search people").fill("ZOE neil");
  await page.getByText("1 person").waitFor();
  assert.match(await rows(page).innerText(), /Zoë O'Neil/);
  await page.getByLabel("Search people").fill("nobody at all");
  await page.getByText("Nobody matches").waitFor();
});

test("a card, an expiry and a suspension are stored, and a taken card is refused", async () => {
  const page = await open();
  const details = await openPerson(page, "Zoë O'Neil");
  await button(page, "Edit").click();
  await page.getByLabel("Card number").fill("005000");
  await page.getByLabel("Valid until").fill("2099-04-30");
  await button(page, "Save").click();
  await page.getByRole("dialog").getByRole("alert").getByText(/card/i).waitFor();
  await page.getByLabel("Card number").fill("007731");
  await page.keyboard.press("Enter");
  await details.getByText("007731").waitFor();
  assert.equal(stored("zoe").card, "007731");
  assert.equal(Date.parse(stored("zoe").expires), new Date(2099, 4, 1).getTime());

  await button(page, "Suspend").press("Enter");
  await rows(page).getByText("Suspended").waitFor();
  assert.equal(stored("zoe").state, "suspended");
  await button(page, "Resume").press("Enter");
  await button(page, "Suspend").waitFor();
  assert.equal(stored("zoe").state, "active");
});

test("uploaded samples are recognised and exported, and a refusal is explained with its scores", async () => {
  const folder = join(daemon.folder, "captures");
  daemon.run("record", folder, "--camera", "simulated", "--frames", "3");
  const files = readdirSync(folder).filter((name) => /\.png$|^camera\.json$/.test(name));
  const paths = files.map((name) => join(folder, name));
  const page = await open();
  await openPerson(page, "Staff Member 101");
  await button(page, "Add samples").click();
  await button(page, "Upload files").click();
  await page.getByLabel("How they consented").fill("signed form 12");
  await page.getByLabel("Capture files").setInputFiles(paths.filter((path) => !path.includes(".depth.")));
  await button(page, "Upload").click();
  await page.getByText(/The depth of .* is missing/).waitFor();
  await page.getByLabel("Capture files").setInputFiles(paths);
  await button(page, "Upload").click();
  await page.getByText("3 samples added").waitFor();
  await button(page, "Done").click();
  await page.getByText("signed form 12").waitFor();

  const [download] = await Promise.all([page.waitForEvent("download"), button(page, "Export").click()]);
  const exported = JSON.parse(readFileSync(await download.path(), "utf8"));
  assert.deepEqual(exported.files, JSON.parse(daemon.run("people", "export", "staff-101")).files);

  await button(page, "Events").click();
  await page.getByText("Live", { exact: true }).waitFor();
  assert.match(daemon.run("identify"), /staff-101/);
  daemon.run("people", "suspend", "staff-101");
  assert.throws(() => daemon.run("identify"));
  const refusal = rows(page).filter({ hasText: "The person is suspended" });
  assert.match(await refusal.innerText(), /needs -?\d.*RISE -?\d/s);
});

test("an erasure needs a confirmation, gives a receipt and takes the name out of open events", async () => {
  daemon.run("people", "suspend", "gone");
  const { id } = stored("gone");
  const watcher = await open();
  await goTo(watcher, "Events");
  await watcher.getByText("Gil Gone").first().waitFor();
  const page = await open();
  await openPerson(page, "Gil Gone");
  await button(page, "Erase").click();
  await page.getByRole("dialog", { name: "Erase Gil Gone?" }).waitFor();
  await page.keyboard.press("Enter");
  await page.getByRole("dialog").waitFor({ state: "detached" });
  assert.equal(stored("gone").name, "Gil Gone");

  await button(page, "Erase").click();
  await button(page, "Erase for good").click();
  await page.getByRole("dialog").getByText(id).waitFor();
  await button(page, "Done").click();
  await page.getByText("Nobody matches").waitFor();
  await page.getByRole("region", { name: "Details" }).waitFor({ state: "hidden" });
  assert.throws(() => stored("gone"));
  await rows(watcher).getByText("Erased", { exact: true }).waitFor();
  assert.doesNotMatch(await watcher.locator("tbody").innerText(), /gone/i);
});

test("a name full of markup stays text", async () => {
  const page = await open();
  const injected = () => page.locator("main, dialog").locator("img, b, i").count();
  const details = await openPerson(page, MARKUP);
  assert.equal(await details.getByRole("heading", { level: 2 }).textContent(), MARKUP);
  await button(page, "Suspend").click();
  await button(page, "Resume").waitFor();
  await button(page, "Erase").click();
  assert.equal(await page.getByRole("dialog").getByRole("heading").textContent(), `Erase ${MARKUP}?`);
  assert.equal(await injected(), 0);
  await page.keyboard.press("Escape");
  await button(page, "Events").click();
  await rows(page).filter({ hasText: "Suspended" }).getByText(`${MARKUP} (<i>eve</i>)`).waitFor();
  assert.equal(await injected(), 0);
});

test("a new person is sent to the kiosk or given a code, but never under a taken id", async () => {
  const page = await open();
  await button(page, "Enrol someone").click();
  await page.getByLabel("Id").fill("zoe");
  await button(page, "Use the camera").click();
  await page.getByText("Someone already has this id").waitFor();
  await page.getByLabel("Id").fill("v&1");
  await button(page, "Make an invitation code").click();
  assert.match(await page.getByRole("dialog").locator("code").innerText(), /\w{4}/);
  await button(page, "Done").click();

  await button(page, "Enrol someone").click();
  await page.getByLabel("Name").fill("Vi #1");
  await page.getByLabel("Id").fill("v&1");
  const arrival = page.waitForEvent("framenavigated");
  const address = arrival.then((frame) => frame.url());
  await page.keyboard.press("Enter");
  assert.equal(await address, `${daemon.url}/kiosk#person=v%261&name=Vi+%231`);
});

test("an import names its faulty row and changes nothing; a sound one waits for a yes", async () => {
  const page = await open();
  await goTo(page, "Import");
  await chooseList(page, ["new-1,Ann New,000123,2099-01-31", "new-2,Bo New,000124,someday"]);
  await page.getByText("Nothing was imported").waitFor();
  assert.equal(await rows(page).getByRole("cell").first().textContent(), "3");
  assert.throws(() => stored("new-1"));

  await chooseList(page, ["new-1,Ann New,000123,2099-01-31", "new-2,Bo New,000124,"]);
  await button(page, "Import 2 people").waitFor();
  assert.throws(() => stored("new-1"));
  await button(page, "Import 2 people").click();
  await page.getByText("Imported 2 people").waitFor();
  assert.equal(stored("new-1").card, "000123");
});

test("events stay bounded, and resume after a restart with no gap or repeat", async () => {
  const page = await open();
  await goTo(page, "Events");
  await page.getByText("Live", { exact: true }).waitFor();
  await importList(daemon.url, admin, Array.from({ length: 220 }, (_, n) => `crowd-${n},,,`));
  await daemon.restart({ whileDown: () => page.getByText("The daemon is not answering").waitFor() });
  daemon.run("people", "suspend", "staff-150");
  await rows(page).first().filter({ hasText: "Suspended" }).getByText("staff-150").waitFor();
  await page.getByText("The daemon is not answering").waitFor({ state: "detached" });
  const trail = daemon.run("events", "--json").trim().split("\n");
  const latest = trail.slice(-200).map((line) => String(JSON.parse(line).seq));
  assert.deepEqual(await page.locator("tbody td:first-child").allTextContents(), latest.reverse());
});

test("both views of the camera go blank without one, and come back unaided", async () => {
  const page = await open();
  await goTo(page, "Camera");
  /** @param {number} wanted */
  const painted = (wanted) =>
    page.waitForFunction((wanted) => {
      const canvases = [...document.querySelectorAll("canvas")];
      return canvases.filter((canvas) => canvas.getContext("2d")?.getImageData(9, 9, 1, 1).data[3]).length === wanted;
    }, wanted);
  await painted(2);
  await daemon.restart({ camera: "none" });
  await page.getByText("No picture from the camera").first().waitFor();
  await page.getByRole("region", { name: "Health" }).getByText("No camera").first().waitFor();
  await painted(0);
  await daemon.restart({ camera: "simulated" });
  await painted(2);
  await page.getByRole("region", { name: "Health" }).getByText("Camera working").waitFor();
});

test("an output that is down is not blamed on the camera", async () => {
  const page = await open();
  const door = { name: "front", mode: "face", state: "idle", outputs: [{ name: "osdp", up: false }] };
  await page.route("**/api/Status", (route) =>
    route.fulfill({ body: `${JSON.stringify({ camera: { state: "streaming" }, door })}\n` }),
  );
  await page.getByText("Output osdp down").waitFor();
  assert.match(await page.locator(".banner").innerText(), /^Grants are not getting through/);
});
