// A modal form. The browser keeps the focus inside it, and gives it back afterwards.

import { el, fill } from "./dom.js";
import { actions, button } from "./parts.js";
import { explain } from "./trouble.js";

/** @import { Child } from "./dom.js" */
/** @typedef {{ title: string, content: Child[] }} Result */

/**
 * Resolves when the dialog has closed.
 * @param {object} form
 * @param {Child[]} form.title
 * @param {Child[]} form.content
 * @param {Record<string, () => Promise<Result | void>>} form.submit What each button does; Enter presses
 *   the first. A result takes the form's place, an error is shown in it, and otherwise it closes.
 * @param {boolean} [form.dangerous]
 * @returns {Promise<void>}
 */
export function ask({ title, content, submit, dangerous = false }) {
  const dialog = el("dialog", { className: "sheet" });
  const close = () => dialog.close();
  const heading = el("h2", { id: "dialog-title" }, ...title);
  dialog.setAttribute("aria-labelledby", heading.id);
  const problem = el("div", { role: "alert", className: "announcer" });
  const cancel = button("Cancel", close);
  const emphasis = dangerous ? "danger" : "primary";
  const buttons = Object.keys(submit).map((value, index) =>
    el("button", { value, className: index === 0 ? emphasis : "" }, value),
  );
  const form = el("form", { className: "stack" }, heading, ...content, problem, actions(...buttons, cancel));

  /** @param {Result} result */
  const conclude = (result) => {
    const done = button("Done", close, "primary");
    fill(heading, result.title);
    fill(form, heading, el("div", { id: "dialog-result", className: "stack" }, ...result.content), actions(done));
    done.setAttribute("aria-describedby", "dialog-result");
    done.focus();
  };

  // Closing would not stop a change that is under way, and would lose its outcome.
  dialog.oncancel = (event) => void (cancel.disabled && event.preventDefault());
  form.onsubmit = async (event) => {
    event.preventDefault();
    if (cancel.disabled) return;
    cancel.disabled = true;
    form.ariaBusy = "true";
    fill(problem);
    try {
      const result = await submit[event.submitter?.textContent ?? ""]?.();
      if (result) conclude(result);
      else close();
    } catch (error) {
      fill(problem, explain(error));
    } finally {
      cancel.disabled = false;
      form.ariaBusy = "false";
    }
  };

  dialog.append(form);
  document.body.append(dialog);
  dialog.showModal();
  if (dangerous) cancel.focus();
  return new Promise((resolve) => {
    dialog.onclose = () => {
      dialog.remove();
      resolve();
    };
  });
}
