// The watched door and its outputs.

import { el } from "./dom.js";
import { capitalised, words } from "./format.js";
import { aside, badge, facts } from "./parts.js";

/** @import { Door, Output } from "./types.js" */

/** @type {Record<string, import("./parts.js").Tone>} */
const TONES = { blind: "bad", paused: "warn", denied: "warn", granted: "good" };

/** @param {Door} door */
export function doorFacts({ name, mode, state, outputs }) {
  return facts({
    Door: name,
    Mode: words(mode.replaceAll("-", "_")),
    "Door's state": badge(words(state), TONES[state] ?? "plain"),
    ...Object.fromEntries(outputs.map((output) => [`Output ${output.name}`, health(output)])),
  });
}

/** @param {Output} output */
function health({ up, fault, delivered, dropped }) {
  return el(
    "div",
    {},
    up ? badge("Up", "good") : badge("Down", "bad"),
    fault !== "" && aside(capitalised(fault)),
    aside(`${delivered} delivered, ${dropped} dropped`),
  );
}
