import { chosenNamespace, credential, signOut } from "./identity.js";

export const BASE = new URL("../api/v1", location.href).href;

/** Fires "changed" after each request of this tab's that has changed something. */
export const writes = new EventTarget();

export class ApiError extends Error {
  /**
   * @param {number} status 0 if the server could not be reached
   * @param {string} message
   */
  constructor(status, message) {
    super(message);
    this.status = status;
  }

  get mayPass() {
    return this.status === 0 || this.status === 429 || this.status >= 500;
  }
}

/**
 * Calls a route that answers with JSON or with nothing.
 * @template {Api.Route} R
 * @param {R} route
 * @param {Api.Params} [params]
 * @param {object} [body]
 * @returns {Promise<Api.Reply<R>>}
 */
export async function api(route, params, body) {
  const response = await request(route, params, { body });
  return response.status === 204 ? /** @type {Api.Reply<R>} */ (undefined) : response.json();
}

/**
 * The one way to the server. The key goes in a header, and never in a URL.
 * @param {Api.Route} route
 * @param {Api.Params} params those that the route names go in its path, and the rest in the query
 * @param {{ body?: object, signal?: AbortSignal, key?: string }} options
 */
export async function request(route, params = {}, { body, signal, key } = {}) {
  const [method, path] = route.split(" ");
  const bearer = key ?? credential();
  const headers = new Headers(bearer ? { Authorization: `Bearer ${bearer}` } : {});
  if (chosenNamespace) {
    headers.set("X-Glorp-Namespace", chosenNamespace);
  }
  if (body && !(body instanceof FormData)) {
    headers.set("Content-Type", "application/json");
  }
  const payload = body instanceof FormData ? body : JSON.stringify(body);
  const response = await fetch(urlOf(path, params), {
    method,
    headers,
    signal,
    body: payload,
    cache: "no-store",
  }).catch(() => Promise.reject(new ApiError(0, "The server cannot be reached.")));
  if (!response.ok) {
    if (response.status === 401 && key === undefined && bearer === credential()) {
      signOut("Your key or login is no longer accepted. Sign in again.");
    }
    const refusal = await response.json().catch(() => ({}));
    throw new ApiError(response.status, refusal.message ?? `The server answered ${response.status}.`);
  }
  if (method !== "GET") {
    writes.dispatchEvent(new Event("changed"));
  }
  return response;
}

/**
 * @param {string} path
 * @param {Api.Params} params
 */
function urlOf(path, params) {
  const query = new URLSearchParams();
  let filled = path;
  for (const [name, value] of Object.entries(params)) {
    if (path.includes(`{${name}}`)) {
      const parts = name === "path" ? String(value).split("/") : [String(value)];
      // The browser would resolve these, and so call another route.
      if (parts.some((part) => /^\.{0,2}$/.test(part))) {
        throw new ApiError(400, `That is not a valid ${name}.`);
      }
      filled = filled.replace(`{${name}}`, parts.map(encodeURIComponent).join("/"));
    } else if (value !== undefined && value !== "") {
      query.set(name, String(value));
    }
  }
  return BASE + filled + (query.size ? `?${query}` : "");
}
