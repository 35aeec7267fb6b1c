// Changes a person's name, card number and expiry.

import { call } from "../shared/api.js";
import { ask } from "./dialog.js";
import { el } from "./dom.js";
import { expiryAfter, lastDayOf } from "./expiry.js";
import { nameOf } from "./format.js";
import { aside, field, theirs } from "./parts.js";

/** Only these are sent, so that saving a name does not round an expiry. @param {HTMLInputElement} input */
const changed = (input) => input.value !== input.defaultValue;

/** @param {import("./types.js").Person} person @param {import("./types.js").Context} context */
export function edit(person, { may }) {
  const name = el("input", { type: "text", maxLength: 256, autocomplete: "off", defaultValue: person.name });
  const card = el("input", { type: "text", autocomplete: "off", defaultValue: person.card });
  const lastDay = el("input", {
    type: "date",
    // The field would take a year typed as "31" for the year 31.
    min: "1970-01-01",
    max: "9998-12-31",
    defaultValue: person.expires ? lastDayOf(person.expires) : "",
  });
  const access = el(
    "div",
    { className: "pair" },
    field("Card number", card, "Leading zeros are kept."),
    field("Valid until", lastDay, "Inclusive. Empty for no expiry."),
  );
  const save = async () => {
    if (![name, card, lastDay].some(changed)) return;
    await call("UpdatePerson", {
      person: person.person,
      ...(changed(name) && { name: name.value }),
      ...(changed(card) && { card: card.value }),
      ...(changed(lastDay) && (lastDay.value ? { expires: expiryAfter(lastDay.value) } : { clearExpires: true })),
    });
  };
  return ask({
    title: ["Edit ", theirs(nameOf(person))],
    content: [field("Name", name), may.administer ? access : aside("Only an admin changes a card number or an expiry.")],
    submit: { Save: save },
  });
}
