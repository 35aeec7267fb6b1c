// The list of people. The daemon searches and pages, so the page holds one screenful however many there are.

import { call } from "../shared/api.js";
import { el, fill } from "./dom.js";
import { enrolSomeone } from "./enrol.js";
import { validUntil } from "./expiry.js";
import { count, nameOf } from "./format.js";
import { actions, announcer, aside, button, cell, heading, table, theirs } from "./parts.js";
import { personPanel, stateBadge } from "./person.js";
import { explain, latestOnly, patiently } from "./trouble.js";

/** @import { Context, PeoplePage, Person } from "./types.js" */

const PAGE_SIZE = 25;
const TYPING_PAUSE_MS = 120;

/** @param {Context} context */
export function peoplePage(context) {
  const search = el("input", {
    type: "search",
    ariaLabel: "Search people",
    placeholder: "Search by name, id or card number",
    maxLength: 512,
    autocomplete: "off",
  });
  const rows = el("tbody");
  const position = announcer();
  const previous = button("Previous", () => turnTo(tokens.slice(0, -1)));
  const next = button("Next", () => turnTo([...tokens, nextToken]));
  previous.disabled = next.disabled = true;
  const nextSignal = latestOnly(context.signal);
  /** The token of each page up to the one shown. */
  let tokens = [""];
  let nextToken = "";
  let selected = "";

  const panel = personPanel(context, {
    onChange: () => void turnTo(tokens),
    onClose() {
      (rows.querySelector("[aria-current=true]")?.querySelector("button") ?? search).focus();
      select("");
    },
  });

  /** @param {string} person */
  function select(person) {
    selected = person;
    for (const row of rows.rows) row.ariaCurrent = String(row.dataset["person"] === person);
  }

  /** @param {string[]} wanted @returns {Promise<void>} */
  async function turnTo(wanted) {
    const signal = nextSignal();
    const request = { search: search.value, pageSize: PAGE_SIZE, pageToken: wanted.at(-1) };
    try {
      /** @type {PeoplePage} */
      const page = await patiently(() => call("ListPeople", request, { signal }), signal);
      if (page.people.length === 0 && wanted.length > 1) return await turnTo(wanted.slice(0, -1));
      [tokens, nextToken] = [wanted, page.nextPageToken];
      draw(page);
    } catch (error) {
      if (!signal.aborted) fill(position, explain(error));
    }
  }

  /** @param {PeoplePage} page */
  function draw({ people, total }) {
    const focused = document.activeElement;
    const focusedRow = [...rows.rows].findIndex((row) => row.contains(focused));
    const open = (/** @type {Person} */ person) => {
      select(person.person);
      panel.show(person);
    };
    fill(rows, ...people.map((person) => personRow(person, open)));
    select(selected);
    previous.disabled = tokens.length === 1;
    next.disabled = nextToken === "";
    // The keyboard's place must outlive the element that had it.
    rows.rows[focusedRow]?.querySelector("button")?.focus();
    if (focused === next && next.disabled) previous.focus();
    if (focused === previous && previous.disabled) next.focus();
    const nobody = search.value.trim() ? "Nobody matches this search." : "Nobody is enrolled yet.";
    const page = `, page ${tokens.length}`;
    const paged = !(previous.disabled && next.disabled);
    fill(position, total === 0 ? nobody : count(total, "person", "people"), paged && page);
  }

  let typing = 0;
  search.oninput = () => {
    clearTimeout(typing);
    typing = window.setTimeout(() => void turnTo([""]), TYPING_PAUSE_MS);
  };
  void turnTo(tokens);

  const list = el(
    "section",
    { className: "sheet flush" },
    el("div", { className: "tools" }, search, position, actions(previous, next)),
    table("People", ["Name", "Id", "Card", "Valid until", "State"], rows),
  );
  const enrol = context.may.enrol && button("Enrol someone", () => enrolSomeone(context), "primary");
  return [
    heading("People", "Everyone the door knows, and on what terms.", enrol),
    el("div", { className: "split" }, list, panel.element),
  ];
}

/** @param {Person} person @param {(person: Person) => void} open */
function personRow(person, open) {
  const row = el(
    "tr",
    // The button's clicks, which the keyboard makes too, bubble up to the row.
    { className: "opens", onclick: () => open(person) },
    cell(el("button", { type: "button", className: "name" }, theirs(nameOf(person)))),
    cell(theirs(person.person)),
    cell(person.card ? theirs(person.card) : aside("None")),
    cell(person.expires ? validUntil(person.expires) : aside("No expiry")),
    cell(stateBadge(person)),
  );
  row.dataset["person"] = person.person;
  return row;
}
