// Chooses between the sign-in form and the console.

import { call, signOut, token } from "../shared/api.js";
import { el, fill } from "./dom.js";
import { brand, note } from "./parts.js";
import { showShell } from "./shell.js";
import { askForToken } from "./sign-in.js";
import { explain, hasCode, patiently } from "./trouble.js";

/** @param {import("./dom.js").Child[]} content */
function showEntrance(...content) {
  document.title = "depthgate";
  fill(document.body, el("main", { className: "entrance" }, brand(), ...content));
}

/** One sign-in, to its end. Resolves to what the next sign-in form should say, if anything. */
async function session() {
  const over = new AbortController();
  const waiting = () => showEntrance(note("warn", "The daemon is not answering. Trying again…"));
  try {
    const identity = await patiently(() => call("WhoAmI", {}), over.signal, waiting);
    const revoked = (await showShell(identity, over.signal)) === "revoked";
    return revoked ? note("warn", "Your token is no longer valid. Sign in with another.") : undefined;
  } catch (error) {
    if (!hasCode(error, "UNAUTHENTICATED")) return explain(error);
    return note("bad", "That token was not accepted. It may be incomplete or revoked.");
  } finally {
    over.abort();
    signOut();
  }
}

let reason;
for (;;) {
  if (!token()) await askForToken(showEntrance, reason);
  reason = await session();
}
