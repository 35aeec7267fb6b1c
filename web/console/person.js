// One person's details, beside the list, with what the role may do to them.

import { call } from "../shared/api.js";
import { el, fill } from "./dom.js";
import { edit } from "./edit.js";
import { validUntil } from "./expiry.js";
import { erase } from "./erase.js";
import { downloadExport } from "./export.js";
import { moment, nameOf, words } from "./format.js";
import { actions, announcer, aside, badge, button, facts, note, theirs } from "./parts.js";
import { addSamples } from "./samples.js";
import { explain, hasCode, latestOnly, patiently } from "./trouble.js";

/** @import { Consent, Context, Person } from "./types.js" */

/** @param {Person} person */
export function stateBadge({ state, samples }) {
  if (state !== "STATE_ACTIVE") return badge(words(state), state === "STATE_EXPIRED" ? "warn" : "bad");
  return samples === 0 ? badge("No face yet", "plain") : badge("Active", "good");
}

/**
 * @param {Context} context
 * @param {{ onChange: () => void, onClose: () => void }} list
 */
export function personPanel(context, { onChange, onClose }) {
  const { administer, enrol, audit } = context.may;
  const title = el("h2", { tabIndex: -1 });
  const details = el("div", { className: "stack" });
  const outcome = announcer();
  const nextSignal = latestOnly(context.signal);
  /** @type {Person} */
  let shown;

  /** A button for an act, after which the record is read again. @param {string} label @param {(person: Person) => Promise<unknown>} act */
  const action = (label, act) =>
    button(label, async () => {
      const person = shown;
      fill(outcome);
      await act(person).catch((error) => fill(outcome, explain(error)));
      onChange();
      if (shown.person === person.person && !element.hidden) await refresh();
    });

  const suspension = action("Suspend", async ({ person, state }) => {
    const resuming = state === "STATE_SUSPENDED";
    await call(resuming ? "ResumePerson" : "SuspendPerson", { person });
    if (shown.person !== person) return;
    fill(outcome, note("plain", resuming ? "The suspension is lifted." : "They are refused until you resume them."));
  });
  const erasure = action("Erase", erase);
  erasure.className = "wary";
  const element = el(
    "section",
    { className: "sheet stack person", ariaLabel: "Details", hidden: true },
    el("header", {}, title, button("Close", close)),
    details,
    outcome,
    actions(
      enrol && action("Edit", (person) => edit(person, context)),
      enrol && action("Add samples", (person) => addSamples(person, context)),
      audit && button("Events", () => context.showEventsOf(shown.person)),
      administer && suspension,
      administer && action("Export", downloadExport),
      administer && erasure,
    ),
  );
  element.onkeydown = (event) => void (event.key === "Escape" && close());

  function close() {
    nextSignal();
    element.hidden = true;
    for (const part of [title, details, outcome]) fill(part);
    onClose();
  }

  /** @param {Person} person */
  function draw(person) {
    shown = person;
    fill(title, theirs(nameOf(person)));
    fill(details, record(person), el("h3", {}, "Consent"), consents(person.consents));
    fill(suspension, person.state === "STATE_SUSPENDED" ? "Resume" : "Suspend");
  }

  async function refresh() {
    const signal = nextSignal();
    const request = { person: shown.person };
    try {
      draw(await patiently(() => call("GetPerson", request, { signal }), signal));
    } catch (error) {
      if (signal.aborted) return;
      if (!hasCode(error, "NOT_FOUND")) return fill(outcome, explain(error));
      close();
      onChange();
    }
  }

  /** @param {Person} person */
  function show(person) {
    fill(outcome);
    draw(person);
    element.hidden = false;
    title.focus();
    void refresh();
  }

  return { element, show };
}

/** @param {Person} person */
const record = (person) =>
  facts({
    State: stateBadge(person),
    Id: theirs(person.person),
    Card: theirs(person.card || "None"),
    "Valid until": person.expires ? validUntil(person.expires) : "No expiry",
    Galleries: theirs(person.galleries.join(", ")),
    Samples: String(person.samples),
    Added: moment(person.created),
    "Last seen": person.lastSeen ? moment(person.lastSeen) : "Never",
  });

/** @param {Consent[]} given */
function consents(given) {
  if (given.length === 0) return aside("None yet. It is asked for when their face is enrolled.");
  const items = given.map(({ text, notice, time, by }) =>
    el("li", {}, theirs(text), notice && aside("Notice: ", theirs(notice)), aside(`${moment(time)}, by ${by}`)),
  );
  return el("ul", { className: "plain" }, ...items);
}
