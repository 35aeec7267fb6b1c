// A real daemon with a throwaway store, and headless Chromium to open its pages.

import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import { chromium } from "playwright-core";

const PROGRAM =
  process.env.DEPTHGATE_BIN ?? fileURLToPath(new URL("../../target/debug/depthgate", import.meta.url));

/** Generous, since the machine may be busy. */
const PATIENCE_MS = 60_000;

export const CHROMIUM =
  process.env.CHROMIUM ??
  (process.env.PATH ?? "")
    .split(delimiter)
    .map((folder) => join(folder, "chromium"))
    .find(existsSync);

/** @type {import("playwright-core").Browser | undefined} */
let browser;
let running = 0;

/**
 * Starts a daemon on a free loopback port. Stopping the last one closes the browser too.
 * @param {{camera?: string, config?: string, flags?: string[]}} [options] `--camera`, a config file's text, and more flags.
 */
export async function startDaemon({ camera = "simulated", config = "", flags = [] } = {}) {
  const folder = mkdtempSync(join(tmpdir(), "depthgate-"));
  const configFile = join(folder, "config.toml");
  writeFileSync(configFile, config);
  const env = { PATH: process.env.PATH, HOME: folder, DEPTHGATE_DATA_DIR: join(folder, "data") };
  let log = "";

  /** @param {string} address */
  async function serve(address) {
    const fixed = ["--config", configFile, "--camera", camera, "--profile", "classic"];
    const child = spawn(PROGRAM, ["serve", ...fixed, ...flags, "--listen", address], {
      env,
      stdio: ["ignore", "ignore", "pipe"],
    });
    const closed = once(child, "close");
    const end = () => child.kill();
    process.once("exit", end);
    /** @type {string} */
    const url = await new Promise((resolve, reject) => {
      createInterface(child.stderr).on("line", (line) => {
        log += `${line}\n`;
        const ready = /ready.*listen="?(http:[^"\s]+)/.exec(line);
        if (ready) resolve(ready[1]);
      });
      closed.then(() => reject(new Error(`the daemon ended:\n${log}`)), reject);
    });
    const halt = async () => {
      process.off("exit", end);
      end();
      await closed;
    };
    return { url, halt };
  }

  /**
   * Runs a command as the local admin, and returns what it printed.
   * @param {string[]} args
   */
  const run = (...args) => execFileSync(PROGRAM, args, { env, encoding: "utf8", stdio: "pipe" });

  let daemon = await serve("127.0.0.1:0");
  let tokens = 0;
  running++;
  return {
    url: daemon.url,
    folder,
    run,
    log: () => log,
    /** @param {string} role @param {string[]} flags */
    token: (role, ...flags) => run("tokens", "create", `${role} ${++tokens}`, "--role", role, ...flags).trim(),
    /**
     * Stops, and starts again with the same store and port.
     * @param {{camera?: string, whileDown?: () => Promise<unknown>}} [options]
     */
    async restart(options = {}) {
      await daemon.halt();
      await options.whileDown?.();
      camera = options.camera ?? camera;
      daemon = await serve(new URL(daemon.url).host);
    },
    async stop() {
      if (--running === 0) {
        await browser?.close();
        browser = undefined;
      }
      await daemon.halt();
      rmSync(folder, { recursive: true, force: true });
    },
  };
}

/**
 * Opens a page with storage of its own. `prepare` runs before it loads.
 * @param {string} url
 * @param {object} [options]
 * @param {string} [options.token]
 * @param {{width: number, height: number}} [options.viewport]
 * @param {(page: import("playwright-core").Page) => unknown} [options.prepare]
 */
export async function openPage(url, { token, viewport = { width: 1280, height: 800 }, prepare } = {}) {
  if (!CHROMIUM) throw new Error("chromium is not on PATH, and CHROMIUM does not name it");
  browser ??= await chromium.launch({ executablePath: CHROMIUM, args: ["--disable-gpu", "--disable-quic"] });
  const page = await browser.newPage({ viewport });
  page.setDefaultTimeout(PATIENCE_MS);
  await prepare?.(page);
  await page.goto(token ? `${url}#token=${token}` : url);
  return page;
}
