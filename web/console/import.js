// Imports a people list. Choosing a file only checks it; nothing changes until the operator agrees.

import { call } from "../shared/api.js";
import { toBase64 } from "./bytes.js";
import { el, fill } from "./dom.js";
import { capitalised, count } from "./format.js";
import { actions, announcer, aside, button, cell, facts, field, heading, note, table, theirs } from "./parts.js";
import { explain, latestOnly } from "./trouble.js";

/** @import { Context, ImportReport } from "./types.js" */

const MAX_MIB = 16;
const TIMEOUT_MS = 600_000;

/** @param {Context} context */
export function importPage(context) {
  const chooser = el("input", { type: "file", accept: ".csv,.tsv,.txt,text/csv" });
  const gallery = el("input", { type: "text", maxLength: 128, autocomplete: "off" });
  const result = Object.assign(announcer(), { tabIndex: -1 });
  result.classList.add("stack");
  const nextSignal = latestOnly(context.signal);
  /** The list as it was when chosen, so that what is imported is what was checked. @type {{ name: string, csv: string } | undefined} */
  let list;

  /** @param {boolean} dryRun */
  async function send(dryRun) {
    if (!list) return;
    const { name, csv } = list;
    const signal = nextSignal();
    fill(result, note("plain", dryRun ? "Checking " : "Importing ", theirs(name), "…"));
    if (!dryRun) result.focus();
    chooser.disabled = gallery.disabled = !dryRun;
    try {
      const request = { csv, dryRun, gallery: gallery.value.trim() };
      /** @type {ImportReport} */
      const report = await call("ImportPeople", request, { timeoutMs: TIMEOUT_MS });
      if (signal.aborted) return;
      const content = report.faults.length > 0 ? faults(report) : totals(report, dryRun, () => send(false));
      fill(result, el("h2", {}, theirs(name)), leftOut(report), ...content);
    } catch (error) {
      if (!signal.aborted) fill(result, explain(error));
    } finally {
      if (!dryRun) chooser.disabled = gallery.disabled = false;
    }
  }

  chooser.onchange = async () => {
    const file = chooser.files?.[0];
    if (!file) return;
    const signal = nextSignal();
    list = undefined;
    fill(result);
    try {
      if (file.size > MAX_MIB << 20) throw new Error(`The file is larger than ${MAX_MIB} MiB. Split the list.`);
      const csv = await toBase64(file);
      if (signal.aborted) return;
      list = { name: file.name, csv };
      await send(true);
    } catch (error) {
      fill(result, explain(error));
    }
  };
  // Choosing the same file again, once it is mended, must count as a change.
  chooser.onclick = () => void (chooser.value = "");
  gallery.onchange = () => send(true);

  const form = el(
    "section",
    { className: "sheet stack" },
    el(
      "div",
      { className: "pair" },
      field("People list", chooser, "It is checked first. Nothing changes until you confirm."),
      field("Gallery", gallery, "Optional. Everyone in the list joins it."),
    ),
    result,
  );
  return [heading("Import", "Add or update people from a spreadsheet."), el("div", { className: "split" }, form, guide())];
}

const guide = () =>
  el(
    "section",
    { className: "sheet stack" },
    el("h2", {}, "The file"),
    el("p", {}, "Save it as “CSV UTF-8”, with a row of headings:"),
    el("pre", {}, "id,name,card number,expiry\n1042,Zoë O'Neil,007731,2031-04-30\n1043,Sam Adeyemi,,"),
    aside("Format the card column as text, or the spreadsheet drops its leading zeros. Faces are enrolled afterwards, from People."),
  );

/** One of them may be a misspelt expiry. @param {ImportReport} report */
const leftOut = ({ ignoredColumns }) =>
  ignoredColumns.length > 0 && note("warn", "These columns are not read: ", theirs(ignoredColumns.join(", ")));

/** @param {ImportReport} report */
function faults({ faults, faultyRows }) {
  const shown = new Set(faults.map(({ row }) => row)).size;
  const rows = faults.map(({ row, message }) => el("tr", {}, cell(String(row)), cell(capitalised(message))));
  return [
    note("bad", `Nothing was imported. Mend ${count(faultyRows, "faulty row")}, then choose the file again.`),
    table("Faulty rows", ["Row", "Fault"], el("tbody", {}, ...rows)),
    shown < faultyRows && aside(`The first ${shown} are shown.`),
  ];
}

/** @param {ImportReport} report @param {boolean} dryRun @param {() => unknown} confirm */
function totals({ created, updated, unchanged }, dryRun, confirm) {
  const people = count(created + updated, "person", "people");
  const figures = facts({
    New: created.toLocaleString(),
    Updated: updated.toLocaleString(),
    Unchanged: unchanged.toLocaleString(),
  });
  if (!dryRun) return [note("good", `Imported ${people}.`), figures];
  if (created + updated === 0) return [note("plain", "This list would change nothing."), figures];
  return [
    note("plain", "Every row is sound. Nothing has been changed yet."),
    figures,
    actions(button(`Import ${people}`, confirm, "primary")),
  ];
}
