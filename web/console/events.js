// The live audit trail, newest first.

import { el, fill } from "./dom.js";
import { follow, KEPT } from "./event-feed.js";
import { COLUMNS, eventRow } from "./event-row.js";
import { ALERTS, DOOR, REFUSALS } from "./event-words.js";
import { Names } from "./names.js";
import { announcer, badge, button, heading, table } from "./parts.js";
import { explain, latestOnly } from "./trouble.js";

/** @type {Record<string, string[]>} */
const VIEWS = {
  "All events": [],
  "The door": DOOR,
  Refusals: REFUSALS,
  Matches: ["identified", "verified", "granted"],
  "Changes to people": ["listed", "enrolled", "samples_added", "updated", "suspended", "resumed", "erased", "exported"],
  "Security alerts": ALERTS,
};

/** @param {import("./types.js").Context} context @param {string} about A person to start with, or "". */
export function eventsPage(context, about) {
  const view = el("select", { ariaLabel: "Kind of event" }, ...Object.keys(VIEWS).map((name) => new Option(name)));
  const person = el("input", {
    type: "search",
    ariaLabel: "Person's id",
    placeholder: "Only this person: type their id",
    maxLength: 128,
    value: about,
  });
  const rows = el("tbody");
  const state = announcer();
  const empty = el("p", { className: "empty", hidden: true }, "No such events yet. New ones appear here as they happen.");
  const nextSignal = latestOnly(context.signal);
  let paused = false;
  const hold = button("Pause", () => {
    if (!paused) nextSignal();
    setPaused(!paused);
    if (!paused) void start();
  });

  /** @param {boolean} now */
  function setPaused(now) {
    paused = now;
    fill(hold, paused ? "Resume" : "Pause");
    fill(state, badge(paused ? "Paused" : "Loading", "plain"));
  }

  async function start() {
    const signal = nextSignal();
    const names = new Names(rows, signal);
    const kinds = VIEWS[view.value] ?? [];
    /** @param {import("./types.js").TrailEvent} event */
    const add = (event) => {
      if (event.kind === "erased" && event.person) names.forget(event.person.id);
      if (kinds.length > 0 && !kinds.includes(event.kind)) return;
      rows.prepend(eventRow(event, names));
      rows.rows[KEPT]?.remove();
      empty.hidden = true;
    };
    // Every view hears of erasures, so that none goes on showing the name.
    const filter = { person: person.value.trim(), kinds: kinds.length > 0 ? [...kinds, "erased"] : [] };
    setPaused(false);
    try {
      await follow(filter, signal, context.health, {
        add,
        reset(events) {
          fill(rows);
          empty.hidden = false;
          events.forEach(add);
        },
        connected: (live) => fill(state, live ? badge("Live", "good") : badge("Reconnecting", "warn")),
      });
    } catch (error) {
      fill(rows);
      empty.hidden = true;
      fill(state, explain(error));
    }
  }

  view.onchange = person.onchange = start;
  person.oninput = () => void (person.value === "" && start());
  void start();
  return [
    heading("Events", `The latest ${KEPT} decisions and changes, newest first.`),
    el(
      "section",
      { className: "sheet flush events" },
      el("div", { className: "tools" }, person, view, state, hold),
      table("Events", COLUMNS, rows),
      empty,
    ),
  ];
}
