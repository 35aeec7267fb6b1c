// The camera's live view, drawn on a canvas.

import { ApiError, stream } from "./api.js";

/** @typedef {"live" | "camera_down" | "offline" | "forbidden"} PreviewState */

const RETRY_MS = 1000;

/** The daemon sends something each second, so a longer silence is a lost connection. */
const SILENCE_MS = 8000;

/** @type {Record<string, PreviewState>} */
const STATES = {
  PREVIEW_STATE_LIVE: "live",
  PREVIEW_STATE_CAMERA_DOWN: "camera_down",
  PREVIEW_STATE_WITHHELD: "forbidden",
};

/** @param {string} base64 A JPEG file. */
function decode(base64) {
  const text = atob(base64);
  const bytes = new Uint8Array(text.length);
  for (let at = 0; at < text.length; at++) bytes[at] = text.charCodeAt(at);
  return createImageBitmap(new Blob([bytes], { type: "image/jpeg" }));
}

/**
 * Draws the view, unmirrored, until `signal` aborts or the token is refused, and reconnects
 * unaided. The canvas is blank in every state but "live". A kiosk is "forbidden" between its
 * enrolments, and goes "live" by itself in the next.
 * @param {HTMLCanvasElement} canvas
 * @param {{depth?: boolean, signal?: AbortSignal, onState?: (state: PreviewState) => void}} [options]
 * @returns {Promise<void>}
 */
export async function showPreview(canvas, { depth = false, signal, onState } = {}) {
  const context = canvas.getContext("2d");
  const clear = () => context?.clearRect(0, 0, canvas.width, canvas.height);
  /** @type {PreviewState | undefined} */
  let state;
  /** @param {PreviewState} next */
  const enter = (next) => {
    if (next === state) return;
    state = next;
    if (state !== "live") clear();
    onState?.(state);
  };

  let drawing = false;
  /** @param {string} jpeg Dropped if the last is still being decoded, so the view never lags. */
  const draw = async (jpeg) => {
    if (drawing) return;
    drawing = true;
    const picture = await decode(jpeg).finally(() => (drawing = false));
    if (state === "live" && !signal?.aborted) {
      if (canvas.width !== picture.width) canvas.width = picture.width;
      if (canvas.height !== picture.height) canvas.height = picture.height;
      context?.drawImage(picture, 0, 0);
    }
    picture.close();
  };

  signal?.addEventListener("abort", clear, { once: true });
  while (!signal?.aborted) {
    const silent = new AbortController();
    const watch = () => setTimeout(() => silent.abort(), SILENCE_MS);
    let timer = watch();
    try {
      const either = AbortSignal.any(signal ? [signal, silent.signal] : [silent.signal]);
      for await (const view of stream("Preview", { depth }, { signal: either })) {
        clearTimeout(timer);
        timer = watch();
        enter(STATES[view.state] ?? "camera_down");
        if (view.jpeg) void draw(view.jpeg);
      }
    } catch (error) {
      const code = error instanceof ApiError ? error.code : "";
      if (code === "PERMISSION_DENIED" || code === "UNAUTHENTICATED") return enter("forbidden");
    } finally {
      clearTimeout(timer);
    }
    if (signal?.aborted) return;
    enter("offline");
    await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
  }
}
