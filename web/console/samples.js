// Adds samples to a person: at the camera, by invitation, or from capture files.

import { call } from "../shared/api.js";
import { readCaptures } from "./captures.js";
import { ask } from "./dialog.js";
import { el } from "./dom.js";
import { AT_THE_CAMERA, invite, kioskAddress } from "./enrol.js";
import { count, nameOf } from "./format.js";
import { aside, choice, field, note, theirs } from "./parts.js";

/** @import { Context, Enrolment, Person } from "./types.js" */

const UPLOAD_TIMEOUT_MS = 300_000;

/** @param {Person} person @param {Context} context */
export async function addSamples(person, context) {
  let fromFiles = false;
  await ask({
    title: ["Add samples of ", theirs(nameOf(person))],
    content: [aside(AT_THE_CAMERA)],
    submit: {
      "Use the camera": async () => location.assign(kioskAddress(person)),
      "Upload files": async () => void (fromFiles = true),
      "Make an invitation code": () => invite({ person: person.person }),
    },
  });
  if (fromFiles) await upload(person, context);
}

/** @param {Person} person @param {Context} context */
function upload(person, { may, health }) {
  const files = el("input", { type: "file", multiple: true, required: true });
  const consent = el("input", { type: "text", required: true, maxLength: 4096 });
  const checkbox = () => el("input", { type: "checkbox" });
  const [photos, changedFace, twin] = [checkbox(), checkbox(), checkbox()];
  // Someone from an imported list has agreed to nothing yet.
  const needsConsent = person.consents.length === 0;

  const send = async () => {
    const captures = await readCaptures([...(files.files ?? [])], photos.checked);
    const who = { person: person.person, overrides: { notThisPerson: changedFace.checked, duplicate: twin.checked } };
    const options = { timeoutMs: UPLOAD_TIMEOUT_MS };
    /** @type {Enrolment} */
    const reply = needsConsent
      ? await call("Enroll", { enrollee: { ...who, consent: consent.value }, captures }, options)
      : await call("AddSamples", { ...who, captures }, options);
    return report(reply, photos.checked);
  };
  return ask({
    title: ["Upload samples of ", theirs(nameOf(person))],
    content: [
      field("Capture files", files, "Each NAME.png with its NAME.depth.png, and camera.json if there is one."),
      needsConsent && field("How they consented", consent, "Such as “signed form 12”."),
      health.status?.profile === "full" && choice("These are colour-only photos, whose liveness is not assessed", photos),
      may.administer && choice("Add them even if they do not match the earlier samples", changedFace),
      may.administer && choice("Add them even if they match someone else, as a twin's do", twin),
    ],
    submit: { Upload: send },
  });
}

/** @param {Enrolment} reply @param {boolean} photos */
function report({ outcome, message, samplesAdded, captures }, photos) {
  const enrolled = outcome === "OUTCOME_ENROLLED";
  const items = captures.map((capture) => el("li", {}, theirs(capture.label), aside(capture.message)));
  return {
    title: enrolled ? `${count(samplesAdded, "sample")} added` : "Nothing was stored",
    content: [
      !enrolled && note("bad", message),
      enrolled && photos && note("warn", "These were photos: liveness was not assessed."),
      el("ul", { className: "plain" }, ...items),
    ],
  };
}
