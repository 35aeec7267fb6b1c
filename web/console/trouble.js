// What to do about a call that failed: say why, or wait for the daemon.

import { ApiError } from "../shared/api.js";
import { capitalised } from "./format.js";
import { note } from "./parts.js";

const RETRY_MS = 1000;

/** @param {unknown} error @param {string[]} codes */
export const hasCode = (error, ...codes) => error instanceof ApiError && codes.includes(error.code);

/** Whether the same call may work later. @param {unknown} error */
export const isPassing = (error) => hasCode(error, "UNAVAILABLE", "DEADLINE_EXCEEDED");

/** @param {unknown} error */
export function explain(error) {
  if (isPassing(error)) {
    return note("bad", "The daemon did not answer. Once it is back, check whether this was done.");
  }
  return note("bad", capitalised(error instanceof Error ? error.message : String(error)));
}

/** @param {number} ms @returns {Promise<void>} */
export const pause = (ms = RETRY_MS) => new Promise((resolve) => setTimeout(resolve, ms));

/**
 * Repeats a read until the daemon answers it. Never for a change, which might be made twice.
 * @template T
 * @param {() => Promise<T>} read
 * @param {AbortSignal} signal
 * @param {() => void} [onWait]
 * @returns {Promise<T>}
 */
export async function patiently(read, signal, onWait) {
  for (;;) {
    try {
      const answer = await read();
      signal.throwIfAborted();
      return answer;
    } catch (error) {
      if (signal.aborted || !isPassing(error)) throw error;
    }
    onWait?.();
    await pause();
  }
}

/**
 * For work that supersedes its earlier runs: each signal that this hands out aborts the one before.
 * @param {AbortSignal} parent
 */
export function latestOnly(parent) {
  let current = new AbortController();
  return () => {
    current.abort();
    current = new AbortController();
    return AbortSignal.any([parent, current.signal]);
  };
}
