// The frame around the pages: navigation, the daemon's condition and signing out.

import { cameraPage } from "./camera.js";
import { el, fill } from "./dom.js";
import { eventsPage } from "./events.js";
import { words } from "./format.js";
import { condition, Health } from "./health.js";
import { importPage } from "./import.js";
import { announcer, aside, badge, brand, button, note, theirs } from "./parts.js";
import { peoplePage } from "./people.js";
import { rightsOf } from "./rights.js";
import { latestOnly } from "./trouble.js";

/** @import { Context, Identity } from "./types.js" */

/**
 * Shows the console, and resolves when its user is done.
 * @param {Identity} identity
 * @param {AbortSignal} signal
 * @returns {Promise<"signed_out" | "revoked">}
 */
export function showShell(identity, signal) {
  const health = new Health();
  const main = el("main");
  const nav = el("nav", { ariaLabel: "Console" });
  const { light, banner } = indicators(health);
  const galleries = identity.galleries.join(", ");
  const role = aside(words(identity.role), galleries && " of ", theirs(galleries));
  return new Promise((resolve) => {
    health.addEventListener("revoked", () => resolve("revoked"));
    const leave = button("Sign out", () => resolve("signed_out"));
    const account = el("div", { className: "account" }, light, role, leave);
    fill(document.body, el("header", { className: "bar" }, brand(), nav, account), banner, main);
    navigate(nav, main, { may: rightsOf(identity), galleries: identity.galleries, health, signal });
    void health.watch(signal);
  });
}

/** @param {Health} health */
function indicators(health) {
  const light = announcer();
  const banner = el("div", { role: "alert", className: "banner" });
  health.addEventListener("change", () => {
    const [label, tone, alarm] = condition(health.status);
    // A screen reader would otherwise repeat it at every poll.
    if (light.textContent === label) return;
    fill(light, badge(label, tone));
    fill(banner, alarm && note(tone, alarm));
  });
  return { light, banner };
}

/**
 * Shows the page that the address names, now and whenever it changes.
 * @param {HTMLElement} nav
 * @param {HTMLElement} main
 * @param {Omit<Context, "showEventsOf">} session
 */
function navigate(nav, main, session) {
  const { may, signal } = session;
  // Not in the address, so that nobody's id stays in the browser's history.
  let eventsOf = "";
  /** @param {string} person */
  const showEventsOf = (person) => {
    eventsOf = person;
    location.hash = "events";
  };
  /** @type {[string, boolean, (context: Context) => HTMLElement[]][]} */
  const all = [
    ["People", may.listPeople, peoplePage],
    ["Events", may.audit, (context) => eventsPage(context, eventsOf)],
    ["Camera", true, cameraPage],
    ["Import", may.importList, importPage],
  ];
  const pages = all
    .filter(([, allowed]) => allowed)
    .map(([title, , build]) => ({ title, build, link: el("a", { href: `#${title.toLowerCase()}` }, title) }));
  fill(nav, ...pages.map(({ link }) => link));

  const nextSignal = latestOnly(signal);
  const show = () => {
    const page = pages.find(({ link }) => link.hash === location.hash) ?? pages[0];
    if (!page) return;
    for (const { link } of pages) link.ariaCurrent = link === page.link ? "page" : null;
    document.title = `${page.title} · depthgate`;
    document.querySelector("dialog")?.close();
    fill(main, ...page.build({ ...session, signal: nextSignal(), showEventsOf }));
    main.querySelector("h1")?.focus();
    eventsOf = "";
  };
  addEventListener("hashchange", show, { signal });
  show();
}
