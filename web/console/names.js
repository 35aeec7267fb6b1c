// Events hold ids alone. This puts names to them, and takes both away when their owner is erased.

import { call } from "../shared/api.js";
import { el, fill } from "./dom.js";
import { theirs } from "./parts.js";

const ERASED = "An erased person";

export class Names {
  #root;
  #signal;
  /** Who is waiting for a name, by opaque id, with the newest mention last. @type {Map<string, string>} */
  #wanted = new Map();
  #queue = Promise.resolve();

  /** @param {HTMLElement} root Holds every mention. @param {AbortSignal} signal */
  constructor(root, signal) {
    this.#root = root;
    this.#signal = signal;
  }

  /** An element that shows the id at once, and the name when it comes. @param {import("./types.js").Mention} who */
  mention({ id, person }) {
    const element = el("span", {}, person === undefined ? ERASED : theirs(person));
    element.dataset["id"] = id;
    if (person === undefined) return element;
    const waiting = this.#wanted.delete(id);
    this.#wanted.set(id, person);
    // One at a time, or a page of events would pass the token's limit of calls.
    if (!waiting) this.#queue = this.#queue.then(() => this.#lookUpNewest());
    return element;
  }

  /** @param {string} id */
  forget(id) {
    for (const element of this.#mentions(id)) {
      fill(element, ERASED);
      element.removeAttribute("data-id");
    }
  }

  async #lookUpNewest() {
    const [id, person] = [...this.#wanted][this.#wanted.size - 1];
    this.#wanted.delete(id);
    // If this fails the id stays, which still says who it was.
    const found = await call("GetPerson", { person }, { signal: this.#signal }).catch(() => undefined);
    if (found?.id !== id || !found.name) return;
    for (const element of this.#mentions(id)) fill(element, theirs(found.name), " (", theirs(person), ")");
  }

  /** @param {string} id */
  #mentions(id) {
    return this.#root.querySelectorAll(`[data-id="${CSS.escape(id)}"]`);
  }
}
