// Every word that the page shows.

/** @type {Record<string, string>} */
let words = {};

export async function loadWords() {
  const response = await fetch("/kiosk/words.json");
  if (!response.ok) throw new Error(`the words could not be loaded: ${response.status}`);
  words = await response.json();
  document.documentElement.lang = word("lang");
  document.documentElement.dir = word("dir");
  document.title = word("title");
}

/**
 * The words for `key`, with each `{field}` filled in.
 * @param {string} key
 * @param {Record<string, string | number>} [fields]
 */
export function word(key, fields = {}) {
  return (words[key] ?? key).replace(/\{(\w+)\}/g, (whole, name) => String(fields[name] ?? whole));
}

/**
 * The words for a code from the daemon, which may be newer than the page's words.
 * @param {string} key
 * @param {string} otherwise
 */
export function wordOr(key, otherwise) {
  return word(key in words ? key : otherwise);
}
