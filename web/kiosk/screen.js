// One screen at a time. Each is built afresh and replaces the last, so nothing of a person stays.

import { word } from "./words.js";

/**
 * @template {Element} T
 * @param {ParentNode} parent
 * @param {string} selector
 * @param {new () => T} type
 * @returns {T}
 */
export function find(parent, selector, type) {
  const found = parent.querySelector(selector);
  if (!(found instanceof type)) throw new Error(`the page has no ${selector}`);
  return found;
}

/**
 * Shows a template, with the focus on its first field or else its heading.
 * @param {string} id
 * @param {Record<string, string>} [texts] By selector.
 */
export function show(id, texts = {}) {
  const copy = document.importNode(find(document, `#${id}`, HTMLTemplateElement).content, true);
  const screen = find(copy, "*", HTMLElement);
  for (const element of screen.querySelectorAll("[data-word]")) {
    element.textContent = word(element.getAttribute("data-word") ?? "");
  }
  for (const element of screen.querySelectorAll("[data-label]")) {
    element.ariaLabel = word(element.getAttribute("data-label") ?? "");
  }
  for (const [selector, text] of Object.entries(texts)) {
    find(screen, selector, HTMLElement).textContent = text;
  }
  find(document, "main", HTMLElement).replaceChildren(screen);
  const heading = find(screen, "h1", HTMLElement);
  heading.tabIndex = -1;
  (screen.querySelector("input") ?? heading).focus();
  scrollTo(0, 0);
  return screen;
}

/**
 * Calls `then` each time that nobody has touched the page for `ms`, until `signal` aborts.
 * @param {number} ms
 * @param {AbortSignal} signal
 * @param {() => void} then
 */
export function whenIdle(ms, signal, then) {
  let timer = setTimeout(then, ms);
  const restart = () => {
    clearTimeout(timer);
    timer = setTimeout(then, ms);
  };
  for (const type of ["pointerdown", "keydown", "input", "focusin", "scroll"]) {
    addEventListener(type, restart, { signal });
  }
  signal.addEventListener("abort", () => clearTimeout(timer));
}

/** The second tap of a double tap must not answer the next screen, least of all the notice. */
const SETTLE_MS = 400;

/**
 * The value of the button that is pressed, or "idle".
 * @param {HTMLElement} screen
 * @param {number} idleMs
 * @returns {Promise<string>}
 */
export async function choice(screen, idleMs) {
  const over = new AbortController();
  const buttons = [...screen.querySelectorAll("button")];
  for (const button of buttons) button.ariaDisabled = "true";
  await pause(SETTLE_MS);
  const chosen = await new Promise((resolve) => {
    whenIdle(idleMs, over.signal, () => resolve("idle"));
    for (const button of buttons) {
      button.ariaDisabled = null;
      button.addEventListener("click", () => resolve(button.value));
    }
  });
  over.abort();
  return chosen;
}

/** @param {number} ms */
export function pause(ms) {
  return new Promise((resolve) => setTimeout(resolve, ms));
}
