// The screen with the camera: runs one EnrollLive call and says how it ended.

import { ApiError, stream } from "../shared/api.js";
import { showPreview } from "../shared/preview.js";
import { find, pause, show } from "./screen.js";
import { word, wordOr } from "./words.js";

/**
 * @typedef {{outcome: string, reason: string, person?: object}} Result
 * @typedef {object} Sitting
 * @property {Result} [result] Absent if the call ended without one.
 * @property {boolean} [recognised] Absent if there was no trial.
 * @property {boolean} [saving] Whether every sample had been taken.
 * @property {"cancelled" | "left"} [stopped] Why the page hung up.
 * @property {ApiError} [error]
 */

const POSES = 3;
const SAMPLES = 2 * POSES;
const DEADLINE_MS = 30_000;

/** The deadline, the trial's and some slack. A daemon that takes longer has been lost. */
const GIVE_UP_MS = DEADLINE_MS + 15_000;

/** With no face for this long, the person has walked away. */
const ABSENCE_MS = 8000;

/** Hints can change with every frame, which nobody could read or listen to. */
const READING_MS = 700;

/**
 * Returns a function that shows a hint, as soon as the one before has had its time.
 * @param {HTMLElement} screen
 */
function hinter(screen) {
  let wanted = "";
  let showing = false;
  return async (/** @type {string} */ code) => {
    wanted = code;
    while (!showing && screen.dataset.hint !== wanted) {
      showing = true;
      screen.dataset.hint = wanted;
      find(screen, ".hint", HTMLElement).textContent = wordOr(`hint.${wanted}`, "hint.look_at_camera");
      await pause(READING_MS);
      showing = false;
    }
  };
}

/**
 * @param {HTMLElement} screen
 * @param {{taken: number, wanted: number}} progress
 */
function drawProgress(screen, { taken, wanted }) {
  screen.style.setProperty("--done", String(taken / wanted));
  const steps = find(screen, ".steps", HTMLElement);
  steps.ariaValueMax = String(wanted);
  steps.ariaValueNow = String(taken);
  steps.ariaValueText = word("capture.count", { taken, wanted });
  const now = Math.floor((POSES * taken) / wanted);
  steps.querySelectorAll("span").forEach((step, at) => {
    step.dataset.state = at < now ? "done" : at === now ? "now" : "later";
  });
}

/**
 * @param {object} request Who is enrolled, and what they agreed to.
 * @returns {Promise<Sitting>}
 */
export async function capture(request) {
  const screen = show("capture");
  const hint = hinter(screen);
  const cancel = find(screen, "button", HTMLButtonElement);
  const over = new AbortController();
  const { signal } = over;
  /** @type {Sitting} */
  const sitting = {};

  /** @param {Sitting["stopped"]} why Too late once the daemon has every sample. */
  const stop = (why) => {
    if (sitting.saving) return;
    sitting.stopped = why;
    over.abort();
  };
  cancel.addEventListener("click", () => stop("cancelled"));
  addEventListener("keydown", (event) => event.key === "Escape" && stop("cancelled"), { signal });
  addEventListener("pagehide", () => over.abort(), { signal });
  const lost = setTimeout(() => over.abort(), GIVE_UP_MS);
  /** @type {ReturnType<typeof setTimeout> | undefined} */
  let absent;

  void showPreview(find(screen, "canvas", HTMLCanvasElement), { signal });
  try {
    const asked = { ...request, samples: SAMPLES, guided: true, trial: true };
    for await (const reply of stream("EnrollLive", asked, { signal, timeoutMs: DEADLINE_MS })) {
      const { progress, result, trial } = reply;
      clearTimeout(absent);
      if (progress) {
        drawProgress(screen, progress);
        sitting.saving = cancel.disabled = progress.taken === progress.wanted;
        void hint(sitting.saving ? "saving" : progress.hint);
        if (progress.hint === "no_face") absent = setTimeout(stop, ABSENCE_MS, "left");
      } else if (result) {
        sitting.result = result;
        sitting.saving = cancel.disabled = true;
        if (result.person) void hint("trial");
      } else if (trial) {
        sitting.recognised = trial.recognised;
      }
    }
  } catch (error) {
    if (error instanceof ApiError) sitting.error = error;
    else if (!signal.aborted) throw error;
  } finally {
    clearTimeout(lost);
    clearTimeout(absent);
    over.abort();
  }
  return sitting;
}
