// The screens that are typed into: a token, a person's details, an invitation code.

import { signOut } from "../shared/api.js";
import { addKeypad, tidyCode } from "./code.js";
import { find, show, whenIdle } from "./screen.js";
import { word } from "./words.js";

/**
 * Whom to enrol: an operator's details, or an invitation that stands for them.
 * @typedef {{person?: string, name?: string, card?: string, gallery?: string, invitation?: string}} Who
 */

const IDLE_MS = 60_000;

/**
 * The key of the words for what is wrong with a field. The browser's own are not in the page's language.
 * @param {HTMLInputElement} input
 */
function faultOf(input) {
  if (input.required && !input.value.trim()) return "start.missing";
  if (input.name === "invitation" && !/^[0-9a-f]{32}$/.test(tidyCode(input.value))) return "start.badCode";
  return "";
}

/**
 * The form's values once it is sent without a fault, or null once it is abandoned half filled in.
 * @param {HTMLElement} form
 * @returns {Promise<Record<string, string> | null>}
 */
async function filled(form) {
  const inputs = [...form.querySelectorAll("input")];
  const over = new AbortController();
  const values = await new Promise((resolve) => {
    whenIdle(IDLE_MS, over.signal, () => inputs.some((input) => input.value) && resolve(null));
    form.addEventListener("submit", (event) => {
      event.preventDefault();
      const faulty = inputs.find(faultOf);
      for (const input of inputs) {
        input.ariaInvalid = String(input === faulty);
        input.setAttribute("aria-describedby", input === faulty ? "fault" : "");
      }
      find(form, "#fault", HTMLElement).textContent = faulty ? word(faultOf(faulty)) : "";
      if (faulty) return faulty.focus();
      const fields = [...inputs, ...form.querySelectorAll("select")];
      resolve(Object.fromEntries(fields.map((field) => [field.name, field.value.trim()])));
    });
  });
  over.abort();
  return values;
}

/**
 * @param {string} fault What was wrong with the last token.
 * @param {boolean} atDoor
 */
export async function askToken(fault, atDoor) {
  const own = { h1: word("door.signInTitle"), ".muted": word("door.signInText"), code: word("door.signInCommand") };
  return (await filled(show("sign-in", { "#fault": fault, ...(atDoor ? own : {}) })))?.token;
}

/** @returns {Promise<Who | null>} */
export async function askInvitation() {
  const form = show("invitation");
  addKeypad(find(form, ".keypad", HTMLElement), find(form, "input", HTMLInputElement));
  const values = await filled(form);
  return values && { invitation: tidyCode(values.invitation) };
}

/**
 * @param {string[]} galleries Those that the token is bound to.
 * @param {Who} [known] What to fill in.
 * @returns {Promise<Who | null>}
 */
export function askDetails(galleries, known = {}) {
  const form = show("details");
  find(form, "[name=person]", HTMLInputElement).value = known.person ?? "";
  find(form, "[name=name]", HTMLInputElement).value = known.name ?? "";
  find(form, ".gallery", HTMLElement).hidden = galleries.length < 2;
  find(form, "select", HTMLSelectElement).append(...galleries.map((name) => new Option(name, name)));
  find(form, ".quiet", HTMLElement).addEventListener("click", () => {
    signOut();
    location.reload();
  });
  return filled(form);
}
