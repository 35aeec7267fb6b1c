// Steps that the console's tests and screenshots share.

import assert from "node:assert/strict";

/** @import { Page } from "playwright-core" */

/** @param {string[]} rows */
const csv = (rows) => Buffer.from(["id,name,card number,expiry", ...rows].join("\r\n"));

/** @param {Page} page @param {string} name */
export const button = (page, name) => page.getByRole("button", { name, exact: true });

/** @param {Page} page @param {string} name */
export const goTo = (page, name) => page.getByRole("link", { name }).click();

/** @param {Page} page @param {string[]} rows */
export const chooseList = (page, rows) =>
  page.getByLabel("People list").setInputFiles({ name: "people.csv", mimeType: "text/csv", buffer: csv(rows) });

/** Finds someone and opens their details, by keyboard. @param {Page} page @param {string} name */
export async function openPerson(page, name) {
  await page.getByLabel("Search people").fill(name);
  await page.getByText("1 person").waitFor();
  await button(page, name).press("Enter");
  return page.getByRole("region", { name: "Details" });
}

/** @param {string} url @param {string} token @param {string[]} rows */
export async function importList(url, token, rows) {
  const response = await fetch(`${url}/api/ImportPeople`, {
    method: "POST",
    headers: { authorization: `Bearer ${token}`, "content-type": "application/json" },
    body: JSON.stringify({ csv: csv(rows).toString("base64") }),
  });
  const reply = await response.json();
  assert.equal(reply.created, rows.length, JSON.stringify(reply));
}
