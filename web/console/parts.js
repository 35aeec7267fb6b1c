// The pieces that the pages are made of.

import { el } from "./dom.js";

/** @import { Child } from "./dom.js" */
/** @typedef {"good" | "warn" | "bad" | "plain"} Tone */

/** @param {string} label @param {() => unknown} onclick @param {string} [className] */
export const button = (label, onclick, className = "") =>
  el("button", { type: "button", className, onclick: () => void onclick() }, label);

/** @param {string} label @param {Tone} tone */
export const badge = (label, tone) => el("span", { className: `pill tone-${tone}` }, label);

/** @param {Tone} tone @param {Child[]} children */
export const note = (tone, ...children) => el("div", { className: `note tone-${tone}` }, ...children);

/** @param {Child[]} children */
export const aside = (...children) => el("span", { className: "sub" }, ...children);

/** @param {Child[]} children */
export const actions = (...children) => el("div", { className: "buttons" }, ...children);

/** Users' text, whose direction must not leak into the words around it. @param {string} text */
export const theirs = (text) => el("bdi", {}, text);

/** A place whose changes a screen reader speaks. */
export const announcer = () => el("div", { role: "status", className: "announcer" });

export const brand = () =>
  el("div", { className: "brand" }, el("img", { src: "/assets/console/mark.svg", alt: "" }), "depthgate");

/** @param {string} label @param {HTMLElement} control @param {string} [hint] */
export const field = (label, control, hint) =>
  el("label", { className: "entry" }, el("span", {}, label), control, hint && aside(hint));

/** @param {string} label @param {HTMLInputElement} box */
export const choice = (label, box) => el("label", { className: "choice" }, box, label);

/** @param {string} title @param {Child} summary @param {Child[]} controls */
export const heading = (title, summary, ...controls) =>
  el(
    "header",
    { className: "heading" },
    el("div", {}, el("h1", { tabIndex: -1 }, title), aside(summary)),
    actions(...controls),
  );

/** Terms and their values. A term with no value is left out. @param {Record<string, Child>} pairs */
export function facts(pairs) {
  const known = Object.entries(pairs).filter(([, value]) => value);
  const items = known.flatMap(([term, value]) => [el("dt", {}, term), el("dd", {}, value)]);
  return el("dl", { className: "facts" }, ...items);
}

/** @param {string} name @param {string[]} columns @param {HTMLTableSectionElement} body */
export function table(name, columns, body) {
  const head = el("tr", {}, ...columns.map((column) => el("th", { scope: "col" }, column)));
  return el("div", { className: "grid" }, el("table", { ariaLabel: name }, el("thead", {}, head), body));
}

/** @param {Child[]} children */
export const cell = (...children) => el("td", {}, ...children);
