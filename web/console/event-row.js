// One event as a row of the table.

import { el } from "./dom.js";
import { verdict, why } from "./event-words.js";
import { clock, day, words } from "./format.js";
import { aside, badge, cell, theirs } from "./parts.js";

/** @import { Names } from "./names.js" */
/** @import { Scores, TrailEvent } from "./types.js" */

export const COLUMNS = ["No.", "Time", "Event", "Who and why", "Scores", "By"];

/** @param {TrailEvent} event @param {Names} names */
export function eventRow(event, names) {
  const { person, claimed, closest, stance, gallery, source } = event;
  const reason = why(event);
  const details = Object.entries(event.details)
    .filter(([, value]) => value !== "" && value !== "false")
    .map(([key, value]) => (value === "true" ? words(key) : `${words(key)}: ${value}`));
  if (gallery && gallery !== "default") details.unshift(`Gallery: ${gallery}`);
  if (stance) {
    const { distanceMm, yaw, pitch } = stance;
    details.push(`${(distanceMm / 1000).toFixed(2)} m away, yaw ${Math.round(yaw)}°, pitch ${Math.round(pitch)}°`);
  }
  return el(
    "tr",
    {},
    cell(aside(event.seq)),
    cell(el("time", { dateTime: event.time }, clock(event.time), aside(day(event.time)))),
    cell(badge(...verdict(event))),
    cell(
      person && el("div", { className: "who" }, names.mention(person)),
      reason && el("div", {}, reason),
      claimed && aside("Claimed to be ", names.mention(claimed)),
      closest && closest.person.id !== person?.id && aside("Closest, but not a match: ", names.mention(closest.person)),
      details.length > 0 && aside(theirs(details.join(" · "))),
    ),
    cell(closest && scores(closest)),
    cell(source !== "SOURCE_UNSPECIFIED" && words(source), aside(event.actor)),
  );
}

/** @param {Scores} scores */
function scores({ score, threshold, rise, adm, embedding }) {
  const parts = Object.entries({ RISE: rise, ADM: adm, embedding }).flatMap(([name, value]) =>
    value === undefined ? [] : [`${name} ${figure(value)}`],
  );
  const needed = threshold !== undefined && `, needs ${figure(threshold)}`;
  return el("div", {}, el("strong", {}, figure(score)), needed, aside(parts.join(" · ")));
}

/** JSON carries an infinite float as a string. @param {number | string} value */
const figure = (value) => Number(value).toFixed(2);
