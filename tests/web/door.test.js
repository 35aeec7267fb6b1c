// The screen by the door, against a watching daemon with a simulated stranger in front of it.

import assert from "node:assert/strict";
import { test } from "node:test";
import { openPage, startDaemon } from "./support.js";

test("the screen follows the door, and drops its ruling when the daemon goes", async (t) => {
  const daemon = await startDaemon({ config: '[door]\nmode = "card-and-face"', flags: ["--watch"] });
  t.after(() => daemon.stop());
  const page = await openPage(`${daemon.url}/kiosk?door`, { token: daemon.token("screen") });
  /** @param {string | RegExp} name */
  const says = (name) => page.getByRole("heading", { name }).waitFor();

  // The stranger is denied anyway once they have stood a while with no card.
  await says(/Show your card|No entry/);
  daemon.run("door", "claim", "--card", "1234");
  await says("No entry");
  await daemon.restart({ camera: "none", whileDown: () => says("No connection") });
  await says("Out of order");

  const desk = await openPage(`${daemon.url}/`, { token: daemon.token("auditor") });
  await desk.getByText("Door blind").waitFor();

  // A grant and then a connection that stays open, as after a cut cable.
  await page.addInitScript(() => {
    const real = fetch;
    let given = false;
    window.fetch = async (url, options) => {
      if (url !== "/api/WatchDoor" || given) return real(url, options);
      given = true;
      const body = new ReadableStream({
        start(stream) {
          stream.enqueue(new TextEncoder().encode('{"state":"granted"}\n'));
          options?.signal?.addEventListener("abort", () => stream.error(new Error("aborted")));
        },
      });
      return new Response(body);
    };
  });
  await page.reload();
  await says("Welcome");
  await says("Out of order");

  const { id } = daemon.run("tokens", "list", "--json").trim().split("\n").map((line) => JSON.parse(line))[0];
  daemon.run("tokens", "revoke", id);
  await says("Sign in to this screen");
  assert.equal(page.url(), `${daemon.url}/kiosk?door`);
});
