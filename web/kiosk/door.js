// The screen by a door. It shows only what the daemon has said within the last moments.

import { ApiError, stream } from "../shared/api.js";
import { find, pause, show } from "./screen.js";
import { loadWords, word, wordOr } from "./words.js";

/** The daemon repeats the state every second. */
const SILENCE_MS = 2500;
const RETRY_MS = 1000;

/** @type {Record<string, string>} */
const FAULTS = { FAILED_PRECONDITION: "unwatched", PERMISSION_DENIED: "forbidden" };

/** Follows the door until the token stops working. */
export async function showDoor() {
  const screen = show("door");
  /** @param {string} state @param {string} [hint] */
  const draw = (state, hint) => {
    screen.dataset.state = state;
    const texts = {
      h1: wordOr(`door.${state}`, "door.offline"),
      p: hint ? wordOr(`hint.${hint}`, "door.lookingText") : wordOr(`door.${state}Text`, "door.offlineText"),
    };
    for (const [selector, text] of Object.entries(texts)) {
      const element = find(screen, selector, HTMLElement);
      // Writing the same text again would have it announced again.
      if (element.textContent !== text) element.textContent = text;
    }
    document.title = word("door.title");
  };

  draw("offline");
  for (let lost = false; ; lost = true, await pause(RETRY_MS)) {
    const silent = new AbortController();
    const listen = () => setTimeout(() => silent.abort(), SILENCE_MS);
    let timer = listen();
    let fault = "offline";
    try {
      for await (const { state, hint } of stream("WatchDoor", {}, { signal: silent.signal })) {
        clearTimeout(timer);
        timer = listen();
        draw(state, hint);
        // A restart may have brought new words, which the next state will use.
        if (lost) loadWords().catch(() => {});
        lost = false;
      }
    } catch (error) {
      const code = error instanceof ApiError ? error.code : "";
      if (code === "UNAUTHENTICATED") return void screen.remove();
      fault = FAULTS[code] ?? fault;
    } finally {
      clearTimeout(timer);
    }
    draw(fault);
  }
}
