// Draws the pictures in docs/console.md, and times the list with 10,000 invented people.
// Run it from the repository's root: node tests/web/console-screenshots.js

import { button, chooseList, goTo, importList } from "./console-support.js";
import { openPage, startDaemon } from "./support.js";

const GIVEN = "Amara Bruno Chloé Dmitri Elif Farid Greta Hana Imran Jonas Keiko Luis Maya Nils Orla Priya Rafael".split(" ");
const FAMILY = "Okafor Lindqvist Moreau Tanaka Novak Haddad Brennan Silva Kowalski Rahman Weber Castillo Yilmaz".split(" ");

/** @param {number} n */
function row(n) {
  const name = `${GIVEN[n % GIVEN.length]} ${FAMILY[n % FAMILY.length]}`;
  const card = n % 7 === 5 ? "" : String(7001 + n * 13).padStart(7, "0");
  return `${10_001 + n},${name},${card},${n % 3 === 1 ? `2031-0${1 + (n % 9)}-28` : ""}`;
}

const daemon = await startDaemon();

/** A refusal is what these commands are run for. @param {string[]} args */
function refused(...args) {
  try {
    daemon.run(...args);
  } catch (error) {
    if (/** @type {{ status?: number }} */ (error).status !== 1) throw error;
  }
}

/** @param {string} what @param {() => Promise<unknown>} work */
async function timed(what, work) {
  const start = performance.now();
  await work();
  console.log(`${what}: ${Math.round(performance.now() - start)} ms`);
}

try {
  const token = daemon.token("admin");
  await timed("import", () => importList(daemon.url, token, Array.from({ length: 10_000 }, (_, n) => row(n))));
  daemon.run("enroll", "10002", "--consent", "Signed form 12", "--notice", "Door privacy notice v3");
  daemon.run("people", "suspend", "10005");
  daemon.run("people", "update", "10008", "--expires", "2020-06-30");
  daemon.run("identify");
  refused("enroll", "visitor-7", "--consent", "Signed form 13");
  daemon.run("people", "suspend", "10002");
  refused("identify");
  daemon.run("people", "resume", "10002");
  daemon.run("identify");

  const page = await openPage(`${daemon.url}/`, { token });
  /** @param {string} name */
  const shoot = (name) => page.screenshot({ path: `docs/images/console-${name}.png` });
  await page.getByText("10,000 people, page 1").waitFor();
  await page.getByText("Camera working").waitFor();

  // Timed inside the page, from the operator's act to the changed table.
  /** @param {string} [text] Typed into the search; without it, "Next" is pressed. */
  const redraw = (text) =>
    page.evaluate(async (text) => {
      const [search, rows] = [document.querySelector("input"), document.querySelector("tbody")];
      if (!search || !rows) throw new Error("this is not the list of people");
      const start = performance.now();
      const drawn = new Promise((resolve) => new MutationObserver(resolve).observe(rows, { childList: true }));
      if (text === undefined) [...document.querySelectorAll("button")].find((b) => b.textContent === "Next")?.click();
      else Object.assign(search, { value: text }).dispatchEvent(new Event("input"));
      await drawn;
      return Math.round(performance.now() - start);
    }, text);
  for (const [what, texts] of Object.entries({ "next page": Array(13).fill(undefined), search: FAMILY })) {
    const times = [];
    for (const text of texts) times.push(await redraw(text));
    times.sort((a, b) => a - b);
    console.log(`${what}: median ${times[times.length >> 1]} ms, slowest ${times.at(-1)} ms`);
  }
  await redraw("");

  await button(page, "Bruno Lindqvist").click();
  await shoot("people");
  await goTo(page, "Events");
  await page.getByText("Live", { exact: true }).waitFor();
  await page.getByText("Elif Novak (10005)").waitFor();
  await shoot("events");
  await goTo(page, "Import");
  await chooseList(page, ["30001,Ines Duarte,0090001,2031-04-30", "30002,Tom Achebe,0007001,", "30003,Wen Li,,03/04/2031"]);
  await page.getByText("Nothing was imported").waitFor();
  await page.setViewportSize({ width: 1280, height: 600 });
  await shoot("import");
  await goTo(page, "Camera");
  await page.setViewportSize({ width: 1024, height: 760 });
  await page.getByText("frames a second").waitFor();
  await shoot("camera");
} finally {
  await daemon.stop();
}
