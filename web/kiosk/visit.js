// One person's turn: the notice, the camera, and how it ended.

import { capture } from "./capture.js";
import { choice, find, show } from "./screen.js";
import { word, wordOr } from "./words.js";

/** @typedef {{tone: "good" | "bad" | "plain", title: string, text: string, detail?: string, again?: boolean}} Ending */

const NOTICE_IDLE_MS = 90_000;

/** A failure has more to read, and a choice to make. */
const ENDING_IDLE_MS = { good: 8000, plain: 8000, bad: 20_000 };

/** Errors about what the operator typed. The daemon's words for others could name someone else. */
const EXPLAINED = ["INVALID_ARGUMENT"];

/**
 * Shows the notice. Returns what was chosen, and the record of exactly what was shown.
 * @param {string | undefined} name
 */
async function askConsent(name) {
  const screen = show("notice", { ".for": name ? word("notice.for", { name }) : "" });
  const paragraphs = word("notice.text").split("\n").filter((line) => line.trim());
  for (const textContent of paragraphs) {
    find(screen, "#notice-text", HTMLElement).append(Object.assign(document.createElement("p"), { textContent }));
  }
  const record = word("notice.record", { agree: word("notice.agree") });
  const agreement = {
    consent: [record, word("notice.title"), ...paragraphs].join("\n"),
    notice: word("notice.version"),
  };
  return { agreement, chosen: await choice(screen, NOTICE_IDLE_MS) };
}

/**
 * @param {import("./capture.js").Sitting} sitting
 * @param {boolean} invited
 * @returns {Ending}
 */
function endingOf({ result, recognised, saving, stopped, error }, invited) {
  if (result?.person) {
    const key = recognised ? "end.recognised" : recognised === false ? "end.notRecognised" : "end.untested";
    return { tone: recognised ? "good" : "bad", title: word("end.enrolled"), text: word(key) };
  }
  const title = word("end.nothingStored");
  if (stopped === "cancelled") return { tone: "plain", title, text: word("end.cancelled") };
  if (stopped === "left") return { tone: "plain", title, text: word("reason.no_face") };

  const code = error?.code ?? "UNAVAILABLE";
  if (!result && saving && ["UNAVAILABLE", "UNAUTHENTICATED"].includes(code)) {
    return { tone: "bad", title: word("end.unsure"), text: word("end.unsureText") };
  }
  const why = result
    ? wordOr(`reason.${result.outcome === "OUTCOME_SPOOF" ? "spoof" : result.reason}`, "reason.other")
    : wordOr(`error.${invited && code === "PERMISSION_DENIED" ? "invitation" : code}`, "error.other");
  return {
    tone: "bad",
    title,
    text: invited ? `${why} ${word("end.newCode")}` : why,
    detail: EXPLAINED.includes(code) ? error?.message : "",
    again: !invited && (Boolean(result) || ["UNAVAILABLE", "ABORTED"].includes(code)),
  };
}

/**
 * Returns whether the person wants to try again.
 * @param {Ending} ending
 */
async function conclude({ tone, title, text, detail = "", again }) {
  const screen = show("ending", { h1: title, "#ending-text": text, ".detail": detail });
  screen.dataset.tone = tone;
  if (!again) find(screen, "[value=again]", HTMLElement).remove();
  return (await choice(screen, ENDING_IDLE_MS[tone])) === "again";
}

/**
 * Every try begins with the notice, since someone else may have stepped up.
 * @param {import("./forms.js").Who} who
 */
export async function visit({ invitation, gallery, ...details }) {
  for (let again = true; again; ) {
    const { agreement, chosen } = await askConsent(details.name || details.person);
    if (chosen === "idle") return;
    if (chosen === "agree") {
      const enrollee = { ...details, ...agreement, galleries: gallery ? [gallery] : [] };
      const sitting = await capture(invitation ? { invitation, agreement } : { enrollee });
      again = await conclude(endingOf(sitting, Boolean(invitation)));
    } else {
      again = await conclude({ tone: "plain", title: word("end.nothingStored"), text: word("end.declined") });
    }
  }
}
