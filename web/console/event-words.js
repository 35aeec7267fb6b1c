// An event's codes in words. A code that is not listed is shown as it is spelt.

import { words } from "./format.js";

/** @import { TrailEvent } from "./types.js" */

/** @type {Record<string, string>} */
const REASONS = {
  below_threshold: "Not close enough to anyone enrolled",
  suspended: "The person is suspended",
  expired: "The person's access has expired",
  empty_gallery: "Nobody is enrolled in this gallery",
  uncalibrated: "This profile has no calibrated threshold",
  ambiguous: "Two people are too alike to choose between",
  no_face: "No face was found",
  several_faces: "More than one face was in view",
  too_dark: "It was too dark",
  too_far: "The face was too far away",
  too_near: "The face was too near",
  turn_left: "The face was turned too far to their right",
  turn_right: "The face was turned too far to their left",
  chin_up: "The face was turned down",
  chin_down: "The face was turned up",
  covered: "Something covered the face",
  move_left: "The side of the picture cut the face",
  move_right: "The side of the picture cut the face",
  move_up: "The bottom of the picture cut the face",
  move_down: "The top of the picture cut the face",
  no_depth: "There was no depth on the face",
  unclear: "The shape of the face could not be made out",
  wrong_size: "The face was not life size, like a picture",
  not_face_shaped: "The surface was not shaped like a face",
  flat: "The face was flat, like a photograph or a screen",
  shape_mismatch: "The picture was an enrolled person's, but the shape was not",
  incomplete: "Time ran out before every sample was taken",
  camera_down: "The camera was not working",
  no_frame: "No frame could be examined in time",
  different_people: "The captures showed different people",
  not_this_person: "The face did not match the earlier samples",
  duplicate: "The face is enrolled under another id",
  unconfirmed: "The captures could not be confirmed as one person",
  no_claim: "No card was presented",
  unknown_claim: "Nobody has the card or id that was presented",
  not_allowed_here: "The person is in none of the door's galleries",
  too_many_tries: "One visit made too many tries",
  too_brief: "The face was not seen for long enough",
  repeated_forgeries: "Forgeries keep coming, so the door has slowed down",
};

/** Why an output did not pass a grant on. @type {Record<string, string>} */
const UNDELIVERED = {
  no_card: "The person has no card number",
  card_out_of_range: "The card number does not fit the panel's format",
  card_not_numeric: "The card number is not decimal digits",
  card_needs_facility: "The card number has no facility code",
  card_repeats_facility: "The card number repeats the site's facility code",
  unconfirmed: "It was sent, but not acknowledged",
  not_taken: "The panel did not take the read in time",
  expired: "The grant ended before it could be sent",
  withdrawn: "The person was suspended, erased or changed before it could be sent",
  refused: "The receiver refused it",
  link_down: "The link was down",
};

const WELCOMES = ["identified", "verified", "granted", "enrolled", "samples_added"];
export const REFUSALS = ["refused", "denied", "enrolment_refused"];
export const ALERTS = ["alert", "authentication_failed", "forbidden", "omitted", "retention_held", "trail_restarted"];
const FAULTS = ["undelivered", "output_down"];
export const DOOR = ["granted", "denied", "alert", "output_up", ...FAULTS];

/** @param {TrailEvent} event @returns {[string, import("./parts.js").Tone]} */
export function verdict({ kind, outcome }) {
  if (outcome === "OUTCOME_SPOOF") return ["Forgery refused", "bad"];
  if (ALERTS.includes(kind) || FAULTS.includes(kind)) return [words(kind), "bad"];
  if (REFUSALS.includes(kind)) return [words(kind), "warn"];
  return [words(kind), WELCOMES.includes(kind) ? "good" : "plain"];
}

/** Why it was refused, if it was. @param {TrailEvent} event */
export function why({ kind, reason, claimed }) {
  if (!reason || WELCOMES.includes(kind)) return undefined;
  if (kind === "undelivered") return UNDELIVERED[reason] ?? words(reason);
  if (claimed && reason === "below_threshold") return "Not close enough to the person claimed";
  return REASONS[reason] ?? words(reason);
}
