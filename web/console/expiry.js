// An operator thinks of the last day that someone may enter; the daemon, of the first moment they may not.

import { day, moment } from "./format.js";

/** The start of the day after a date field's value, in local time. @param {string} lastDay */
export function expiryAfter(lastDay) {
  const [year = 0, month = 1, date = 1] = lastDay.split("-").map(Number);
  return new Date(year, month - 1, date + 1).toISOString();
}

/** @param {string} expires */
const justBefore = (expires) => new Date(Date.parse(expires) - 1);

/** The value for a date field. @param {string} expires */
export function lastDayOf(expires) {
  const last = justBefore(expires);
  const parts = [last.getFullYear(), last.getMonth() + 1, last.getDate()];
  return parts.map((part) => String(part).padStart(2, "0")).join("-");
}

/** A day if the expiry ends one, and otherwise its time too. @param {string} expires */
export function validUntil(expires) {
  const last = justBefore(expires);
  return last.getDate() === new Date(expires).getDate() ? moment(expires) : day(last.toISOString());
}
