// Which controls a role is shown. The daemon enforces the rules; this only spares people its refusals.

/** @typedef {ReturnType<typeof rightsOf>} Rights */

/** @param {import("./types.js").Identity} identity */
export function rightsOf({ role, galleries, mayPreview }) {
  const administer = role === "ROLE_ADMIN";
  const enrol = administer || role === "ROLE_ENROLLER";
  const audit = administer || role === "ROLE_AUDITOR";
  const importList = administer && galleries.length === 0;
  return { administer, enrol, audit, importList, listPeople: enrol || audit, preview: mayPreview };
}
