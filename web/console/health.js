// Asks after the daemon and its camera, for as long as someone is signed in.

import { call } from "../shared/api.js";
import { hasCode, pause } from "./trouble.js";

const POLL_MS = 2000;
const SILENCE_MS = 8000;

/** Fires "change" after each poll, and "revoked" if the token stops working. */
export class Health extends EventTarget {
  /** Undefined while the daemon does not answer. @type {import("./types.js").Status | undefined} */
  status;
  #connection = new AbortController();

  /** Aborts when the daemon is next found missing. A stream alone cannot tell a cut cable from a quiet door. */
  get untilLost() {
    return this.#connection.signal;
  }

  /** @param {AbortSignal} signal */
  async watch(signal) {
    while (!signal.aborted) {
      let event = "change";
      try {
        this.status = await call("Status", {}, { signal: AbortSignal.any([signal, AbortSignal.timeout(SILENCE_MS)]) });
      } catch (error) {
        this.status = undefined;
        this.#connection.abort();
        this.#connection = new AbortController();
        if (hasCode(error, "UNAUTHENTICATED")) event = "revoked";
      }
      if (!signal.aborted) this.dispatchEvent(new Event(event));
      await pause(POLL_MS);
    }
  }
}

/** @type {Record<string, [string, import("./parts.js").Tone]>} */
const CAMERA_STATES = {
  streaming: ["Camera working", "good"],
  connecting: ["Camera starting", "warn"],
  stalled: ["Camera stalled", "bad"],
  down: ["Camera down", "bad"],
  ended: ["Recording ended", "warn"],
  none: ["No camera", "plain"],
};

/**
 * @param {import("./types.js").Status | undefined} status
 * @returns {[string, import("./parts.js").Tone]}
 */
export function cameraCondition(status) {
  if (!status) return ["Daemon offline", "bad"];
  return CAMERA_STATES[status.camera.state] ?? [status.camera.state, "warn"];
}

/**
 * The one thing to say of the daemon: the camera's trouble, else the door's. A fault comes with what it means.
 * @param {import("./types.js").Status | undefined} status
 * @returns {[string, import("./parts.js").Tone, string?]}
 */
export function condition(status) {
  const camera = cameraCondition(status);
  if (!status) return [...camera, "The daemon is not answering. This page will carry on by itself when it is back."];
  if (camera[1] === "bad") {
    return [...camera, "The camera has stopped, so nobody is recognised at it. The daemon keeps trying to reconnect."];
  }
  if (status.door?.state === "blind") return ["Door blind", "bad", "The door cannot see, so it lets nobody in."];
  const down = status.door?.outputs.find((output) => !output.up);
  if (!down) return camera;
  return [`Output ${down.name} down`, "bad", "Grants are not getting through this output. The Camera page says why."];
}
