// The camera's health, and its two views for aiming it.

import { showPreview } from "../shared/preview.js";
import { el, fill } from "./dom.js";
import { doorFacts } from "./door.js";
import { capitalised, count, words } from "./format.js";
import { cameraCondition } from "./health.js";
import { aside, badge, facts, heading, note } from "./parts.js";

/** @import { Context, Status } from "./types.js" */

/** @type {Record<string, string>} */
const COVERS = {
  live: "",
  camera_down: "No picture from the camera. It will show here as soon as there is one.",
  offline: "Waiting for the daemon…",
  forbidden: "This token may not see the camera.",
};

/** @param {Context} context */
export function cameraPage({ may, health, signal }) {
  const report = el("section", { className: "sheet stack health", ariaLabel: "Health" });
  const rate = frameRate();
  const draw = () => fill(report, ...describe(health.status, rate(health.status)));
  health.addEventListener("change", draw, { signal });
  fill(report, ...(health.status ? describe(health.status) : [aside("Asking the daemon…")]));

  const views = may.preview
    ? el(
        "div",
        { className: "pair" },
        view("Colour", "Aim so that a face sits in the middle, evenly lit, with no window behind it.", false, signal),
        view("Depth", "A face should be whole, with no holes, 0.6 to 1.4 m from the camera.", true, signal),
      )
    : note("plain", COVERS["forbidden"]);
  return [heading("Camera", "What the door sees now. These views are not recorded."), views, report];
}

/** @param {string} title @param {string} advice @param {boolean} depth @param {AbortSignal} signal */
function view(title, advice, depth, signal) {
  const canvas = el("canvas", { role: "img", ariaLabel: `${title} view`, width: 640, height: 480 });
  const cover = el("p", { role: "status" }, "Connecting…");
  void showPreview(canvas, { depth, signal, onState: (state) => fill(cover, COVERS[state] || false) });
  return el(
    "figure",
    { className: "sheet flush" },
    el("div", { className: "picture" }, canvas, cover),
    el("figcaption", {}, el("h2", {}, title), aside(advice)),
  );
}

/** Gives the frames a second between one status and the next. */
function frameRate() {
  let [frames, time] = [NaN, 0];
  return (/** @type {Status | undefined} */ status) => {
    const [framesBefore, timeBefore] = [frames, time];
    [frames, time] = [Number(status?.camera.frames), performance.now()];
    return ((frames - framesBefore) * 1000) / (time - timeBefore);
  };
}

/** @param {Status | undefined} status @param {number} rate Negative or NaN if unknown. */
function describe(status, rate = NaN) {
  const state = badge(...cameraCondition(status));
  if (!status) return [facts({ State: state })];
  const { camera } = status;
  const minutes = Math.floor(Number(status.uptimeSeconds) / 60);
  const hours = Math.floor(minutes / 60);
  const all = facts({
    State: state,
    Source: words(camera.source),
    Rate: rate >= 0 ? `${Math.round(rate)} frames a second` : "Measuring…",
    "Serial number": camera.serial,
    Alignment: capitalised(camera.alignment),
    Daemon: `${status.version}, ${status.profile} profile`,
    "Running for": hours < 2 ? count(minutes, "minute") : count(hours, "hour"),
  });
  return [camera.detail !== "" && note("warn", capitalised(camera.detail)), all, status.door && doorFacts(status.door)];
}
