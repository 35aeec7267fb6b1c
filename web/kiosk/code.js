// Entering an invitation code. A bare touch screen has no keyboard, so the page brings its own keys.

import { word } from "./words.js";

/**
 * People copy a code with spaces, dashes or capitals.
 * @param {string} text
 */
export const tidyCode = (text) => text.replace(/[\s-]/g, "").toLowerCase();

/**
 * Fills `pad` with keys that write into `input`, in the groups of four that the console shows.
 * @param {HTMLElement} pad
 * @param {HTMLInputElement} input
 */
export function addKeypad(pad, input) {
  /**
   * @param {string} label
   * @param {(code: string) => string} edit
   */
  const key = (label, edit) => {
    // Whoever has a keyboard types the code, and should not have to tab through these.
    const button = Object.assign(document.createElement("button"), { type: "button", tabIndex: -1 });
    button.textContent = label;
    button.addEventListener("click", () => {
      input.value = edit(tidyCode(input.value)).replace(/.{4}(?=.)/g, "$& ");
      input.focus();
    });
    return button;
  };
  const digits = [..."1234567890abcdef"].map((digit) => key(digit, (code) => code + digit));
  pad.append(...digits, key(word("start.delete"), (code) => code.slice(0, -1)));
}
