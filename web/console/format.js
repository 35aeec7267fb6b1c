// Numbers, times and codes, as an operator reads them. Times are in the browser's zone.

/** @import { Person } from "./types.js" */

const DAY = new Intl.DateTimeFormat(undefined, { dateStyle: "medium" });
const CLOCK = new Intl.DateTimeFormat(undefined, { timeStyle: "medium" });
const MOMENT = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });

/** @param {string} time */
export const day = (time) => DAY.format(new Date(time));

/** @param {string} time */
export const clock = (time) => CLOCK.format(new Date(time));

/** @param {string} time */
export const moment = (time) => MOMENT.format(new Date(time));

/** @param {number} number @param {string} one @param {string} [many] */
export const count = (number, one, many = `${one}s`) =>
  `${number.toLocaleString()} ${number === 1 ? one : many}`;

/** @param {string} text */
export const capitalised = (text) => text.charAt(0).toUpperCase() + text.slice(1);

/** "Token created" for `token_created`, and "Admin" for `ROLE_ADMIN`. @param {string} code */
export const words = (code) =>
  capitalised(code.replace(/^[A-Z]+_/, "").replaceAll("_", " ").toLowerCase());

/** @param {Person} person */
export const nameOf = (person) => person.name || person.person;
