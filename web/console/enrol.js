// Starts an enrolment at the camera, which the kiosk page then runs.

import { call } from "../shared/api.js";
import { ask } from "./dialog.js";
import { el } from "./dom.js";
import { count } from "./format.js";
import { aside, field } from "./parts.js";
import { hasCode } from "./trouble.js";

export const AT_THE_CAMERA =
  "At the camera, they read the notice and agree before anything is captured. A code lets them do that at an unattended kiosk.";

/** A fragment never reaches a server or its logs. @param {{ person: string, name: string }} who */
export const kioskAddress = ({ person, name }) => `/kiosk#${new URLSearchParams({ person, name })}`;

/** @param {{ person: string, name?: string, galleries?: string[] }} who */
export async function invite(who) {
  const enrollee = { ...who, consent: "Agreed on the kiosk's screen" };
  const { code, validSeconds } = await call("Invite", { enrollee });
  const grouped = code.match(/.{1,4}/g).join(" ");
  const minutes = count(Math.floor(validSeconds / 60), "minute");
  return {
    title: "Invitation code",
    content: [el("code", { className: "invitation" }, grouped), aside(`Enter it at the kiosk within ${minutes}. It works once.`)],
  };
}

/** Enrolling a taken id would add to that person, and rename them. @param {string} person */
async function ensureFree(person) {
  try {
    await call("GetPerson", { person });
  } catch (error) {
    if (hasCode(error, "NOT_FOUND")) return;
    throw error;
  }
  throw new Error("Someone already has this id. Choose another, or find them in the list and add samples.");
}

/** @param {import("./types.js").Context} context */
export function enrolSomeone({ galleries }) {
  // A token that is bound to several has no default. At the camera, the kiosk asks.
  const gallery = galleries.length > 1 && el("select", {}, ...galleries.map((one) => new Option(one, one)));
  const name = el("input", { type: "text", maxLength: 256, autocomplete: "off" });
  const id = el("input", { type: "text", required: true, maxLength: 128, autocomplete: "off" });
  const newcomer = async () => {
    const who = { person: id.value.trim(), name: name.value.trim() };
    await ensureFree(who.person);
    return who;
  };
  return ask({
    title: ["Enrol someone"],
    content: [
      field("Name", name),
      field("Id", id, "A staff or visitor number, or anything else that is theirs alone."),
      gallery && field("Gallery, for a code", gallery),
      aside(AT_THE_CAMERA),
    ],
    submit: {
      "Use the camera": async () => location.assign(kioskAddress(await newcomer())),
      "Make an invitation code": async () => invite({ ...(await newcomer()), galleries: gallery ? [gallery.value] : [] }),
    },
  });
}
