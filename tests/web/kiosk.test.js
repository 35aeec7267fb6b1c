// The kiosk page in headless Chromium, against a daemon with simulated people.

import assert from "node:assert/strict";
import { linkSync, mkdirSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, afterEach, before, test } from "node:test";
import { openPage, startDaemon } from "./support.js";

/** @typedef {import("playwright-core").Page} Page */

const MARKUP = `<img src=x onerror="document.title='run'"> & {name} $& </p>`;

/** @type {Awaited<ReturnType<typeof startDaemon>>} */
let daemon;
const tokens = { enroller: "", kiosk: "" };
const scratch = mkdtempSync(join(tmpdir(), "depthgate-kiosk-"));
/** @type {Page[]} */
const pages = [];

before(async () => {
  daemon = await startDaemon();
  tokens.enroller = daemon.token("enroller");
  tokens.kiosk = daemon.token("kiosk");
});

afterEach(async () => {
  for (const page of pages.splice(0)) await page.close();
  for (const { person } of people()) daemon.run("people", "erase", person, "--yes");
});

after(async () => {
  await daemon.stop();
  rmSync(scratch, { recursive: true });
});

/** @param {string[]} args @returns {any[]} */
const rows = (...args) => daemon.run(...args, "--json").split("\n").filter(Boolean).map((line) => JSON.parse(line));
const people = () => rows("people", "list");

/** @param {Page} page @param {string} name */
const press = (page, name) => page.getByRole("button", { name, exact: true }).click();
/** @param {Page} page @param {string} name */
const heading = (page, name) => page.getByRole("heading", { name }).waitFor();
/** @param {Page} page */
const firstSample = (page) => page.locator("[role=progressbar]:not([aria-valuenow='0'])").waitFor();

/**
 * @param {string | undefined} token
 * @param {Record<string, string>} [link]
 * @param {(page: Page) => unknown} [prepare]
 */
async function open(token, link = {}, prepare) {
  const fragment = new URLSearchParams({ ...link, ...(token ? { token } : {}) });
  const page = await openPage(`${daemon.url}/kiosk#${fragment}`, { prepare });
  pages.push(page);
  return page;
}

/** Waits until no enrolment has the camera, and checks that none stored anything. */
async function assertNothingStored() {
  for (let said = ""; !said; ) {
    try {
      said = daemon.run("identify", "--json");
    } catch (error) {
      said = /** @type {{stdout: string}} */ (error).stdout.includes('"outcome"') ? "answered" : "";
      await new Promise((resolve) => setTimeout(resolve, 100));
    }
  }
  assert.deepEqual(people(), []);
}

test("a person is enrolled by keyboard alone, and then recognised", async (t) => {
  /** @type {string[]} */
  const calls = [];
  const page = await open(tokens.enroller, {}, (page) => page.on("request", (sent) => calls.push(sent.url())));
  await heading(page, "Enrol someone");
  const start = performance.now();
  await page.keyboard.type("Ada Lovelace");
  for (const text of ["ada", "007"]) {
    await page.keyboard.press("Tab");
    await page.keyboard.type(text);
  }
  await page.keyboard.press("Enter");
  await page.getByRole("button", { name: "I agree", disabled: false }).waitFor();
  const shown = await page.locator("h1, #notice-text p").allTextContents();
  assert.deepEqual(calls.filter((url) => /Preview|EnrollLive/.test(url)), [], "nothing precedes consent");
  for (const key of ["Tab", "Tab", "Enter"]) await page.keyboard.press(key);

  await page.waitForFunction(() => document.querySelector("canvas")?.getContext("2d")?.getImageData(9, 9, 1, 1).data[3]);
  await page.getByRole("status").getByText("Turn a little to your left").waitFor();
  await page.getByText("The camera recognised you").waitFor();
  t.diagnostic(`from the first key to the result: ${((performance.now() - start) / 1000).toFixed(1)} s`);

  const [ada] = rows("people", "show", "ada");
  assert.deepEqual([ada.name, ada.card, ada.samples > 0], ["Ada Lovelace", "007", true]);
  assert.deepEqual(ada.consents[0].text.split("\n").slice(1), shown);
  assert.deepEqual(rows("events", "--person", "ada").map((event) => event.kind), ["enrolled"], "a trial is no decision");
  assert.equal(rows("identify")[0].person, "ada");

  await press(page, "Done");
  await heading(page, "Enrol someone");
  assert.doesNotMatch(await page.content(), /Ada Lovelace|007/);
  assert.equal(await page.getByLabel("Name").inputValue(), "");
});

test("an invitation works once, and records the notice that was shown", async () => {
  const invited = await fetch(`${daemon.url}/api/Invite`, {
    method: "POST",
    headers: { authorization: `Bearer ${tokens.enroller}`, "content-type": "application/json" },
    body: JSON.stringify({ enrollee: { person: "eve", consent: "not yet asked" } }),
  });
  const { code } = await invited.json();
  const page = await open(tokens.kiosk);
  const useCode = async () => {
    await press(page, "Start");
    await press(page, "I agree");
  };
  for (const name of ["7", "Delete", ...code]) await page.getByRole("button", { name, exact: true }).click();
  assert.equal(await page.getByLabel("Invitation code").inputValue(), code.match(/.{4}/g).join(" "));
  await useCode();
  await page.getByText("The camera recognised you").waitFor();
  assert.match(rows("people", "show", "eve")[0].consents[0].text, /May we enrol your face/);

  await press(page, "Done");
  await page.getByLabel("Invitation code").fill(code.toUpperCase().replace(/.{4}/g, "$& "));
  await useCode();
  await page.getByText("The code is wrong, used or out of date.").waitFor();
});

test("a name full of markup stays text, and declining leaves nothing of it", async () => {
  const page = await open(tokens.enroller, { person: "eve", name: MARKUP });
  await page.getByText(`For ${MARKUP}`).waitFor();
  assert.equal(await page.locator("img").count(), 0);
  await press(page, "I decline");
  await page.getByText("You declined").waitFor();
  assert.equal(page.url(), `${daemon.url}/kiosk`);
  assert.doesNotMatch(await page.content(), /onerror/);
  await assertNothingStored();
});

test("an enrolled face is refused under another id, without saying whose it is", async () => {
  daemon.run("enroll", "grace", "--consent", "form 1");
  const page = await open(tokens.enroller, { person: "ada" });
  await press(page, "I agree");
  await page.getByText("This face seems to be enrolled already").waitFor();
  assert.doesNotMatch(await page.content(), /grace/);
  await press(page, "Try again");
  await heading(page, "May we enrol your face?");
});

test("an unanswered notice and an abandoned form clear themselves", async () => {
  const page = await open(tokens.enroller, { person: "ada" }, (page) => page.clock.install());
  await heading(page, "May we enrol your face?");
  await page.clock.runFor(1000);
  await page.getByRole("button", { name: "I agree", disabled: false }).waitFor();
  await page.clock.fastForward(91_000);
  await page.getByLabel("Name").fill("Ada");
  await page.clock.fastForward(61_000);
  await page.waitForFunction(() => document.querySelector("input")?.value === "");
});

test("cancelling stores nothing", async () => {
  const page = await open(tokens.enroller, { person: "ada" });
  await press(page, "I agree");
  await firstSample(page);
  await press(page, "Cancel");
  await heading(page, "Nothing was stored");
  assert.equal(await page.locator("canvas").count(), 0);
  await assertNothingStored();
});

test("closing the page stores nothing", async () => {
  const page = await open(tokens.enroller, { person: "ada" });
  await press(page, "I agree");
  await firstSample(page);
  await page.close();
  await assertNothingStored();
});

test("a page without a token says what to do, and takes only one that may enrol", async () => {
  const page = await open(undefined);
  await page.getByText("Ask your administrator").waitFor();
  for (const [token, answer] of [
    ["guess", "That token is not valid"],
    [daemon.token("auditor"), "That token may not enrol"],
    [tokens.kiosk, "ask at reception for an invitation code"],
  ]) {
    await page.getByLabel("Token").fill(token);
    await press(page, "Sign in");
    await page.getByText(answer).waitFor();
  }
});

test("the words come from the site's file", async (t) => {
  const file = join(scratch, "words.json");
  const french = { lang: "fr", "notice.text": "Un.\n<b>Deux.</b>", "notice.agree": "J’accepte" };
  writeFileSync(file, JSON.stringify({ ...french, "hint.pose_left": "Un peu à gauche" }));
  const site = await startDaemon({ config: `kiosk_words = ${JSON.stringify(file)}` });
  t.after(site.stop);
  const page = await openPage(`${site.url}/kiosk#person=ada&token=${site.token("admin")}`);
  pages.push(page);
  await heading(page, "May we enrol your face?");
  assert.equal(await page.locator("html").getAttribute("lang"), "fr");
  assert.deepEqual(await page.locator("#notice-text p").allTextContents(), ["Un.", "<b>Deux.</b>"]);
  await press(page, "J’accepte");
  await page.getByText("Un peu à gauche").waitFor();
});

/**
 * A minute's replay of a simulated person's picture on a flat board, 0.8 m from the camera.
 * @param {boolean} held Otherwise the view is a bare wall.
 */
function replayOfPrint(held) {
  const [source, replay] = ["source", "replay"].map((name) => join(scratch, `${name}-${held}`));
  daemon.run("record", source, "--camera", "simulated", "--frames", "1");
  const depth = Buffer.alloc(640 * 480 * 2);
  for (let at = 0; at < 640 * 480; at++) {
    const onBoard = held && Math.abs((at % 640) - 320) < 110 && Math.abs(at / 640 - 240) < 140;
    depth.writeUInt16BE(onBoard ? 800 : 2500, 2 * at);
  }
  const colour = join(source, readdirSync(source).find((name) => /^[^.]+\.png$/.test(name)) ?? "");
  writeFileSync(join(source, "board"), Buffer.concat([Buffer.from("P5 640 480 65535\n"), depth]));
  if (!held) writeFileSync(colour, Buffer.concat([Buffer.from("P5 640 480 255\n"), Buffer.alloc(640 * 480, 160)]));
  mkdirSync(replay);
  for (let frame = 1000; frame < 2800; frame++) {
    linkSync(colour, join(replay, `${frame}.png`));
    linkSync(join(source, "board"), join(replay, `${frame}.depth.pgm`));
  }
  return `replay:${replay}`;
}

test("a photograph is refused", async () => {
  await daemon.restart({ camera: replayOfPrint(true) });
  const page = await open(tokens.enroller, { person: "ada" });
  await press(page, "I agree");
  await page.getByText("A photograph or a screen cannot be enrolled.").waitFor();
  assert.deepEqual(people(), []);
});

test("walking away stores nothing", async () => {
  await daemon.restart({ camera: replayOfPrint(false) });
  const page = await open(tokens.enroller, { person: "ada" });
  await press(page, "I agree");
  await page.getByText("Stand in front of the camera").waitFor();
  await page.getByText("The camera could not see anyone.").waitFor();
  assert.equal(await page.getByRole("button", { name: "Try again" }).count(), 0, "the page hung up");
  await assertNothingStored();
});

test("a lost daemon or camera is reported, and the page recovers unaided", async () => {
  const page = await open(tokens.kiosk);
  await heading(page, "Welcome");
  await daemon.restart({ camera: "none", whileDown: () => page.getByText("No connection").waitFor() });
  await page.getByText("The camera is not working").waitFor();
  await daemon.restart({ camera: "simulated" });
  await page.locator("#trouble:empty").waitFor({ state: "attached" });
});
