// The daemon's gRPC service, called as JSON. docs/web.md describes the exchange.

const TOKEN_KEY = "depthgate.token";

/** @typedef {{signal?: AbortSignal, timeoutMs?: number}} CallOptions */

export class ApiError extends Error {
  /**
   * @param {string} code A gRPC status name, such as "NOT_FOUND".
   * @param {string} message
   */
  constructor(code, message) {
    super(message);
    this.name = "ApiError";
    this.code = code;
  }
}

/** @returns {string | null} */
export function token() {
  return sessionStorage.getItem(TOKEN_KEY);
}

/** @param {string} secret */
export function signIn(secret) {
  sessionStorage.setItem(TOKEN_KEY, secret.trim());
}

export function signOut() {
  sessionStorage.removeItem(TOKEN_KEY);
}

/**
 * Moves `#token=...` out of the address. A fragment is never sent, so no log can hold it.
 * @returns {boolean} Whether there was one.
 */
function takeToken() {
  const fields = new URLSearchParams(location.hash.slice(1));
  const secret = fields.get("token");
  if (secret === null) return false;
  signIn(secret);
  fields.delete("token");
  const rest = fields.size > 0 ? `#${fields}` : "";
  history.replaceState(null, "", location.pathname + location.search + rest);
  return true;
}

takeToken();
// A link pasted into an open page changes only the fragment, which loads nothing by itself.
addEventListener("hashchange", () => takeToken() && location.reload());

/**
 * @param {number | undefined} timeoutMs
 * @returns {Record<string, string>}
 */
function headers(timeoutMs) {
  const secret = token();
  if (secret && !/^[!-~]+$/.test(secret)) {
    throw new ApiError("UNAUTHENTICATED", "the token is not valid");
  }
  return {
    "content-type": "application/json",
    ...(secret ? { authorization: `Bearer ${secret}` } : {}),
    ...(timeoutMs ? { "grpc-timeout": `${Math.ceil(timeoutMs)}m` } : {}),
  };
}

/**
 * Yields each reply. Leaving the loop cancels the call, and so does `signal`, whose reason is
 * then thrown. `timeoutMs` is the deadline that the daemon is given.
 * @param {string} rpc
 * @param {object} [request]
 * @param {CallOptions} [options]
 * @returns {AsyncGenerator<any, void, void>}
 */
export async function* stream(rpc, request = {}, { signal, timeoutMs } = {}) {
  const left = new AbortController();
  try {
    const response = await fetch(`/api/${rpc}`, {
      method: "POST",
      headers: headers(timeoutMs),
      body: JSON.stringify(request),
      signal: signal ? AbortSignal.any([signal, left.signal]) : left.signal,
    });
    if (!response.body) throw new TypeError("the reply has no body");
    const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
    let unfinished = "";
    for (let part = await reader.read(); !part.done; part = await reader.read()) {
      const lines = part.value.split("\n");
      lines[0] = unfinished + lines[0];
      unfinished = lines.pop() ?? "";
      for (const line of lines) {
        signal?.throwIfAborted();
        const reply = JSON.parse(line);
        if (reply.error?.code) throw new ApiError(reply.error.code, reply.error.message);
        yield reply;
      }
    }
    if (unfinished || !response.ok) throw new TypeError("the reply is cut short");
  } catch (error) {
    signal?.throwIfAborted();
    if (error instanceof ApiError) throw error;
    throw new ApiError("UNAVAILABLE", "the daemon cannot be reached");
  } finally {
    left.abort();
  }
}

/**
 * Makes a call that has one reply.
 * @param {string} rpc
 * @param {object} [request]
 * @param {CallOptions} [options]
 * @returns {Promise<any>}
 */
export async function call(rpc, request = {}, options = {}) {
  let only;
  // Read to the end, so that the connection can be used again.
  for await (const reply of stream(rpc, request, options)) only = reply;
  if (only === undefined) throw new ApiError("UNAVAILABLE", "the daemon did not answer");
  return only;
}
