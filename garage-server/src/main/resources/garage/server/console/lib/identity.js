// Who is signed in, and in which namespace. A change of either loads the page afresh, so nothing is left over.

const KEY = "garage.key";
const NOTICE = "garage.notice";

/** @type {Api.Me} */
export let me = { authenticated: false };

/** The namespace that an admin has switched to. It is in the URL, so that links can be shared. */
export const chosenNamespace = new URLSearchParams(location.search).get("ns");

export const credential = () => sessionStorage.getItem(KEY) ?? localStorage.getItem(KEY);

export const namespaceId = () => chosenNamespace ?? me.namespace ?? "default";

/** @param {Api.Me} caller */
export function identify(caller) {
  me = caller;
}

/**
 * Only decides what is offered; the server decides what is allowed.
 * @param {Page["scope"]} scope
 */
export function can(scope = "read") {
  return !me.authenticated || scope === "read" || Boolean(me.is_admin || me.scopes?.includes(scope));
}

/**
 * @param {string} key
 * @param {boolean} lasting whether it is to outlast the tab
 */
export function keepCredential(key, lasting) {
  (lasting ? localStorage : sessionStorage).setItem(KEY, key);
}

export function signOut(notice = "") {
  sessionStorage.removeItem(KEY);
  localStorage.removeItem(KEY);
  sessionStorage.setItem(NOTICE, notice);
  if (notice) {
    location.reload();
  } else {
    location.assign(".");
  }
}

/** Why the person was signed out, once. */
export function takeNotice() {
  const notice = sessionStorage.getItem(NOTICE);
  sessionStorage.removeItem(NOTICE);
  return notice;
}

/** @param {string} id */
export const namespaceUrl = (id) => (id === "default" ? "./" : `./?${new URLSearchParams({ ns: id })}`);
