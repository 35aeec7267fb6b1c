// The kiosk: signs in, watches the daemon, and takes one person after another, or shows the door.

import { ApiError, call, signIn, signOut, token } from "../shared/api.js";
import { showDoor } from "./door.js";
import { tidyCode } from "./code.js";
import { askDetails, askInvitation, askToken } from "./forms.js";
import { find, pause } from "./screen.js";
import { visit } from "./visit.js";
import { loadWords, word } from "./words.js";

const POLL_MS = 1500;
const SILENCE_MS = 8000;
const ROLES = ["ROLE_ADMIN", "ROLE_ENROLLER", "ROLE_KIOSK"];
const AT_DOOR = new URLSearchParams(location.search).has("door");

/** @param {string} rpc */
const ask = (rpc) => call(rpc, {}, { signal: AbortSignal.timeout(SILENCE_MS) });

/** @param {unknown} error */
const isBadToken = (error) => error instanceof ApiError && error.code === "UNAUTHENTICATED";

/** @param {"offline" | "camera" | null} trouble */
function report(trouble) {
  const banner = find(document, "#trouble", HTMLElement);
  const text = trouble ? word(`trouble.${trouble}`) : "";
  // Writing the same text again would have it announced again.
  if (banner.textContent !== text) banner.textContent = text;
}

/**
 * Whom the address names. It is then cleared, so that a reload does not bring them back.
 * @returns {import("./forms.js").Who}
 */
function takeLink() {
  const { person, name, invitation } = Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
  history.replaceState(null, "", location.pathname + location.search);
  return invitation ? { invitation: tidyCode(invitation) } : { person, name };
}

/** @returns {Promise<{role: string, galleries: string[]}>} */
async function signedIn() {
  for (let fault = ""; ; ) {
    while (!token()) signIn((await askToken(fault, AT_DOOR)) ?? "");
    try {
      const me = await ask("WhoAmI");
      if (AT_DOOR || ROLES.includes(me.role)) return me;
      fault = word("signIn.role");
    } catch (error) {
      if (!isBadToken(error)) {
        report("offline");
        await pause(POLL_MS);
        continue;
      }
      fault = word("signIn.invalid");
    }
    report(null);
    signOut();
  }
}

async function watchDaemon() {
  for (let lost = false; ; await pause(POLL_MS)) {
    try {
      const { camera } = await ask("Status");
      // A restart may have brought a new notice.
      if (lost) await loadWords();
      lost = false;
      report(camera.state === "streaming" ? null : "camera");
    } catch (error) {
      if (isBadToken(error)) return location.reload();
      lost = true;
      report("offline");
    }
  }
}

async function run() {
  let link = takeLink();
  while (!(await loadWords().then(() => true, () => false))) await pause(POLL_MS);
  const { role, galleries } = await signedIn();
  if (AT_DOOR) {
    report(null);
    await showDoor();
    return location.reload();
  }
  void watchDaemon();
  const isOperator = role !== "ROLE_KIOSK";
  for (; ; link = {}) {
    const isComplete = link.invitation || (isOperator && link.person && galleries.length < 2);
    const who = isComplete ? link : await (isOperator ? askDetails(galleries, link) : askInvitation());
    if (who) await visit(who);
  }
}

// A new link changes only the fragment, and the Back button can bring a page back as it was left.
addEventListener("hashchange", () => location.reload());
addEventListener("pagehide", () => find(document, "main", HTMLElement).replaceChildren());
addEventListener("pageshow", (event) => event.persisted && location.reload());
void run();
