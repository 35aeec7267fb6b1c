// Pairs chosen files into captures, as docs/captures.md lays them out. The daemon decodes the images.

import { toBase64 } from "./bytes.js";

const MAX_CAPTURES = 200;
/** As Base64, this stays under the 64 MiB that the daemon takes in JSON. */
const MAX_MIB = 47;
const MAX_CAMERA_BYTES = 1 << 20;
const DEPTH = /\.depth\.[^.]+$/i;

/** @param {File} file */
const stem = ({ name }) => name.replace(DEPTH.test(name) ? DEPTH : /\.[^.]+$/, "");

/** @param {File[]} files @param {boolean} photos Whether they are colour-only photos. */
export async function readCaptures(files, photos) {
  if (files.reduce((sum, file) => sum + file.size, 0) > MAX_MIB << 20) {
    throw new Error(`These files come to more than ${MAX_MIB} MiB. Add fewer at a time.`);
  }
  const cameraFile = files.find(({ name }) => name === "camera.json");
  const depths = files.filter(({ name }) => DEPTH.test(name));
  const colours = files.filter((file) => file !== cameraFile && !DEPTH.test(file.name));
  const orphan = depths.find((depth) => !colours.some((colour) => stem(colour) === stem(depth)));
  if (orphan) throw new Error(`The colour file of ${orphan.name} is missing. Choose both together.`);
  if (colours.length === 0 || colours.length > MAX_CAPTURES) {
    throw new Error(`Choose from 1 to ${MAX_CAPTURES} captures: each NAME.png with its NAME.depth.png.`);
  }
  const camera = cameraFile && (await readCamera(cameraFile));
  const read = async (/** @type {File} */ colour) => {
    const label = colour.name;
    const [depth, other] = depths.filter((file) => stem(file) === stem(colour));
    if (other) throw new Error(`Two files could be the depth of ${label}. Choose one of them.`);
    if (depth && photos) throw new Error(`There is a depth file for ${label}, so it is not a photo.`);
    if (!depth && !photos) throw new Error(`The depth of ${label} is missing. Choose ${stem(colour)}.depth.png with it.`);
    return { label, camera, photo: photos, colour: await toBase64(colour), depth: depth && (await toBase64(depth)) };
  };
  return Promise.all(colours.map(read));
}

/** Its keys are CameraModel's fields, which the daemon checks. @param {File} file */
async function readCamera(file) {
  if (file.size > MAX_CAMERA_BYTES) throw new Error("The file camera.json is larger than 1 MiB.");
  const bytes = new Uint8Array(await file.arrayBuffer());
  const encoding = { 0xff: "utf-16le", 0xfe: "utf-16be" }[bytes[0] ?? 0] ?? "utf-8";
  try {
    return JSON.parse(new TextDecoder(encoding, { fatal: true }).decode(bytes));
  } catch (cause) {
    throw new Error("The file camera.json is not JSON in UTF-8, or in UTF-16 with a byte-order mark.", { cause });
  }
}
