// Erases a person, after a confirmation, and shows the receipt.

import { call } from "../shared/api.js";
import { ask } from "./dialog.js";
import { el } from "./dom.js";
import { count, moment, nameOf } from "./format.js";
import { aside, facts, theirs } from "./parts.js";

/** @param {import("./types.js").Person} person */
export function erase(person) {
  const confirmed = async () => {
    /** @type {import("./types.js").Receipt} */
    const { id, time, samples, event } = await call("DeletePerson", { person: person.person });
    const receipt = facts({
      "Opaque id": el("code", {}, id),
      Time: moment(time),
      "Samples destroyed": String(samples),
      Event: event,
    });
    return { title: "Erased", content: [receipt, aside("Keep this receipt. It holds no personal data.")] };
  };
  const warning = el(
    "p",
    {},
    "This destroys the record of ",
    el("strong", {}, theirs(person.person)),
    ` and their ${count(person.samples, "sample")}. It cannot be undone.`,
  );
  return ask({
    title: ["Erase ", theirs(nameOf(person)), "?"],
    content: [warning, aside("To bar them for a while, suspend them instead.")],
    submit: { "Erase for good": confirmed },
    dangerous: true,
  });
}
