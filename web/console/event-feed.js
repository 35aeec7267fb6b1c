// The newest events and then each new one, resumed by number after any break.

import { stream } from "../shared/api.js";
import { hasCode, isPassing, pause } from "./trouble.js";

/** @import { TrailEvent } from "./types.js" */
/** @typedef {{ person: string, kinds: string[] }} Filter */

export const KEPT = 200;

/**
 * @param {Filter} filter
 * @param {AbortSignal} left Ends it.
 * @param {import("./health.js").Health} health
 * @param {object} view
 * @param {(events: TrailEvent[]) => void} view.reset Oldest first.
 * @param {(event: TrailEvent) => void} view.add
 * @param {(live: boolean) => void} view.connected
 */
export async function follow(filter, left, health, view) {
  /** @type {string | undefined} */
  let since;
  while (!left.aborted) {
    const signal = AbortSignal.any([left, health.untilLost]);
    try {
      if (since === undefined) {
        const { events, newest } = await latest(filter, signal);
        signal.throwIfAborted();
        view.reset(events);
        since = newest;
      }
      for await (const item of stream("StreamEvents", { ...filter, since, follow: true }, { signal })) {
        if (item.event) view.add(item.event);
        if (item.caughtUp !== undefined) view.connected(true);
        since = item.event?.seq ?? item.caughtUp ?? since;
      }
    } catch (error) {
      if (left.aborted) return;
      // The daemon came back with an older trail, in which our number means nothing.
      if (hasCode(error, "OUT_OF_RANGE")) since = undefined;
      else if (!signal.aborted && !isPassing(error)) throw error;
    }
    view.connected(false);
    await pause();
  }
}

/** @param {Filter} filter @param {AbortSignal} signal */
async function latest(filter, signal) {
  /** @type {TrailEvent[]} */
  const events = [];
  let newest = "0";
  for await (const item of stream("StreamEvents", { ...filter, last: KEPT }, { signal })) {
    if (item.event && events.push(item.event) > KEPT) events.shift();
    newest = item.caughtUp ?? newest;
  }
  return { events, newest };
}
