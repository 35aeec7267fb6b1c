// Which controls a role is shown. The daemon enforces the rules; this only spares people its refusals.

/** @typedef {ReturnType<typeof rightsOf>} Rights */

/** @param {import("./types.js").Identity} identity */
export function rightsOf({ role, mayPreview }) {
  const administer = role === "ROLE_ADMIN";
  const enrol = administer || role === "ROLE_ENROLLER";
  const audit = administer || role === "ROLE_AUDITOR";
  return { administer, enrol, audit, listPeople: enrol || audit, preview: mayPreview };
}
