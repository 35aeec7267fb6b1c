// The form that takes a token.

import { signIn } from "../shared/api.js";
import { el } from "./dom.js";
import { aside, field } from "./parts.js";

/**
 * Resolves once a token has been entered.
 * @param {(form: HTMLFormElement) => void} show
 * @param {HTMLElement} [reason] Why the last one did not do.
 * @returns {Promise<void>}
 */
export function askForToken(show, reason) {
  const secret = el("input", {
    type: "password",
    required: true,
    autocomplete: "off",
  });
  const form = el(
    "form",
    { className: "sheet stack" },
    el("h1", {}, "Sign in"),
    reason && el("div", { role: "alert" }, reason),
    field("Token", secret),
    el("button", { className: "primary" }, "Sign in"),
    aside("An admin makes one with ", el("code", {}, "depthgate tokens create"), ". It is kept in this tab only."),
  );
  show(form);
  secret.focus();
  return new Promise((resolve) => {
    form.onsubmit = (event) => {
      event.preventDefault();
      signIn(secret.value);
      resolve();
    };
  });
}
