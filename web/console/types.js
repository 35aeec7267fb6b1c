// The parts of depthgate.proto that the console reads, in their JSON form. Times are RFC 3339.

/**
 * @typedef {{ role: string, galleries: string[], mayPreview: boolean }} Identity
 * @typedef {{ text: string, time: string, by: string, notice: string }} Consent
 * @typedef {{ person: string, name: string, galleries: string[], samples: number, created: string,
 *   consents: Consent[], state: string, expires?: string, card: string, lastSeen?: string }} Person
 * @typedef {{ people: Person[], nextPageToken: string, total: number }} PeoplePage
 * @typedef {{ outcome: string, message: string, samplesAdded: number,
 *   captures: { label: string, used: boolean, message: string }[] }} Enrolment
 * @typedef {{ samples: number, id: string, time: string, event: string }} Receipt
 * @typedef {{ created: number, updated: number, unchanged: number,
 *   faults: { row: number, message: string }[], faultyRows: number, ignoredColumns: string[] }} ImportReport
 * @typedef {{ id: string, person?: string }} Mention
 * @typedef {{ person: Mention, score: number, rise: number, adm: number, embedding?: number,
 *   threshold?: number }} Scores
 * @typedef {{ seq: string, time: string, kind: string, actor: string, person?: Mention,
 *   gallery?: string, outcome: string, reason?: string, source: string, claimed?: Mention,
 *   closest?: Scores, stance?: { yaw: number, pitch: number, distanceMm: number },
 *   details: Record<string, string> }} TrailEvent
 * @typedef {{ source: string, state: string, frames: string, detail: string, serial: string,
 *   alignment: string }} Camera
 * @typedef {{ name: string, up: boolean, fault: string, delivered: string, dropped: string }} Output
 * @typedef {{ name: string, mode: string, state: string, outputs: Output[] }} Door
 * @typedef {{ version: string, profile: string, camera: Camera, uptimeSeconds: string, door?: Door }} Status
 */

/**
 * What every page of the console is given.
 * @typedef {object} Context
 * @property {import("./rights.js").Rights} may
 * @property {string[]} galleries Those that the token is bound to, if any.
 * @property {import("./health.js").Health} health
 * @property {AbortSignal} signal Aborted when the operator leaves the page.
 * @property {(person: string) => void} showEventsOf
 */

export {};
