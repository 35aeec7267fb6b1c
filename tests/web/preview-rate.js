// Measures the preview's rate in Chromium, and what it costs an identification. Not a test: run it
// with `node tests/web/preview-rate.js`. Rounds alternate, so that other load falls on both alike.

import { linkSync, mkdirSync, readdirSync, readFileSync } from "node:fs";
import { loadavg } from "node:os";
import { join } from "node:path";
import { openPage, startDaemon } from "./support.js";

const ROUNDS = 12;
const CALLS = 15;
const FRAMES = 6000;

const daemon = await startDaemon();
try {
  const token = daemon.token("admin");
  const scene = join(daemon.folder, "scene");
  daemon.run("record", scene, "--camera", "simulated", "--frames", "1");
  const files = readdirSync(scene).filter((name) => /\.(png|jpg)$/.test(name));
  const [colour, depth] = [false, true].map((isDepth) =>
    join(scene, files.find((name) => name.includes("depth") === isDepth) ?? ""),
  );
  const capture = { colour: readFileSync(colour, "base64"), depth: readFileSync(depth, "base64") };
  const body = JSON.stringify({ capture });
  daemon.run("enroll", "ada", "--consent", "a simulated person", "--timeout", "60");

  // Replayed, since rendering the simulator's frames would be most of what is measured.
  const replay = join(daemon.folder, "replay");
  mkdirSync(replay);
  for (let frame = 0; frame < FRAMES; frame++) {
    linkSync(colour, join(replay, `${frame}.png`));
    linkSync(depth, join(replay, `${frame}.depth.png`));
  }
  await daemon.restart({ camera: `replay:${replay}` });

  /** @param {string} rpc @param {string} body @param {AbortSignal} [signal] */
  const post = async (rpc, body, signal) => {
    const headers = { authorization: `Bearer ${token}` };
    const reply = await fetch(`${daemon.url}/api/${rpc}`, { method: "POST", headers, body, signal });
    if (!reply.ok) throw new Error(await reply.text());
    return reply;
  };
  /** @param {number[]} times */
  const identify = async (times) => {
    for (let count = 0; count < CALLS; count++) {
      const start = performance.now();
      await (await post("Identify", body)).json();
      times.push(performance.now() - start);
    }
  };
  const shots = async () => Number((await (await post("Status", "{}")).json()).camera.frames);

  const page = await openPage(`${daemon.url}/assets/shared/base.css`);
  /** @type {[number[], number[], number[]]} */
  const [alone, sent, watched] = [[], [], []];
  let [drawn, taken, seconds] = [0, 0, 0];
  for (let round = 0; round < ROUNDS; round++) {
    await identify(alone);

    // Received and thrown away: the daemon's share of the cost, as with a viewer elsewhere.
    const stop = new AbortController();
    const views = await post("Preview", "{}", stop.signal);
    const drained = views.body?.pipeTo(new WritableStream()).catch(() => {});
    await identify(sent);
    stop.abort();
    await drained;

    const viewer = await page.evaluateHandle(
      async ([folder, token]) => {
        (await import(`${folder}/api.js`)).signIn(token);
        const { showPreview } = await import(`${folder}/preview.js`);
        const viewer = { drawn: 0, stop: new AbortController() };
        const canvas = document.createElement("canvas");
        const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
        const draw = context.drawImage.bind(context);
        context.drawImage = (/** @type {CanvasImageSource} */ picture) => {
          viewer.drawn++;
          draw(picture, 0, 0);
        };
        await new Promise((onState) => showPreview(canvas, { signal: viewer.stop.signal, onState }));
        return viewer;
      },
      ["/assets/shared", token],
    );
    const [start, before] = [performance.now(), await shots()];
    drawn -= await viewer.evaluate(({ drawn }) => drawn);
    await identify(watched);
    drawn += await viewer.evaluate(({ drawn, stop }) => (stop.abort(), drawn));
    taken += (await shots()) - before;
    seconds += (performance.now() - start) / 1000;
  }

  /** @param {number[]} times */
  const median = (times) => times.sort((a, b) => a - b)[times.length >> 1].toFixed(1);
  console.log(`frames a second: ${(taken / seconds).toFixed(1)} taken, ${(drawn / seconds).toFixed(1)} drawn`);
  console.log(`median identify: ${median(alone)} ms alone, ${median(sent)} sent, ${median(watched)} drawn`);
  console.log(`load average: ${loadavg()[0].toFixed(1)}`);
} finally {
  await daemon.stop();
}
