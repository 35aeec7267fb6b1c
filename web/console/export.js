// Downloads all that is held on a person, as the document that `people export` writes.

import { stream } from "../shared/api.js";
import { fromBase64, toBase64 } from "./bytes.js";
import { el } from "./dom.js";

const RECORD = "person.json";

/** @param {import("./types.js").Person} person */
export async function downloadExport({ person }) {
  /** @type {Map<string, Blob>} */
  const blobs = new Map();
  for await (const { file, data } of stream("ExportPerson", { person })) {
    blobs.set(file, new Blob([blobs.get(file) ?? "", fromBase64(data)]));
  }
  const record = JSON.parse((await blobs.get(RECORD)?.text()) ?? "");
  blobs.delete(RECORD);
  record.files = {};
  for (const [file, blob] of blobs) record.files[file] = await toBase64(blob);

  const href = URL.createObjectURL(new Blob([JSON.stringify(record, null, 2)], { type: "application/json" }));
  // The browser's list of downloads outlives an erasure, so the file's name is not the person's.
  el("a", { href, download: "depthgate-export.json" }).click();
  URL.revokeObjectURL(href);
}
