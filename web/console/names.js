// Events hold ids alone. This puts names to them, and takes both away when their owner is erased.

import { call } from "../shared/api.js";
import { el, fill } from "./dom.js";
import { theirs } from "./parts.js";

const ERASED = "An erased person";

export class Names {
  #root;
  #signal;
  /** The opaque ids that are waiting for a name. @type {Set<string>} */
  #wanted = new Set();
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
    if (person !== undefined && !this.#wanted.has(id)) {
      this.#wanted.add(id);
      // One at a time, or a page of events would pass the token's limit of calls.
      this.#queue = this.#queue.then(() => this.#lookUp(id, person));
    }
    return element;
  }

  /** @param {string} id */
  forget(id) {
    for (const element of this.#mentions(id)) {
      fill(element, ERASED);
      element.removeAttribute("data-id");
    }
  }

  /** @param {string} id @param {string} person */
  async #lookUp(id, person) {
    // If this fails the id stays, which still says who it was.
    const found = await call("GetPerson", { person }, { signal: this.#signal }).catch(() => undefined);
    this.#wanted.delete(id);
    if (found?.id !== id || !found.name) return;
    for (const element of this.#mentions(id)) fill(element, theirs(found.name), " (", theirs(person), ")");
  }

  /** @param {string} id */
  #mentions(id) {
    return this.#root.querySelectorAll(`[data-id="${CSS.escape(id)}"]`);
  }
}
